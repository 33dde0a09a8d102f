import errno
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from memtui.core import text
from memtui.core.errors import MemtuiError
from memtui.lcm import append as appending
from memtui.lcm.append import Message, append_turn
from memtui.lcm.store import Store
from tests.lcm.samples import append, line
from tests.support import configure, context

TURN = [Message("user", "ask"), Message("assistant", "answer")]


def test_a_turn_is_written_as_nodecode_writes_it(folder):
    folder.rmdir()
    configure(folder.parent, "lcm-x", max_chars=200)
    turn = [
        Message("user", " \x1b部署\n"),
        Message("tool", "x" * 1200, "shell", failed=True),
        Message("tool", " \n", "read"),
        Message("assistant", "done", "ignored"),
    ]
    blocks = append_turn(Store(context().settings), "discord:1/2", turn)
    path = folder / "discord-1-2.jsonl"
    rows = [json.loads(raw) for raw in path.read_bytes().splitlines()]
    assert path.read_bytes() == b"".join(map(text.json_line, rows))
    assert [list(row) for row in rows] == [["seq", "at", "turn", "role", "name", "text"]] * 3
    assert [(row["seq"], row["role"], row["name"], row["text"]) for row in rows] == [
        (1, "user", "", "\x1b部署"),
        (2, "tool", "shell", "[failed] " + "x" * 191 + "\n... [truncated 1,009 chars]"),
        (3, "assistant", "", "done"),
    ]
    assert re.fullmatch(r"turn-1[0-9A-Z]{6}-[0-9A-Z]{1,10}", *{row["turn"] for row in rows})
    assert blocks[-1].end == path.stat().st_size
    assert (path.stat().st_mode & 0o777, folder.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize(
    "before", [line(41), line(41).rstrip(), line(41) + line(42)[:30], line(41) + b"{}\n"]
)
def test_seq_follows_the_last_block_and_a_torn_line_swallows_nothing(before, folder, store):
    (folder / "s.jsonl").write_bytes(before)
    added = append_turn(store, "s", TURN)
    with store.open("s") as transcript:
        assert transcript.before(None, 2) == added
        assert [block.seq for block in transcript.forward() if block.seq] == [41, 42, 43]


def test_a_line_that_nodecode_is_still_writing_is_not_cut(folder, store, monkeypatch):
    (path := folder / "s.jsonl").write_bytes(line(1) + line(2)[:30])
    monkeypatch.setattr(appending, "PATIENCE", 60)
    monkeypatch.setattr(appending.time, "sleep", lambda _: append(path, line(2)[30:]))
    append_turn(store, "s", TURN)
    assert [json.loads(raw)["seq"] for raw in path.read_bytes().splitlines()] == [1, 2, 3, 4]


def test_line_ends_are_kept(folder, store):
    (path := folder / "s.jsonl").write_bytes(line(1).replace(b"\n", b"\r\n"))
    append_turn(store, "s", TURN)
    assert path.read_bytes().count(b"\r\n") == path.read_bytes().count(b"\n") == 3


def test_parallel_turns_neither_interleave_nor_repeat_a_seq(store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: append_turn(store, "s", TURN), range(16)))
    with store.open("s") as transcript:
        blocks = list(transcript.forward())
    assert [block.seq for block in blocks] == list(range(1, 33))
    assert [block.turn for block in blocks[::2]] == [block.turn for block in blocks[1::2]]


def test_nothing_is_written_while_capture_is_off(folder):
    configure(folder.parent, "lcm-x", capture=False)
    assert append_turn(Store(context().settings), "s", TURN) == []
    assert list(folder.iterdir()) == []


def test_a_full_disk_leaves_the_old_file(folder, store, monkeypatch):
    (path := folder / "s.jsonl").write_bytes(line(1))
    write = os.write

    def fills_up(descriptor, data):
        if path.stat().st_size > len(line(1)):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, data[:9])

    with monkeypatch.context() as patch, pytest.raises(MemtuiError, match="Free some space"):
        patch.setattr(os, "write", fills_up)
        append_turn(store, "s", TURN)
    assert path.read_bytes() == line(1)


def test_a_fifo_is_refused_without_waiting(folder, store):
    os.mkfifo(folder / "s.jsonl")
    with pytest.raises(MemtuiError, match=r"s\.jsonl"):
        append_turn(store, "s", TURN)


def test_a_block_that_lands_just_before_the_write_is_followed(folder, store, monkeypatch):
    (path := folder / "s.jsonl").write_bytes(line(1))
    late, json_line = [line(2)], text.json_line

    def overtaken(members):
        append(path, late.pop() if late else b"")
        return json_line(members)

    monkeypatch.setattr(appending, "PATIENCE", 60)
    monkeypatch.setattr(text, "json_line", overtaken)
    assert [block.seq for block in append_turn(store, "s", TURN)] == [3, 4]
