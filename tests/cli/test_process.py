"""What only a process of its own shows: pipes, locales, terminals, signals and imports."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support import MEMTUI, contents, memtui
from tests.terminal import Terminal

PRUNE = [*MEMTUI, "handoff", "prune", "--older-than-days", "0"]


def test_a_closed_pipe_is_no_fault(home):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*MEMTUI, "lcm", "recent"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_closed_stdin_is_no_fault(home):
    done = subprocess.run(["sh", "-c", '"$@" <&-', "sh", *PRUNE], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"Removed 3 briefs" in done.stdout


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_a_failure(home):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*MEMTUI, "lcm", "recent"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr.startswith(b"memtui: The output: No space left")


def test_an_ascii_locale_reads_and_prints_chinese(home):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = memtui("index", "topic", "记忆引擎", env=os.environ | ascii_only)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == (home / "memory" / "记忆引擎.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "others"),
    [
        ("capture", ["memtui.shaper", "memtui.handoff", "memtui.sgme.client"]),
        ("context", ["memtui.lcm.search", "memtui.sgme.client"]),
    ],
)
def test_a_command_imports_only_what_it_needs(home, command, others):
    turn = {"session": "s1", "messages": [{"role": "user", "content": "hello"}]}
    program = (
        "import atexit, sys; from memtui.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, command, "--session", "s1"],
        input=json.dumps(turn),
        capture_output=True,
        text=True,
    )
    loaded = set(done.stderr.split())
    assert done.returncode == 0 and f"memtui.across.{command}" in loaded
    assert not loaded & {"textual", "rich", "mcp", "httpx", "numpy", "memtui.demo", *others}


def test_a_terminal_is_asked_first_and_gets_colour(home):
    before = contents(home)
    with Terminal(PRUNE) as terminal:
        terminal.wait_for("[y/N]")
        assert "Delete 3 briefs?" in terminal.text and "release-1.5" in terminal.text
        assert b"\x1b[1m" in terminal.output
        terminal.send("\n")
        terminal.wait_for("Cancelled")
        assert terminal.process.wait(10) == 2
    assert contents(home) == before
    with Terminal(PRUNE, env={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for("[y/N]")
        terminal.send("y\n")
        terminal.wait_for("Removed 3 briefs")
        assert b"\x1b" not in terminal.output
    with Terminal([*MEMTUI, "undo", "--yes"]) as terminal:
        terminal.wait_for("Undone: prune 3 briefs")


def test_ctrl_c_ends_a_question_at_once(home):
    before = contents(home)
    with Terminal(PRUNE) as terminal:
        terminal.wait_for("[y/N]")
        terminal.send("\x03")
        assert terminal.process.wait(10) == -signal.SIGINT
    assert contents(home) == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_leaves_nothing_of_the_demo(tmp_path, scratch, number):
    (temporary := tmp_path / "tmp").mkdir()
    with Terminal([*MEMTUI, "--demo", *PRUNE[3:]], env={"TMPDIR": str(temporary)}) as terminal:
        terminal.wait_for("[y/N]")
        assert list(temporary.iterdir())
        terminal.process.send_signal(number)
        assert terminal.process.wait(10) == -number
    assert contents(temporary) == contents(scratch) == {}


def test_the_demo_dashboard_opens_and_leaves_nothing(tmp_path, scratch):
    (temporary := tmp_path / "tmp").mkdir()
    with Terminal([*MEMTUI, "--demo"], env={"TMPDIR": str(temporary)}) as terminal:
        terminal.wait_for("Move billing to Postgres 17")
        terminal.send("q")
        deadline = time.monotonic() + 20
        while terminal.process.poll() is None and time.monotonic() < deadline:
            terminal.watch(0.05)  # a terminal that is not read would block the last frame
        assert terminal.process.poll() == 0
    assert contents(temporary) == contents(scratch) == {}
