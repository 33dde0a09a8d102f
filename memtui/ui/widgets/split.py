"""A list beside its detail. On a narrow screen the detail opens over the list."""

from typing import Any

from memtui.ui.keys import action
from memtui.ui.widgets.listing import Listing
from memtui.ui.widgets.pane import Pane
from memtui.ui.widgets.view import Tab

WIDE = 100


class Split(Tab):
    SCOPE = "list"

    def __init__(self, listing: Listing[Any], detail: Pane) -> None:
        super().__init__(listing, detail)
        listing.add_class("list")
        detail.add_class("detail")
        listing.on_select = self.show_detail
        self._listing = listing
        self._from_list = False  # whether the user went through the list to the detail

    def show_detail(self) -> None:
        raise NotImplementedError

    @property
    def in_list(self) -> bool:
        return self.pane is self.panes[0]

    def on_mount(self) -> None:
        self._arrange_panes()

    def on_resize(self) -> None:
        self._arrange_panes()

    def turn_to(self, pane: Pane) -> None:
        if pane is not self.pane:
            self._from_list = self.in_list
        super().turn_to(pane)
        self._arrange_panes()

    def arrive(self) -> None:
        """Show the detail to a user who came from elsewhere, and whom `esc` takes back there."""
        self.turn_to(self.panes[1])
        self._from_list = False

    def _arrange_panes(self) -> None:
        for pane in self.panes:
            pane.display = pane is self.pane or self.app.size.width >= WIDE

    @action("enter right", "open", when=lambda tab: tab.in_list and tab._listing.items)
    def open(self) -> None:
        """Read the selected item"""
        self.turn_to(self.panes[1])

    @action("left", when=lambda tab: not tab.in_list)
    def to_list(self) -> None:
        """To the list"""
        self.turn_to(self.panes[0])

    @property
    def can_go_back(self) -> bool:
        return super().can_go_back or not self.in_list

    def back(self) -> object:
        return super().back() if super().can_go_back and not self._from_list else self.to_list()

    @property
    def can_copy(self) -> bool:
        return bool(self._listing.items)
