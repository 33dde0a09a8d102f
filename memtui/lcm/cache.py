"""The search cache as a whole: which of its parts still describe the store, and what is left."""

import fcntl
import hashlib
import heapq
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import stringzilla as sz  # type: ignore[import-not-found]

from memtui.core.errors import MemtuiError
from memtui.core.settings import Settings
from memtui.lcm import segment
from memtui.lcm.segment import Damaged, Piece, Run, Segment
from memtui.lcm.store import UNREADABLE, Listing, Store
from memtui.lcm.transcript import CHUNK, Session, Transcript

# A store below this size gets no cache: reading all of it is as quick.
SMALL_STORE = 8_000_000
SEGMENT_BYTES = 64_000_000
# New data waits until there is this much of it, and is read directly meanwhile.
BATCH = 1_000_000
# Below this, and more for a long label, the note about a gap would use up its share of the cache.
LEAST_GAP = 2_000
MOST_SMALL_SEGMENTS = 8
# A second write within one tick of the file clock leaves the file's times as they were.
FINE_TICK_NS, COARSE_TICK_NS = 50_000_000, 2_000_000_000

_CHECKS = "checks"
# A file's size, ctime and inode when some runs were seen to be true, and their digests.
Check = tuple[int, int, int, tuple[int, ...]]
# What is kept for each session is a tuple, which the garbage collector stops looking at.
Runs = tuple[Run, ...]


class Gap(NamedTuple):
    """Part of a session that the cache does not cover."""

    session: Session
    start: int
    end: int


