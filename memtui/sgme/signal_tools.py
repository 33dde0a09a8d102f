"""Tools for SGME's care signals and warnings."""

from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field

from memtui.core.context import Context
from memtui.core.tool import Args, Effect, id_of, tool
from memtui.core.view import Line, Span
from memtui.sgme import events, needs
from memtui.sgme.client import PAGE_LIMIT, Client
from memtui.sgme.errors import SgmeError
from memtui.sgme.needs import at_most
from memtui.sgme.replies.signals import Events, Receipt, Signals, Warnings


class PullArgs(Args):
    limit: Annotated[int, at_most(20)] = Field(20, ge=1, description="How many, up to 20")


@tool(
    "sgme_signal_pull",
    "sgme signal-pull",
    Effect.COUNTS,
    example="--limit 5",
    needs=needs.server,
    agent=True,
)
async def signal_pull(context: Context, args: PullArgs) -> Events:
    """Pull the signals that are new since the last pull, oldest first.

    Care signals (a goal that is due, a low mood, overwork) are cues to speak to the user: claim
    one with sgme_signal_claim before acting on it. Each signal is given once.
    """
    return await events.pull(context.shared(Client), context.subscriber, args.limit)


class SignalArgs(Args):
    event_id: Annotated[str, id_of("signal")] = Field(description="The signal's id")


async def _confirm(context: Context, question: str, event_id: str, outcome: str) -> None:
    shown: list[Line] = [[Span(f"signal:{event_id}", "ref")]]
    if context.ask:
        with suppress(SgmeError):
            found = await context.shared(Client).signals(only_open=False, limit=PAGE_LIMIT)
            shown = next((list(s.lines()) for s in found.signals if s.event_id == event_id), shown)
    await context.confirm(question, [*shown, "", f"{outcome} SGME cannot undo this."])


@tool(
    "sgme_signal_claim",
    "sgme signal-claim",
    Effect.FINAL,
    example="8cf88ea0-4312-5c49-8ba0-9d71313a5f94",
    needs=needs.server,
    agent=True,
)
async def signal_claim(context: Context, args: SignalArgs) -> Receipt:
    """Claim a care signal for good, so that no other agent acts on it.

    If it is claimed already, leave it alone. After acting on it, call sgme_signal_ack.
    """
    await _confirm(context, "Claim this signal?", args.event_id, "No agent can claim it after you.")
    return await context.shared(Client).claim(args.event_id)


class AckArgs(SignalArgs):
    status: Literal["claimed", "acked", "failed"] = Field("acked", description="How it went")
    result: str = Field("", description="What was done about it")


@tool(
    "sgme_signal_ack",
    "sgme signal-ack",
    Effect.FINAL,
    example="8cf88ea0-4312-5c49-8ba0-9d71313a5f94 --result 'Told the user'",
    needs=needs.server,
    agent=True,
)
async def signal_ack(context: Context, args: AckArgs) -> Receipt:
    """Acknowledge a care signal, with what was done about it.

    It stores a receipt and does not claim the signal. SGME accepts any id, so copy it exactly.
    """
    outcome = f"A receipt is stored with the status {args.status}."
    await _confirm(context, "Acknowledge this signal?", args.event_id, outcome)
    return await context.shared(Client).ack(args.event_id, args.status, args.result)


class PageArgs(Args):
    page: needs.PageNumber = 1
    limit: needs.PageSize = 50


class SignalsArgs(PageArgs):
    past: bool = Field(False, description="Include the signals that are claimed")


@tool("sgme_signals", "sgme signals", example="--past", needs=needs.server)
async def signals(context: Context, args: SignalsArgs) -> Signals:
    """List the open care signals, newest first, and take none from the agent."""
    end = args.page * args.limit
    found = await context.shared(Client).signals(only_open=not args.past, limit=end + 1)
    return Signals(signals=found.signals[end - args.limit : end], more=len(found.signals) > end)


@tool("sgme_warnings", "sgme warnings", Effect.COUNTS, example="--limit 10", needs=needs.server)
async def warnings(context: Context, args: PageArgs) -> Warnings:
    """List the server's own warnings, newest first.

    They are pulled under memtui's subscriber id, so the agent still gets its own.
    """
    found = await events.warnings(context.shared(Client), context.subscriber)
    end = args.page * args.limit
    return Warnings(events=found[end - args.limit : end], total=len(found), more=len(found) > end)
