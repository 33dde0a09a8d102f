"""One file of the search cache: which pieces of the store may hold which short runs of bytes.

A *gram* is one to four bytes of a lower-cased word, as a number. A *piece* is some whole lines
of one session. A table has a column for each piece, or each group of pieces, and a gram sets
that column's bit in two rows chosen by hashing. docs/search.md has the layout.
"""

import os
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import msgspec

from memtui.core import limits, writes

SUFFIX = ".grams2"
GROUPS = 8
PAGE = 1024

_FRAME = struct.Struct("<II")
_PIECE = struct.Struct("<IQQ24s24s?")
_MOST_GRAMS = 12  # of one word
# One gram, or a numpy array of them.
Grams = TypeVar("Grams", bound=Any)
T = TypeVar("T")


class Run(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Adjacent pieces of one session. They count while the file's bytes have this digest."""

    label: str
    start: int
    end: int
    digest: int
    blocks: int
    skipped: int
    seqs: tuple[int, int]  # the least and the greatest


class Piece(NamedTuple):
    """`run` is a place in the header's runs. The times are as `bound`, `plain` as `is_plain`."""

    run: int
    start: int
    end: int
    oldest: bytes
    newest: bytes
    plain: bool


class Table(msgspec.Struct, frozen=True, array_like=True):
    rows: int
    width: int  # in bytes
    multipliers: tuple[int, ...]

    @property
    def rows_a_page(self) -> int:
        return PAGE // self.width or 1

    @property
    def page_size(self) -> int:
        return self.rows_a_page * self.width + 4

    @property
    def size(self) -> int:
        return -(-self.rows // self.rows_a_page) * self.page_size

    def row(self, gram: Grams, multiplier: int) -> Grams:
        return cast(Grams, ((gram * multiplier & 0xFFFF_FFFF_FFFF_FFFF) >> 32) * self.rows >> 32)

    def checksum(self, page: int, data: bytes) -> bytes:
        return zlib.crc32(data, (self.multipliers[0] + page) & 0xFFFF_FFFF).to_bytes(4)

    def paged(self, bits: bytes) -> Iterator[bytes]:
        """The table as it is stored."""
        step = self.page_size - 4
        for page, start in enumerate(range(0, len(bits), step)):
            data = bits[start : start + step].ljust(step, b"\0")
            yield data + self.checksum(page, data)


class Header(msgspec.Struct, frozen=True, array_like=True):
    """The pieces are packed, oldest first. A coarse column stands for `group` adjacent ones."""

    runs: list[Run]
    pieces: bytes
    oldest: bytes
    group: int
    coarse: Table
    fine: Table


class Damaged(Exception):
    """A file of the cache fails its checksum."""


def bound(at: str) -> bytes:
    """A time in 24 bytes. If one bound is below another, so is its time."""
    return at.encode()[:24].ljust(24, b"\0")


def grams_of(words: Sequence[str]) -> list[int]:
    """Grams that every piece with these words has."""
    grams: list[bytes] = []
    for data in b"\0".join(word.encode(errors="surrogatepass") for word in words).split(b"\0"):
        # A short word has too few long grams to rule much out.
        longest = min(len(data), 4)
        for size in (longest, longest - 1) if 1 < len(data) < 7 else (longest,):
            starts = range(len(data) - size + 1)
            grams += (data[n : n + size] for n in starts[:: -(-len(starts) // _MOST_GRAMS)])
    # A word of two bytes has no more to go by, so a pair is also stored after two NULs.
    grams += [b"\0\0" + gram for gram in grams if len(gram) == 2]
    return [int.from_bytes(gram.ljust(4, b"\0")) for gram in dict.fromkeys(grams) if gram]


def pack(pieces: Sequence[Piece]) -> bytes:
    return b"".join(_PIECE.pack(*piece) for piece in pieces)


def write_framed(path: Path, head: object, *rest: bytes) -> None:
    data = msgspec.msgpack.encode(head)
    writes.replace(path, b"".join([_FRAME.pack(len(data), zlib.crc32(data)), data, *rest]))


def read_framed(path: Path, kind: type[T]) -> tuple[T, int]:
    """The head of a file from `write_framed`, and where the rest starts."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            length, checksum = _FRAME.unpack(file.read(_FRAME.size))
            data = file.read(min(length, limits.LINE))
        if zlib.crc32(data) != checksum:
            raise Damaged
        return msgspec.msgpack.decode(data, type=kind), _FRAME.size + length
    except (OSError, ValueError, struct.error) as error:
        raise Damaged from error


class Segment:
    """A segment's header in memory. Its tables stay on disk, and are read a page at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header, self._tables_at = read_framed(path, Header)
        self.runs = self.header.runs
        self.covered = sum(run.end - run.start for run in self.runs)
        self.columns = len(self.header.pieces) // _PIECE.size
        self.newest = self.piece(self.columns - 1).newest

    def piece(self, column: int) -> Piece:
        return Piece(*_PIECE.unpack_from(self.header.pieces, column * _PIECE.size))

    def candidates(self, grams: Sequence[int]) -> Iterator[Piece]:
        """The pieces that may hold all the grams, newest first."""
        try:
            columns = self._columns_with(grams)
        except (OSError, Damaged) as error:
            columns = (1 << self.columns) - 1
            if isinstance(error, Damaged):
                with suppress(OSError):
                    self.path.unlink()  # so that it is built again
        while columns:
            column = columns.bit_length() - 1
            columns ^= 1 << column
            yield self.piece(column)

    def _columns_with(self, grams: Sequence[int]) -> int:
        header, start = self.header, self._tables_at
        descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            groups = _narrow(descriptor, header.coarse, start, grams, (1 << GROUPS) - 1)
            ones = (1 << header.group) - 1
            columns = sum(ones << n * header.group for n in range(GROUPS) if groups >> n & 1)
            columns &= (1 << self.columns) - 1
            return _narrow(descriptor, header.fine, start + header.coarse.size, grams, columns)
        finally:
            os.close(descriptor)


def _narrow(descriptor: int, table: Table, start: int, grams: Sequence[int], columns: int) -> int:
    """Those of `columns` whose bit is set in every row of every gram."""
    width, size, rows_a_page = table.width, table.page_size, table.rows_a_page
    for multiplier in table.multipliers:
        for gram in grams:
            if not columns:
                return 0
            page, row = divmod(table.row(gram, multiplier), rows_a_page)
            data = os.pread(descriptor, size, start + page * size)
            if len(data) != size or data[-4:] != table.checksum(page, data[:-4]):
                raise Damaged
            columns &= int.from_bytes(data[row * width : (row + 1) * width], "little")
    return columns
