"""A list with a selection. Only the items on screen are turned into rows."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from memtui.ui.rows import Row, paragraph
from memtui.ui.widgets.pane import Marked
from memtui.ui.widgets.scrolling import Scrolling

T = TypeVar("T")


class Listing(Scrolling, Generic[T]):
    def __init__(self, heading: str = "", *, id: str | None = None) -> None:
        super().__init__(heading, id=id)
        self.items: Sequence[T] = ()
        self.cursor = 0
        self.first = 0
        self.empty = ""  # what to say when there are no items
        self.quiet = False  # whether the selection shows only while the pane has the focus
        self.highlight = True  # whether the selection colours its rows, or only marks them
        self.on_select: Callable[[], object] = lambda: None
        self._on_screen: list[int | None] = []

    def rows(self, item: T, width: int) -> Sequence[Row]:
        raise NotImplementedError

    def above(self, index: int, width: int) -> Sequence[Row]:
        """Rows before an item that are no part of it, such as a divider."""
        return ()

    def header(self, width: int) -> Sequence[Row]:
        """Rows that stay at the top."""
        return ()

    def identity(self, item: T) -> Hashable:
        """What stays the same about an item from one refresh to the next."""
        return item

    @property
    def selected(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[T]) -> None:
        """Replace the items. The selected one stays selected, and in its place on screen."""
        was = self.selected
        self.items = items
        found = None if was is None else self.find(self.identity(was))
        if found is not None:
            self.first = max(0, self.first + found - self.cursor) if self.first else 0
        self.select(self.cursor if found is None else found)

    def find(self, identity: Hashable) -> int | None:
        if self.cursor < len(self.items) and self.identity(self.items[self.cursor]) == identity:
            return self.cursor
        return next(
            (n for n, item in enumerate(self.items) if self.identity(item) == identity), None
        )

    def select(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.items) - 1))
        self.redraw()
        self.on_select()

    def scroll_by(self, rows: int) -> None:
        self.select(self.cursor + rows)

    def leap(self, pages: int) -> None:
        step = pages * max(1, len(set(self._on_screen) - {None}) - 1)
        self.first = max(0, self.first + step)
        self.scroll_by(step)

    def top(self) -> None:
        self.scroll_by(-len(self.items))

    def end(self) -> None:
        self.scroll_by(len(self.items))

    def clicked(self, y: int) -> None:
        if 0 <= y < len(self._on_screen) and (index := self._on_screen[y]) is not None:
            self.scroll_by(index - self.cursor)

    def body(self, width: int, height: int) -> Sequence[Marked]:
        lines: list[Marked] = [(row, "") for row in self.header(width)]
        self._on_screen = [None] * len(lines)
        if not self.items:
            return lines + [(row, "") for row in paragraph(self.empty, width, "dim")]
        drawn: dict[int, tuple[Sequence[Row], Sequence[Row]]] = {}

        def tall(index: int) -> int:
            if index not in drawn:
                drawn[index] = self.above(index, width), self.rows(self.items[index], width)
            return sum(map(len, drawn[index]))

        def start_that_ends_at(index: int) -> int:
            room = height - len(lines) - tall(index)
            while index > 0 and tall(index - 1) <= room:
                index -= 1
                room -= tall(index)
            return index

        self.first = max(min(self.first, self.cursor), start_that_ends_at(self.cursor))
        if len(self.items) - self.first < height:
            self.first = min(self.first, start_that_ends_at(len(self.items) - 1))
        mark = "lit" if self.lit and self.highlight else "" if self.quiet else "held"
        index = self.first
        while index < len(self.items) and len(lines) < height:
            self._on_screen += [index] * tall(index)
            before, own = drawn[index]
            lines += [(row, "") for row in before]
            lines += [(row, mark if index == self.cursor else "") for row in own]
            index += 1
        self.show_position(*self.share(self.first, index - (len(lines) > height)), height)
        return lines

    def share(self, first: int, past: int) -> tuple[float, float]:
        return first / len(self.items), past / len(self.items)
