"""What is written down outside the transcripts, held ready for searching on every key."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from memtui.across.query import Kind, Query
from memtui.core import text, times
from memtui.core.errors import MemtuiError
from memtui.core.files import Version, version
from memtui.core.findings import STORE_NAMES, Store
from memtui.core.sections import ShaperSettings
from memtui.core.settings import Settings
from memtui.handoff.shelf import MARKER, Filed, Listing, Shelf
from memtui.shaper.index import Index, read_index
from memtui.shaper.topics import read_topic


class Note(NamedTuple):
    """An index entry, a topic file or a brief. The first three members give their order."""

    at: str
    rank: int
    # The entry's line, the file's name or the brief's id.
    name: str
    kind: Kind
    text: str
    lowered: str

    @property
    def ref(self) -> str:
        return f"{self.kind}:{self.name}"


@dataclass(frozen=True)
class Gap:
    """A store, or a part of one, that could not be searched."""

    store: Store
    reason: str

    def __str__(self) -> str:
        return f"{STORE_NAMES[self.store]}: {self.reason}"


@dataclass(frozen=True)
class Snapshot:
    notes: Sequence[Note]  # newest first
    gaps: Sequence[Gap]
    index: Index | None
    briefs: Listing | None

    def matching(self, query: Query) -> Iterator[Note]:
        first, *others = sorted(query.words, key=len, reverse=True)
        for note in self.notes:
            if (
                first in note.lowered
                and note.kind in query.kinds
                and all(word in note.lowered for word in others)
                and query.in_time(note.at)
            ):
                yield note


def _at(seconds: float) -> str:
    return times.stamp_at(seconds, "milliseconds")


def _note(at: str, kind: Kind, name: str, content: str, rank: int = 0) -> Note:
    return Note(at, rank, name, kind, content, text.lower(content))


class Notes:
    """Get it with `context.shared(Notes)`. Reading again costs a look at each file's time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._shelf = Shelf(settings) if settings.briefs.value else None
        self._topics: dict[str, tuple[Version, Note]] = {}
        self._briefs: dict[Filed, Note] = {}
        self._last: Snapshot | None = None
        self._reading = threading.Lock()

    def last(self) -> Snapshot:
        """The snapshot of the last `read`, without a look at the disk if there is one."""
        return self._last or self.read()

    def read(self) -> Snapshot:
        with self._reading:
            notes: list[Note] = []
            gaps = [
                Gap(section.store, section.error.message)
                for section in (self._settings.index, self._settings.briefs)
                if section.value is None and section.error
            ]
            index = briefs = None
            if shaper := self._settings.index.value:
                index = read_index(shaper)
                gaps += (Gap("index", p.message) for p in index.loose if "unreadable" in p.code)
                notes += _entries(shaper, index)
                notes += self._read_topics(shaper, index, gaps)
            if self._shelf:
                briefs = self._shelf.read()
                gaps += [Gap("briefs", briefs.fault.cause)] if briefs.fault else []
                gaps += (Gap("briefs", s.reason) for s in briefs.skipped if s.file != MARKER)
                self._briefs = {f: self._briefs.get(f) or _brief(f) for f in briefs.briefs}
                notes += self._briefs.values()
            self._last = Snapshot(sorted(notes, reverse=True), gaps, index, briefs)
            return self._last

    def _read_topics(self, shaper: ShaperSettings, index: Index, gaps: list[Gap]) -> list[Note]:
        topics = {}
        for name in {*index.topics, *(e.target for e in index.entries if "/" in e.target)}:
            try:
                status = os.stat(f"{shaper.topics_dir}/{name}")
                known = self._topics.get(name)
                if known is None or known[0] != version(status):
                    content = read_topic(shaper, name) or ""
                    known = version(status), _note(_at(status.st_mtime), "topic", name, content)
                topics[name] = known
            except FileNotFoundError:
                continue
            except OSError as error:
                gaps.append(Gap("index", f"{name}: {error.strerror}"))
            except MemtuiError as error:
                gaps.append(Gap("index", error.cause))
        self._topics = topics
        return [note for _, note in topics.values()]


def _entries(shaper: ShaperSettings, index: Index) -> list[Note]:
    at = ""
    with suppress(OSError):
        at = _at(os.stat(shaper.index_file).st_mtime)
    return [_note(at, "index", str(entry.line), entry.text, -entry.line) for entry in index.entries]


def _brief(filed: Filed) -> Note:
    at = _at(filed.modified if filed.saved is None else filed.saved)
    return _note(at, "brief", filed.brief.id, filed.brief.content)
