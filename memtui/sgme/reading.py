"""What watching SGME has found. Light enough to import before the first paint."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

from memtui.core.findings import Finding
from memtui.core.settings import Settings

if TYPE_CHECKING:
    from memtui.sgme.replies.signals import Event

# `connecting` lasts only until the first poll has ended.
State = Literal[
    "off", "connecting", "unreachable", "refused", "stuck", "degraded", "working", "idle"
]


class Dimension(NamedTuple):
    id: str
    memories: int


@dataclass(frozen=True)
class Reading:
    """A figure is None while unknown; most need the admin key. Figures outlast a lost server.

    `findings` holds those of the outbox, but not those of `settings.sgme`.
    """

    state: State
    reason: str
    version: str = ""
    model: str = ""
    memories: int | None = None
    queue: int | None = None
    failed: int | None = None
    last_refined: str | None = None  # as stored
    reply_ms: tuple[float, ...] = ()  # oldest first, like `queue_history`
    queue_history: tuple[int, ...] = ()
    signals: "tuple[Event, ...]" = ()  # open, newest first; see `Event.describe`
    dimensions: tuple[Dimension, ...] = ()
    answered_at: datetime | None = None
    stale: bool = False  # the last poll failed, so the figures are as old as `answered_at`
    findings: tuple[Finding, ...] = ()


def before_polling(settings: Settings) -> Reading:
    section = settings.sgme
    if section.value:
        return Reading("connecting", f"asking {section.value.base_url}")
    return Reading("off", section.error.message if section.error else section.how_to_set_up)
