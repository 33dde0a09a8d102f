"""memtui's share of a key's rate limit, most of which belongs to the agent."""

import time
from collections import deque

from memtui.sgme.errors import RateLimited

POLLS_A_MINUTE = 14
REQUESTS_A_MINUTE = 59
_LONGEST_PAUSE = 3600


def clock() -> float:
    """The time by which requests are rationed."""
    return time.monotonic()


class Allowance:
    """Counts one key's polls, and apart from them what the user asks for, over a sliding minute."""

    def __init__(self) -> None:
        self._polls: deque[float] = deque(maxlen=POLLS_A_MINUTE)
        self._requests: deque[float] = deque(maxlen=REQUESTS_A_MINUTE)
        self._paused_until = 0.0

    def spend(self, *, polled: bool) -> None:
        now, sent = clock(), self._polls if polled else self._requests
        if now < self._paused_until:
            raise RateLimited(self._paused_until - now)
        if len(sent) == sent.maxlen and now - sent[0] < 60:
            raise RateLimited(sent[0] + 60 - now, own=True)
        sent.append(now)

    def pause(self, retry_after: str) -> RateLimited:
        """Send nothing for as long as a `Retry-After` header says, or else for a minute."""
        seconds = min(float(retry_after), _LONGEST_PAUSE) if retry_after.isdecimal() else 60
        self._paused_until = clock() + seconds
        return RateLimited(seconds)
