"""Starting the dashboard on a terminal, and leaving when that terminal does."""

import asyncio
import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from memtui.core import settings
from memtui.core.home import Options

# Scans run in threads. A short turn lets the event loop in between their steps.
_THREAD_TURN = 0.001
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


def run(options: Options, on_exit: Callable[[], None]) -> int:
    """Run until the user quits. `on_exit` is called if the process must end on the spot."""
    # Textual reads these on import: how long a lone esc waits to be told from an arrow key,
    # and how soon one frame may follow another. An idle app draws none.
    os.environ.setdefault("ESCDELAY", "15")
    os.environ.setdefault("TEXTUAL_FPS", "240")
    from memtui.ui.app import Dashboard

    def leave(*_: object) -> NoReturn:
        try:
            on_exit()
        finally:
            os._exit(128 + signal.SIGHUP)

    def leave_on_hang_up() -> NoReturn:
        """Textual spins, or waits on its full output queue, once its terminal is gone."""
        poller = select.poll()
        poller.register(sys.stdin.fileno(), 0)  # with no events asked for, only a hang-up wakes it
        poller.poll()
        leave()

    app = Dashboard(settings.load(options))
    sys.setswitchinterval(_THREAD_TURN)
    signal.signal(signal.SIGHUP, leave)
    threading.Thread(target=leave_on_hang_up, daemon=True).start()
    loop = asyncio.new_event_loop()
    loop.add_signal_handler(signal.SIGTERM, app.exit, None, 128 + signal.SIGTERM)
    print(_SAVE_TITLE, end="", flush=True)
    app.run(loop=loop)
    print(_RESTORE_TITLE, end="", flush=True)
    if app.wants_demo:
        os.execv(sys.executable, [sys.executable, "-P", "-m", "memtui", "--demo"])
    return app.return_code or 0
