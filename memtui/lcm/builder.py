"""Building the search cache. It runs in a process of its own, the only one that loads numpy."""

import os
import pickle
import secrets
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import msgspec
import numpy as np
from numpy.typing import NDArray

from memtui.core import settings, text, writes
from memtui.core.errors import MemtuiError, from_os_error
from memtui.lcm import cache, segment
from memtui.lcm.cache import Cache, Gap
from memtui.lcm.segment import GROUPS, Header, Piece, Run, Table, bound
from memtui.lcm.sieve import is_plain
from memtui.lcm.store import UNREADABLE, Store
from memtui.lcm.transcript import NOT_UTF_8, Transcript

PIECE_BYTES = 16_000
# These bound the memory that one segment takes to build.
MOST_PIECES, MOST_GRAMS = 8192, 30_000_000
# A piece that is longer, which is one huge line, counts as holding every gram.
LONGEST_PIECE = 1_000_000
# A line that is longer stays out of the cache: parsing it takes five times its size.
LONGEST_LINE = 24_000_000
# A segment's size, and that of its coarse table, as shares of the bytes that it covers.
SHARE, COARSE_SHARE = 0.138, 0.02
FINE_HASHES, COARSE_HASHES = 2, 5

_BLANKS_TO_NUL = bytes.maketrans(text.BLANKS.encode(), b"\0" * len(text.BLANKS))
GramArray = NDArray[np.uint32]


def grams_in(lowered: bytes) -> GramArray:
    """Every gram that `segment.grams_of` can make of a word in this text."""
    data = lowered.translate(_BLANKS_TO_NUL) + b"\0\0\0"
    grams = np.sort(np.ndarray(len(lowered), ">u4", data, strides=(1,)).astype(np.uint32))
    found = []
    for size in (4, 3, 2, 1):
        grams = _distinct(grams & np.uint32(0xFFFF_FFFF << 8 * (4 - size) & 0xFFFF_FFFF))
        bytes_set = [grams & np.uint32(0xFF00_0000 >> 8 * place) != 0 for place in range(size)]
        found.append(grams.compress(np.logical_and.reduce(bytes_set)))
    return np.concatenate([*found, found[2] >> 16])  # a pair of bytes makes two grams


def _distinct(ordered: GramArray) -> GramArray:
    return np.concatenate([ordered[:1], ordered[1:].compress(ordered[1:] != ordered[:-1])])


def _union(columns: list[GramArray | None]) -> GramArray | None:
    known = [grams for grams in columns if grams is not None]
    return _distinct(np.sort(np.concatenate(known))) if len(known) == len(columns) else None


