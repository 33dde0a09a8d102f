"""Writing files that the agent may be writing too: locks, and replacing a file whole."""

import fcntl
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from memtui.core import limits
from memtui.core.errors import MemtuiError, changed_meanwhile, from_os_error
from memtui.core.files import read_bytes, tilde
from memtui.core.home import make_private

NODECODE_PATIENCE = 5.0
OWN_PATIENCE = 30.0


@dataclass(frozen=True)
class Change:
    """One file going from `before` to `after`. None is no file."""

    path: Path
    before: bytes | None
    after: bytes | None
    # In the briefs folder: written under Nodecode's lock, and with the owner's bits alone.
    brief: bool = False
    # The pending marker, which moves on by itself: undo leaves it alone once it has.
    fleeting: bool = False


@contextmanager
def locked(folder: Path, *, nodecode: bool = False) -> Iterator[None]:
    """Make the folder and keep memtui's other writers out of it; Nodecode's too if asked.

    memtui's lock is `flock` on the folder itself, which leaves no file behind and also holds
    between threads. Nodecode's record lock does not, so it is only taken inside that one.
    """
    with ExitStack() as held:
        folder = make_private(folder).resolve()
        own = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        held.callback(os.close, own)
        _take(fcntl.flock, own, folder, OWN_PATIENCE)
        if nodecode:
            path = make_private(folder.parent / ".locks") / f"{folder.name}.lock"
            theirs = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
            held.callback(os.close, theirs)
            _take(fcntl.lockf, theirs, folder, NODECODE_PATIENCE)
        yield


@contextmanager
def locked_around(files: Iterable[Path], *, nodecode: bool = False) -> Iterator[None]:
    """Lock the folder of each file, always in one order."""
    with ExitStack() as held:
        for folder in sorted({file.parent.resolve() for file in files}):
            held.enter_context(locked(folder, nodecode=nodecode))
        yield


def _take(lock: Callable[[int, int], object], descriptor: int, folder: Path, wait: float) -> None:
    deadline = time.monotonic() + wait
    while True:
        try:
            lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except (BlockingIOError, PermissionError):
            if time.monotonic() > deadline:
                raise MemtuiError(
                    f"Another program has held the lock on {tilde(folder)} for {wait:.0f} s",
                    "Try again when it is done",
                ) from None
            time.sleep(0.05)


def current(path: Path) -> bytes | None:
    """What a file that memtui might change holds now."""
    return read_bytes(path, limits.TOPIC)


def apply(change: Change, mode: int = 0o600) -> None:
    """Make one change, unless the file is no longer `before`. `mode` is for a new file."""

    def compare() -> None:
        if current(change.path) != change.before:
            raise changed_meanwhile(tilde(change.path))

    if change.after is None:
        compare()
        change.path.unlink(missing_ok=True)
    else:
        replace(change.path, change.after, mode, 0o700 if change.brief else 0o7777, compare)


def replace(
    path: Path,
    data: bytes,
    mode: int = 0o600,
    keep_bits: int = 0o7777,
    last_check: Callable[[], None] = lambda: None,
) -> None:
    """Write a whole file so that a crash leaves the old one or the new. Keeps a symlink."""
    target = path.resolve()
    draft = target.with_name(f".memtui-{os.getpid()}-{os.urandom(6).hex()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            with suppress(FileNotFoundError):
                old = target.stat()
                mode = stat.S_IMODE(old.st_mode) & keep_bits
                if not os.access(target, os.W_OK):
                    raise MemtuiError(f"{tilde(path)} is read-only", "Make it writable first")
                with suppress(PermissionError):  # only root can hand a file to its old owner
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        last_check()
        draft.replace(target)
    except OSError as error:
        raise from_os_error(error, tilde(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()
