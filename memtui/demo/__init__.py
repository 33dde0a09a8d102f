"""A sample home in a temporary folder, with a stand-in SGME."""

import shutil
import tempfile
import threading
from pathlib import Path

from memtui.core.home import Options
from memtui.demo import arrivals, seeding
from memtui.demo.standin import Server, StandIn

# For each verdict of `why`, words that reach it in the sample.
QUERIES = {
    "in-context": "canary ten minutes",
    "searchable": "idempotency key",
    "stranded": "page escalates",
    "said-only": "sandbox certificate",
    "not-found": "kafka retention",
}


class Demo:
    """`options` lead to the sample, and away from the user's own files and keys."""

    def __init__(self) -> None:
        self.standin = StandIn()
        self._stop = threading.Event()
        self._writer: threading.Thread | None = None
        self._server = Server(self.standin).__enter__()
        self._folder = Path(tempfile.mkdtemp(prefix="memtui-demo-"))
        self.options = Options(home=self._folder / "home", demo=self._folder)

    def fill(self, *, live: bool) -> None:
        scribe = seeding.fill(self._folder / "home", self.standin, self._server.url)
        if live:
            work = scribe, self.standin, self._stop
            self._writer = threading.Thread(target=arrivals.keep_arriving, args=work, daemon=True)
            self._writer.start()

    def close(self) -> None:
        """Leave nothing behind. It may be called again, also from a signal handler or a thread."""
        self._stop.set()
        if self._writer:
            self._writer.join(1)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._server.__exit__()


def start(*, live: bool = True) -> Demo:
    """Set the demo up. With `live`, turns keep arriving until it is closed."""
    demo = Demo()
    try:
        demo.fill(live=live)
    except BaseException:
        demo.close()
        raise
    return demo
