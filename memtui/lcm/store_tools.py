"""Tools for a person who looks after the transcripts: list, export, check, and the cache."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from memtui.core import text, writes
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread, tilde
from memtui.core.findings import Call
from memtui.core.tool import Args, BadArguments, Effect, Result, tool
from memtui.core.view import Line, Span, When
from memtui.lcm import cache, export, survey, upkeep
from memtui.lcm.cache import Cache
from memtui.lcm.store import UNREADABLE, Store
from memtui.lcm.tools import needs_store
from memtui.lcm.transcript import Session


class SessionsArgs(Args):
    limit: int = Field(20, ge=1, description="How many sessions to list")


class SessionRow(BaseModel, defer_build=True):
    ref: str
    session: str
    size: int
    last_at: str | None
    opening: str


class Sessions(Result):
    sessions: list[SessionRow]
    total: int
    unreadable: list[str]

    def lines(self) -> Iterable[Line]:
        if not self.sessions:
            yield "No sessions yet."
        width = max((len(row.ref) for row in self.sessions), default=0)
        for row in self.sessions:
            size = f"{' ' * (width - len(row.ref))} {text.size(row.size):>7}  "
            last = When(row.last_at) if row.last_at else Span("no blocks".ljust(16), "dim")
            yield [last, "  ", Span(row.ref, "ref"), Span(size, "dim"), row.opening]
        if rest := self.total - len(self.sessions):
            yield [Span(f"and {rest:,} more", "dim")]

    def cautions(self) -> Iterable[str]:
        return [f"Not listed: {problem}" for problem in self.unreadable]


@tool("lcm_sessions", "lcm sessions", example="--limit 5", needs=needs_store)
async def lcm_sessions(context: Context, args: SessionsArgs) -> Sessions:
    """List the sessions by last activity, each with its opening question."""
    store = context.shared(Store)

    def row(session: Session) -> SessionRow:
        last, opening = store.last(session), None
        with suppress(*UNREADABLE), store.open(session.label) as transcript:
            opening = transcript.opening()
        return SessionRow(
            ref=f"lcm:{session.label}",
            session=session.label,
            size=session.size,
            last_at=last.at if last else None,
            opening=text.preview(opening.text, 100) if opening else "",
        )

    def read() -> Sessions:
        listing = store.listing()
        rows = list(map(row, store.by_activity(listing)[: args.limit]))
        unreadable = sorted(map(str, listing.problems.values()))
        return Sessions(sessions=rows, total=len(listing.sessions), unreadable=unreadable)

    return await in_thread(read)


class ExportArgs(Args):
    file: str = Field("", description="The new file; by default <session>.md in this folder")
    tool_output: bool = Field(False, description="Include what the tools printed")


class Exported(Result):
    session: str
    file: str
    blocks: int

    def lines(self) -> Iterable[Line]:
        wrote = f"Wrote {text.count(self.blocks, 'block')} of "
        yield [wrote, Span(f"lcm:{self.session}", "ref"), f" to {tilde(self.file)}"]


@tool(
    "lcm_export",
    "lcm export",
    Effect.ADDS,
    example="--session s-K3F9Q2ZA --file release.md",
    needs=needs_store,
    session=True,
)
async def lcm_export(context: Context, args: ExportArgs) -> Exported:
    """Write a session as Markdown, to a new file that only you can read."""
    store = context.shared(Store)
    if "\0" in args.file:
        raise BadArguments({"file": "holds a NUL character"})

    def write() -> Exported:
        label = store.current(context.session)
        if label is None or not any(store.only(label)):
            cause = "There is no session yet" if label is None else f"There is no session {label}"
            raise MemtuiError(cause, "`memtui lcm sessions` lists them")
        path = Path(os.path.expanduser(args.file or f"./{label}.md")).absolute()
        with store.open(label) as transcript:
            blocks = export.export(transcript, path, tool_output=args.tool_output)
        return Exported(session=label, file=str(path), blocks=blocks)

    return await in_thread(write)


class SkippedArgs(Args):
    limit: int = Field(100, ge=1, description="How many to list; the rest are counted")


class SkippedRow(BaseModel, defer_build=True):
    file: str
    line: int | None
    reason: str


class SkippedList(Result):
    folder: str
    skipped: list[SkippedRow]
    total: int

    def lines(self) -> Iterable[Line]:
        if not self.total:
            yield [Span(f"Every line in {tilde(self.folder)} can be read.", "ok")]
            return
        yield [Span(f"{self.total:,} skipped in {tilde(self.folder)}", "warn")]
        for row in self.skipped:
            yield [
                Span(row.file, "strong"),
                f" line {row.line}" if row.line else "",
                " ",
                row.reason,
            ]
        if rest := self.total - len(self.skipped):
            yield [Span(f"and {rest:,} more", "dim")]


@tool("lcm_skipped", "lcm skipped", example="--limit 20", needs=needs_store)
async def lcm_skipped(context: Context, args: SkippedArgs) -> SkippedList:
    """List the files and lines that cannot be read, and so are skipped."""
    store = context.shared(Store)

    def read() -> SkippedList:
        found = survey.skipped(store, context.shared(Cache).plan(store.listing()))
        rows = [SkippedRow(file=f, line=n, reason=why) for f, n, why in islice(found, args.limit)]
        total = len(rows) + sum(1 for _ in found)
        return SkippedList(folder=store.folder, skipped=rows, total=total)

    return await in_thread(read)


class CacheArgs(Args):
    action: Literal["show", "build", "erase"] = Field("show", description="What to do with it")


class CacheState(Result):
    folder: str
    size: int
    store_size: int
    covered: int
    needed: bool
    behind: bool

    def lines(self) -> Iterable[Line]:
        store = text.size(self.store_size)
        if self.size:
            yield [Span(text.size(self.size), "strong"), f" in {tilde(self.folder)}"]
            yield f"It covers {text.size(self.covered)} of the store's {store}."
        elif self.needed:
            yield f"No cache yet, so each search reads all {store}."
        else:
            yield f"No cache: a store of {store} is as quick to search without one."

    def next_step(self) -> Call | None:
        return Call("build it", "lcm cache", {"action": "build"}) if self.behind else None


@tool("lcm_cache", "lcm cache", Effect.ADDS, example="--action build", needs=needs_store)
async def lcm_cache(context: Context, args: CacheArgs) -> CacheState:
    """Show, build or erase the cache that speeds up searching.

    The dashboard and the MCP server keep it fresh by themselves. It never changes an answer.
    """
    store, kept = context.shared(Store), context.shared(Cache)
    if args.action == "build":
        await upkeep.build(context)

    def look() -> CacheState:
        if args.action == "erase" and kept.files():
            with writes.locked(kept.folder):
                kept.sweep()
        plan = kept.plan(store.listing())
        return CacheState(
            folder=str(kept.folder),
            size=kept.size(),
            store_size=plan.listing.size,
            covered=plan.listing.size - plan.uncovered,
            needed=plan.listing.size >= cache.SMALL_STORE,
            behind=args.action != "build" and bool(plan.backlog()),  # it leaves huge lines
        )

    return await in_thread(look)
