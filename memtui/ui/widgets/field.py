"""Text that is being typed.

Textual's Input takes over a frame to show a key, and its hits would take another. This has no
widget of its own, so a key and what follows from it are drawn together.
"""

import re

from rich.cells import cell_len

from memtui.core import text
from memtui.ui.rows import Bit, Row, safe_cut, split_lines, wrap

_LAST_WORD = re.compile(r"\S*\s*\Z")


class Field:
    def __init__(self, value: str = "", *, multiline: bool = False) -> None:
        self.before, self.after = value, ""
        self.multiline = multiline

    @property
    def value(self) -> str:
        return self.before + self.after

    def insert(self, typed: str) -> None:
        typed = re.sub(r"\r\n?", "\n", typed)
        self.before += typed if self.multiline else typed.strip("\n").replace("\n", " ")

    def press(self, key: str) -> bool:
        """Apply a key, and say whether it was one that edits."""
        before, after = self.before, self.after
        place = len(before)
        match key:
            case "backspace":
                self.before = before[: self._edge(place - 1, -1)]
            case "delete":
                self.after = self.value[self._edge(place + 1, 1) :]
            case "ctrl+u":
                self.before = ""
            case "ctrl+w" | "ctrl+backspace":
                self.before = before[: self._edge(len(_LAST_WORD.sub("", before, count=1)), -1)]
            case "left" | "right":
                step = 1 if key == "right" else -1
                self._move(self._edge(place + step, step))
            case "home" | "ctrl+a":
                self._move(before.rfind("\n") + 1)
            case "end" | "ctrl+e":
                self._move(place + len(after.partition("\n")[0]))
            case "enter" if self.multiline:
                self.before += "\n"
            case _ if len(key) == 1 or key == "space":
                self.insert(" " if key == "space" else key)
            case _:
                return False
        return True

    def step_line(self, step: int) -> bool:
        """Move a line up or down, and say whether there was one."""
        lines, row = self.value.split("\n"), self.before.count("\n") + step
        if not 0 <= row < len(lines):
            return False
        across = min(len(self.before.rpartition("\n")[2]), len(lines[row]))
        self._move(self._edge(sum(len(line) + 1 for line in lines[:row]) + across, -1))
        return True

    def _edge(self, place: int, step: int) -> int:
        """A hidden key is moved over and deleted as one."""
        return safe_cut(self.value, place, step)

    def _move(self, place: int) -> None:
        whole = self.value
        self.before, self.after = whole[:place], whole[place:]

    def bits(self, *, active: bool = True) -> list[Bit]:
        whole = text.clean(self.value)
        if not active:
            return [(whole, "")]
        place = min(len(whole), len(text.clean(self.before)))
        under = whole[place : place + 1].strip("\n")
        return [(whole[:place], ""), (under or " ", "cursor"), (whole[place + len(under) :], "")]

    def row(self, width: int, *, active: bool = True) -> Row:
        """One row, scrolled so that the cursor shows."""
        (head, _), *rest = self.bits(active=active)
        if rest and cell_len(head) >= width - 1:
            head = head[-width:]
            while head and cell_len(head) >= width - 2:
                head = head[1:]
            head = f"…{head}"
        return [(head, ""), *rest]

    def rows(self, width: int, most: int, *, active: bool) -> list[Row]:
        """Wrapped rows, at most `most` of them, around the cursor."""
        rows = [row for line in split_lines(self.bits(active=active)) for row in wrap(line, width)]
        at = next((y for y, row in enumerate(rows) if any(s == "cursor" for _, s in row)), 0)
        return rows[max(0, at + 1 - most) :][:most]
