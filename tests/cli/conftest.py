import gc
import io
import signal
import sys
from typing import NamedTuple

import pytest

from memtui.cli import root


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def shell(capsys, monkeypatch):
    """Run a command line in this process, which is much quicker than starting another."""
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    handlers = {number: signal.getsignal(number) for number in numbers}

    def run(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return Ran(root.run([str(argument) for argument in arguments]), *capsys.readouterr())

    yield run
    gc.unfreeze()
    for number, handler in handlers.items():
        signal.signal(number, handler)
