"""The newest blocks of all sessions, and the blocks that land afterwards."""

import os
import threading
from bisect import insort
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from memtui.core import limits, times
from memtui.lcm.blocks import Block, parse
from memtui.lcm.store import SUFFIX, UNREADABLE, Listing, Store
from memtui.lcm.transcript import Session, Transcript

# More new data than this in one poll is a copy, not a conversation. The files that grew most
# are then invalidated, and deliver only their blocks that are among the newest.
CATCH_UP = 8_000_000

_QUICK_FILES = 16
_PRINT_BYTES = 1024
_key = attrgetter("key")


class Update(NamedTuple):
    """What one poll found. Drop the blocks of the `invalidated` labels, then add `blocks`."""

    blocks: list[Block]
    invalidated: set[str]


class Feed:
    """Blocking, with no watcher of its own. Any thread may read `newest` and `listing`.

    `newest` holds the newest blocks, oldest first, and is all that a pane needs to show.
    Both are replaced rather than changed, and only when they differ.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.listing = Listing({}, {})
        self.newest: list[Block] = []
        self._count = 0
        # A hash of both ends of each file, which tells an append from a longer rewrite.
        self._prints: dict[str, int] = {}
        self._lock = threading.Lock()

    def start(self, count: int) -> list[Block]:
        """The newest `count` blocks if the file times are true, from a few tails."""
        with self._lock:
            self._count, self.listing = count, self.store.listing()

            def stale(session: Session, oldest: Block) -> bool:
                moment = times.parse(oldest.at)
                return moment is not None and session.mtime + 1 < moment.timestamp()

            self.newest = self._gather(self.listing.by_mtime()[:_QUICK_FILES], stale)
            return self.newest

    def verify(self) -> bool:
        """Look at the end of every file, and say whether that changed `newest`."""
        for session in self.listing.sessions.values():
            self.store.last(session)
            with self._lock, suppress(*UNREADABLE), self.store.open(session.label) as transcript:
                self._remember(transcript)
        with self._lock:
            before = self.newest
            self._refill()
            return self.newest is not before

    def poll(self, paths: Iterable[str | os.PathLike[str]] | None = None) -> Update:
        """What happened since the last call, in the files at `paths` or in the whole folder."""
        with self._lock:
            names = {os.path.basename(path) for path in paths or ()}
            old = self.listing
            if paths is None or not all(name.endswith(SUFFIX) for name in names):
                new = self.store.listing()
                labels = {label for label, _ in old.sessions.items() ^ new.sessions.items()}
            else:
                new, labels = self.store.relisted(old, names), set()
            labels |= {name.removesuffix(SUFFIX) for name in names if name.endswith(SUFFIX)}
            update, allowance = Update([], set()), CATCH_UP
            for label in sorted(labels, key=lambda label: _size(new, label) - _size(old, label)):
                allowance -= self._follow(label, new.sessions, update, allowance)
            if new != old:
                self.listing = new
            if update.invalidated:
                self._refill()
                unread = update.invalidated - {block.label for block in update.blocks}
                update.blocks.extend(block for block in self.newest if block.label in unread)
            elif update.blocks:
                self.newest = sorted(self.newest + update.blocks, key=_key)[-self._count :]
            return update

    def _follow(
        self, label: str, sessions: dict[str, Session], update: Update, allowance: int
    ) -> int:
        """Add one file's news to `update`, and say how much of the allowance that took.

        The file goes into `sessions` as it was when read, which is where the next poll resumes.
        """
        old = self.listing.sessions.get(label)
        if label not in sessions:
            if old:
                self._invalidate(label, update)
            return 0
        try:
            with self.store.open(label) as transcript:
                start = self._resume(transcript, old) if old else 0
                news = transcript.size - (start or 0)
                if start is None or news > allowance:
                    self._invalidate(label, update)
                blocks = list(transcript.forward(start or 0)) if news <= allowance else []
                self._prints[label] = _print(transcript, transcript.size)
        except UNREADABLE:  # the file stays as it was known, so the next poll tries again
            del sessions[label]
            sessions.update({label: old} if old else {})
            return 0
        sessions[label] = transcript.session
        update.blocks.extend(blocks)
        return news if blocks else 0

    def _invalidate(self, label: str, update: Update) -> None:
        update.invalidated.add(label)
        self._prints.pop(label, None)
        self.store.forget(label)

    def _resume(self, transcript: Transcript, old: Session) -> int | None:
        """Where the new blocks start, or None if the file did more than grow."""
        now = transcript.session
        if now != old and (now.inode != old.inode or now.size <= old.size):
            return None
        if self._prints.get(old.label) not in (None, _print(transcript, old.size)):
            return None
        start = transcript.line_start(old.size)
        # A last line that lacked only its LF has been delivered already.
        whole = 0 < old.size - start <= limits.LINE and parse(transcript.read(start, old.size))
        return old.size if whole else start

    def _remember(self, transcript: Transcript) -> None:
        if transcript.session == self.listing.sessions.get(transcript.label):
            self._prints.setdefault(transcript.label, _print(transcript, transcript.size))

    def _refill(self) -> None:
        def stale(session: Session, oldest: Block) -> bool:
            last = self.store.last(session)
            return last is None or last.key < oldest.key

        newest = self._gather(self.store.by_activity(self.listing), stale)
        if newest != self.newest:
            self.newest = newest

    def _gather(
        self, sessions: list[Session], stale: Callable[[Session, Block], bool]
    ) -> list[Block]:
        """The newest blocks, read from `sessions` until one is too old to matter."""
        found: list[Block] = []
        for session in sessions:
            if len(found) == self._count and stale(session, found[0]):
                break
            with suppress(*UNREADABLE), self.store.open(session.label) as transcript:
                self._remember(transcript)
                transcript.size = min(transcript.size, session.size)  # the rest is for `poll`
                for block in islice(transcript.backward(), self._count):
                    if len(found) == self._count and block.key < found[0].key:
                        break
                    insort(found, block, key=_key)
                    del found[: -self._count]
        return found


def _print(transcript: Transcript, size: int) -> int:
    reach = min(size, _PRINT_BYTES)
    return hash((transcript.read(0, reach), transcript.read(size - reach, size)))


def _size(listing: Listing, label: str) -> int:
    return listing.sessions[label].size if label in listing.sessions else 0
