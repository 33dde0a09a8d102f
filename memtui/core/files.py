"""Reading files that other programs write."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

from aiofiles.os import wrap

from memtui.core import text
from memtui.core.errors import MemtuiError, from_os_error

P = ParamSpec("P")
T = TypeVar("T")
Version = tuple[int, int, int, int]


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Do blocking file work off the event loop, in one hop to aiofiles' threads."""
    return await wrap(work)(*args, **kwargs)


def read_bytes(path: Path | str, limit: int) -> bytes | None:
    """A whole regular file, or None if it is missing. Never waits on a FIFO."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise MemtuiError(f"{tilde(path)} is not a regular file", "Move it out of the way")
            if status.st_size > limit:
                over = f"{text.size(status.st_size)}, over the limit of {text.size(limit)}"
                raise MemtuiError(f"{tilde(path)} is {over}", "Split it or move it away")
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.readall()
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise from_os_error(error, tilde(path)) from error


def version(status: os.stat_result) -> Version:
    """What differs once a file has been written to or replaced."""
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def decode(data: bytes, source: object) -> str:
    """UTF-8 text without its BOM. `source` is what an error calls it."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise MemtuiError(f"{source} is not UTF-8 on line {line}", "Save it as UTF-8") from error


def tilde(path: Path | str) -> str:
    """A path as a person would type it."""
    home, shown = os.path.expanduser("~"), str(path)
    return "~" + shown.removeprefix(home) if f"{shown}/".startswith(f"{home}/") else shown
