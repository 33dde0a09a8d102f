"""Reading one session file by byte offset. The cost follows what is asked, not the file."""

import codecs
import os
import stat
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import Self

import msgspec

from memtui.core import limits, text
from memtui.core.errors import MemtuiError
from memtui.lcm.blocks import MOST_TOKENS, Block, parse, too_intricate

CHUNK = 1 << 18
UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
NOT_JSON = "is not a JSON object"
TOO_INTRICATE = f"nests over {limits.NESTING} deep, or has over {MOST_TOKENS:,} JSON tokens"
BARE_CR = "parts its blocks with CR instead of LF"
NOT_UTF_8 = "is UTF-16, and is not read until it is saved as UTF-8"
TOO_LONG = f"is over the limit of {text.size(limits.LINE)}"

_FIRST_READ = 1 << 12
# How much of a file is read whole when looking for a seq, and how many places show its order.
_NEAR = 1 << 19
_SAMPLES = 32
_OPENING_BLOCKS = 50


class Session(msgspec.Struct, frozen=True, gc=False):
    """A session file at one moment. Any write makes it unequal to what it was."""

    label: str
    path: str
    size: int
    mtime: float
    ctime_ns: int
    inode: int

    @classmethod
    def of(cls, label: str, path: str, status: os.stat_result) -> Self:
        return cls(label, path, status.st_size, status.st_mtime, status.st_ctime_ns, status.st_ino)


