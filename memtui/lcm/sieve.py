"""Picking out, in raw bytes, the few lines that are worth parsing for a query."""

import re
from collections.abc import Iterator, Sequence

import stringzilla as sz  # type: ignore[import-not-found]

from memtui.core import text

# A file has several ways to spell these, so no anchor may span one.
_UNSTEADY = re.compile("[\x00-\x1f\ufffd\ud800-\udfff]")
# An escape that may stand for part of an anchor. Colour codes, the usual ones, never do.
_HIDING = re.compile(rb"\\u(?!00[01])")
_STRIDE = 256


class Sieve:
    """Lets through every line whose text holds all the words, and few others.

    Each word gives an anchor: bytes that such a line must hold once its case is folded, unless
    an escape hides them. One sieve serves one search, as it learns which anchor is rarest.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self._table = bytes(range(256)).lower()
        parts = {max(self._steady_parts(word), key=len) for word in words} - {""}
        spelled = (part.replace("\\", "\\\\").replace('"', '\\"').encode() for part in parts)
        self._anchors = sorted((a.translate(self._table) for a in spelled), key=len, reverse=True)
        self._slash = any("/" in part for part in parts)

    def _steady_parts(self, word: str) -> list[str]:
        """Split the word where its bytes are uncertain, and teach the table its capitals."""
        for letter in {letter for letter in word if not letter.isascii()}:
            capital = letter.upper()
            if capital == letter or text.lower(capital) != letter:
                continue
            if len(capital.encode()) != len(letter.encode()):
                word = word.replace(letter, "\0")
                continue
            for one, other in zip(capital.encode(), letter.encode(), strict=True):
                table = self._table
                self._table = table.replace(table[one : one + 1], table[other : other + 1])
        return _UNSTEADY.split(word)

    def lines(self, data: bytes, length: int) -> list[tuple[int, int]]:
        """The start and end of each line in `data[:length]` that may match, last first."""
        found = set(self._anchored(data, length))
        if self._anchors:
            found.update(_escaped(data, length))
        at = 0
        while self._slash and (hit := sz.find(data, b"\\/", at, length)) >= 0:
            found.add(line := _line_at(data, hit, length))
            at = line[1]
        return sorted(found, reverse=True)

    def _anchored(self, data: bytes, length: int) -> Iterator[tuple[int, int]]:
        anchors, at = self._anchors, 0
        folded = sz.translate(data, self._table)
        while (
            at < length and (hit := sz.find(folded, anchors[0], at, length) if anchors else at) >= 0
        ):
            start, at = _line_at(data, hit, length)
            for place in range(1, len(anchors)):
                if sz.find(folded, anchors[place], start, at) < 0:
                    anchors.insert(0, anchors.pop(place))
                    break
            else:
                yield start, at


def _escaped(data: bytes, length: int) -> Iterator[tuple[int, int]]:
    at = 0
    while at < length and (hit := sz.find(data, b"\\u", at, length)) >= 0:
        # An escape cut by the stride counts as hiding, and one that starts on its edge comes next.
        at = hit + _STRIDE - 1
        if match := _HIDING.search(data, hit, min(hit + _STRIDE, length)):
            start, at = _line_at(data, match.start(), length)
            yield start, at


def _line_at(data: bytes, position: int, length: int) -> tuple[int, int]:
    return data.rfind(b"\n", 0, position) + 1, data.find(b"\n", position, length) + 1 or length
