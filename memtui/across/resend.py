"""Getting turns to SGME late: those in the outbox, and those that only the lcm store has."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from memtui.across import exchanges
from memtui.across.exchanges import Exchange
from memtui.core import text, times
from memtui.core.context import Context
from memtui.core.errors import MemtuiError, NotSetUp
from memtui.core.files import in_thread
from memtui.core.tool import Args, Effect, id_of, tool
from memtui.core.view import Line, When
from memtui.lcm.store import Store
from memtui.sgme import needs, sessions, transcript
from memtui.sgme.client import Client
from memtui.sgme.delivery import Courier, Delivery
from memtui.sgme.locking import alone_in
from memtui.sgme.outbox import SET_ASIDE, WAITING

_PREVIEWED = 20


class FlushArgs(Args):
    set_aside: bool = Field(False, description="Try the turns that SGME refused again too")


@tool("sgme_flush", "sgme flush", Effect.ADDS, example="--set-aside", needs=needs.server)
async def flush(context: Context, args: FlushArgs) -> Delivery:
    """Send the captured turns that still wait for SGME."""
    courier = Courier(context.shared(Client))
    if args.set_aside:
        async with alone_in(courier.outbox.folder):
            await in_thread(courier.outbox.bring_back)
    return await _deliver(courier)


async def _deliver(courier: Courier) -> Delivery:
    delivery = await courier.deliver()
    if courier.error and delivery.waiting:
        left = text.count(delivery.waiting, "turn still waits", "turns still wait")
        raise MemtuiError(
            f"{courier.error.cause}, so {left} ({delivery.sent:,} sent)",
            f"{courier.error.fix}; then run `memtui sgme flush`",
        )
    return delivery


def _read_turns(store: Store, session: str) -> list[Exchange]:
    try:
        with store.open(store.label(session)) as file:
            return list(exchanges.among(file.forward()))
    except FileNotFoundError:
        raise MemtuiError(
            f'The lcm store has no session "{text.preview(session, 60)}"',
            "Take its name from a reference, lcm:<session>:<seq>, or from the Sessions tab",
        ) from None


async def _compare(
    courier: Courier, session: str, turns: list[Exchange]
) -> tuple[str, list[Exchange]]:
    """The id under which SGME knows the session, and the turns not there nor on their way."""
    client = courier.client
    copy = await sessions.copy_of(client, session)
    stored = (await client.session(copy.file_id)).messages() if copy else []
    key = copy.session_key if copy else transcript.session_key(session)
    arrived = {message.at for message in stored}
    for turn in await in_thread(courier.outbox.turns, key, *WAITING, SET_ASIDE):
        if turn.at not in arrived:
            stored += transcript.parse(turn.content)
    known_as = key.removeprefix(transcript.session_key(""))
    return known_as, await in_thread(exchanges.missing, turns, stored)


def _preview(turns: Sequence[Exchange]) -> Iterator[Line]:
    for turn in turns[:_PREVIEWED]:
        yield [When(turn.at), "  ", text.preview(turn.asks[0].text, 100)]
    if len(turns) > _PREVIEWED:
        yield f"and {len(turns) - _PREVIEWED:,} more"
    yield from ("", "Each ask and answer is sent, without tool output. SGME cannot undo this.")


def _needs_both(context: Context) -> None:
    context.settings.lcm.require()
    if context.settings.sgme.require().discovered:
        raise NotSetUp(
            "memtui sends no turns to a server that it found only through install.json",
            context.settings.sgme.how_to_set_up,
        )


class ResendArgs(Args):
    session: Annotated[str, id_of("lcm")] = Field(description="The lcm session's id or label")


@tool("sgme_resend", "sgme resend", Effect.FINAL, example="s-K3F9Q2ZA", needs=_needs_both)
async def resend(context: Context, args: ResendArgs) -> Delivery:
    """Send the turns of an lcm session that SGME lacks.

    Nodecode's bridge loses all but the first turn of most sessions, and this repairs that.
    """
    courier = Courier(context.shared(Client))
    turns = await in_thread(_read_turns, context.shared(Store), args.session)
    if context.ask and (missing := (await _compare(courier, args.session, turns))[1]):
        question = (
            f"Send {len(missing):,} of this session's {text.count(len(turns), 'turn')} to SGME?"
        )
        await context.confirm(question, list(_preview(missing)))
    async with alone_in(courier.outbox.folder):  # compare again: another may have sent them since
        session, missing = await _compare(courier, args.session, turns)
        for turn in missing:
            ask, answer = ("\n\n".join(b.text for b in part) for part in (turn.asks, turn.answers))
            at = times.parse(turn.at) or times.now()
            await in_thread(courier.outbox.add, session, at, ask, answer)
    if aside := await in_thread(courier.outbox.turns, transcript.session_key(session), SET_ASIDE):
        courier.delivery.warnings.append(
            f"SGME refused {text.count(len(aside), 'turn')} of this session earlier. "
            "`memtui sgme flush --set-aside` tries again."
        )
    return await _deliver(courier)
