"""`memtui status`: is the memory healthy?"""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from memtui.core import text, times
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread, tilde
from memtui.core.findings import STORE_NAMES, Call, Finding
from memtui.core.settings import Section
from memtui.core.tool import Args, Result, tool
from memtui.core.view import Line, Span, Style
from memtui.handoff.shelf import Shelf
from memtui.lcm.store import Store
from memtui.sgme.client import Client
from memtui.sgme.reading import State
from memtui.sgme.watch import read_once
from memtui.shaper.index import read_index

# How many of the files written to last are opened to find the newest block.
_TAILS = 8
_STYLES: dict[str, Style] = {
    "off": "dim",
    "ok": "ok",
    "idle": "ok",
    "working": "ok",
    "warning": "warn",
    "degraded": "warn",
}


class StatusArgs(Args):
    probe: bool = Field(
        False, description="Also ask SGME if its model is up; if not, it warns the agent too"
    )


class Local(BaseModel, defer_build=True):
    state: Literal["off", "ok", "warning", "error"]
    summary: str


class Server(BaseModel, defer_build=True):
    """A figure is null while unknown; most need the admin key."""

    state: State
    summary: str
    version: str
    model: str
    memories: int | None
    queue: int | None
    failed: int | None
    last_refined: str | None
    open_signals: int


class Status(Result):
    home: Path
    findings: list[Finding]
    sgme: Server
    lcm: Local
    index: Local
    briefs: Local

    def _stores(self) -> dict[str, Server | Local]:
        return {name: getattr(self, store) for store, name in STORE_NAMES.items()}

    def _nothing_set_up(self) -> bool:
        return not self.findings and all(store.state == "off" for store in self._stores().values())

    def lines(self) -> Iterable[Line]:
        verdict = Span("Nothing needs you", "ok")
        if self.findings:
            need = text.count(len(self.findings), "thing needs", "things need")
            verdict = Span(f"{need} you", "error" if self.found_error() else "warn")
        elif self._nothing_set_up():
            verdict = Span("No memory is set up", "strong")
        yield [verdict, Span(f" in {tilde(self.home)}", "dim")]
        for found in self.findings:
            severity = Span(f"{found.severity:<8}", _STYLES.get(found.severity, "error"))
            yield ["  ", severity, f"{STORE_NAMES[found.store]:<9}{found.message}"]
            if found.fix:
                yield [Span(f"{'':<19}{found.fix}.", "dim")]
        yield ""
        for name, store in self._stores().items():
            state = Span(f"{store.state:<12}", _STYLES.get(store.state, "error"))
            yield [Span(f"{name:<10}", "strong"), state, store.summary]

    def found_error(self) -> bool:
        return any(found.severity == "error" for found in self.findings)

    def next_step(self) -> Call | None:
        if self._nothing_set_up():
            return Call("set it up", "init")
        return next((found.step for found in self.findings if found.step), None)


@tool("status", "status", example="--probe")
async def status(context: Context, args: StatusArgs) -> Status:
    """Say what needs attention in all four systems. The exit status is 1 if any has an error."""
    settings = context.settings

    def look() -> list[tuple[Local, list[Finding]]]:
        return [
            _local(context, settings.lcm, _sessions),
            _local(context, settings.index, _index),
            _local(context, settings.briefs, _briefs),
        ]

    reading, (lcm, index, briefs) = await asyncio.gather(
        read_once(context.shared(Client), probe=args.probe), in_thread(look)
    )
    findings = [*settings.sgme.findings, *reading.findings, *lcm[1], *index[1], *briefs[1]]
    facts = [
        reading.reason,
        reading.version and f"v{reading.version}",
        reading.model,
        "" if reading.memories is None else text.count(reading.memories, "memory", "memories"),
        text.count(len(reading.signals), "open signal") if reading.signals else "",
    ]
    server = Server(
        state=reading.state,
        summary="; ".join(filter(None, facts)),
        version=reading.version,
        model=reading.model,
        memories=reading.memories,
        queue=reading.queue,
        failed=reading.failed,
        last_refined=reading.last_refined,
        open_signals=len(reading.signals),
    )
    return Status(
        home=settings.home,
        findings=sorted(findings, key=lambda found: found.severity),
        sgme=server,
        lcm=lcm[0],
        index=index[0],
        briefs=briefs[0],
    )


def _local(
    context: Context, section: Section[Any], look: Callable[[Context], tuple[str, list[Finding]]]
) -> tuple[Local, list[Finding]]:
    if section.off:
        return Local(state="off", summary=section.how_to_set_up), list(section.findings)
    summary, found = "cannot be read", list[Finding]()
    try:
        if section.value:
            summary, found = look(context)
    except MemtuiError as error:
        found = [Finding(section.store, "error", error.cause, error.fix)]
    found = [*section.findings, *found]
    worst = min((finding.severity for finding in found), default=None)
    return Local(state=worst or "ok", summary=summary), found


def _sessions(context: Context) -> tuple[str, list[Finding]]:
    store = context.shared(Store)
    listing = store.listing()
    summary = f"{text.count(len(listing.sessions), 'session')}, {text.size(listing.size)}"
    lasts = filter(None, map(store.last, listing.by_mtime()[:_TAILS]))
    if newest := max((block.at for block in lasts if times.parse(block.at)), default=None):
        summary += f"; last block {times.age(newest)} ago"
    return summary, store.findings()


def _index(context: Context) -> tuple[str, list[Finding]]:
    index = read_index(context.settings.index.require())
    if index.fault:
        raise index.fault
    return index.summary, index.findings


def _briefs(context: Context) -> tuple[str, list[Finding]]:
    listing = context.shared(Shelf).read()
    if listing.fault:
        raise listing.fault
    pending = f"{listing.pending.brief.id} is" if listing.pending else "none is"
    return f"{text.count(listing.total, 'brief')}; {pending} pending", listing.findings
