"""A text in a dialog."""

from memtui.core.errors import MemtuiError, NotSetUp
from memtui.core.view import Span
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.rows import wrap
from memtui.ui.widgets.reader import Document, Reader


def explained(error: MemtuiError) -> Document:
    cause = Span(f"{error.cause}.", "" if isinstance(error, NotSetUp) else "error")
    return Document([[cause], *([f"{error.fix}."] if error.fix else [])])


class Viewer(Dialog):
    def __init__(self, heading: str, document: Document) -> None:
        self.reader = Reader(heading)
        super().__init__(self.reader)
        self.reader.show(document)

    def rows_wanted(self) -> int:
        most = self.app.size.height
        return min(most, sum(len(wrap(row, self.room)) for row in self.reader.lines[:most])) or 1

    def copyable(self) -> str:
        return self.reader.document.plain
