"""A view is what takes the keys: a tab, or a dialog over one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult

from memtui.core.findings import Call
from memtui.ui.keys import action
from memtui.ui.widgets.field import Field
from memtui.ui.widgets.ground import Ground
from memtui.ui.widgets.pane import Pane


class View(Ground):
    SCOPE: ClassVar[str] = "view"
    # A dialog floats over the view below it, and is gone once closed.
    DIALOG: ClassVar[bool] = False

    def __init__(self, *panes: Pane) -> None:
        super().__init__()
        self.panes = panes
        self.pane = panes[0]

    @property
    def field(self) -> Field | None:
        """Where typed characters go, if anywhere."""
        return None

    @property
    def absorbs(self) -> bool:
        """Whether a stray key could do harm here: no character leads away, and no dialog opens."""
        return self.field is not None

    def compose(self) -> ComposeResult:
        yield from self.panes

    def stops(self) -> Sequence[Pane]:
        """The panes that `tab` goes through."""
        return self.panes

    def turn_to(self, pane: Pane) -> None:
        if pane in self.stops():
            self.pane = pane
            self.redraw()

    def redraw(self, *, everything: bool = False) -> None:
        for pane in self.panes:
            pane.redraw(everything=everything)

    def update(self, topic: str = "") -> None:
        """Show what the watch knows now. `topic` is what changed, or "" on coming into view."""

    async def edited(self) -> None:
        """The user has typed in `field`."""

    def answered(self, result: object) -> None:
        """A form over this view has run its tool."""

    def closed(self) -> None:
        """The view has left the stack."""

    @property
    def session(self) -> str | None:
        """The label of the session that is selected here."""
        return None

    @property
    def sought(self) -> Sequence[str]:
        """The words that the views opened from this one should point out."""
        return ()

    def copyable(self) -> str:
        """As it is stored. It is cleaned on its way to the terminal."""
        return ""

    def selection(self, command: str) -> dict[str, object]:
        """The arguments of a tool that the palette fills in from what is selected."""
        return {}

    @action("tab", when=lambda view: len(view.stops()) > 1)
    def next_pane(self) -> None:
        """Next pane"""
        self._step(1)

    @action("shift+tab", when=lambda view: len(view.stops()) > 1)
    def previous_pane(self) -> None:
        """Previous pane"""
        self._step(-1)

    def _step(self, step: int) -> None:
        stops = list(self.stops())
        place = stops.index(self.pane) if self.pane in stops else -1
        self.turn_to(stops[(place + step) % len(stops)])

    @action("y", "copy", when=lambda view: view.can_copy)
    def copy(self) -> None:
        """Copy to your terminal's clipboard (OSC 52)"""
        self.dashboard.copy(self.copyable())

    @action("v", when=lambda view: view.can_copy)
    def plain_view(self) -> None:
        """Show the same text plainly, to select it with the terminal"""
        from memtui.ui.terminal import show_plainly

        show_plainly(self.dashboard, self.copyable())

    @property
    def can_copy(self) -> bool:
        return True

    @action("escape", "back", when=lambda view: view.can_go_back)
    def back(self) -> object:
        """Back"""
        return self.dashboard.close(self)

    @property
    def can_go_back(self) -> bool:
        return len(self.dashboard.stack) > 1


class Tab(View):
    def reveal(self, kind: str, item: str) -> None:
        """Select the item of a reference."""

    def reload(self) -> None:
        """Fetch again whatever the watch does not keep fresh."""

    def reset(self) -> None:
        """The settings have changed: forget what was read under the old ones."""

    def act(self, command: str) -> None:
        """Run a tool on what is selected."""
        self.dashboard.runner.act(Call(command, command, self.selection(command)))
