"""Changing some lines of a text file, and none of its other bytes."""

from codecs import BOM_UTF8
from collections import Counter
from pathlib import Path

from memtui.core import text
from memtui.core.errors import MemtuiError
from memtui.core.files import decode, read_bytes, tilde
from memtui.core.writes import Change


def split_lines(content: str) -> list[str]:
    """Lines without their ends. Only LF ends a line, as for Nodecode."""
    lines = content.replace("\r\n", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


class Sheet:
    """A file as it is now. `lines` may be changed in place; their ends stay where they are."""

    def __init__(self, path: Path, limit: int) -> None:
        self.path, self._limit = path, limit
        self.before = read_bytes(path, limit)
        content = decode(self.before or b"", tilde(path))
        self.lines = split_lines(content)
        self._ends = ["\r\n" if line.endswith("\r") else "\n" for line in content.split("\n")[:-1]]
        self._usual_end = "\r\n" if self._ends.count("\r\n") * 2 > len(self._ends) else "\n"
        self._ends += [""] * (len(self.lines) - len(self._ends))

    def append(self, *lines: str) -> None:
        if self._ends and not self._ends[-1]:
            self._ends[-1] = self._usual_end
        self.lines += lines
        self._ends += [self._usual_end] * len(lines)

    def remove(self, position: int) -> None:
        del self.lines[position], self._ends[position]

    def overwrite(self, content: str, seen: list[str]) -> int:
        """Replace all lines but those written since the file held `seen`, and count those."""
        wanted = split_lines(content.removeprefix("\ufeff"))
        known = Counter(seen) | Counter(wanted)
        added = []
        for line in self.lines:
            known[line] -= 1
            if known[line] < 0:
                added.append(line)
        if wanted + added != self.lines:
            self.lines, self._ends = [], []
            self.append(*wanted, *added)
        return sum(1 for line in added if line.strip())

    @property
    def after(self) -> bytes:
        content = "".join(line + end for line, end in zip(self.lines, self._ends, strict=True))
        try:
            data = content.encode()
        except UnicodeEncodeError:
            raise MemtuiError("The text is not valid Unicode", "Give it as UTF-8") from None
        if len(data) + len(BOM_UTF8) > self._limit:
            raise MemtuiError(
                f"{tilde(self.path)} would pass the limit of {text.size(self._limit)}", "Split it"
            )
        return BOM_UTF8 + data if (self.before or b"").startswith(BOM_UTF8) else data

    @property
    def change(self) -> Change:
        return Change(self.path, self.before, self.after)
