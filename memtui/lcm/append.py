"""Adding a finished turn to a session, in Nodecode's format."""

import os
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from memtui.core import text, times, writes
from memtui.core.errors import from_os_error
from memtui.core.files import tilde
from memtui.lcm.blocks import FAILED, Block, clip, label_of, parse
from memtui.lcm.store import Store
from memtui.lcm.transcript import Transcript

# How long an unfinished last line gets to become whole, before it counts as torn.
PATIENCE = 0.25
_SECONDS_FROM_1900_TO_1970 = 2_208_988_800


class Message(NamedTuple):
    role: str
    text: str
    name: str = ""
    failed: bool = False


def append_turn(store: Store, session: str, messages: Iterable[Message]) -> list[Block]:
    """Write the turn whole or not at all, and return its blocks: none while `capture` is off."""
    kept = [
        (message, clip(body, store.settings.max_chars))
        for message in messages
        if (body := text.trim(FAILED * _failed_tool(message) + text.trim(message.text)))
    ]
    if not kept or not store.settings.capture:
        return []
    label = label_of(session)
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
    try:
        with (
            writes.locked(Path(store.folder)),
            open(os.open(store.path(label), flags, 0o600), "wb", buffering=0) as file,
        ):
            # Nodecode takes no lock, and a long line may reach the file in several parts.
            deadline = time.monotonic() + PATIENCE
            while True:
                with store.open(label) as transcript:
                    size = transcript.size
                    torn = size > 0 and transcript.read(size - 1, size) != b"\n"
                    data, blocks = _continuation(transcript, kept, torn)
                quiet = not torn and os.fstat(file.fileno()).st_size == size
                if quiet or time.monotonic() > deadline:
                    _write(file.fileno(), data, size)
                    return blocks
                time.sleep(0.005)
    except OSError as error:
        raise from_os_error(error, tilde(store.path(label))) from error


def _continuation(
    transcript: Transcript, kept: list[tuple[Message, str]], torn: bool
) -> tuple[bytes, list[Block]]:
    """The bytes to add to the file as it is now, and their blocks."""
    first = next((block.seq for block in transcript.backward() if block.seq > 0), 0) + 1
    last, now = transcript.last(), times.now()
    crlf = last is not None and transcript.read(last.end - 2, last.end) == b"\r\n"
    ending = b"\r\n" if crlf else b"\n"
    shared = {"at": times.stamp(now, "milliseconds"), "turn": _turn_id(now)}
    data, blocks = bytearray(ending * torn), []
    for seq, (message, body) in enumerate(kept, first):
        name = message.name if message.role == "tool" else ""
        members = {"seq": seq, **shared, "role": message.role, "name": name, "text": body}
        line = text.json_line(members)[:-1] + ending
        if block := parse(line, transcript.label, transcript.size + len(data)):
            blocks.append(block)
        data += line
    return bytes(data), blocks


def _failed_tool(message: Message) -> bool:
    return message.failed and message.role == "tool" and not message.text.startswith(FAILED)


def _write(descriptor: int, data: bytes, size: int) -> None:
    """One write, so that Nodecode's lines cannot fall between ours. A full disk leaves no part."""
    done = 0
    try:
        while done < len(data):
            done += os.write(descriptor, data[done:])
        os.fsync(descriptor)
    except OSError:
        with suppress(OSError):
            if os.fstat(descriptor).st_size == size + done:
                os.ftruncate(descriptor, size)
        raise


def _turn_id(now: datetime) -> str:
    seconds = int(now.timestamp()) + _SECONDS_FROM_1900_TO_1970
    return f"turn-{_base36(seconds)}-{_base36(secrets.randbelow(36**10))}"


def _base36(number: int) -> str:
    rest, digit = divmod(number, 36)
    return (_base36(rest) if rest else "") + "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[digit]
