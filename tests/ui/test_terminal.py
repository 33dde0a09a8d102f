"""The real program on a real pseudo-terminal."""

import base64
import fcntl
import os
import resource
import signal
import struct
import subprocess
import sys
import termios
import time

import pytest

from tests.servers import AGENT_KEY
from tests.support import MEMTUI, contents, memtui
from tests.terminal import Terminal
from tests.ui.user import append, line

LEFT_THE_SCREEN, CURSOR_SHOWN = b"\x1b[?1049l", b"\x1b[?25h"


def finish(term):
    """Read until the program has ended, and give its exit status."""
    deadline = time.monotonic() + 20
    while term.process.poll() is None:
        assert time.monotonic() < deadline, term.text
        term.read(0.05)
    term.read(0.05)
    return term.process.returncode


def restored(term):
    since = term.output.rpartition(b"\x1b[?1049h")[2]
    echoes = termios.tcgetattr(term.descriptor)[3] & termios.ECHO
    return LEFT_THE_SCREEN in since and CURSOR_SHOWN in since and bool(echoes)


def with_prelude(code):
    return [sys.executable, "-c", f"{code}\nfrom memtui.cli import main; main()"]


@pytest.mark.parametrize(
    ("size", "env"),
    [((120, 40), {}), ((80, 24), {"TERM": "screen", "LC_ALL": "C", "PYTHONUTF8": "0"})],
)
def test_a_visit_to_every_tab_follows_changes_and_leaves_the_home_alone(home, sgme, size, env):
    with Terminal(MEMTUI, size=size, env=env) as term:
        term.wait_for("记忆引擎")
        append(home / "lcm-x/s-NEW.jsonl", line(1, f"\x1b]0;pwn\x07\x1b[2J {AGENT_KEY} landed"))
        term.wait_for("[hidden key] landed")
        term.wait_for("● idle")
        before = contents(home)
        for key, shows in zip(
            "234567", ("s-NEW", "Goal:", "overwork", "parser.md", "saved", "fetched"), strict=True
        ):
            term.send(key)
            term.wait_for(shows)
        term.send("5y")
        term.wait_for("Copied")
        term.send("q")
        assert (finish(term), restored(term)) == (0, True)
    assert contents(home) == before
    assert "\x1b]2;memtui · SGME idle\x07".encode() in term.output
    assert b"\x1b]52;c;" + base64.b64encode(b"canary,deploy,p") in term.output
    assert (b"\x1b]0;pwn" in term.output, AGENT_KEY.encode() in term.output) == (False, False)


@pytest.mark.parametrize("hup", ["SIG_DFL", "SIG_IGN"])
def test_a_dropped_connection_ends_the_demo_and_leaves_nothing(scratch, tmp_path, hup):
    (temporary := tmp_path / "tmp").mkdir()
    deaf = "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])"
    argv = [*(with_prelude(deaf) if hup == "SIG_IGN" else MEMTUI), "--demo"]
    with Terminal(argv, env={"TMPDIR": str(temporary)}) as term:
        term.wait_for("demo-chat")
        assert os.listdir(temporary)
        term.hang_up()
        assert term.process.wait(20) == 128 + signal.SIGHUP
    assert (os.listdir(temporary), contents(scratch)) == ([], {})


