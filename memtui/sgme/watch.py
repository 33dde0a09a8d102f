"""Watching SGME without side effects, and within a small share of its rate limit."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from memtui.core import times
from memtui.core.files import in_thread
from memtui.sgme import allowance, outbox
from memtui.sgme.client import PAGE_LIMIT, Client
from memtui.sgme.errors import (
    Lacking,
    NoAdmin,
    NotFound,
    RateLimited,
    Refused,
    SgmeError,
    Unreachable,
)
from memtui.sgme.observed import STUCK_AFTER, Observed
from memtui.sgme.reading import Reading, before_polling
from memtui.sgme.replies.library import Session
from memtui.sgme.replies.status import Refinement
from memtui.sgme.sessions import EVERY_SESSION

POLL_SECONDS = 5.0
SESSIONS_SECONDS = 60.0
PROBE_SECONDS = 300.0
# How many of the newest sessions are counted when there is no admin key.
SESSIONS_COUNTED = 500


async def read_once(client: Client, *, probe: bool = False) -> Reading:
    """One reading, for `memtui status`. It probes health only if told to."""
    watcher = Watcher(client)
    await watcher.poll(asked=True)
    if probe:
        await watcher.probe()
    return await watcher.reading()


class Watcher:
    """Watches one client's server. After a change of config, make a new one."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._seen = Observed()
        self._wake = asyncio.Event()
        self._probing: asyncio.Task[None] | None = None
        self._due: dict[str, float] = {}
        self._last_message: dict[str, datetime] = {}  # of the waiting sessions that were read
        self._waited_at: dict[str, datetime] = {}  # when each of them was last seen waiting
        self._polling = asyncio.Lock()

    def refresh(self) -> None:
        """Poll and probe now, with keys that were rejected too."""
        self._wake.set()

    async def run(self, on_reading: Callable[[Reading], object]) -> None:
        """Report a reading after each poll and each probe, until cancelled."""
        try:
            while True:
                asked = self._wake.is_set()
                self._wake.clear()
                await self.step(on_reading, asked=asked)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), self.interval)
        finally:
            if self._probing:
                self._probing.cancel()

    @property
    def interval(self) -> float:
        """A poll is one request on each key, and so two on a key that serves as both."""
        server = self.client.settings.sgme.value
        return POLL_SECONDS * (2 if server and server.agent_key == server.admin_key else 1)

    async def step(self, on_reading: Callable[[Reading], object], *, asked: bool = False) -> None:
        """One round of `run`."""
        seen = self._seen
        if asked:
            self.client.admin_rejected = None
            self.client.forget_api()
        await self.poll(asked=asked, with_rejected_key=asked)
        on_reading(await self.reading())
        harmless = seen.answered_at and not seen.error and seen.probe_is_harmless
        busy = self._probing and not self._probing.done()
        if (asked or harmless) and not busy and self._is_due("probe", PROBE_SECONDS, asked):
            self._probing = asyncio.create_task(self._probe_and_report(on_reading))
            await asyncio.wait([self._probing], timeout=POLL_SECONDS)  # a slow one stops no poll

    async def _probe_and_report(self, on_reading: Callable[[Reading], object]) -> None:
        await self.probe()
        on_reading(await self.reading())

    async def reading(self) -> Reading:
        client, seen = self.client, self._seen
        unsent = await in_thread(outbox.findings, client.settings)
        if client.settings.sgme.value is None:
            return replace(before_polling(client.settings), findings=tuple(unsent))
        if client.last_health and client.last_health is not seen.health:
            seen.health, seen.probe_error = client.last_health, None
            self._note(seen.health.refinement)
        return seen.reading(client, unsent)

    async def poll(self, *, asked: bool = False, with_rejected_key: bool = False) -> None:
        """`asked` polls count against the user's allowance, and leave nothing for later.

        Polls take turns, so that a slow one never puts older figures over newer ones.
        """
        async with self._polling:
            refused = isinstance(self._seen.error, Refused) and not with_rejected_key
            if self.client.settings.sgme.value and not refused:
                await self._poll(asked)

    async def _poll(self, asked: bool) -> None:
        seen = self._seen
        try:
            await self._poll_signals(not asked)
            await self._poll_queue(not asked)
        except SgmeError as error:
            if not (isinstance(error, RateLimited) and error.own and seen.answered_at):
                seen.error = error
            self._due.pop("sessions", None)
        else:
            seen.error, seen.answered_at = None, times.now()
            seen.queue_history.append(seen.queue or 0)

    async def probe(self) -> None:
        seen = self._seen
        if self.client.settings.sgme.value and not isinstance(seen.error, Unreachable):
            try:
                await self.client.health()
            except SgmeError as error:
                seen.probe_error = error

    def _is_due(self, task: str, seconds: float, asked: bool) -> bool:
        due = asked or allowance.clock() >= self._due.get(task, 0)
        if due:
            self._due[task] = allowance.clock() + seconds
        return due

    def _note(self, refinement: Refinement) -> None:
        seen = self._seen
        seen.queue, seen.last_refined = refinement.queue_depth, refinement.last_refined_at
        seen.refined_since = times.parse(seen.last_refined)

    async def _poll_signals(self, polled: bool) -> None:
        client, seen = self.client, self._seen
        await client.wire.open()
        started = time.perf_counter()
        try:
            found = await client.signals(only_open=True, limit=PAGE_LIMIT, polled=polled)
            seen.signals = tuple(found.signals)
        except Lacking:  # care is switched off, unless this is no SGME at all
            await client.read_api()
            if not (client.api and "/v1/health" in client.api.paths):
                client.forget_api()
                raise Unreachable(
                    f"{client.server.base_url} has none of SGME's endpoints",
                    "Correct sgme.base_url",
                ) from None
        seen.reply_ms.append((time.perf_counter() - started) * 1000)
        await client.read_api()

    async def _poll_queue(self, polled: bool) -> None:
        client, seen = self.client, self._seen
        try:
            seen.stats = await client.stats(polled=polled)
        except NoAdmin:
            seen.stats = None
            if self._is_due("sessions", SESSIONS_SECONDS, not polled or seen.queue is None):
                found = await client.search_sessions(EVERY_SESSION, SESSIONS_COUNTED, polled=polled)
                await self._find_stuck(self._count(found), polled)
            return
        self._note(seen.stats.refinement)
        seen.failed = seen.stats.raw_files.error
        if not seen.queue or seen.refined_within(STUCK_AFTER):
            seen.waiting_since = None
        elif self._is_due("sessions", SESSIONS_SECONDS, not polled):
            until = times.stamp(times.now() - STUCK_AFTER)
            old = await client.sessions(status="new", until=until, limit=PAGE_LIMIT, polled=polled)
            await self._find_stuck(old.items, polled)

    def _count(self, sessions: Sequence[Session]) -> list[Session]:
        """Take from a list of sessions what stats would tell. Answers those that wait."""
        seen = self._seen
        for session in sessions:
            if session.status == "refined":
                waited_at = self._waited_at.get(session.file_id)
                seen.saw_refinement(waited_at or times.parse(session.started_at))
        waiting = [session for session in sessions if session.status == "new"]
        self._waited_at = dict.fromkeys((session.file_id for session in waiting), times.now())
        seen.queue, seen.failed = len(waiting), sum(s.status == "error" for s in sessions)
        return waiting

    async def _find_stuck(self, waiting: Sequence[Session], polled: bool) -> None:
        """Only a session's text has the time of its last message, so read the likeliest."""
        seen, cutoff, since = self._seen, times.now() - STUCK_AFTER, None
        self._last_message = earliest = {
            session.file_id: moment
            for session in waiting
            if (
                moment := self._last_message.get(session.file_id) or times.parse(session.started_at)
            )
        }
        for file_id in sorted(earliest, key=earliest.__getitem__)[: 1 if polled else 10]:
            if since or earliest[file_id] > cutoff or seen.refined_within(STUCK_AFTER):
                break
            with suppress(NotFound):  # its file is gone, so it has had no message since
                messages = (await self.client.session(file_id, polled=polled)).messages()
                moments = filter(None, (times.parse(message.at) for message in messages))
                earliest[file_id] = max(moments, default=earliest[file_id])
            since = earliest[file_id] if earliest[file_id] <= cutoff else None
        seen.waiting_since = since
