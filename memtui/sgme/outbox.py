"""Turns that wait on disk for their server: one private file each, in a folder for each server.

A file's suffix is its state. It becomes `.tried` before it is sent, so that after a lost reply
or a crash the sender knows to look in SGME's copy of the session first.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from memtui.core import text, writes
from memtui.core.files import tilde
from memtui.core.findings import Call, Finding
from memtui.core.home import make_private
from memtui.core.settings import Settings

NEW, TRIED, SET_ASIDE = ".new", ".tried", ".aside"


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
        self.folder = _root(settings) / quote(settings.sgme.require().base_url, safe="")

    def add(self, turn: Turn) -> None:
        # A clock that was set back must not put this turn before those that wait.
        latest = [int(path.name[:20]) for path in self.waiting()[-1:] if path.name[:20].isdecimal()]
        name = f"{max([time.time_ns(), *(n + 1 for n in latest)]):020}-{os.urandom(4).hex()}{NEW}"
        writes.replace(make_private(self.folder) / name, text.json_line(msgspec.to_builtins(turn)))

    def waiting(self) -> list[Path]:
        """Oldest first."""
        return _files(self.folder, NEW, TRIED)

    def set_aside(self) -> list[Path]:
        return _files(self.folder, SET_ASIDE)

    def turns(self) -> Iterator[Turn]:
        """Those that wait."""
        for path in self.waiting():
            with suppress(FileNotFoundError, msgspec.DecodeError):
                yield read(path)


def read(path: Path) -> Turn:
    return msgspec.json.decode(path.read_bytes(), type=Turn)


def mark(path: Path, state: str) -> Path:
    return path.rename(path.with_suffix(state))


def findings(settings: Settings) -> list[Finding]:
    """The turns that have not reached their server, counted by file name alone. Blocks."""
    server, found = settings.sgme.value, []
    with suppress(OSError):
        for folder in _files(_root(settings), ""):
            url = unquote(folder.name)
            ours = server is not None and server.base_url == url
            flush = "memtui sgme flush" if ours else f"memtui --sgme-url {url} sgme flush"
            if waiting := len(_files(folder, NEW, TRIED)):
                message = f"{text.count(waiting, 'turn')} not yet sent to {'SGME' if ours else url}"
                step = Call("send now", "sgme flush") if ours else None
                found.append(Finding("sgme", "warning", message, f"Run `{flush}`", step=step))
            if refused := len(_files(folder, SET_ASIDE)):
                message = f"{text.count(refused, 'turn')} refused by SGME and set aside"
                fix = f"Run `{flush} --set-aside`, or delete {tilde(folder)}/*{SET_ASIDE}"
                step = Call("try again", "sgme flush", {"set_aside": True}) if ours else None
                found.append(Finding("sgme", "warning", message, fix, step=step))
    return found
