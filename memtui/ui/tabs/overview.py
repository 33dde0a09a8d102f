"""The Overview: what needs attention, over one pane for each thing to watch."""

from collections.abc import Sequence
from typing import Any

from textual.app import ComposeResult

from memtui.core.files import tilde
from memtui.core.findings import Call, Finding
from memtui.core.view import Line, Span
from memtui.ui import summaries
from memtui.ui.keys import action
from memtui.ui.tabs import overview_panes as panes
from memtui.ui.widgets.ground import Ground
from memtui.ui.widgets.pane import Pane
from memtui.ui.widgets.reader import Document, Reader
from memtui.ui.widgets.view import Tab


class Pair(Ground):
    pass


class Overview(Tab):
    SCOPE = "overview"

    def __init__(self) -> None:
        self.verdict, self.welcome = panes.Verdict(), Reader("Welcome")
        self.server, self.signals = panes.ServerPane("SGME"), panes.SignalsPane("Signals")
        self.index, self.briefs = panes.IndexPane("Index"), panes.BriefsPane("Briefs")
        self.feed = panes.LivePane("Live")
        self.systems: Sequence[panes.SystemPane[Any]]
        self.systems = self.server, self.signals, self.index, self.briefs, self.feed
        self.pairs = Pair(self.server, self.signals), Pair(self.index, self.briefs)
        self._chosen = False  # whether the user has picked a pane
        self._shape: object = None
        super().__init__(self.verdict, self.welcome, *self.systems)

    def compose(self) -> ComposeResult:
        yield from (self.welcome, self.verdict, *self.pairs, self.feed)

    @property
    def unset(self) -> bool:
        return all(section.off for section in self.dashboard.live.settings.sections)

    def stops(self) -> Sequence[Pane]:
        if self.unset:
            return [self.welcome]
        return [self.verdict] * bool(self.verdict.items) + [p for p in self.systems if p.framed]

    def turn_to(self, pane: Pane) -> None:
        self._chosen = True
        super().turn_to(pane)

    def update(self, topic: str = "") -> None:
        live = self.dashboard.live
        for pane in self.systems:
            if topic in ("", "settings", "clock", pane.STORE):
                pane.framed = not live.section(pane.STORE).off
                pane.take(live)
        at_top = self.verdict.cursor == 0
        self.verdict.show(live.findings)
        if at_top:
            self.verdict.top()
        if self.unset:
            self.welcome.show(Document(self._greeting()))
        stops = self.stops()
        if self.pane not in stops or not self._chosen:
            usual = stops[0] if self.verdict.items else stops[-1]
            if usual is not self.pane:
                super().turn_to(usual)
        self._shape_panes()

    def on_resize(self) -> None:
        self._shape_panes()

    def _shape_panes(self) -> None:
        """Share out the height. A low screen shows only the row that has the focus, and Live."""
        height, found = self.app.size.height - 2, len(self.verdict.items)
        low = height < 18
        shape = (
            height,
            min(found, 9),
            self.unset,
            [p.framed for p in self.systems],
            low and self.pane,
        )
        if shape == self._shape:
            return
        self._shape = shape
        self.welcome.display = self.unset
        self.verdict.display = not self.unset
        listed = min(found, max(2, height // 7)) + bool(found)
        self.verdict.styles.height = 1 + (listed if not low or self.pane is self.verdict else 0)
        for pane in self.systems:
            pane.set_class(not pane.framed, "-off")
        self.signals.display = self.signals.framed
        members = self.systems[0:2], self.systems[2:4]
        for pair, two, tall in zip(
            self.pairs, members, (5, min(9, max(5, height // 5))), strict=True
        ):
            off = sum(pane.display and not pane.framed for pane in two)
            pair.set_class(bool(off), "-stacked")
            pair.styles.height = off + tall * any(pane.framed for pane in two)
            pair.display = not low or self.pane in two

    def redraw(self, *, everything: bool = False) -> None:
        super().redraw(everything=everything)
        self._shape_panes()

    def _greeting(self) -> list[Line]:
        key, home = self.dashboard.keymap.key, tilde(self.dashboard.live.settings.home)
        return [
            "",
            [Span(f"Nothing is set up in {home} yet.", "strong")],
            "",
            "memtui shows whether your agent's memory works, what it holds, and why it forgot.",
            "",
            [Span(f"  {key('overview.demo', 'd')}  ", "ref"), "try the demo, on sample data"],
            [
                Span(f"  {key('overview.init', 'i')}  ", "ref"),
                "set this home up with the usual folders",
            ],
            "",
            [Span("If your Nodecode home is elsewhere, pass --home DIR or --profile NAME.", "dim")],
        ]

    @property
    def finding(self) -> Finding | None:
        return self.verdict.selected if self.pane is self.verdict else None

    @property
    def ref(self) -> str:
        if isinstance(self.pane, panes.SystemPane) and self.pane.items:
            return self.pane.ref(self.pane.selected)
        return self.finding.ref if self.finding else ""

    @property
    def session(self) -> str | None:
        block = self.feed.selected if self.pane is self.feed else None
        return block.label if block else None

    def copyable(self) -> str:
        if self.finding:
            return f"{self.finding.message}. {self.finding.fix}"
        return self.feed.selected.text if self.session and self.feed.selected else self.ref

    @property
    def can_copy(self) -> bool:
        return bool(self.finding or self.ref)

    def selection(self, command: str) -> dict[str, object]:
        kind, _, item = self.ref.partition(":")
        name = {"brief": "id", "signal": "event_id", "lcm": "refs"}.get(kind)
        if name is None or command == "handoff save":
            return {}
        return {name: self.ref if kind == "lcm" else item}

    @action("enter", "open", when=lambda tab: not tab.unset)
    async def open(self) -> None:
        """Go to the selected item"""
        if self.ref and self.ref != "config":
            await self.dashboard.go_to(self.ref)
        elif isinstance(self.pane, panes.SystemPane):
            await self.dashboard.visit(self.pane.TAB)
        elif self.finding:
            await self.explain()

    @action("x", "fix", when=lambda tab: tab.finding and tab.finding.step)
    def run_step(self) -> None:
        """Do what the finding proposes"""
        if self.finding and self.finding.step:
            self.dashboard.runner.act(self.finding.step)

    @action("e", "edit config", when=lambda tab: tab.ref == "config")
    async def edit_config(self) -> None:
        """Open config.jsonc in $EDITOR"""
        await self.dashboard.everywhere.edit_config()

    @action("w", "read all", when=lambda tab: tab.finding)
    async def explain(self) -> None:
        """Read the whole finding"""
        from memtui.ui.dialogs.viewer import Viewer

        if finding := self.finding:
            lines: list[Line] = [[summaries.marked(finding.severity, finding.message)], finding.fix]
            await self.dashboard.open(Viewer("Finding", Document(lines)))

    @action("f", "follow", when=lambda tab: not tab.feed.following)
    def follow(self) -> None:
        """Follow new blocks again"""
        self.feed.end()

    @action("d", "demo", when=lambda tab: tab.unset)
    def demo(self) -> None:
        """With nothing set up, start the demo"""
        self.dashboard.wants_demo = True
        self.dashboard.exit()

    @action("i", "set up", when=lambda tab: tab.unset)
    def init(self) -> None:
        """With nothing set up, write a config and make its folders"""
        self.dashboard.runner.act(Call("init", "init"))
