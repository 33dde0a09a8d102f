"""The Next turn tab: what the agent will be told, part by part."""

from collections.abc import Hashable, Sequence

from memtui.across import turn
from memtui.across.turn import Part
from memtui.core import text, times
from memtui.ui.keys import action
from memtui.ui.rows import Row, from_lines, gauge, spread, wrap
from memtui.ui.widgets.listing import Listing
from memtui.ui.widgets.reader import Document, Reader
from memtui.ui.widgets.split import Split

_STYLES = {"sent": "ok", "failed": "error"}


class Parts(Listing[Part]):
    def identity(self, item: Part) -> Hashable:
        return item.name

    def above(self, index: int, width: int) -> Sequence[Row]:
        return [()] * bool(index)

    def rows(self, item: Part, width: int) -> Sequence[Row]:
        style = "warn" if item.over_budget else _STYLES.get(item.state, "dim")
        rows: list[Row] = [
            spread([(item.name.capitalize(), "strong")], [(item.measure, style)], width)
        ]
        if item.size and item.budget:
            rows.append(gauge(item.size, item.budget, width))
        if item.left_out:
            rows.append([(f"▲ {len(item.left_out):,} left out", "warn")])
        for line in from_lines([item.note] if item.note else []):
            rows += wrap([(part, "dim") for part, _ in line], width)
        return rows


class NextTurn(Split):
    SCOPE = "turn"

    def __init__(self) -> None:
        self.parts, self.reader = Parts("Next turn"), Reader()
        super().__init__(self.parts, self.reader)
        self._fetched: Sequence[Part] | None = None
        self._fetched_at = ""

    def reset(self) -> None:
        self.dashboard.runner.cancel("profile")
        self._fetched = None

    def update(self, topic: str = "") -> None:
        if topic in ("", "index", "briefs", "settings", "clock"):
            self.dashboard.runner.spawn(self._assemble(), "next turn", quick=True)

    async def _assemble(self) -> None:
        live = self.dashboard.live
        parts = await turn.assemble(live.context, self._fetched, live.index)
        self.parts.badge = [(text.count(len(turn.opening_text(parts)), "character"), "dim")]
        self.parts.show(parts)

    def show_detail(self) -> None:
        if (part := self.parts.selected) is None:
            return
        lines, from_sgme = list(part.lines())[1:], part.name in ("role", "profile")
        if part.state == "not fetched":
            lines += ["", f"Press {self.dashboard.keymap.key('turn.fetch', 'p')} to fetch it."]
        fetched = f"fetched {times.age(self._fetched_at)} ago"
        self.reader.heading = part.name.capitalize()
        self.reader.badge = [(fetched, "dim")] * bool(from_sgme and self._fetched)
        self.reader.show(Document(lines), part.name)

    def copyable(self) -> str:
        """The whole opening from the list, and one part from its detail."""
        shown = self.parts.items if self.in_list else self.parts.items[self.parts.cursor :][:1]
        return turn.opening_text(shown)

    @action("p", "fetch the profile", when=lambda tab: tab.dashboard.live.settings.sgme.value)
    def fetch(self) -> None:
        """Fetch SGME's role and profile, which counts as a recall"""
        self.dashboard.runner.spawn(self._fetch(), "profile", quick=True)

    async def _fetch(self) -> None:
        self._fetched = await turn.fetch_sgme(self.dashboard.live.context)
        self._fetched_at = times.stamp(times.now())
        await self._assemble()

    @property
    def ref(self) -> str:
        part = self.parts.selected
        refs = [part.ref, *(item.ref for item in part.left_out)] if part else []
        return next(filter(None, refs), "")

    @action("o", "go to it", when=lambda tab: tab.ref)
    async def go_to(self) -> None:
        """Go to the brief, or to the first thing that is left out"""
        await self.dashboard.go_to(self.ref)
