"""The folder of briefs: what it holds, newest first, and which brief is pending."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from memtui.core import text, times
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.files import Version, tilde, version
from memtui.core.findings import Call, Finding
from memtui.core.settings import Settings
from memtui.handoff.brief import (
    LATEST,
    Brief,
    can_be_handed,
    clean_id,
    read_members,
    require_brief,
    to_brief,
)

MARKER = "pending.json"
DAY = 86400


class Marker(NamedTuple):
    id: str
    # The session that saved the brief, and so does not get it.
    session: str | None
    at: str

    @property
    def recipient(self) -> str:
        if self.session is None:
            return "the next turn of any session"
        return f"the next turn of any session but {self.session}"


class Filed(NamedTuple):
    """A brief on the shelf. Times are in seconds since the epoch."""

    brief: Brief
    saved: float | None  # None if `savedAt` cannot be read
    modified: float
    # From then on Nodecode deletes it when it starts. It goes by the file's time alone.
    expires: float
    is_link: bool

    @property
    def fate(self) -> str:
        left = self.expires - time.time()
        return f"expires in {times.span(left)}" if left > 0 else "expired"


class Skipped(NamedTuple):
    file: str
    reason: str
    fix: str


@dataclass(frozen=True)
class Listing:
    briefs: tuple[Filed, ...] = ()
    marker: Marker | None = None
    skipped: tuple[Skipped, ...] = ()
    # The number of briefs. After `read(newest=...)` it counts the files left unread too.
    total: int = 0
    # The setting `pending`.
    hands_over: bool = True
    # Why the folder could not be listed. It is among the findings too.
    fault: MemtuiError | None = None

    def is_pending(self, filed: Filed) -> bool:
        return self.marker is not None and self.marker.id == filed.brief.id

    @property
    def pending(self) -> Filed | None:
        return next(filter(self.is_pending, self.briefs), None)

    @property
    def undated(self) -> list[Brief]:
        return [f.brief for f in self.briefs if f.saved is None and f.brief.saved_at]

    @property
    def doubts(self) -> list[str]:
        """Why the first brief may not be the newest."""
        return [f"Skipped: {skipped.reason}." for skipped in self.skipped] + [
            f"{brief.id} has a savedAt that is no date, so it counts as the oldest."
            for brief in self.undated
        ]

    @property
    def findings(self) -> list[Finding]:
        if self.fault:
            return [Finding("briefs", "error", self.fault.cause, self.fault.fix)]
        found = list(self.marker_findings())
        if self.skipped:
            first, more = self.skipped[0], text.and_more(len(self.skipped))
            found.append(Finding("briefs", "warning", f"skipped: {first.reason}{more}", first.fix))
        if misread := [filed.brief for filed in self.briefs if filed.brief.unread]:
            brief = misread[0]
            message = f'Nodecode does not read "{brief.unread[0]}" in {brief.id}'
            message += text.and_more(len(misread))
            fix = "Spell and type that member as in a saved brief"
            found.append(Finding("briefs", "warning", message, fix, f"brief:{brief.id}"))
        if undated := self.undated:
            message = f"{undated[0].id} has a savedAt that is no date{text.and_more(len(undated))}"
            fix = "Write it as 2026-11-09T14:03:07Z, or the brief counts as the oldest"
            found.append(Finding("briefs", "warning", message, fix, f"brief:{undated[0].id}"))
        return found

    def marker_findings(self) -> Iterator[Finding]:
        if self.marker is None:
            return
        ref, pending = f"brief:{self.marker.id}", self.pending
        take_back = Call("take it back", "handoff take-back")
        if pending is None:
            message = f"the pending brief {self.marker.id} is missing or unreadable"
            yield Finding("briefs", "warning", message, "Take it back", step=take_back)
        elif not self.hands_over:
            message = "pending is off, yet Nodecode will deliver the waiting brief"
            yield Finding("briefs", "warning", message, "Take it back", ref, take_back)
        elif pending.expires < time.time():
            message = "Nodecode will prune the pending brief when it next starts"
            fix = "Edit it, or raise long-conversations.keep_days"
            yield Finding("briefs", "warning", message, fix, ref)


def read_marker(folder: Path) -> Marker | None:
    members = read_members(folder, MARKER)
    if members is None:
        return None
    id, session, at = members.get("id"), members.get("session"), members.get("at")
    if not isinstance(id, str) or not (id := clean_id(id)):
        raise MemtuiError(f"{MARKER} names no brief", "Run `memtui handoff take-back`")
    session = text.trim(session) if isinstance(session, str) else None
    return Marker(id, session or None, at if isinstance(at, str) else "")


def read_brief(folder: Path, id: str) -> Brief | None:
    members = read_members(folder, f"{id}.json")
    if members:
        require_brief(members, f"{id}.json")
    return None if members is None else to_brief(id, members)


class Shelf:
    """Reads the folder again and again, parsing only the files that have changed."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings.briefs.require()
        self.folder = Path(self.settings.data_dir)
        self._known: dict[str, tuple[Version, Filed | Skipped | None]] = {}

    def read(self, newest: int | None = None) -> Listing:
        """Never raises. `newest` reads only that many files, by file time, and the pending one."""
        skipped: list[Skipped] = []
        try:
            files = self._files(skipped)
        except OSError as error:
            return Listing(fault=from_os_error(error, tilde(self.folder)))
        try:
            marker = read_marker(self.folder)
        except MemtuiError as error:
            marker = None
            skipped.append(Skipped(MARKER, error.cause, error.fix))
        names = list(files)
        if newest is not None:
            names = sorted(files, key=lambda name: -files[name].st_mtime)[:newest]
            if marker and (name := f"{marker.id}.json") in files and name not in names:
                names.append(name)
        known, briefs = self._known, []
        for name in names:
            status = files[name]
            last = known.get(name)
            if last is None or last[0] != version(status) or not isinstance(last[1], Filed):
                last = known[name] = version(status), self._parse(name, status.st_mtime)
            if isinstance(last[1], Filed):
                briefs.append(last[1])
            elif last[1]:
                skipped.append(last[1])
        for name in known.keys() - files.keys():
            known.pop(name, None)
        briefs.sort(key=lambda f: (f.saved or 0, f.modified, f.brief.id), reverse=True)
        total = len(briefs) + len(files) - len(names)
        return Listing(tuple(briefs), marker, tuple(sorted(skipped)), total, self.settings.pending)

    def _files(self, skipped: list[Skipped]) -> dict[str, os.stat_result]:
        files: dict[str, os.stat_result] = {}
        try:
            entries = list(os.scandir(self.folder))
        except FileNotFoundError:
            return files
        for entry in entries:
            name = entry.name
            if name.endswith(".json") and name != MARKER:
                try:
                    files[name] = entry.stat()
                except OSError as error:
                    if os.path.lexists(entry):
                        failure = from_os_error(error, name)
                        skipped.append(Skipped(name, failure.cause, failure.fix))
            elif name.lower().endswith(".json") and name != MARKER:
                skipped.append(Skipped(name, f"{name} does not end in .json", "Rename it"))
        return files

    def _parse(self, name: str, modified: float) -> Filed | Skipped | None:
        try:
            members = read_members(self.folder, name)
            if members is None:
                return None
            require_brief(members, name)
        except MemtuiError as error:
            return Skipped(name, error.cause, error.fix)
        brief = to_brief(name.removesuffix(".json"), members)
        saved = moment.timestamp() if (moment := times.parse(brief.saved_at)) else None
        expires = modified + self.settings.keep_days * DAY
        return Filed(brief, saved, modified, expires, os.path.islink(f"{self.folder}/{name}"))

    def find(self, written: str) -> Brief:
        """The brief with an id, in any letter case, or the newest for `latest` and `newest`."""
        written = text.trim(written)
        id = clean_id(written)
        if id == written and can_be_handed(written) and (brief := read_brief(self.folder, written)):
            return brief
        listing = self.read()
        if listing.fault:
            raise listing.fault
        if id in LATEST:
            if listing.briefs:
                return listing.briefs[0].brief
            raise MemtuiError("There is no brief that can be read", "Save one first")
        named = {filed.brief.id: filed.brief for filed in listing.briefs}
        lowered = {text.lower(name): brief for name, brief in named.items()}
        if brief := named.get(written) or lowered.get(text.lower(written)):
            return brief
        for skipped in listing.skipped:
            if text.lower(skipped.file) == text.lower(f"{written}.json"):
                raise MemtuiError(skipped.reason, skipped.fix)
        raise MemtuiError(
            f'There is no brief "{text.preview(written, 90)}"', "List the briefs to see their ids"
        )
