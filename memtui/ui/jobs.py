"""Work that goes on between keys."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any


class Jobs:
    def __init__(self) -> None:
        self._named: dict[str, asyncio.Task[None]] = {}
        # The work that the next key waits for, and what says that it need wait no longer.
        self._quick: dict[object, asyncio.Future[None]] = {}
        self.running: set[asyncio.Task[None]] = set()

    async def _guarded(self, work: Awaitable[object]) -> None:
        """Do the work, and deal with whatever it raises."""
        raise NotImplementedError

    def spawn(
        self, work: Coroutine[Any, Any, object], replaces: str = "", *, quick: bool = False
    ) -> asyncio.Task[None]:
        """Do work without holding up the keys. It cancels earlier work of the name `replaces`.

        `quick` work changes what the next key acts on, so that key gives it a moment.
        """
        task = asyncio.create_task(self._guarded(work))
        self.running.add(task)
        task.add_done_callback(self.running.discard)
        task.add_done_callback(self._release_keys)
        if quick:
            self._hold_keys(task)
        task.add_done_callback(lambda _: work.close())  # if cancelled before it began
        if replaces:
            self.cancel(replaces)
            self._named[replaces] = task
            task.add_done_callback(lambda _: self._forget(replaces, task))
        return task

    def _forget(self, name: str, task: asyncio.Task[None]) -> None:
        if self._named.get(name) is task:
            del self._named[name]

    def _hold_keys(self, task: object) -> None:
        self._quick[task] = asyncio.get_running_loop().create_future()

    def _release_keys(self, task: object) -> None:
        if held := self._quick.pop(task, None):
            held.set_result(None)

    async def catch_up(self, patience: float = 0.025) -> None:
        """Wait for quick work, but once only, and not for long."""
        if waited := dict(self._quick):
            await asyncio.wait(waited.values(), timeout=patience)
            for task in waited:
                self._release_keys(task)

    async def linger(self) -> None:
        """Give what a key began the chance to be drawn with it."""
        if self._quick:
            await asyncio.wait(self._quick.values(), timeout=0.004)

    def cancel(self, name: str) -> None:
        if task := self._named.pop(name, None):
            task.cancel()
