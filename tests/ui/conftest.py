import sys

import pytest

from memtui import demo as demo_module
from memtui.ui import live


@pytest.fixture
def demo():
    started = demo_module.start(live=False)
    yield started
    started.close()


@pytest.fixture
def quick_polls(monkeypatch):
    monkeypatch.setattr(live, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(live, "_SLOWEST_POLL", 0.05)
    monkeypatch.setattr("memtui.sgme.watch.POLL_SECONDS", 0.05)
    ticks = iter(range(0, sys.maxsize, 5))
    monkeypatch.setattr("memtui.sgme.allowance.clock", lambda: next(ticks))


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Makes $EDITOR a shell script, in which "$1" is the file."""

    def use(script):
        (path := tmp_path / "my editor").write_text(script, "utf-8")
        monkeypatch.setenv("EDITOR", f"sh '{path}'")

    return use
