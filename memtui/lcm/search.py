"""The one search through transcripts. docs/search.md says how it works."""

import threading
import time
from bisect import insort
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from memtui.core import text, times
from memtui.core.context import Context
from memtui.core.files import in_thread
from memtui.lcm.blocks import Block, Key
from memtui.lcm.cache import Cache
from memtui.lcm.segment import bound
from memtui.lcm.sieve import Sieve
from memtui.lcm.store import SUFFIX, UNREADABLE, Listing, Problem, Store
from memtui.lcm.transcript import CHUNK, NOT_UTF_8, TOO_LONG, UTF_16, Session, Transcript

FIRST_PROGRESS, PROGRESS_EVERY = 0.03, 0.1
DAMAGED = "has the words in a line that is damaged, unfinished or over a limit"
OPEN_FILES = 8
# A long gap is read in parts, last first, so that the page fills with hits that stay on it.
SPAN = 2_000_000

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
    `progress` is called in this thread, and only during a long search.
    """
    store = context.shared(Store)
    if query.session is not None:
        listing = store.only(store.label(query.session))
    listing = listing or store.listing()
    cache = context.shared(Cache)
    job = _Job(store, query, listing, progress, cancel or threading.Event())
    with closing(job), cache.right_of_way():
        plan = cache.plan(listing, job.check)
        job.total = plan.uncovered
        for gap in plan.gaps:
            job.scan(*gap)
        for session, piece in plan.candidates(query.words, lambda: job.floor, job.ceiling):
            job.scan(session, piece.start, piece.end, piece.plain)
        return job.page()


class _Job:
    """One search: the best hits so far, and the times between which a better one must lie."""

    def __init__(
        self,
        store: Store,
        query: Query,
        listing: Listing,
        progress: OnProgress | None,
        cancel: threading.Event,
    ) -> None:
        self.store, self.query, self.progress, self.cancel = store, query, progress, cancel
        self.sieve = Sieve(query.words)
        self.unsearched = set(listing.problems.values())
        self.hits: list[Block] = []  # oldest first, and one more than a page
        self.done = self.total = 0
        self._opened: dict[str, Transcript] = {}
        self.report_at = time.monotonic() + FIRST_PROGRESS
        self.since = times.stamp(query.since, "milliseconds") if query.since else ""
        ends: list[Key] = [query.cursor] if query.cursor else []
        if query.until:
            ends.append((times.stamp(query.until, "milliseconds"), -(2**63), "", 0))
        self.end = min(ends, default=None)
        self.floor, self.ceiling = bound(self.since), bound(self.end[0]) if self.end else b"\xff"

    def check(self) -> None:
        if self.cancel.is_set():
            raise Cancelled
        if self.progress and time.monotonic() > self.report_at:
            self.progress(Progress(min(1, self.done / (self.total or 1)), self.page().blocks))
            self.report_at = time.monotonic() + PROGRESS_EVERY

    def page(self) -> Page:
        blocks = self.hits[::-1][: self.query.limit]
        more = len(self.hits) > len(blocks) > 0
        return Page(blocks, blocks[-1].key if more else None, sorted(self.unsearched))

    def scan(self, session: Session, start: int, end: int, plain: bool = False) -> None:
        try:
            transcript = self._opened.get(session.label) or self._open(session.label)
            if transcript.session != session:  # it changed after the listing
                start, end = transcript.next_start(start), transcript.next_start(end)
                plain = False
            for span in transcript.spans(start, end, SPAN):
                self._scan(transcript, *span, plain)
        except FileNotFoundError:
            pass
        except UNREADABLE as error:
            self.unsearched.add(Problem.of(session.path, error))

    def _open(self, label: str) -> Transcript:
        """Pieces that are close in time come from the same few files, so those stay open."""
        if len(self._opened) >= OPEN_FILES:
            self._opened.pop(next(iter(self._opened))).close()
        transcript = self._opened[label] = self.store.open(label)
        return transcript

    def close(self) -> None:
        while self._opened:
            self._opened.popitem()[1].close()

    def _scan(self, transcript: Transcript, start: int, end: int, plain: bool) -> None:
        for offset, data, length in transcript.chunks(start, end):
            self.check()
            if offset == 0 and data.startswith(UTF_16):
                self.unsearched.add(Problem(transcript.label + SUFFIX, NOT_UTF_8))
            for first, last, at in self.sieve.lines(data, length, plain):
                if at and not self.floor <= at <= self.ceiling:
                    continue
                line = data[first:last]
                if block := transcript.block(line, offset + first):
                    self._consider(block)
                elif self.query.words and self._holds(line.decode(errors="replace")):
                    self.unsearched.add(Problem(transcript.label + SUFFIX, DAMAGED))
            self.done += length
        if transcript.met_long_line:
            self.unsearched.add(Problem(transcript.label + SUFFIX, f"has a line that {TOO_LONG}"))

    def _consider(self, block: Block) -> None:
        query, hits, key = self.query, self.hits, block.key
        if (
            (query.roles and block.role not in query.roles)
            or block.at < self.since
            or (self.end and key >= self.end)
            or (len(hits) > query.limit and key < hits[0].key)
            or not self._holds(block.text)
        ):
            return
        insort(hits, block, key=_key)
        if len(hits) > query.limit:
            del hits[: -query.limit - 1]
            self.floor = bound(hits[0].at)

    def _holds(self, stored: str) -> bool:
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