def test_with_nothing_set_up_one_key_starts_the_demo_and_sigterm_ends_it(scratch, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    with Terminal(MEMTUI, env={"TMPDIR": str(temporary)}) as term:
        term.wait_for("try the demo")
        term.send("d")
        term.wait_for("DEMO")
        term.process.terminate()
        assert (finish(term), restored(term)) == (128 + signal.SIGTERM, True)
    assert (os.listdir(temporary), contents(scratch)) == ([], {})


def test_resizing_ctrl_z_the_editor_and_the_plain_view(home, editor):
    editor('printf "type> "; read typed; echo "$typed" >> "$1"')
    with Terminal(MEMTUI) as term:
        term.wait_for("Lighthouse")
        term.screen.resize(10, 40)
        fcntl.ioctl(term.descriptor, termios.TIOCSWINSZ, struct.pack("HHHH", 10, 40, 0, 0))
        term.send("5")
        term.wait_for("5 Index  6 7")
        term.send("\x1a")
        assert os.WIFSTOPPED(os.waitpid(term.process.pid, os.WUNTRACED)[1])
        term.read(0.2)
        assert restored(term)
        term.screen.reset()
        term.process.send_signal(signal.SIGCONT)
        term.wait_for("canary,deploy")
        term.send("e")
        term.wait_for("type> ")
        term.send("From the editor.\n")
        term.wait_for("Go ahead?")
        term.send("y")
        term.wait_for("Saved deploy.md")
        term.send("\rv")
        term.wait_for("press enter")
        assert b"- No deploys from Friday.\r\nFrom the editor." in term.output
        term.screen.reset()
        term.send("\n")
        term.wait_for("─ deploy.md")


def test_a_crash_restores_the_terminal_and_shows_no_key(sgme):
    bug = """
from memtui.ui.everywhere import Everywhere
def refresh(self):
    key = self.dashboard.live.settings.sgme.value.agent_key
    half = key[:12]
    raise RuntimeError(f"went wrong with {key}")
refresh.binding = Everywhere.refresh.binding
Everywhere.refresh = refresh
"""
    with Terminal(with_prelude(bug)) as term:
        term.wait_for("Lighthouse")
        term.send("r")
        assert (finish(term), restored(term)) == (2, True)
    assert b"RuntimeError: went wrong with [hidden key]" in term.output
    assert AGENT_KEY[:12].encode() not in term.output


def test_5000_sessions_under_a_low_limit_on_descriptors(home):
    for number in range(5000):
        (home / f"lcm-x/s-N{number}.jsonl").write_text(line(1, f"session {number}."))
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_NOFILE}, (256, 256))"
    with Terminal(with_prelude(limit)) as term:
        term.wait_for("5,004 sessions")
        append(home / "lcm-x/s-N7.jsonl", line(2, "woke up"))
        term.wait_for("woke up")
        term.send("/ROLLBACK tag")
        term.wait_for("lcm:s-K3F9Q2ZA:9")
        assert "Not searched" not in term.text


def test_it_runs_in_tmux(home, tmp_path):
    def tmux(*arguments):
        command = ["tmux", "-u", "-S", str(tmp_path / "s"), "-f", os.devnull, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    def shows(text):
        deadline = time.monotonic() + 20
        while text not in (screen := tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)

    try:
        tmux("new-session", "-d", "-x", "80", "-y", "24", *MEMTUI)
    except FileNotFoundError:
        pytest.skip("tmux is not installed")
    try:
        shows("Lighthouse noted")
        tmux("send-keys", "6", "G", "Enter")
        shows("Decisions made")
        tmux("send-keys", "Escape")
        shows("记忆引擎的部署")
    finally:
        tmux("kill-server")


def test_with_no_terminal_it_says_what_to_run(home):
    done = memtui()
    assert (done.returncode, "memtui status" in done.stderr) == (2, True)


def test_esc_that_arrives_with_the_next_key_is_not_lost_and_ctrl_z_repaints(home):
    with Terminal(MEMTUI) as term:
        term.wait_for("Lighthouse")
        term.send(":\x1b5\x1b[B/\x1b\r")
        term.wait_for("─ postgres.md")
        term.watch(0.2)
        term.send("\x1a")
        assert os.WIFSTOPPED(os.waitpid(term.process.pid, os.WUNTRACED)[1])
        term.read(0.2)
        term.screen.reset()
        term.process.send_signal(signal.SIGCONT)
        term.wait_for("1 Overview")
        term.wait_for("─ postgres.md")


def test_a_stop_and_continue_from_outside_repaints_and_still_restores_the_terminal(home):
    with Terminal(MEMTUI) as term:
        term.wait_for("Lighthouse")
        term.process.send_signal(signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(term.process.pid, os.WUNTRACED)[1])
        term.read(0.2)
        term.screen.reset()
        term.process.send_signal(signal.SIGCONT)
        term.wait_for("Lighthouse")
        term.send("q")
        assert finish(term) == 0
        assert restored(term)
