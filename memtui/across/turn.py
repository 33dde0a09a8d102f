"""What opens the agent's next turn, part by part: role, profile, index and brief."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from memtui.core import text
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.settings import Section, Settings
from memtui.core.view import Line, Span
from memtui.handoff.delivery import peek_pending, take_pending
from memtui.shaper.index import Index, read_index
from memtui.shaper.rules import ARROW

SGME_PATIENCE = 2.0

Name = Literal["role", "profile", "index", "brief"]
State = Literal["sent", "empty", "off", "not fetched", "failed"]

_LEFT_OUT_SHOWN = 20
_COUNTS = "Fetching it counts as a recall in SGME."


@dataclass(frozen=True)
class LeftOut:
    ref: str
    text: str
    why: str


@dataclass(frozen=True)
class Part:
    """`note` says why there is no text, or what else there is to know about it."""

    name: Name
    state: State
    note: str = ""
    text: str = ""
    # What it would take if nothing were left out, which may be more than the budget.
    size: int = 0
    budget: int | None = None
    unit: Literal["characters", "tokens"] = "characters"
    left_out: tuple[LeftOut, ...] = ()
    ref: str = ""

    @property
    def over_budget(self) -> bool:
        return self.budget is not None and self.size > self.budget

    @property
    def measure(self) -> str:
        """`1,040 of 800 characters`, or the state if there is nothing to measure."""
        if not self.size:
            return self.state
        about = "about " if self.unit == "tokens" else ""
        budget = "" if self.budget is None else f" of {self.budget:,}"
        return f"{about}{self.size:,}{budget} {self.unit}"

    def lines(self) -> Iterator[Line]:
        bad = self.over_budget or self.state == "failed"
        measure = Span(f"  {self.measure}  ", "warn" if bad else "dim")
        yield [Span(f"── {self.name.capitalize()}", "strong"), measure, Span(self.ref, "ref")]
        if self.note:
            yield [Span(self.note, "warn" if bad else "dim")]
        if self.text:
            yield self.text.rstrip("\n")
        for item in self.left_out[:_LEFT_OUT_SHOWN]:
            why = Span(f"Left out, {item.why}: ", "warn")
            yield [why, Span(item.ref, "ref"), f" {text.preview(item.text)}"]
        if rest := self.left_out[_LEFT_OUT_SHOWN:]:
            yield [Span(f"Left out: {len(rest):,} more.", "warn")]


def opening_text(parts: Sequence[Part]) -> str:
    return "\n\n".join(part.text for part in parts if part.text)


async def assemble(
    context: Context,
    fetched: Sequence[Part] | None = None,
    index: Index | None = None,
    *,
    take: bool = False,
) -> list[Part]:
    """The four parts for `context.session`. It asks no server and, without `take`, writes nothing.

    `fetched` is an answer of `fetch_sgme`, which may be kept and passed again. An `index`
    that was just read saves reading it.
    """
    settings = context.settings

    def local() -> list[Part]:
        return [
            _guarded("index", settings.index, lambda: _index(settings, index)),
            _guarded("brief", settings.briefs, lambda: _brief(settings, context.session, take)),
        ]

    return [*(fetched or _sgme_parts(settings)), *await in_thread(local)]


async def fetch_sgme(context: Context, patience: float = SGME_PATIENCE) -> list[Part]:
    """The role and the profile. SGME counts this as a recall of each memory in the profile."""
    settings, server = context.settings, context.settings.sgme.value
    if server is None or not server.inject:
        return _sgme_parts(settings)
    # Slow to import, which a home without SGME must not pay for on every turn.
    from memtui.sgme import opening
    from memtui.sgme.client import Client

    try:
        whole = await asyncio.wait_for(opening.fetch(context.shared(Client)), patience)
    except TimeoutError:
        return _sgme_parts(settings, "failed", f"SGME did not answer within {patience:g} s.")
    except MemtuiError as error:
        return _sgme_parts(settings, "failed", str(error))
    cut, note = whole.cut(server.inject_max_tokens), f"Mode {server.inject_mode}."
    if cut.left_out:
        note += " Nodecode sends the profile whole, over budget as it is; `memtui context` cuts it."
    left_out = tuple(
        LeftOut(
            f"memory:{fact.memory_id}" if fact.memory_id else "", fact.content, "past the budget"
        )
        for fact in cut.left_out
    )
    role = Part("role", "empty", "No role is active.")
    if whole.role:
        role = Part("role", "sent", text=whole.role, size=len(whole.role))
    state: State = "sent" if cut.profile else "empty"
    budget = server.inject_max_tokens
    return [
        role,
        Part("profile", state, note, cut.profile, whole.tokens, budget, "tokens", left_out),
    ]


def _sgme_parts(
    settings: Settings, state: State = "not fetched", note: str = _COUNTS
) -> list[Part]:
    """Both parts without text. The settings may give a plainer reason than `note`."""
    if settings.sgme.value and not settings.sgme.value.inject:
        state, note = "off", "sgme.inject is off."
    return [
        _guarded("role", settings.sgme, lambda: Part("role", state, note)),
        _guarded("profile", settings.sgme, lambda: Part("profile", state, note)),
    ]


def _guarded(name: Name, section: Section[Any], make: Callable[[], Part]) -> Part:
    """A failure stays in its own part."""
    if section.off:
        return Part(name, "off", f"{section.how_to_set_up}.")
    try:
        section.require()
        return make()
    except MemtuiError as error:
        return Part(name, "failed", str(error))


def _index(settings: Settings, known: Index | None) -> Part:
    index = known or read_index(settings.index.require())
    if index.fault:
        raise index.fault
    left_out = tuple(
        LeftOut(f"index:{e.line}", e.text, "past the budget" if e.cost else f"it has no {ARROW}")
        for e in index.entries
        if not e.resident
    )
    state: State = "sent" if index.block else "empty"
    note, block = " ".join(index.cautions), index.block or ""
    return Part("index", state, note, block, index.used, index.budget, left_out=left_out)


def _brief(settings: Settings, session: str | None, take: bool) -> Part:
    marker, brief, withheld = (take_pending if take else peek_pending)(settings, session)
    if marker is None:
        return Part("brief", "empty", "No brief is pending.")
    ref = f"brief:{marker.id}"
    if brief is None:
        return Part("brief", "empty", left_out=(LeftOut(ref, "", withheld),))
    note = f"It opens {marker.recipient}, once."
    return Part("brief", "sent", note, brief.block, len(brief.block), ref=ref)
