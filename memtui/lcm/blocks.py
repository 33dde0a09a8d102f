"""One line of a session file, and the names that lead to it."""

import json
import re

import msgspec

from memtui.core import limits, text, times
from memtui.core.errors import MemtuiError

FAILED = "[failed] "
# Strings, brackets and commas in one line. A block has about twenty.
MOST_TOKENS = 100_000
STAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"

_is_stamp = re.compile(STAMP, re.ASCII).fullmatch
_opens_object = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{").match
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(?P<open>[\[{])|(?P<close>[\]}])|,', re.DOTALL)
_CLIPPED = re.compile(r"\n\.\.\. \[truncated [\d,]+ chars?\]\Z")
_SURROGATE = re.compile("[\ud800-\udfff]")
_REFERENCE = re.compile(r"(?:(?:lcm:)?([^:]+):)?0*([1-9][0-9]{0,17})", re.IGNORECASE)

# Time, seq, label and offset: blocks sort by it, oldest first.
Key = tuple[str, int, str, int]


class Block(msgspec.Struct, frozen=True, gc=False):
    """`at` is in Nodecode's spelling if it can be read at all. `end` lies after the LF."""

    label: str
    seq: int
    at: str
    turn: str
    role: str
    name: str
    text: str
    offset: int = 0
    end: int = 0

    @property
    def ref(self) -> str:
        return f"lcm:{self.label}:{self.seq}"

    @property
    def key(self) -> Key:
        return self.at, self.seq, self.label, self.offset

    @property
    def speaker(self) -> str:
        """`user`, or `tool shell`."""
        return f"{self.role} {self.name}" if self.name else self.role

    @property
    def failed(self) -> bool:
        return self.role == "tool" and self.text[: len(FAILED)] in (FAILED, FAILED.rstrip())

    @property
    def clipped(self) -> bool:
        return bool(_CLIPPED.search(self.text[-64:]))


class _Members(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    seq: int
    at: str
    turn: str
    role: str
    name: str
    text: str


_decode = msgspec.json.Decoder(_Members).decode


def parse(line: bytes, label: str = "", offset: int = 0) -> Block | None:
    """The block on a line that starts at `offset`, or None if the line is no JSON object."""
    found: _Members | None
    try:
        found = _decode(line)
    except ValueError:
        found = _salvage(line)
    if found is None:
        return None
    at, role, end = found.at, found.role.strip().lower(), offset + len(line)
    if not _is_stamp(at) and (moment := times.parse(at)):
        at = times.stamp(moment, "milliseconds")
    return Block(label, found.seq, at, found.turn, role, found.name, found.text, offset, end)


def _salvage(line: bytes) -> _Members | None:
    """Read a line that Nodecode would not have written. What is damaged becomes U+FFFD."""
    if not _opens_object(line) or too_intricate(line):
        return None
    try:
        value = json.loads(line.decode("utf-8-sig", "replace"), strict=False)
    except ValueError:
        return None
    members = {name.strip().lower(): member for name, member in value.items()} | value
    seq, *strings = map(members.get, _Members.__struct_fields__)
    return _Members(
        seq if type(seq) is int else 0,
        *(_SURROGATE.sub("\ufffd", s) if isinstance(s, str) else "" for s in strings),
    )


def too_intricate(line: bytes) -> bool:
    """Whether parsing the line would nest too deep, or take many times its size in memory."""
    if sum(map(line.count, b"[{,")) <= limits.NESTING:
        return False
    depth = 0
    for number, token in enumerate(_TOKEN.finditer(line), 1):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth > limits.NESTING or number > MOST_TOKENS:
            return True
    return False


def clip(stored: str, limit: int) -> str:
    """Cut text as Nodecode does, with a note of how much went."""
    over = len(stored) - limit
    return f"{stored[:limit]}\n... [truncated {over:,} chars]" if over > 0 else stored


def label_of(session: str) -> str:
    """The name of a session's file, without `.jsonl`."""
    return "".join(c if text.is_letter_or_digit(c) or c == "_" else "-" for c in session) or "local"


def parse_ref(ref: str) -> tuple[str | None, int]:
    """The session, if one is named, and the seq."""
    match = _REFERENCE.fullmatch(ref)
    if not match:
        raise MemtuiError(
            f"{text.preview(ref, 60)!r} is not a reference to a block",
            "Write lcm:<session>:<seq>, <session>:<seq> or <seq>, with a seq of 1 or more",
        )
    return match[1], int(match[2])
