"""The one search through transcripts. docs/search.md says how it works."""

import threading
import time
from bisect import insort
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from memtui.core import text, times
from memtui.core.context import Context
from memtui.core.files import in_thread
from memtui.core.settings import Settings
from memtui.lcm.blocks import Block, Key
from memtui.lcm.cache import Cache, Gap, settled
from memtui.lcm.segment import bound
from memtui.lcm.sieve import Sieve
from memtui.lcm.store import SUFFIX, UNREADABLE, Listing, Problem, Store
from memtui.lcm.transcript import CHUNK, NOT_UTF_8, TOO_LONG, UTF_16, Session, Transcript

FIRST_PROGRESS, PROGRESS_EVERY = 0.03, 0.1
DAMAGED = "has the words in a line that is damaged, unfinished or over a limit"
OPEN_FILES = 8
# A long gap is read in parts, last first, so that the page fills with hits that stay on it.
SPAN = 2_000_000
# More than this much outside the cache is read in two threads.
SHARED_SCAN = 16_000_000

_key = attrgetter("key")


@dataclass(frozen=True)
class Query:
    """Blocks that hold all the `words` (from `text.words`) and pass every filter."""

    words: Sequence[str]
    roles: Collection[str] = ()
    session: str | None = None
    since: datetime | None = None  # included
    until: datetime | None = None  # left out
    limit: int = 50
    cursor: Key | None = None  # from the page before


class Page(NamedTuple):
    """Hits, newest first. `cursor` leads to the next page, and is None on the last."""

    blocks: list[Block]
    cursor: Key | None
    unsearched: list[Problem]


class Progress(NamedTuple):
    """A long search so far. Newer blocks may yet come before these."""

    fraction: float
    blocks: list[Block]


class Cancelled(Exception):
    """The search was called off."""


OnProgress = Callable[[Progress], object]


async def search(
    context: Context,
    query: Query,
    listing: Listing | None = None,
    progress: OnProgress | None = None,
) -> Page:
    """`find` in a thread, which stops when this task is cancelled."""
    cancel = threading.Event()
    try:
        return await in_thread(find, context, query, listing, progress, cancel)
    finally:
        cancel.set()


def find(
    context: Context,
    query: Query,
    listing: Listing | None = None,
    progress: OnProgress | None = None,
    cancel: threading.Event | None = None,
) -> Page:
    """Search, blocking. Raises `Cancelled` soon after `cancel` is set.

    A `Feed`'s `listing` saves listing the folder, which takes longer than most searches.
    `progress` is called from the threads that read, and only during a long search.
    """
    store = context.shared(Store)
    if query.session is not None:
        listing = store.only(store.label(query.session))
    listing = listing or store.listing()
    cache = context.shared(Cache)
    job = _Job(query, listing, progress, cancel or threading.Event())
    with closing(_Reader(store, job)) as reader, cache.right_of_way():
        plan = cache.plan(listing, job.check)
        barren = context.shared(Barren).for_words(query.words)
        left = [gap for gap in plan.gaps if gap not in barren]
        job.total, gaps = sum(gap.end - gap.start for gap in left), iter(left)
        with closing(_Reader(store, job)) as second, ThreadPoolExecutor(1) as pool:
            helping = [pool.submit(second.take, gaps, barren)] if job.total > SHARED_SCAN else []
            reader.take(gaps, barren)
            for future in helping:
                future.result()
        for session, piece in plan.candidates(query.words, lambda: job.floor, job.ceiling):
            reader.scan(session, piece.start, piece.end, piece.plain)
        return job.page()


class Barren:
    """The gaps in which the last search found no line with its words.

    Typing on only narrows a search, so each key goes on where the key before was cut off.
    """

    def __init__(self, _: Settings) -> None:
        self._last: tuple[Sequence[str], set[Gap]] = (), set()

    def for_words(self, words: Sequence[str]) -> set[Gap]:
        """What is known for these words. The search adds to it."""
        before, gaps = self._last
        narrower = all(any(old in word for word in words) for old in before)
        self._last = words, (gaps := gaps.copy() if narrower else set())
        return gaps


