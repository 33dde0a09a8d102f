"""Handing the terminal over: to the user's editor, or to plain text that can be selected."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textual.app import App, SuspendNotSupported

from memtui.core import limits, text
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.files import decode, read_bytes, tilde
from memtui.core.findings import Call
from memtui.core.home import make_private
from memtui.ui.app import Dashboard


@contextmanager
def _handed_over(app: App[None]) -> Iterator[None]:
    """Ctrl+C belongs to whatever has the terminal meanwhile. The body must not raise."""
    if app.is_headless:
        yield
        return
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with app.suspend():
            yield
    except SuspendNotSupported as error:
        raise MemtuiError("This terminal cannot be handed to another program") from error
    finally:
        signal.signal(signal.SIGINT, previous)


def show_plainly(app: App[None], stored: str) -> None:
    with _handed_over(app), suppress(OSError):
        print(f"\n{text.clean(stored)}\n\n-- Select it, then press enter --", flush=True)
        sys.stdin.buffer.readline()


def run_editor(app: App[None], path: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    command = ["sh", "-c", f'{editor} "$1"', "sh", str(path)]
    with _handed_over(app):
        status = subprocess.run(command, check=False).returncode
    if status:
        raise MemtuiError(
            f"The editor {shlex.quote(text.preview(editor))} ended with status {status}",
            "Set $EDITOR to one that is installed",
        )


async def edit_text(dashboard: Dashboard, content: str, saving: Callable[[str], Call]) -> None:
    """Let the user edit a text, and run the call that saves it. A refused edit stays on disk."""
    drafts = make_private(dashboard.live.settings.options.own_folder("state") / "drafts")
    descriptor, draft = tempfile.mkstemp(".md", "draft-", drafts)
    try:
        with open(descriptor, "wb") as file:
            file.write(content.encode())
        run_editor(dashboard, Path(draft))
    except (MemtuiError, OSError) as error:
        os.unlink(draft)
        raise from_os_error(error, tilde(draft)) from None
    try:
        edited = decode(read_bytes(draft, limits.TOPIC) or b"", "The edited text")
        if edited.rstrip("\r\n") == content.rstrip("\r\n"):
            dashboard.footer.say("Nothing was changed", "dim")
        else:
            await dashboard.runner.perform(saving(edited))
    except MemtuiError as error:
        kept = f"Your text is kept in {tilde(draft)}"
        raise MemtuiError(error.cause, f"{error.fix}. {kept}" if error.fix else kept) from error
    os.unlink(draft)
