"""Pulling SGME's events without skipping any.

The server's cursor is a second and a random id, so it passes over events that arrive within the
second it stands in. memtui therefore pulls from an event of an earlier second, and keeps on disk
what it has seen and what it has not yet handed out.
"""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError

from memtui.core import text, writes
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread, tilde
from memtui.sgme.client import Client
from memtui.sgme.locking import alone_in
from memtui.sgme.replies.signals import Event, Events

_BATCH = 1000
_KEPT = 10_000  # as many as SGME's pull looks at
# Sorts before every id, and with an id that it does not know SGME stays in its cursor's second.
_START_OF_SECOND = "0"
_WARNING = "anomaly_warn"


def _before_last_second(events: list[Event]) -> Event | None:
    """The last event, in the server's order, before the newest second."""
    earlier = (event for event in events if event.ts < events[-1].ts)
    return max(earlier, key=lambda event: (event.ts, event.event_id), default=None)


class _Log(BaseModel, defer_build=True):
    """What one subscriber has pulled from one server, oldest first."""

    events: list[Event] = []
    handed_out: set[str] = set()

    @property
    def anchor(self) -> Event | None:
        return _before_last_second(self.events)

    def add(self, pulled: list[Event]) -> None:
        known = {event.event_id for event in self.events}
        fresh = [event for event in pulled if event.event_id not in known]
        self.events = sorted(self.events + fresh, key=lambda event: event.ts)

    def save(self, path: Path) -> None:
        since = anchor.ts if (anchor := self.anchor) else ""
        self.events = [
            event
            for event in self.events
            if event.ts >= since or event.type == _WARNING or event.event_id not in self.handed_out
        ][-_KEPT:]
        self.handed_out &= {event.event_id for event in self.events}
        writes.replace(path, text.json_line(self.model_dump(mode="json")))


def _load(path: Path) -> _Log:
    try:
        return _Log.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return _Log()
    except ValidationError:
        raise MemtuiError(f"{tilde(path)} is damaged", "Delete it, and pull again") from None


async def _catch_up(client: Client, subscriber: str, log: _Log) -> None:
    cursor = (log.anchor or log.events[0]).event_id
    if not log.anchor:  # there is no earlier second to pull from
        log.add((await client.pull(subscriber, _START_OF_SECOND, _BATCH)).events)
    for _ in range(2 * _KEPT // _BATCH):
        batch = await client.pull(subscriber, cursor, _BATCH)
        log.add(batch.events)
        if len(batch.events) < _BATCH:
            return
        # Go back to before the batch's last second, unless that second fills the whole batch.
        cursor = (_before_last_second(batch.events) or batch.events[-1]).event_id


@asynccontextmanager
async def _up_to_date(client: Client, subscriber: str) -> AsyncIterator[_Log]:
    name = hashlib.sha256(text.json_line([client.server.base_url, subscriber])).hexdigest()[:16]
    path = client.settings.options.own_folder("state") / "events" / name / "log.json"
    async with alone_in(path.parent):
        log = await in_thread(_load, path)
        if not log.events:  # one event first, to return to if the reply to a large pull is lost
            log.add((await client.pull(subscriber, _START_OF_SECOND, 1)).events)
            await in_thread(log.save, path)
        if log.events:
            await _catch_up(client, subscriber, log)
        yield log
        await in_thread(log.save, path)


async def pull(client: Client, subscriber: str, limit: int) -> Events:
    """The oldest events that this subscriber has not been given yet."""
    async with _up_to_date(client, subscriber) as log:
        due = [event for event in log.events if event.event_id not in log.handed_out]
        given = due[:limit]
        log.handed_out |= {event.event_id for event in given}
    last = given[-1].event_id if given else None
    return Events(events=given, next_cursor=last, waiting=len(due) - len(given))


async def warnings(client: Client, subscriber: str) -> list[Event]:
    """Every warning so far, newest first. It takes none away from `pull`."""
    async with _up_to_date(client, subscriber) as log:
        return [event for event in reversed(log.events) if event.type == _WARNING]