@dataclass(frozen=True)
class Plan:
    """Each byte of the listing lies in one of the true `runs`, or in one gap."""

    listing: Listing
    segments: list[Segment]
    runs: dict[str, Runs]
    # The `id` of each of those runs. All others must be ignored.
    true: set[int]
    gaps: list[Gap]

    @property
    def uncovered(self) -> int:
        return sum(gap.end - gap.start for gap in self.gaps)

    def candidates(
        self, words: Sequence[str], floor: Callable[[], bytes], ceiling: bytes
    ) -> Iterator[tuple[Session, Piece]]:
        """The pieces that may hold the words, newest first, between two bounds on time."""
        grams = segment.grams_of(words)

        def pieces(part: Segment) -> Iterator[tuple[bytes, Session | None, Piece | None]]:
            yield part.newest, None, None  # the merge reads no table before it comes to this time
            for piece in part.candidates(grams):
                run = part.runs[piece.run]
                if piece.oldest <= ceiling and id(run) in self.true:
                    yield piece.newest, self.listing.sessions[run.label], piece

        parts = [
            part
            for part in self.segments
            if part.header.oldest <= ceiling and any(id(run) in self.true for run in part.runs)
        ]
        merged = heapq.merge(*map(pieces, parts), key=lambda entry: entry[0], reverse=True)
        for newest, session, piece in merged:
            if newest < floor():
                return
            if session and piece:
                yield session, piece

    def wasted(self) -> list[Segment]:
        """The segments to remove: those with a false run, and small ones once they are many."""
        if self.listing.size < SMALL_STORE:
            return self.segments
        small = [part for part in self.segments if part.covered < SEGMENT_BYTES // 8]
        return [
            part
            for part in self.segments
            if not all(id(run) in self.true for run in part.runs)
            or (len(small) > MOST_SMALL_SEGMENTS and part in small)
        ]

    def backlog(self) -> list[Gap]:
        """The gaps to take in, if they are worth a segment."""
        gaps = [g for g in self.gaps if g.end - g.start >= LEAST_GAP + 16 * len(g.session.label)]
        worth = sum(gap.end - gap.start for gap in gaps) >= BATCH
        return gaps if worth and self.listing.size >= SMALL_STORE else []


def cache_folder(settings: Settings) -> Path:
    store = os.fsencode(os.path.realpath(settings.lcm.require().dir))
    return settings.options.own_folder("cache") / "search" / hashlib.sha256(store).hexdigest()[:16]


def new_digest(transcript: Transcript, start: int) -> sz.Hasher:
    """A run's digest covers its place, and the byte before it, which must end a line."""
    hasher = sz.Hasher(seed=start)
    hasher.update(transcript.read(start - 1, start) if start else b"\n")
    return hasher


def settled(session: Session) -> bool:
    """Whether any write from now on would show in the file's times."""
    tick = FINE_TICK_NS if session.ctime_ns % 10**9 else COARSE_TICK_NS
    return abs(time.time_ns() - session.ctime_ns) >= tick


def _state(session: Session) -> tuple[int, int, int]:
    return session.size, session.ctime_ns, session.inode


class Cache:
    """Get it with `context.shared(Cache)`. Reading it needs no lock, and it may be missing."""

    def __init__(self, settings: Settings) -> None:
        self.folder = cache_folder(settings)
        self._store = Store(settings)
        self._segments: dict[str, Segment] = {}
        # By label: the runs that the segments hold, and how a file was last found to be covered.
        self._claims: dict[str, Runs] = {}
        self._covers: dict[str, tuple[Session, Runs, tuple[Gap, ...]]] = {}
        self._checks: dict[str, Check] = {}
        self._unsaved = False
        self._plan: Plan | None = None
        self._lock = threading.Lock()

    def files(self) -> list[str]:
        try:
            return sorted(os.listdir(self.folder))
        except OSError:
            return []

    def right_of_way(self) -> AbstractContextManager[None]:
        """Held by a search, in any process. A low priority does not share memory bandwidth."""
        return self._flock(fcntl.LOCK_SH | fcntl.LOCK_NB)

    def give_way(self) -> None:
        """Wait until no search is running."""
        with self._flock(fcntl.LOCK_EX):
            pass

    @contextmanager
    def _flock(self, lock: int) -> Iterator[None]:
        """Not on the cache's own folder, which a builder keeps locked. Failing costs only time."""
        with ExitStack() as held:
            with suppress(OSError):
                descriptor = os.open(self.folder.parent, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, lock)
            yield

    def plan(self, listing: Listing, check: Callable[[], None] = lambda: None) -> Plan:
        """How to cover the listing. `check` is called often, and raises to stop the work."""
        while not self._lock.acquire(timeout=0.002):
            check()
        try:
            self._load()
            if self._plan is None or self._plan.listing is not listing:
                self._plan = self._make_plan(listing, check)
            return self._plan
        finally:
            self._lock.release()

    def _load(self) -> None:
        found = {}
        for name in self.files():
            if name.endswith(segment.SUFFIX):
                with suppress(Damaged):
                    found[name] = self._segments.get(name) or Segment(self.folder / name)
        if found == self._segments:
            return
        self._segments, self._claims, self._covers, self._plan = found, {}, {}, None
        runs = (run for part in found.values() for run in part.runs)
        for run in sorted(runs, key=lambda run: run.start):
            self._claims[run.label] = *self._claims.get(run.label, ()), run
        with suppress(Damaged):
            self._checks |= segment.read_framed(self.folder / _CHECKS, dict[str, Check])[0]

    def _make_plan(self, listing: Listing, check: Callable[[], None]) -> Plan:
        runs, gaps = {}, list[Gap]()
        for label, session in listing.sessions.items():
            known = self._covers.get(label)
            if known is None or known[0] != session:
                steady = settled(session)
                known = session, *self._cover(session, check)
                if steady and label in self._claims:
                    self._covers[label] = known
            runs[label] = known[1]
            gaps += known[2]
        gaps.sort(key=lambda gap: gap.session.mtime, reverse=True)
        true = set(map(id, chain.from_iterable(runs.values())))
        return Plan(listing, list(self._segments.values()), runs, true, gaps)

    def _cover(self, session: Session, check: Callable[[], None]) -> tuple[Runs, tuple[Gap, ...]]:
        at, runs, gaps = 0, [], []
        for run in self._claims.get(session.label, ()):
            if run.start >= at and self._is_true(run, session, check):
                runs.append(run)
                gaps.append(Gap(session, at, run.start))
                at = run.end
        gaps.append(Gap(session, at, session.size))
        return tuple(runs), tuple(gap for gap in gaps if gap.start < gap.end)

    def _is_true(self, run: Run, session: Session, check: Callable[[], None]) -> bool:
        """Any change to a file, even an append, has its runs compared with its bytes again."""
        if run.end > session.size:
            return False
        if run.digest in self._vouched(session):
            return True
        with suppress(*UNREADABLE), self._store.open(run.label) as transcript:
            steady, hasher = settled(transcript.session), new_digest(transcript, run.start)
            for start in range(run.start, run.end, CHUNK):
                check()
                hasher.update(transcript.read(start, min(start + CHUNK, run.end)))
            if hasher.digest() == run.digest:
                if steady:
                    self.vouch(run, transcript.session)
                return True
        return False

    def vouch(self, run: Run, session: Session) -> None:
        """Remember that the run is true for as long as the file stays as it is."""
        self._checks[run.label] = (*_state(session), (*self._vouched(session), run.digest))
        self._unsaved = True

    def _vouched(self, session: Session) -> tuple[int, ...]:
        known = self._checks.get(session.label)
        return known[3] if known and known[:3] == _state(session) else ()

    def save_checks(self, listing: Listing) -> None:
        """Spare other processes the comparing that this one has done."""
        with self._lock, suppress(MemtuiError):
            if self._unsaved:
                self._unsaved = False
                self._checks = {k: v for k, v in self._checks.items() if k in listing.sessions}
                segment.write_framed(self.folder / _CHECKS, self._checks)

    def strays(self, keep: Sequence[Segment]) -> set[str]:
        """All other files: segments that are wasted or damaged, and what a killed builder left."""
        needed = {part.path.name for part in keep} | ({_CHECKS} if keep else set())
        return set(self.files()) - needed

    def sweep(self, keep: Sequence[Segment] = ()) -> None:
        for name in self.strays(keep):
            (self.folder / name).unlink(missing_ok=True)
        self._unsaved = bool(keep)

    def size(self) -> int:
        total = 0
        for name in self.files():
            with suppress(OSError):
                total += (self.folder / name).stat().st_size
        return total
