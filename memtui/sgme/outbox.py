"""Turns that wait on disk for their server: one private file each, in a folder for each server.

A file's suffix is its state, and its time is when it got there:

- `.new` has never been sent.
- `.sent` has had no answer, so the server may have stored it, or may be about to.
- `.tried` has failed, and the server may have stored it all the same.
- `.aside` was refused, and waits only if the user brings it back.
"""

import os
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from memtui.core import text, times, writes
from memtui.core.files import tilde
from memtui.core.findings import Call, Finding
from memtui.core.home import make_private
from memtui.core.settings import Settings
from memtui.sgme import transcript

NEW, SENT, TRIED, SET_ASIDE = ".new", ".sent", ".tried", ".aside"
WAITING = NEW, SENT, TRIED
DAMAGED = msgspec.DecodeError, UnicodeDecodeError


class Turn(msgspec.Struct, frozen=True):
    """`at` heads its messages. It is to the microsecond, which tells like turns apart."""

    session_key: str
    agent_id: str
    at: str
    content: str


def _root(settings: Settings) -> Path:
    return settings.options.own_folder("state") / "outbox"


def _files(folder: Path, *suffixes: str) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name.endswith(suffixes)]
    except (FileNotFoundError, NotADirectoryError):
        return []


class Outbox:
    """The turns for the configured server. Every method blocks."""

    def __init__(self, settings: Settings) -> None:
        server = settings.sgme.require()
        self.folder = _root(settings) / quote(server.base_url, safe="")
        self._agent_id = server.agent_id
        self._latest: int | None = None

    def add(self, session: str, moment: datetime, ask: str, answer: str) -> None:
        at = times.stamp(moment, "microseconds")
        content = transcript.render(at, ask, answer)
        turn = Turn(transcript.session_key(session), self._agent_id, at, content)
        path = make_private(self.folder) / f"{self._next_place():020}-{os.urandom(4).hex()}{NEW}"
        writes.replace(path, text.json_line(msgspec.to_builtins(turn)))

    def _next_place(self) -> int:
        """The time, unless a clock that was set back would put it before a turn that waits."""
        if self._latest is None:
            places = (path.name[:20] for path in self.waiting())
            self._latest = max((int(place) for place in places if place.isdecimal()), default=0)
        self._latest = max(time.time_ns(), self._latest + 1)
        return self._latest

    def waiting(self) -> list[Path]:
        """Oldest first."""
        return _files(self.folder, *WAITING)

    def turns(self, session_key: str, *states: str) -> list[Turn]:
        found = []
        for path in _files(self.folder, *states):
            with suppress(FileNotFoundError, *DAMAGED):
                found.append(read(path))
        return [turn for turn in found if turn.session_key == session_key]

    def bring_back(self) -> None:
        """Let the turns that were set aside wait again."""
        for path in _files(self.folder, SET_ASIDE):
            mark(path, TRIED)


def read(path: Path) -> Turn:
    return msgspec.json.decode(path.read_bytes(), type=Turn)


def mark(path: Path, state: str) -> Path:
    os.utime(path)
    return path.rename(path.with_suffix(state))


def seconds_since_marked(path: Path) -> float:
    """A clock that was set back makes the time no shorter."""
    return abs(time.time() - path.stat().st_mtime)


def findings(settings: Settings) -> list[Finding]:
    """The turns that have not reached their server, counted by file name alone. Blocks."""
    server, found = settings.sgme.value, []
    with suppress(OSError):
        for folder in _files(_root(settings), ""):
            url = unquote(folder.name)
            ours = server is not None and server.base_url == url
            flush = "memtui sgme flush" if ours else f"memtui --sgme-url {url} sgme flush"
            if waiting := len(_files(folder, *WAITING)):
                message = f"{text.count(waiting, 'turn')} not yet sent to {'SGME' if ours else url}"
                step = Call("send now", "sgme flush") if ours else None
                found.append(Finding("sgme", "warning", message, f"Run `{flush}`", step=step))
            if refused := len(_files(folder, SET_ASIDE)):
                message = f"{text.count(refused, 'turn')} refused by SGME and set aside"
                fix = f"Run `{flush} --set-aside`, or delete {tilde(folder)}/*{SET_ASIDE}"
                step = Call("try again", "sgme flush", {"set_aside": True}) if ours else None
                found.append(Finding("sgme", "warning", message, fix, step=step))
    return found
