"""Rows that the Overview and a system's own tab both show."""

import time

from memtui.core import text, times
from memtui.core.findings import Severity
from memtui.core.view import Span
from memtui.handoff.shelf import DAY, Filed, Listing
from memtui.lcm.blocks import FAILED, Block
from memtui.shaper.index import Index
from memtui.ui.rows import Bit, Row, gauge


def marked(severity: Severity, message: str) -> Span:
    return Span(f"✗ {message}", "error") if severity == "error" else Span(f"▲ {message}", "warn")


def index_badge(index: Index) -> Row:
    errors = sum(problem.severity == "error" for problem in index.problems)
    badge = [(text.count(len(index.entries), "entry", "entries"), "dim")]
    return [*badge, (" · ", "dim"), (text.count(errors, "error"), "error")] if errors else badge


def budget_row(index: Index, width: int) -> Row:
    used = index.used
    figures = f" {used:,} of {index.budget:,} chars"
    bar = gauge(used, index.budget, max(4, min(40, width - len(figures))))
    return [*bar, (figures, "warn" if used > index.budget else "dim")]


def briefs_badge(briefs: Listing) -> Row:
    pending = [(" · ", "dim"), ("1 pending", "ok")] * (briefs.marker is not None)
    return [(f"{briefs.total:,}", "dim"), *pending]


def brief_age(filed: Filed) -> str:
    return "?" if filed.saved is None else times.span(time.time() - filed.saved)


def brief_fate(filed: Filed) -> Bit:
    return filed.fate, "warn" if filed.expires - time.time() < 2 * DAY else "dim"


def said(block: Block, chars: int) -> str:
    """The clean start of a block's text, without the mark of a failure, which `speaker` shows."""
    return text.head(block.text, chars).removeprefix(FAILED * block.failed)


def speaker(block: Block) -> Bit:
    """Who spoke, with a mark on a tool that failed."""
    if block.role == "tool":
        name = block.name or "tool"
        return (f"✗ {name}", "error") if block.failed else (name, "dim")
    return block.role or "?", {"user": "heading", "assistant": "ok"}.get(block.role, "dim")