class Draft:
    """The segment that is being put together."""

    def __init__(self, give_way: Callable[[], None]) -> None:
        self._give_way = give_way
        self.runs: list[Run] = []
        self.pieces: list[tuple[Piece, GramArray | None]] = []
        self.covered = self.grams = 0

    @property
    def full(self) -> bool:
        return (
            self.covered >= cache.SEGMENT_BYTES
            or len(self.pieces) >= MOST_PIECES
            or self.grams >= MOST_GRAMS
        )

    def take(self, transcript: Transcript, start: int, end: int) -> Run | None:
        """Take in whole lines until the draft is full, or a line is unfinished or too long."""
        hasher, at = cache.new_digest(transcript, start), start
        blocks, skipped, seqs = 0, 0, list[int]()
        while at < end and not self.full:
            self._give_way()
            stop = _piece_end(transcript, at, end)
            data = transcript.read(at, stop) if stop - at <= LONGEST_LINE else b""
            if not data.endswith(b"\n"):
                break
            faults: dict[int, str] = {}
            transcript.on_skip = faults.setdefault
            found = list(transcript.blocks(at, data, len(data)))
            bounds = [bound(block.at) for block in found] or [bound("")]
            grams = None
            if len(data) <= LONGEST_PIECE and NOT_UTF_8 not in faults.values():
                texts = [block.text for block in found]
                if faults:  # so that a search names the damaged line
                    texts.append(data.decode(errors="replace"))
                grams = grams_in(" ".join(map(text.lower, texts)).encode())
                self.grams += len(grams)
            place = len(self.runs), at, at + len(data)
            piece = Piece(*place, min(bounds), max(bounds), is_plain(data))
            self.pieces.append((piece, grams))
            hasher.update(data)
            self.covered += len(data)
            blocks, skipped = blocks + len(found), skipped + len(faults)
            seqs = sorted(seqs + [block.seq for block in found])
            del seqs[1:-1]
            at = piece.end
        if at == start:
            return None
        counts = blocks, skipped, (_held(min(seqs, default=0)), _held(max(seqs, default=0)))
        self.runs.append(Run(transcript.label, start, at, hasher.digest(), *counts))
        return self.runs[-1]

    def finished(self) -> tuple[Header, bytes]:
        self.pieces.sort(key=lambda entry: entry[0].newest)
        packed = segment.pack([piece for piece, _ in self.pieces])
        group, width = -(-len(self.pieces) // GROUPS), -(-len(self.pieces) // 8)
        coarse = _table(self.covered * COARSE_SHARE, 1, COARSE_HASHES)
        notes = len(packed) + 2 * len(msgspec.msgpack.encode(self.runs))  # the checks hold as much
        fine = _table(self.covered * SHARE - coarse.size - notes, width, FINE_HASHES)
        coarse_bits = np.zeros(coarse.rows, np.uint8)
        fine_bits = np.zeros((width, fine.rows), np.uint8)
        columns = [grams for _, grams in self.pieces]
        for column, grams in enumerate(columns):
            self._give_way()
            _mark(fine, fine_bits[column // 8], column % 8, grams)
        for bit, first in enumerate(range(0, len(columns), group)):
            _mark(coarse, coarse_bits, bit, _union(columns[first : first + group]))
        pages = [*coarse.paged(coarse_bits.tobytes()), *fine.paged(fine_bits.T.tobytes())]
        oldest = min(piece.oldest for piece, _ in self.pieces)
        return Header(self.runs, packed, oldest, group, coarse, fine), b"".join(pages)


def _held(seq: int) -> int:
    """Within what a header can store."""
    return max(0, min(seq, sys.maxsize))


def _piece_end(transcript: Transcript, start: int, end: int) -> int:
    """Pieces are about equal, as they get equal shares of a table. A huge line stands alone."""
    length = (end - start) // max(1, round((end - start) / PIECE_BYTES))
    stop = min(transcript.next_start(start + length), end)
    if stop - start > LONGEST_PIECE:
        return max(transcript.line_start(stop - 1), transcript.next_start(start + 1))
    return stop


def _table(size: float, width: int, hashes: int) -> Table:
    multipliers = tuple(secrets.randbits(64) | 1 for _ in range(hashes))
    return Table(max(1, int(size / width)), width, multipliers)


def _mark(table: Table, bits: NDArray[np.uint8], bit: int, grams: GramArray | None) -> None:
    if grams is None:
        bits |= 1 << bit
        return
    wide = grams.astype(np.uint64)
    for multiplier in table.multipliers:
        bits[table.row(wide, multiplier).view(np.int64)] |= 1 << bit


def build(store: Store, target: Cache) -> None:
    """Bring the cache up to date with the store as it is now."""
    with writes.locked(target.folder):
        plan = target.plan(store.listing(), target.give_way)
        wasted = plan.wasted()
        target.sweep([part for part in plan.segments if part not in wasted])
        gaps = target.plan(plan.listing, target.give_way).backlog()
        # Short pieces go together, since a segment's columns are all equally tall.
        gaps.sort(key=lambda gap: min(gap.end - gap.start, PIECE_BYTES))
        draft = Draft(target.give_way)
        while gaps:
            gaps += _take_from(gaps.pop(), store, target, draft)
            if draft.pieces and (draft.full or not gaps):
                # First, so that whoever sees the segment finds them.
                target.save_checks(plan.listing)
                name = secrets.token_hex(8) + segment.SUFFIX
                segment.write_framed(target.folder / name, *draft.finished())
                draft = Draft(target.give_way)
        if plan.listing.size >= cache.SMALL_STORE:
            target.save_checks(plan.listing)


def _take_from(gap: Gap, store: Store, target: Cache, draft: Draft) -> list[Gap]:
    """Take in what fits of the gap, and return the rest, if there is any."""
    try:
        transcript = store.open(gap.session.label)
    except UNREADABLE:
        return []
    with transcript:
        steady = cache.settled(transcript.session)
        start = transcript.next_start(gap.start)
        run = draft.take(transcript, start, transcript.line_start(min(gap.end, transcript.size)))
        if run and steady:
            target.vouch(run, transcript.session)
        rest = run.end if run else transcript.next_start(start + 1)
        return [gap._replace(start=rest)] if rest < min(gap.end, transcript.size) else []


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    """Read pickled `Options` from stdin, and stop as soon as stdin is closed."""
    os.nice(19)
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    options = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        loaded = settings.load(options)
        build(Store(loaded), Cache(loaded))
    except (MemtuiError, OSError) as error:
        sys.exit(str(from_os_error(error)))


if __name__ == "__main__":
    main()
