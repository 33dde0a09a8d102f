"""The folder of session files: what it holds, and what could not be read in it."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memtui.core import text
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.files import tilde
from memtui.core.findings import Call, Finding
from memtui.core.settings import Settings
from memtui.lcm.blocks import Block, label_of
from memtui.lcm.transcript import Session, Transcript

SUFFIX = ".jsonl"
# What opening or reading one session file may raise.
UNREADABLE = (OSError, MemtuiError)

_REMEMBERED_LINES = 1000  # for each session


class Problem(NamedTuple):
    """A file that cannot be read. The name and the reason make a sentence."""

    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name} {self.reason}"

    @classmethod
    def of(cls, path: str, error: Exception) -> "Problem":
        why = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else "is no file"
        return cls(os.path.basename(path), why)


class Listing(NamedTuple):
    """The folder at one moment, by label and by file name. Neither part is ever changed."""

    sessions: dict[str, Session]
    problems: dict[str, Problem]

    @property
    def size(self) -> int:
        return sum(session.size for session in self.sessions.values())

    def by_mtime(self) -> list[Session]:
        """Newest first, as far as the file times are true."""
        return sorted(self.sessions.values(), key=lambda session: session.mtime, reverse=True)


class Store:
    """Get it with `context.shared(Store)`. Its methods block, and may run in several threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings.lcm.require()
        self.folder = self.settings.dir.rstrip("/") or "/"
        self._problems: dict[str, Problem] = {}
        self._skipped: dict[str, set[int]] = {}
        self._last: dict[str, tuple[Session, Block | None]] = {}

    def path(self, label: str) -> str:
        if "/" in label or "\0" in label:
            label = label_of(label)
        return f"{self.folder}/{label}{SUFFIX}"

    def label(self, session: str) -> str:
        """The label for a session's id or label. The session need not exist."""
        if "/" not in session and "\0" not in session and os.path.lexists(self.path(session)):
            return session
        return label_of(session)

    def open(self, label: str) -> Transcript:
        """Raises one of `UNREADABLE`, such as FileNotFoundError."""
        return Transcript(label, self.path(label), partial(self._note, label))

    def listing(self) -> Listing:
        """Every session file. None is opened, and a folder that is missing is empty."""
        found = Listing({}, {})
        try:
            folder = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY)
            try:
                self._look_at(os.listdir(folder), found, folder)
            finally:
                os.close(folder)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise from_os_error(error, tilde(self.folder)) from error
        self._problems = found.problems
        return found

    def relisted(self, old: Listing, names: Iterable[str]) -> Listing:
        """A listing in which only the files with these names were looked at again."""
        found, names = Listing(dict(old.sessions), dict(old.problems)), set(names)
        for name in names:
            found.problems.pop(name, None)
            if name.endswith(SUFFIX):
                found.sessions.pop(name.removesuffix(SUFFIX), None)
        self._look_at(names, found, None)
        self._problems = found.problems
        return found

    def only(self, label: str) -> Listing:
        """A listing of this one session."""
        found = Listing({}, {})
        self._look_at([label + SUFFIX], found, None)
        return found

    def _look_at(self, names: Iterable[str], found: Listing, folder: int | None) -> None:
        user = os.geteuid()
        for name in names:
            if name[-len(SUFFIX) :].lower() != SUFFIX or name.startswith("."):
                continue
            path = f"{self.folder}/{name}"
            try:
                status = os.stat(path if folder is None else name, dir_fd=folder)
            except OSError as error:
                if not isinstance(error, FileNotFoundError) or os.path.lexists(path):
                    found.problems[name] = Problem.of(path, error)
                continue
            mine = status.st_uid == user and status.st_mode & stat.S_IRUSR
            if not stat.S_ISREG(status.st_mode):
                found.problems[name] = Problem(name, "is not a regular file")
            elif not name.isascii() and name != (legible := name.encode(errors="replace").decode()):
                found.problems[name] = Problem(legible, "is not read until its name is UTF-8")
            elif not name.endswith(SUFFIX):
                found.problems[name] = Problem(name, f"is not read until it ends in {SUFFIX}")
            elif not mine and not os.access(path, os.R_OK):
                found.problems[name] = Problem(name, "cannot be read: Permission denied")
            else:
                label = name[: -len(SUFFIX)]
                found.sessions[label] = Session.of(label, path, status)

    def last(self, session: Session) -> Block | None:
        """The session's last block without its text, which is read once for each change."""
        known = self._last.get(session.label)
        if known is None or known[0] != session:
            block = None
            with suppress(*UNREADABLE), self.open(session.label) as transcript:
                if b := transcript.last():
                    block = Block(b.label, b.seq, b.at, "", b.role, b.name, "", b.offset, b.end)
            known = self._last[session.label] = session, block
        return known[1]

    def by_activity(self, listing: Listing | None = None) -> list[Session]:
        """Newest first, by each session's last block. Those with no block come last."""

        def activity(session: Session) -> tuple[str, int, str, int]:
            block = self.last(session)
            return block.key if block else ("", 0, session.label, 0)

        return sorted((listing or self.listing()).sessions.values(), key=activity, reverse=True)

    def current(self, session: str | None) -> str | None:
        """The label of "this session": the one named, or else the one written to last."""
        if session is not None:
            return self.label(session)
        return next((found.label for found in self.by_activity()), None)

    def _note(self, label: str, offset: int, _reason: str) -> None:
        if len(offsets := self._skipped.setdefault(label, set())) < _REMEMBERED_LINES:
            offsets.add(offset)

    def forget(self, label: str) -> None:
        """Drop what was seen in a file that has been replaced or removed."""
        self._skipped.pop(label, None)
        self._last.pop(label, None)

    def findings(self) -> list[Finding]:
        """What the reading so far had to skip. This reads nothing."""
        step, found = Call("list them", "lcm skipped"), []
        if problems := sorted(self._problems.values()):
            message = f"{problems[0]}{text.and_more(len(problems))}"
            fix = "Repair it, or move it out of the folder"
            found.append(Finding("lcm", "warning", message, fix, step=step))
        if skipped := dict(self._skipped):
            lines = text.count(sum(map(len, skipped.values())), "damaged line")
            where = text.count(len(skipped), "session") if len(skipped) > 1 else min(skipped)
            message = f"At least {lines} skipped in {where}"
            fix = "`memtui lcm skipped` lists them; repair or delete each"
            found.append(Finding("lcm", "warning", message, fix, f"lcm:{min(skipped)}", step))
        return found
