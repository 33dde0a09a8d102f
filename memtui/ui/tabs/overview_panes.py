"""The verdict and the five panes of the Overview. Each selected row leads to a reference."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, ClassVar, TypeVar

from memtui.core import text, times
from memtui.core.findings import STORE_NAMES, Finding, Store
from memtui.handoff.shelf import Filed
from memtui.lcm.blocks import Block
from memtui.shaper.rules import Problem
from memtui.ui import summaries
from memtui.ui.live import Live
from memtui.ui.rows import Row, column, paragraph, sparkline, spread
from memtui.ui.widgets.listing import Listing
from memtui.ui.widgets.pane import Marked

if TYPE_CHECKING:
    from memtui.sgme.replies.signals import Event

T = TypeVar("T")

_STATES = {"idle": ("●", "ok"), "working": ("●", "ok"), "connecting": ("○", "dim")}
_STATES |= {"degraded": ("▲", "warn"), "stuck": ("▲", "error")}


class Verdict(Listing[Finding]):
    def __init__(self) -> None:
        super().__init__()
        self.framed, self.quiet = False, True

    def identity(self, item: Finding) -> Hashable:
        return item.store, item.fix

    def header(self, width: int) -> Sequence[Row]:
        if not self.items:
            if self.dashboard.live.reading.state == "connecting":
                return [[("○ The files are in order; SGME has not answered yet", "dim")]]
            return [[("✓ Nothing needs you", "ok")]]
        headline = text.count(len(self.items), "thing needs", "things need") + " you"
        count = [(f"{self.cursor + 1} of {len(self.items)}", "dim")] * self.lit
        return [spread([summaries.marked(self.items[0].severity, headline)], count, width)]

    def rows(self, item: Finding, width: int) -> Sequence[Row]:
        style = "error" if item.severity == "error" else "warn"
        row: Row = [
            summaries.marked(item.severity, f"{STORE_NAMES[item.store]:9}"),
            (item.message, ""),
        ]
        if not (self.lit and item is self.selected):
            return [row]
        key = self.dashboard.keymap.key("overview.run_step", "x")
        hint = [(key, "heading"), (f" {item.step.label}", style)] if item.step else []
        return [row, spread([(f"{'':11}{item.fix}", "dim")], hint, width)]


class SystemPane(Listing[T]):
    """A pane of one system. When that is off, it is one line on how to set it up."""

    STORE: ClassVar[Store]
    TAB: ClassVar[str]

    def __init__(self, heading: str) -> None:
        super().__init__(heading)
        self.quiet = True

    def take(self, live: Live) -> None:
        raise NotImplementedError

    def ref(self, item: T) -> str:
        raise NotImplementedError

    def body(self, width: int, height: int) -> Sequence[Marked]:
        if self.framed:
            return super().body(width, height)
        how = self.dashboard.live.section(self.STORE).how_to_set_up
        return [([("○ ", "dim"), column(self.heading, 8, "strong"), (f"off. {how}", "dim")], "")]


class ServerPane(SystemPane[None]):
    STORE, TAB = "sgme", "Memory"

    def take(self, live: Live) -> None:
        state = "misconfigured" if live.reading.state == "off" else live.reading.state
        mark, style = _STATES.get(state, ("✗", "error"))
        self.badge = [(f"{mark} {state}", style)]
        self.redraw()

    def header(self, width: int) -> Sequence[Row]:
        reading = self.dashboard.live.reading
        if reading.answered_at is None or reading.stale:
            style = "dim" if reading.state == "connecting" else "error"
            rows = paragraph(self.dashboard.live.obstacle("sgme") or reading.reason, width, style)
            if reading.answered_at:
                rows.append(
                    [(f"last answer {times.age(times.stamp(reading.answered_at))} ago", "dim")]
                )
            return rows
        names = [f"v{reading.version}" * bool(reading.version), reading.model]
        refined = reading.last_refined and f"refined {times.age(reading.last_refined)} ago"
        held = (
            "" if reading.memories is None else text.count(reading.memories, "memory", "memories")
        )
        bars = max(2, min(24, (width - 25) // 2))
        reply = f" {reading.reply_ms[-1]:3.0f} ms" if reading.reply_ms else ""
        return [
            [(" · ".join(filter(None, names)), "strong")],
            [(" · ".join(filter(None, (held, refined))) or reading.reason, "")],
            [
                *(("reply ", "dim"), *sparkline(reading.reply_ms, bars), (reply, "")),
                *(("  queue ", "dim"), *sparkline(reading.queue_history, bars)),
                (f" {reading.queue or 0:,}", ""),
            ],
        ]


class SignalsPane(SystemPane["Event"]):
    STORE, TAB = "sgme", "Signals"

    def take(self, live: Live) -> None:
        reading = live.reading
        known = reading.answered_at is not None
        badge = f"{len(reading.signals):,} open" + ", stale" * reading.stale
        self.badge = [(badge, "warn" if reading.stale else "dim")] * known
        self.empty = "No open care signals." if known else "Unknown until SGME answers."
        self.show(reading.signals)

    def identity(self, item: "Event") -> Hashable:
        return item.event_id

    def ref(self, item: "Event") -> str:
        return item.ref

    def rows(self, item: "Event", width: int) -> Sequence[Row]:
        kind, summary, _ = item.describe()
        age = (f"{times.age(item.ts):>6} ", "dim")
        return [[age, column(kind, 8 if width < 46 else 10, "warn"), (summary, "")]]


class IndexPane(SystemPane[Problem]):
    STORE, TAB = "index", "Index"

    def take(self, live: Live) -> None:
        index = None if live.obstacle("index") else live.index
        self.badge = summaries.index_badge(index) if index else []
        sound = "Every entry is valid and reaches the model." if index and index.entries else ""
        self.empty = live.obstacle("index") or sound or "No entries yet. Add one on the Index tab."
        self.show(sorted(index.problems, key=lambda problem: problem.severity) if index else [])

    def ref(self, item: Problem) -> str:
        return f"topic:{item.topic}" if item.topic else f"index:{item.line or 1}"

    def header(self, width: int) -> Sequence[Row]:
        index = self.dashboard.live.index
        return [summaries.budget_row(index, width)] if index and index.entries else []

    def rows(self, item: Problem, width: int) -> Sequence[Row]:
        mark, style = summaries.marked(item.severity, "")
        return [
            [(mark, style), (f"line {item.line} " * bool(item.line), "dim"), (item.message, "")]
        ]


class BriefsPane(SystemPane[Filed]):
    STORE, TAB = "briefs", "Briefs"

    def take(self, live: Live) -> None:
        self.badge = summaries.briefs_badge(live.briefs) if live.briefs else []
        self.empty = live.obstacle("briefs") or "No briefs yet. Write one on the Briefs tab."
        self.show(live.briefs.briefs if live.briefs else ())

    def identity(self, item: Filed) -> Hashable:
        return item.brief.id

    def ref(self, item: Filed) -> str:
        return f"brief:{item.brief.id}"

    def rows(self, item: Filed, width: int) -> Sequence[Row]:
        briefs = self.dashboard.live.briefs
        pending = briefs is not None and briefs.is_pending(item)
        fate, style = summaries.brief_fate(item)
        if width < 60 and fate != "expired":
            fate = f"{fate.removeprefix('expires in ')} left"
        right = [("pending ", "ok")] * pending + [(fate, style)] * (width > 46 or not pending)
        left = [("●" if pending else " ", "ok"), (f"{summaries.brief_age(item):>6} ", "dim")]
        return [
            spread([*left, (text.preview(item.brief.topic or item.brief.id), "")], right, width)
        ]


class LivePane(SystemPane[Block]):
    STORE, TAB = "lcm", "Sessions"

    @property
    def following(self) -> bool:
        focused = self.view is not None and self.view.pane is self
        return not focused or self.cursor >= len(self.items) - 1

    def take(self, live: Live) -> None:
        following = self.following
        self.badge = [(live.store_size, "dim")] if live.feed else []
        self.empty = live.obstacle("lcm") or "No turns yet. Each one shows here as it lands."
        self.show(live.feed.newest if live.feed and not live.lcm_fault else [])
        if following:
            self.end()

    def identity(self, item: Block) -> Hashable:
        return item.label, item.offset

    def ref(self, item: Block) -> str:
        return item.ref

    def rows(self, item: Block, width: int) -> Sequence[Row]:
        who, style = summaries.speaker(item)
        said = text.preview(summaries.said(item, width * 8 + 512), width)
        where = [column(times.clock(item.at), 8, "dim")]
        where += [column(item.label.removeprefix("s-"), 8, "ref")] * (width > 60)
        return [[*where, column(who, 10, style), (said, "dim" if item.role == "tool" else "")]]