class Transcript:
    """An open session file, as long as it was when opened. Use it in a `with` statement.

    A line belongs to the offset at which it starts, so `before(x)` and `after(x)` never share
    a block, whatever `x` is. `on_skip` is told the offset of each line left out, and why.
    """

    def __init__(self, label: str, path: str, on_skip: Callable[[int, str], object]) -> None:
        self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        status = os.fstat(self._descriptor)
        if not stat.S_ISREG(status.st_mode):
            os.close(self._descriptor)
            raise MemtuiError(f"{path} is not a regular file", "Move it out of the way")
        self.session = Session.of(label, path, status)
        self.label, self.size, self.on_skip = label, status.st_size, on_skip
        self.met_long_line = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        os.close(self._descriptor)

    def read(self, start: int, end: int) -> bytes:
        return os.pread(self._descriptor, max(0, min(end, self.size) - start), start)

    def line_start(self, offset: int) -> int:
        """The start of the line that holds `offset`."""
        step = _FIRST_READ
        while offset > 0:
            start = max(0, offset - step)
            if (found := self.read(start, offset).rfind(b"\n")) >= 0:
                return start + found + 1
            offset, step = start, min(step * 4, CHUNK)
        return 0

    def next_start(self, offset: int) -> int:
        """The first start of a line at or after `offset`, or the end of the file."""
        if offset <= 0:
            return 0
        offset, step = offset - 1, _FIRST_READ
        while data := self.read(offset, offset + step):
            if (found := data.find(b"\n")) >= 0:
                return offset + found + 1
            offset, step = offset + len(data), min(step * 4, CHUNK)
        return self.size

    def count_lines(self, start: int, end: int) -> int:
        """How many lines end between two offsets."""
        reads = (self.read(at, min(at + CHUNK, end)) for at in range(start, end, CHUNK))
        return sum(data.count(b"\n") for data in reads)

    def chunks(self, start: int, end: int, step: int = CHUNK) -> Iterator[tuple[int, bytes, int]]:
        """The lines between two line starts, as an offset, data, and how much of it to use."""
        end = min(end, self.size)
        while start < end and (data := self.read(start, min(start + step, end))):
            if start + len(data) == end:
                yield start, data, len(data)
                return
            if not (length := data.rfind(b"\n") + 1):
                length = self.next_start(start + len(data)) - start
                data = self._long_line(start, start + length)
            if data:
                yield start, data, min(length, len(data))
            start, step = start + length, min(step * 4, CHUNK)

    def spans(self, start: int, end: int, step: int) -> Iterator[tuple[int, int]]:
        """Cut the lines between two line starts into parts of about `step` bytes, last first."""
        while end - start > step:
            yield (cut := max(start, self.line_start(end - step))), end
            end = cut
        yield start, end

    def _long_line(self, start: int, end: int) -> bytes:
        if end - start > limits.LINE:
            self.met_long_line = True
            self.on_skip(start, TOO_LONG)
            return b""
        return self.read(start, end)

    def block(self, line: bytes, offset: int) -> Block | None:
        """Parse a line. One that is blank, or still being written, is no fault."""
        block = parse(line, self.label, offset)
        if block is None and (content := line.strip(b" \t\r\n\xef\xbb\xbf")):
            if line.startswith(UTF_16):
                self.on_skip(offset, NOT_UTF_8)
            elif b"}\r{" in content:
                self.on_skip(offset, BARE_CR)
            elif line.endswith(b"\n"):
                self.on_skip(offset, TOO_INTRICATE if too_intricate(line) else NOT_JSON)
        return block

    def blocks(self, offset: int, data: bytes, length: int) -> Iterator[Block]:
        start = 0
        while start < length:
            end = data.find(b"\n", start, length) + 1 or length
            if block := self.block(data[start:end], offset + start):
                yield block
            start = end

    def forward(self, start: int = 0, end: int | None = None) -> Iterator[Block]:
        """The blocks whose lines start from `start` up to `end`."""
        end = self.size if end is None else self.next_start(end)
        for chunk in self.chunks(self.next_start(start), end, _FIRST_READ):
            yield from self.blocks(*chunk)

    def backward(self, offset: int | None = None) -> Iterator[Block]:
        """The blocks whose lines start before `offset`, last first."""
        end, step = self.size if offset is None else self.next_start(offset), 1
        while end > 0:
            start = self.line_start(end - step)
            for chunk in reversed(list(self.chunks(start, end))):
                yield from reversed(list(self.blocks(*chunk)))
            end, step = start, min(max(step * 2, _FIRST_READ), CHUNK)

    def after(self, offset: int, count: int) -> list[Block]:
        """Up to `count` blocks from `offset` on. To go on, pass the last one's `end`."""
        return list(islice(self.forward(offset), count))

    def before(self, offset: int | None, count: int) -> list[Block]:
        """Up to `count` blocks before `offset`, or before the end, in the file's order."""
        return list(islice(self.backward(offset), count))[::-1]

    def last(self) -> Block | None:
        return next(self.backward(), None)

    def opening(self) -> Block | None:
        """The first thing that the user said, or else the first block."""
        asks = (b for b in islice(self.forward(), _OPENING_BLOCKS) if b.role == "user")
        return next(asks, None) or next(self.forward(), None)

    def find(self, seq: int) -> list[Block]:
        """The blocks with this seq, in the file's order.

        A large file is bisected. It is read whole if that finds nothing or meets disorder.
        """
        low, high = 0, self.size
        if high > 4 * _NEAR:
            seen = [b for n in range(_SAMPLES) for b in self.after(high * n // _SAMPLES, 1)]
            seen += self.before(None, 1)
            while high - low > _NEAR // 8:
                middle = (low + high) // 2
                seen += (probe := self.after(middle, 1))
                low, high = (middle, high) if probe and probe[0].seq < seq else (low, middle)
            order = sorted({(block.offset, block.seq) for block in seen})
            if all(first[1] < second[1] for first, second in pairwise(order)):
                near = list(self.numbered(seq, low - _NEAR, self.next_start(high) + _NEAR))
                if near:
                    return near
        return list(self.numbered(seq, 0, self.size))

    def numbered(self, seq: int, start: int, end: int) -> Iterator[Block]:
        """The blocks with this seq between two offsets, all of which are read."""
        from memtui.lcm.sieve import may_number  # the first screen does without StringZilla

        for offset, data, length in self.chunks(self.next_start(start), self.next_start(end)):
            if may_number(data, length, seq):
                yield from (b for b in self.blocks(offset, data, length) if b.seq == seq)
