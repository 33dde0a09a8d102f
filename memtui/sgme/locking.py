"""Taking turns with memtui's other processes while a request is under way."""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from memtui.core.files import in_thread
from memtui.core.home import make_private


@asynccontextmanager
async def alone_in(folder: Path) -> AsyncIterator[None]:
    """Like `writes.locked`, but the wait can be cancelled and leaves the event loop free."""
    descriptor = os.open(await in_thread(make_private, folder), os.O_RDONLY | os.O_DIRECTORY)
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                await asyncio.sleep(0.02)
        yield
    finally:
        os.close(descriptor)
