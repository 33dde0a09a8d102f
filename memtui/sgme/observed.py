"""The facts that polling has gathered, and the state and findings that follow from them."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memtui.core import text, times
from memtui.core.findings import Call, Finding, Severity
from memtui.sgme.client import Client
from memtui.sgme.errors import RateLimited, Refused, ServerFault, SgmeError
from memtui.sgme.reading import Dimension, Reading, State
from memtui.sgme.replies.signals import Event
from memtui.sgme.replies.status import Health, Stats

STUCK_AFTER = timedelta(hours=2)
# SGME stores a warning when probed 24 hours after its last refinement; clocks may differ.
_STALLED_AFTER = timedelta(hours=23, minutes=50)
_HISTORY = 60
_PROBE = Call("probe again", "sgme health")
_PROVIDER_FIX = "Check that provider on the server, then probe again"


@dataclass
class Observed:
    error: SgmeError | None = None  # of the last poll
    probe_error: SgmeError | None = None
    answered_at: datetime | None = None
    signals: tuple[Event, ...] = ()
    stats: Stats | None = None
    health: Health | None = None
    queue: int | None = None
    failed: int | None = None
    last_refined: str | None = None  # as the server last said
    # The latest time at which a refinement is known to have happened. Without the admin key
    # it is inferred from the sessions, and the true time may be later.
    refined_since: datetime | None = None
    # The last message of a waiting session, if that is older than STUCK_AFTER.
    waiting_since: datetime | None = None
    reply_ms: deque[float] = field(default_factory=lambda: deque(maxlen=_HISTORY))
    queue_history: deque[int] = field(default_factory=lambda: deque(maxlen=_HISTORY))

    def saw_refinement(self, moment: datetime | None) -> None:
        self.refined_since = max(filter(None, (moment, self.refined_since)), default=None)

    def refined_within(self, span: timedelta) -> bool:
        return self.refined_since is not None and times.now() - self.refined_since < span

    @property
    def probe_is_harmless(self) -> bool:
        """Whether a health probe is unlikely to store a warning for the agent."""
        if self.health and self.health.embeddings_down:
            return False
        if self.health and not self.health.refinement.heartbeat_ok:
            # Only a later refinement shows, without a probe, that the model works again.
            before = self.health.refinement.last_refined_at
            if self.last_refined == before:
                return False
        return self.refined_within(_STALLED_AFTER)

    def reading(self, client: Client, other_findings: list[Finding]) -> Reading:
        problems = list(self._problems(client))
        if problems:
            state, reason = problems[0][0], problems[0][1].message
        elif self.queue:
            state, reason = "working", f"{_waiting(self.queue)} to be refined"
        else:
            state, reason = "idle", "nothing waits to be refined"
        findings = [finding for _, finding in problems] + list(self._warnings(client))
        stats, health = self.stats, self.health
        dimensions = stats.dimension_distribution if stats else []
        return Reading(
            state,
            reason,
            version=client.api.info.version if client.api else health.version if health else "",
            model=(health.llm.model or "") if health else "",
            memories=stats.memories.total if stats else None,
            queue=self.queue,
            failed=self.failed,
            last_refined=self.last_refined,
            reply_ms=tuple(self.reply_ms),
            queue_history=tuple(self.queue_history),
            signals=self.signals,
            dimensions=tuple(Dimension(d.id, d.count) for d in dimensions),
            answered_at=self.answered_at,
            stale=self.error is not None,
            findings=(*findings, *other_findings),
        )

    def _problems(self, client: Client) -> Iterator[tuple[State, Finding]]:
        """Each thing that is wrong, with the state that it causes, the first that fits first."""
        error, health = self.error, self.health
        if isinstance(error, Refused):
            yield "refused", Finding("sgme", "error", error.cause, error.fix, "config")
            return
        if error and not isinstance(error, RateLimited | ServerFault):
            yield "unreachable", Finding("sgme", "error", error.cause, error.fix)
            return
        if self.queue and self.waiting_since and not self.refined_within(STUCK_AFTER):
            yield "stuck", self._stuck(self.queue, self.waiting_since, client.has_admin)
        # A rate limit alone leaves the state as it was, if there was one.
        if isinstance(error, ServerFault) or (error and self.queue is None):
            severity: Severity = "error" if isinstance(error, ServerFault) else "warning"
            yield "degraded", Finding("sgme", severity, error.cause, error.fix)
        if health and health.llm.down:
            message = f"the model is down ({text.preview(health.llm.error or 'no answer', 40)})"
            yield "degraded", Finding("sgme", "error", message, _PROVIDER_FIX, step=_PROBE)
        if self.failed:
            message = f"{text.count(self.failed, 'session')} failed to refine"
            step = Call("retry", "sgme retry") if client.has_admin else None
            fix = "Run `memtui sgme retry`, which needs the admin key, once the model is up"
            yield "degraded", Finding("sgme", "error", message, fix, step=step)
        if health and health.embeddings_down:
            message = "embeddings are down, so search uses keywords only"
            yield "degraded", Finding("sgme", "warning", message, _PROVIDER_FIX, step=_PROBE)

    def _stuck(self, queue: int, waiting_since: datetime, has_admin: bool) -> Finding:
        if not has_admin:
            waited = times.span((times.now() - waiting_since).total_seconds())
            message = f"stuck: {_waiting(queue)}, one of them for {waited}"
            return Finding("sgme", "error", message, "Refine on the server, or set the admin key")
        since = f"for {times.age(self.last_refined)}" if self.last_refined else "yet"
        message = f"stuck: {_waiting(queue)} and nothing has been refined {since}"
        step = Call("refine now", "sgme refine")
        return Finding("sgme", "error", message, "Run `memtui sgme refine`", step=step)

    def _warnings(self, client: Client) -> Iterator[Finding]:
        if isinstance(self.error, RateLimited) and self.queue is not None:
            yield Finding("sgme", "warning", self.error.cause, "Polling goes on when it allows")
        if (rejected := client.admin_rejected) and not isinstance(self.error, Refused):
            yield Finding("sgme", "warning", rejected.cause, rejected.fix, "config")
        if (failed := self.probe_error) and not self.error:
            message = f"the health probe failed: {failed.cause}"
            yield Finding("sgme", "warning", message, failed.fix, step=_PROBE)
        for name in self.health.missing_keys if self.health else ():
            yield Finding("sgme", "warning", f"the server lacks {name}", "Set it, and restart SGME")


def _waiting(queue: int) -> str:
    return text.count(queue, "session waits", "sessions wait")
