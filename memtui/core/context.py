"""What a tool is given besides its arguments."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from memtui.core.errors import Declined
from memtui.core.settings import Settings
from memtui.core.view import Line

T = TypeVar("T")


@dataclass(frozen=True)
class Preview:
    """What a tool is about to do."""

    question: str
    lines: Sequence[Line] = ()


@dataclass(frozen=True)
class Context:
    """Front ends vary one call's context with `dataclasses.replace`, which keeps what is shared."""

    settings: Settings
    # "This session". Without one, reading means the session written to last, or every
    # session if `all_sessions` is set.
    session: str | None = None
    all_sessions: bool = False
    # The id under which SGME's events are pulled. Never the agent's own.
    subscriber: str = "memtui"
    # Shows a preview and answers whether to go on. None goes on without asking.
    ask: Callable[[Preview], Awaitable[bool]] | None = None
    _shared: dict[object, Any] = field(default_factory=dict, repr=False)

    def shared(self, make: Callable[[Settings], T]) -> T:
        """The one `make(settings)` of this context: a client, a store, the journal."""
        if make not in self._shared:
            self._shared.setdefault(make, make(self.settings))
        return cast(T, self._shared[make])

    async def confirm(self, question: str, lines: Sequence[Line] = ()) -> None:
        if self.ask and not await self.ask(Preview(question, lines)):
            raise Declined

    async def aclose(self) -> None:
        """Close whatever is shared and has an `aclose`."""
        while self._shared:
            if close := getattr(self._shared.popitem()[1], "aclose", None):
                await close()
