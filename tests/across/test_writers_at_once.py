"""Real processes that write at the same time, or die while they write."""

import fcntl
import json
import subprocess
import sys

import pytest

from memtui.core import writes
from memtui.core.errors import MemtuiError
from memtui.handoff import tools
from tests.support import MEMTUI, contents, context

# Runs a command, and dies as by SIGKILL before its Nth call that changes the disk.
DYING = """
import os, sys
left = int(sys.argv.pop(1))
def watch(event, args):
    global left
    if event in ("os.rename", "os.chmod", "os.remove") and "pycache" not in str(args[0]):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(watch)
from memtui.cli import main
main()
"""


def at_once(commands):
    polite = ["nice", "-n", "19", *MEMTUI]  # or they starve the tests that run beside this one
    started = [subprocess.Popen([*polite, *words], stdout=subprocess.PIPE) for words in commands]
    printed = [process.communicate(timeout=120)[0].decode() for process in started]
    assert [process.returncode for process in started] == [0] * len(started)
    return printed


def test_twenty_adds_and_twenty_saves_lose_nothing(home):
    index, folder = home / "memory" / "index.md", home / "long-conversations"
    before = index.read_text()
    lines = [f"k{number},b,c,d,e → cache.md" for number in range(20)]
    adds = [["index", "add", line] for line in lines]
    printed = at_once(adds + [["handoff", "save", line, "--json"] for line in lines])
    assert index.read_text().startswith(before)
    assert sorted(index.read_text().removeprefix(before).splitlines()) == sorted(lines)
    ids = [json.loads(answer)["id"] for answer in printed[20:]]
    assert [json.loads((folder / f"{id}.json").read_text())["topic"] for id in ids] == lines
    assert json.loads((folder / "pending.json").read_text())["id"] in ids


def test_of_sessions_that_start_together_one_gets_the_brief(home):
    printed = at_once([["context", "--session", f"s-{number}"] for number in range(6)])
    assert sum("Flaky parser test" in opening for opening in printed) == 1
    assert all("[Keyword index" in opening for opening in printed)


@pytest.mark.parametrize(
    ("command", "file"),
    [
        (["index", "add", "new,b,c,d,e → cache.md"], "memory/index.md"),
        (["handoff", "save", "new", "--id", "release-1.5"], "long-conversations/release-1.5.json"),
    ],
)
def test_a_killed_writer_leaves_the_old_file_or_the_new(home, command, file):
    path, left = home / file, []
    old = path.read_bytes()
    for calls in range(20):
        path.write_bytes(old)
        status = subprocess.run([sys.executable, "-c", DYING, str(calls), *command]).returncode
        left.append(path.read_bytes())
        assert json.loads((home / "long-conversations" / "pending.json").read_text())["id"]
        if status == 0:
            break
        assert status == -9
    assert left[0] == old != left[-1] and len(left) > 4
    whole = (b"cache.md\n", b'Z"}\n')
    assert all(data == old or (b"new" in data and data.endswith(whole)) for data in left)


async def test_a_save_waits_for_nodecodes_lock_and_then_gives_up(home, monkeypatch):
    monkeypatch.setattr(writes, "NODECODE_PATIENCE", 0.1)
    (lock := home / ".locks" / "long-conversations.lock").parent.mkdir()
    hold = (
        f"import fcntl; f = open({str(lock)!r}, 'w'); fcntl.lockf(f, {fcntl.LOCK_EX}); input('.')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], **pipes) as nodecode:
        nodecode.stdout.read(1)
        before = contents(home)
        with pytest.raises(MemtuiError, match="held the lock"):
            await tools.save(context(), topic="t")
        assert contents(home) == before
        nodecode.communicate(b"\n")
    assert (await tools.save(context(), topic="t")).pending
