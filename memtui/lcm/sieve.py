"""Picking out, in raw bytes, the few lines that are worth parsing for a query."""

import re
from collections.abc import Sequence
from functools import cached_property

import hyperscan
import stringzilla as sz  # type: ignore[import-not-found]

from memtui.core import text
from memtui.lcm.blocks import STAMP

# A file has several ways to spell these, so no anchor may span one.
_UNSTEADY = re.compile("[\x00-\x1f\ufffd\ud800-\udfff]")
# An escape that may stand for part of an anchor. A colour code's never does, nor is `\\u` one.
_HIDING = re.compile(rb"\\u(?!00[01])(?<![^\\]\\\\u)")
_OPENS_ESCAPE = r"([^\\]|\\\\)\\"  # as in _HIDING, for Hyperscan, which cannot look behind
_STRIDE = 256
# A glance looks for this many anchors, and this much of each, so that it compiles at once.
_GLANCED, _GLANCED_BYTES = 3, 16
_SEQ = b'{"seq":'
# What Nodecode writes before the text. It shows the time without parsing.
_head = re.compile(
    rb'\{"seq":\d+,"at":"(%b)","turn":"[\w-]*","role":"\w*","name":"[\w-]*","text":"'
    % STAMP.encode()
).match

# A line's start and end, and its time if that is plain to see.
Line = tuple[int, int, bytes | None]


class Sieve:
    """Lets through every line whose text holds all the words, and few others.

    Each word gives an anchor: bytes that such a line must hold once its case is folded, unless
    an escape hides them. One sieve serves one search, as it learns which anchor is rarest.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self._table = bytes(range(256)).lower()
        parts = {max(self._steady_parts(word), key=len) for word in words} - {""}
        self._escape = b"\\u00" if all(map(str.isascii, parts)) else b"\\u"
        spelled = (part.replace("\\", "\\\\").replace('"', '\\"').encode() for part in parts)
        self._anchors = sorted((a.translate(self._table) for a in spelled), key=len, reverse=True)
        self._slash = any("/" in part for part in parts)
        self._folded = bytearray()  # reused, because fresh memory costs more than the folding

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

    def lines(self, data: bytes, length: int, plain: bool) -> list[Line]:
        """The lines in `data[:length]` that may match, last first. `plain` is as `is_plain`."""
        anchored, escaped = (True, False) if plain else self._glance(data)
        found = self._anchored(data, length) if anchored else {}
        if escaped and (hidden := _hidden(data, length, self._escape, self._slash)):
            return sorted({**hidden, **found}.values(), reverse=True)
        return list(reversed(found.values()))

    def _glance(self, data: bytes) -> tuple[bool, bool]:
        """Whether the data may hold all the anchors, and an escape that hides one.

        Most data has neither. Unlike the steps that this saves, it frees the interpreter.
        """
        seen: set[int] = set()
        self._patterns.scan(data, lambda number, *_: seen.add(number))
        return len(seen - {0}) == len(self._anchors[:_GLANCED]), 0 in seen

    @cached_property
    def _patterns(self) -> hyperscan.Database:
        """Number 0 is the escapes, and the others are anchors as they are before folding."""
        escapes = [r"u00[2-7]" if self._escape == b"\\u00" else r"u([^0]|0[^0]|00[^01])"]
        patterns = [rf"{_OPENS_ESCAPE}({'|'.join(escapes + ['/'] * self._slash)})"]
        for anchor in self._anchors[:_GLANCED]:
            patterns.append("".join(map(self._unfolded, anchor[:_GLANCED_BYTES])))
        database = hyperscan.Database()
        database.compile(
            expressions=[pattern.encode() for pattern in patterns],
            ids=list(range(len(patterns))),
            flags=hyperscan.HS_FLAG_SINGLEMATCH,
        )
        return database

    def _unfolded(self, byte: int) -> str:
        spellings = (rf"\x{raw:02x}" for raw, folded in enumerate(self._table) if folded == byte)
        return f"[{''.join(spellings)}]"

    def _anchored(self, data: bytes, length: int) -> dict[int, Line]:
        if len(self._folded) < len(data):
            self._folded = bytearray(len(data))
        found: dict[int, Line] = {}
        anchors, folded, find, at = self._anchors, self._folded, sz.find, 0
        sz.translate(data, self._table, out=folded)
        while at < length and (hit := find(folded, anchors[0], at, length) if anchors else at) >= 0:
            start, at = _line_at(data, hit, length)
            for place in range(1, len(anchors)):
                if find(folded, anchors[place], start, at) < 0:
                    anchors.insert(0, anchors.pop(place))
                    break
            else:
                if not (head := _head(data, start)):
                    found[start] = start, at, None
                elif (
                    hit >= head.end()
                    or not anchors
                    or find(folded, anchors[0], head.end(), at) >= 0
                ):
                    found[start] = start, at, head[1]
        return found


def may_number(data: bytes, length: int, seq: int) -> bool:
    """False if each line in `data[:length]` opens as Nodecode's do, and none with this seq."""
    lines = sz.Str(data)[: length - 1]
    if seq <= 0 or not lines.startswith(_SEQ) or lines.count(b"\n") > lines.count(b"\n" + _SEQ):
        return True
    if _SEQ + b" " in lines or _SEQ + b"\t" in lines:
        return True
    opening = _SEQ + b"%d" % seq
    return opening in lines and bool(re.search(re.escape(opening) + rb"\D", data))


def is_plain(data: bytes) -> bool:
    """Whether no escape in these lines can hide an anchor."""
    return not _hidden(data, len(data), b"\\u", slash=True)


def _hidden(data: bytes, length: int, escape: bytes, slash: bool) -> dict[int, Line]:
    """The lines with an escape that Nodecode would not have written."""
    found: dict[int, Line] = {}
    at = 0
    while at < length and (hit := sz.find(data, escape, at, length)) >= 0:
        # An escape cut by the stride counts as hiding, and one that starts on its edge comes next.
        at = hit + _STRIDE - 1
        if match := _HIDING.search(data, hit, min(hit + _STRIDE, length)):
            start, at = _line_at(data, match.start(), length)
            found[start] = start, at, None
    at = 0
    while slash and at < length and (hit := sz.find(data, b"\\/", at, length)) >= 0:
        start, at = _line_at(data, hit, length)
        found[start] = start, at, None
    return found


def _line_at(data: bytes, position: int, length: int) -> tuple[int, int]:
    return data.rfind(b"\n", 0, position) + 1, data.find(b"\n", position, length) + 1 or length
