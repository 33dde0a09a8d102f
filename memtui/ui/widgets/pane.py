"""A framed box of rows that sends the terminal only the rows that changed."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, repeat
from typing import TYPE_CHECKING, ClassVar, cast

from rich.segment import Segment
from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip

from memtui.ui.rows import Row, fit, width_of
from memtui.ui.widgets.ground import Ground

if TYPE_CHECKING:
    from memtui.ui.widgets.view import View

# A row, and its mark: "" for none, "held" for the selection, "lit" for it in the focused pane.
Marked = tuple[Row, str]


class Pane(Ground):
    SCOPE: ClassVar[str]

    def __init__(self, heading: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.heading = heading
        self.badge: Row = ()
        self.framed = True
        self._drawn: list[Row] = []
        self._strips: list[Strip] = []
        self._drawn_at: Size | None = None
        self._thumb = range(0)

    @property
    def view(self) -> View | None:
        return next((cast("View", up) for up in self.ancestors if hasattr(up, "panes")), None)

    @property
    def lit(self) -> bool:
        return self.dashboard.top.pane is self

    @property
    def page(self) -> int:
        """How many rows fit inside the frame."""
        return max(1, (self.size.height or 12) - 2)

    def body(self, width: int, height: int) -> Sequence[Marked]:
        raise NotImplementedError

    def scroll_by(self, rows: int) -> None:
        """The mouse wheel."""

    def clicked(self, y: int) -> None:
        """A click on a row of the body."""

    def show_position(self, first: float, last: float, height: int) -> None:
        """Mark on the frame which share of the content, from 0 to 1, is on screen."""
        top = min(round(first * height), height - 1)
        whole = first <= 0 and last >= 1
        self._thumb = range(0) if whole else range(top, max(top + 1, round(last * height)))

    def redraw(self, *, everything: bool = False) -> None:
        """Draw again in the next frame."""
        if everything:
            self._drawn_at = None
        if self.is_attached:
            self.dashboard.frame.add(self)

    def repaint(self) -> None:
        if not self.is_attached:
            return
        hidden = not all(node.display for node in self.ancestors_with_self)
        if hidden or self._drawn_at != self.size:
            self._drawn_at = None
            self.refresh()
            return
        if changed := self._draw(self.size):
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_at != self.size:
            self._drawn, self._drawn_at = [], self.size
            self._draw(self.size)
        blank = Strip.blank(crop.width)
        return [
            self._strips[y].crop(crop.x, crop.right) if y < len(self._strips) else blank
            for y in crop.line_range
        ]

    def _draw(self, size: Size) -> list[int]:
        rows, ink = self._layout_rows(*size)[: size.height], self.dashboard.ink
        if self.view not in (None, self.dashboard.top):  # behind a dialog
            rows = [[("".join(part for part, _ in row), "frame")] for row in rows]
        if len(rows) != len(self._drawn):
            self._drawn, self._strips = [()] * len(rows), [Strip([])] * len(rows)
        changed = [y for y, row in enumerate(rows) if row != self._drawn[y]]
        for y in changed:
            segments = [Segment(part, ink[style]) for part, style in rows[y]]
            self._strips[y] = Strip(Segment.simplify(segments), size.width)
        self._drawn = rows
        return changed

    def _layout_rows(self, width: int, height: int) -> list[Row]:
        framed = self.framed and height > 2 and width > 8
        inner, tall = (width - 4, height - 2) if framed else (max(1, width - 2), height)
        edge, rows = "accent" if self.lit else "frame", list[Row]()
        self._thumb = range(0)
        body = chain(self.body(inner, tall), repeat(((), "")))
        for y, (row, mark) in zip(range(tall), body, strict=False):
            bits = [*fit(row, inner), (" ", "")]
            if mark == "lit":
                bits = [(part, f"*{style}") for part, style in bits]
            bits.insert(0, ("▌", "accent" if mark == "lit" else "dim") if mark else (" ", ""))
            right = ("┃", "accent" if self.lit else "dim") if y in self._thumb else ("│", edge)
            rows.append([("│", edge), *bits, right] if framed else bits)
        if not framed:
            return rows
        return [self._top(width, edge), *rows, [("╰" + "─" * (width - 2) + "╯", edge)]]

    def _top(self, width: int, edge: str) -> Row:
        title: Row = [(f" {self.heading} ", "heading" if self.lit else "strong")]
        badge: Row = [(" ", ""), *self.badge, (" ", "")] if self.badge else []
        room = width - 4
        badge = fit(badge, min(width_of(badge), max(0, room - min(width_of(title), 14))))
        title = fit(title, min(width_of(title), room - width_of(badge)))
        line = "─" * (room - width_of(title) - width_of(badge))
        return [("╭─", edge), *title, (line, edge), *badge, ("─╮", edge)]

    def on_mouse_scroll_down(self) -> None:
        self.scroll_by(3)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_by(-3)

    def on_click(self, event: events.Click) -> None:
        view = self.view
        if view is None or view is self.dashboard.top:
            if view:
                view.turn_to(self)
            self.clicked(event.y - self.framed if view else event.x)
            self.dashboard.footer.redraw()
