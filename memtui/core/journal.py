"""Undo. One command is one step: a private file with a copy of all that the command replaced."""

import hashlib
import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from memtui.core import writes
from memtui.core.errors import Changed, MemtuiError, from_os_error
from memtui.core.files import tilde
from memtui.core.findings import Call
from memtui.core.home import make_private
from memtui.core.settings import Settings
from memtui.core.writes import Change

KEEP_DAYS = 30
COPY_IS_KEPT = f"A copy is kept for {KEEP_DAYS} days, so undo can take this back."
# Marks the steps of this process, which are the ones that the dashboard's `u` takes back.
_THIS_RUN = os.urandom(6).hex()


class Copy(msgspec.Struct, frozen=True):
    path: bytes
    before: bytes | None
    after_digest: str | None
    mode: int
    brief: bool
    fleeting: bool

    @property
    def file(self) -> Path:
        return Path(os.fsdecode(self.path))


class Step(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    label: str
    at: float
    copies: list[Copy] = []
    # For a change on a server: the call that takes it back, and that server's address.
    reverse: Call | None = None
    server: str = ""


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


class Journal:
    """The steps of one home."""

    def __init__(self, settings: Settings) -> None:
        name = hashlib.sha256(os.fsencode(settings.home.resolve())).hexdigest()[:16]
        self.folder = settings.options.own_folder("state") / "undo" / name

    def commit(self, label: str, changes: Sequence[Change]) -> None:
        """Make the changes in order, all or none. The caller holds `writes.locked`.

        The step is stored first, so whatever part a killed process did can still be undone.
        """
        changes = [change for change in changes if change.before != change.after]
        if not changes:
            return
        copies = [_copy(change) for change in changes]
        try:
            entry = self.record(Step(label=label, at=time.time(), copies=copies))
        except (MemtuiError, OSError) as error:
            failure = from_os_error(error)
            cause = f"Nothing was changed, as no copy could be kept for undo: {failure.cause}"
            raise MemtuiError(cause, failure.fix) from error
        try:
            for done, change in enumerate(changes):  # noqa: B007 (`done` is read on failure)
                writes.apply(change)
        except (MemtuiError, OSError):
            _restore(copies[:done])
            entry.unlink()
            raise

    def record(self, step: Step) -> Path:
        entry = make_private(self.folder) / f"{time.time_ns():020}-{_THIS_RUN}.json"
        printable = step.label.encode(errors="replace").decode()
        writes.replace(entry, msgspec.json.encode(msgspec.structs.replace(step, label=printable)))
        self.expire()
        return entry

    def entries(self, *, this_run: bool = False) -> list[Path]:
        """The files of the steps that can be undone, newest first."""
        self.expire()
        ending = f"-{_THIS_RUN}.json" if this_run else ".json"
        return sorted((file for file in self._files() if file.name.endswith(ending)), reverse=True)

    def _files(self) -> list[Path]:
        """Unlike a glob, this does not take a folder that cannot be read for an empty one."""
        try:
            return list(self.folder.iterdir())
        except FileNotFoundError:
            return []

    def expire(self) -> None:
        """Erase old steps, also of homes that are no longer in use."""
        oldest = f"{time.time_ns() - KEEP_DAYS * 86400 * 10**9:020}"
        with suppress(OSError):
            for folder in self.folder.parent.glob("*/"):
                for name in os.listdir(folder):
                    if "0" <= name < oldest:
                        (folder / name).unlink(missing_ok=True)

    def read(self, entry: Path) -> Step:
        try:
            return msgspec.json.decode(entry.read_bytes(), type=Step)
        except msgspec.DecodeError as error:
            raise MemtuiError(
                f"The undo step {tilde(entry)} is damaged", "Delete it, or pass over it with --skip"
            ) from error

    def require_writable(self) -> None:
        """A step that was taken back but could not be dropped would be reported as a failure."""
        if not os.access(self.folder, os.W_OK):
            raise MemtuiError(
                f"Nothing was undone, as {tilde(self.folder)} is read-only", "Make it writable"
            )

    def take_back(self, entry: Path) -> int:
        """Restore a step's files, count them and drop it. Refuses to erase a later change."""
        copies = self.read(entry).copies
        with writes.locked_around((c.file for c in copies), nodecode=any(c.brief for c in copies)):
            restored = _restore(copies)
            entry.unlink(missing_ok=True)
        return restored

    def forget(self) -> int:
        """Erase every copy, and say how many steps there were."""
        steps = len(self.entries())
        for entry in self._files():
            entry.unlink(missing_ok=True)
        return steps


def _copy(change: Change) -> Copy:
    mode = 0o600
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(change.path.stat().st_mode)
    path, after = os.fsencode(change.path), _digest(change.after)
    return Copy(path, change.before, after, mode, change.brief, change.fleeting)


def _restore(copies: Sequence[Copy]) -> int:
    """Put the copies back as new files, so that Nodecode does not prune an old brief again."""
    planned = []
    for copy in reversed(copies):
        now = writes.current(copy.file)
        if _digest(now) == copy.after_digest:
            planned.append((Change(copy.file, now, copy.before, copy.brief), copy.mode))
        elif now != copy.before and not copy.fleeting:
            raise Changed(
                f"{tilde(copy.file)} has changed since, and undoing would erase that",
                "Change it by hand",
            )
    for change, mode in planned:
        writes.apply(change, mode)
    return len(planned)
