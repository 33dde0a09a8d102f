"""A text of any length. Only the lines on screen are wrapped."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from memtui.core import text, view
from memtui.core.files import in_thread
from memtui.ui.rows import Row, clean_pieces, from_lines, lit_up, split_lines, wrap
from memtui.ui.widgets.pane import Marked
from memtui.ui.widgets.scrolling import Scrolling

# A longer text is prepared off the event loop, and is not coloured.
_QUICK_CHARS = 40_000


@dataclass(frozen=True)
class Document:
    """Lines that memtui laid out, and under them a stored text in some `language`.

    It opens at the first line of the stored text that has one of the `sought` words.
    """

    lines: Sequence[view.Line] = ()
    stored: str = ""
    language: str = "markdown"
    sought: Sequence[str] = ()

    @cached_property
    def rows(self) -> list[Row]:
        """The `lines`, ready to draw."""
        return from_lines(self.lines)

    @property
    def plain(self) -> str:
        """What `y` copies."""
        return self.stored or view.plain(self.lines)


class Reader(Scrolling):
    def __init__(self, heading: str = "", *, id: str | None = None) -> None:
        super().__init__(heading, id=id)
        self.document = Document()
        self.lines: list[Row] = []
        self.marked: int | None = None
        self._subject: Hashable = None
        self._at = (0, 0)  # a line, and a row of it once wrapped
        self._width = 76

    def show(self, document: Document, subject: Hashable = None) -> None:
        """Show a document. While the `subject` stays the same, so does the place in it."""
        if subject != self._subject:
            self._subject, self._at = subject, (0, 0)
        if document != self.document:
            self.document, self.lines = document, list(document.rows)
            if document.stored:
                self.lines += split_lines([(text.head(document.stored, _QUICK_CHARS), "")])
                self.dashboard.runner.spawn(self._finish(document), f"reader {id(self)}")
        self.redraw()

    async def _finish(self, document: Document) -> None:
        rows = await in_thread(_prepare, document)
        found = await in_thread(_first_with, rows, document.sought) if document.sought else None
        if document is self.document:
            self.lines = document.rows + rows
            self.redraw() if found is None else self.reveal(len(document.rows) + found)

    def reveal(self, line: int) -> None:
        """Mark a line, and scroll to it unless it is well in view."""
        self.marked = line
        rows = range(self._at[0], min(line + 1, self._at[0] + self.page + 1))
        if line < self._at[0] or sum(len(self._wrapped(n)) for n in rows) > self.page:
            self._at = self._moved((line, 0), -self.page // 3)
        self.redraw()

    def scroll_by(self, rows: int) -> None:
        self._at = self._moved(self._clamped(self.page), rows)
        self.redraw()

    def top(self) -> None:
        self._at = (0, 0)
        self.redraw()

    def end(self) -> None:
        self._at = (1 << 62, 0)
        self.redraw()

    def body(self, width: int, height: int) -> Sequence[Marked]:
        self._width, sought = width, self.document.sought
        line, skip = start = self._clamped(height)
        if self._at[0] < len(self.lines):  # past the end, the place follows a text that grows
            self._at = start
        rows: list[Marked] = []
        while line < len(self.lines) and len(rows) < height:
            mark = "lit" if line == self.marked else ""
            rows += [(lit_up(row, sought), mark) for row in self._wrapped(line)[skip:]]
            line, skip = line + 1, 0
        if self.lines:
            first, last = start[0] + (start[1] > 0) / 2, line - (len(rows) > height) / 2
            self.show_position(first / len(self.lines), last / len(self.lines), height)
        return rows

    def _wrapped(self, line: int) -> list[Row]:
        return wrap(self.lines[line], self._width)

    def _clamped(self, height: int) -> tuple[int, int]:
        if self._at[0] + height < len(self.lines):
            return self._at
        return min(self._at, self._moved((len(self.lines), 0), -height))

    def _moved(self, place: tuple[int, int], rows: int) -> tuple[int, int]:
        line, row = place[0], place[1] + rows
        while row < 0 and line > 0:
            line -= 1
            row += len(self._wrapped(line))
        while line < len(self.lines) - 1 and row >= (tall := len(self._wrapped(line))):
            line, row = line + 1, row - tall
        return line, max(0, row)


def _first_with(rows: Sequence[Row], words: Sequence[str]) -> int | None:
    lines = (text.lower("".join(part for part, _ in row)) for row in rows)
    return next((n for n, line in enumerate(lines) if any(word in line for word in words)), None)


def _prepare(document: Document) -> list[Row]:
    if not document.language or len(document.stored) > _QUICK_CHARS:
        return split_lines(clean_pieces(document.stored))
    from memtui.ui.colouring import colour

    return split_lines(colour(text.clean(document.stored), document.language))[:-1]
