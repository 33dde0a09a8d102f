"""Replies that hold care signals and other events."""

from collections.abc import Iterable
from typing import Any

import msgspec

from memtui.core.view import Line, Span, When
from memtui.sgme.describe import Description, describe
from memtui.sgme.replies.base import Reply, listing


class Event(Reply):
    """`payload` is an object in a pulled event, and JSON inside a string in a care signal."""

    event_id: str
    type: str
    ts: str
    source: str | None = None
    payload: dict[str, Any] | str | None = None
    consumed_at: str | None = None
    consumed_by: str | None = None

    @property
    def ref(self) -> str:
        return f"signal:{self.event_id}"

    def describe(self) -> Description:
        payload = self.payload or {}
        if isinstance(payload, str):
            try:
                payload = msgspec.json.decode(payload, type=dict[str, Any])
            except (msgspec.DecodeError, RecursionError):
                payload = {"content": self.payload}
        return describe(self.type, self.source, payload)

    def lines(self) -> Iterable[Line]:
        kind, summary, _ = self.describe()
        claimed = Span(f"  claimed by {self.consumed_by}" if self.consumed_at else "", "dim")
        yield [When(self.ts), Span(f"  {kind}  ", "strong"), summary, claimed]
        yield ["  ", Span(self.ref, "ref")]


class Signals(Reply):
    """Newest first. `more` is set by memtui when older ones follow."""

    signals: list[Event]
    more: bool = False

    def lines(self) -> Iterable[Line]:
        return listing(self.signals, "No care signals.", "the next page" if self.more else "")


class Events(Reply):
    """Oldest first. `waiting` is set by memtui to the number that the next pulls will bring."""

    events: list[Event]
    next_cursor: str | None = None
    waiting: int = 0

    def lines(self) -> Iterable[Line]:
        return listing(self.events, "No new signals.", "another pull" if self.waiting else "")


class Warnings(Reply):
    """Newest first."""

    events: list[Event]
    total: int
    more: bool

    def lines(self) -> Iterable[Line]:
        return listing(self.events, "No warnings.", "the next page" if self.more else "")


class Receipt(Reply):
    event_id: str
    status: str

    def lines(self) -> Iterable[Line]:
        words = {"consumed": "is claimed", "acked": "is acknowledged"}
        outcome = words.get(self.status, f"is marked {self.status}")
        yield [Span(f"signal:{self.event_id}", "ref"), f" {outcome}."]
