"""A preview of what a tool will do, and the question whether to go on."""

import asyncio

from memtui.core.context import Preview
from memtui.core.view import Line, Span
from memtui.ui.dialogs.viewer import Viewer
from memtui.ui.keys import action
from memtui.ui.widgets.reader import Document


class Confirm(Viewer):
    SCOPE = "confirm"
    can_copy, absorbs = False, True

    def __init__(self, preview: Preview) -> None:
        lines: list[Line] = [[Span(preview.question, "strong")]]
        super().__init__("Go ahead?", Document(lines + ["", *preview.lines] * bool(preview.lines)))
        self.answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()

    def update(self, topic: str = "") -> None:
        key = self.dashboard.keymap.key
        yes, no = key("confirm.yes", "y"), key("confirm.no", "n")
        self.reader.badge = [(yes, "heading"), (" yes  ", ""), (no, "heading"), (" no", "")]

    @action("y", "yes")
    async def yes(self) -> None:
        """Go ahead"""
        if not self.answer.done():
            self.answer.set_result(True)
        await self.dashboard.close(self)

    @action("n", "no")
    def no(self) -> object:
        """Change nothing"""
        return self.back()

    def closed(self) -> None:
        if not self.answer.done():
            self.answer.set_result(False)
