"""The keys that move through any pane."""

from memtui.ui.keys import action
from memtui.ui.widgets.pane import Pane


class Scrolling(Pane):
    SCOPE = "move"

    def leap(self, pages: int) -> None:
        self.scroll_by(pages * max(1, self.page - 1))

    @action("j down")
    def down(self) -> None:
        """Down"""
        self.scroll_by(1)

    @action("k up")
    def up(self) -> None:
        """Up"""
        self.scroll_by(-1)

    @action("space pagedown")
    def page_down(self) -> None:
        """A page down"""
        self.leap(1)

    @action("b pageup")
    def page_up(self) -> None:
        """A page up"""
        self.leap(-1)

    @action("g home")
    def top(self) -> None:
        """To the top"""
        raise NotImplementedError

    @action("G end")
    def end(self) -> None:
        """To the end"""
        raise NotImplementedError