class _Job:
    """One search: the best hits so far, and the times between which a better one must lie."""

    def __init__(
        self, query: Query, listing: Listing, progress: OnProgress | None, cancel: threading.Event
    ) -> None:
        self.query, self.progress, self.cancel = query, progress, cancel
        self.unsearched = set(listing.problems.values())
        self.hits: list[Block] = []  # oldest first, and one more than a page
        self.done = self.total = 0
        self.report_at = time.monotonic() + FIRST_PROGRESS
        self.since = times.stamp(query.since, "milliseconds") if query.since else ""
        ends: list[Key] = [query.cursor] if query.cursor else []
        if query.until:
            ends.append((times.stamp(query.until, "milliseconds"), -(2**63), "", 0))
        self.end = min(ends, default=None)
        self.floor, self.ceiling = bound(self.since), bound(self.end[0]) if self.end else b"\xff"
        self._lock = threading.Lock()

    def check(self) -> None:
        if self.cancel.is_set():
            raise Cancelled
        if self.progress and time.monotonic() > self.report_at:
            self.report_at = time.monotonic() + PROGRESS_EVERY
            self.progress(Progress(min(1, self.done / (self.total or 1)), self.page().blocks))

    def page(self) -> Page:
        blocks = self.hits[::-1][: self.query.limit]
        more = len(self.hits) > len(blocks) > 0
        return Page(blocks, blocks[-1].key if more else None, sorted(self.unsearched.copy()))

    def consider(self, block: Block) -> None:
        query, hits, key = self.query, self.hits, block.key
        if (
            (query.roles and block.role not in query.roles)
            or block.at < self.since
            or (self.end and key >= self.end)
            or (len(hits) > query.limit and key < hits[0].key)
            or not self.holds(block.text)
        ):
            return
        with self._lock:
            insort(hits, block, key=_key)
            if len(hits) > query.limit:
                del hits[: -query.limit - 1]
                self.floor = bound(hits[0].at)

    def holds(self, stored: str) -> bool:
        """`text.holds`, in slices for a huge text, so that other threads get their turns."""
        missing = self.query.words
        if len(stored) <= CHUNK:
            return text.holds(stored, missing)
        overlap = max(map(len, missing), default=0)
        for start in range(0, len(stored), CHUNK):
            self.check()
            lowered = text.lower(stored[start : start + CHUNK + overlap])
            if not (missing := [word for word in missing if word not in lowered]):
                return True
        return False


class _Reader:
    """Reads for a job in one thread. Two gain, as reading and glancing free the interpreter."""

    def __init__(self, store: Store, job: _Job) -> None:
        self.store, self.job, self.sieve = store, job, Sieve(job.query.words)
        self._opened: dict[str, Transcript] = {}

    def take(self, gaps: Iterator[Gap], barren: set[Gap]) -> None:
        for gap in gaps:
            steady = settled(gap.session)
            if not self.scan(*gap) and steady:
                barren.add(gap)

    def scan(self, session: Session, start: int, end: int, plain: bool = False) -> bool:
        """False if this part of the listed file surely has neither the words nor a fault."""
        try:
            transcript = self._opened.get(session.label) or self._open(session.label)
            if changed := transcript.session != session:  # after the listing
                start, end = transcript.next_start(start), transcript.next_start(end)
            spans = transcript.spans(start, end, SPAN)
            found = [self._scan(transcript, *span, plain and not changed) for span in spans]
            return changed or any(found)
        except FileNotFoundError:
            pass
        except UNREADABLE as error:
            self.job.unsearched.add(Problem.of(session.path, error))
        return True

    def _open(self, label: str) -> Transcript:
        """Pieces that are close in time come from the same few files, so those stay open."""
        if len(self._opened) >= OPEN_FILES:
            self._opened.pop(next(iter(self._opened))).close()
        transcript = self._opened[label] = self.store.open(label)
        return transcript

    def close(self) -> None:
        while self._opened:
            self._opened.popitem()[1].close()

    def _scan(self, transcript: Transcript, start: int, end: int, plain: bool) -> bool:
        job, faults, passed = self.job, set(), False
        for offset, data, length in transcript.chunks(start, end):
            job.check()
            if offset == 0 and data.startswith(UTF_16):
                faults.add(NOT_UTF_8)
            for first, last, at in self.sieve.lines(data, length, plain):
                passed = True
                if at and not job.floor <= at <= job.ceiling:
                    continue
                line = data[first:last]
                if block := transcript.block(line, offset + first):
                    job.consider(block)
                elif job.query.words and job.holds(line.decode(errors="replace")):
                    faults.add(DAMAGED)
            job.done += length
        if transcript.met_long_line:
            faults.add(f"has a line that {TOO_LONG}")
        for fault in faults:
            job.unsearched.add(Problem(transcript.label + SUFFIX, fault))
        return passed or bool(faults)
