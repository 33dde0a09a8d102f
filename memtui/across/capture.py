"""`memtui capture`: one finished turn, into the lcm store and on to SGME."""

import shlex
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from memtui.core import limits, text, times
from memtui.core.context import Context
from memtui.core.errors import MemtuiError, NotSetUp, from_os_error
from memtui.core.files import in_thread
from memtui.core.jsonc import parse_strict
from memtui.core.tool import Args, Effect, FileText, Result, tool
from memtui.core.view import Line, Span
from memtui.lcm.append import Message, append_turn
from memtui.lcm.store import Store

# Leaves a busy machine time to start, write and report, so that it all takes under 3 s.
SGME_SECONDS = 1.7
_SHAPE = 'Give {"session": "s1", "messages": [{"role": "user", "content": "…"}, …]}'

_AnyCase = BeforeValidator(lambda role: role.strip().lower() if isinstance(role, str) else role)


class _Said(BaseModel):
    model_config = ConfigDict(defer_build=True)

    role: Annotated[Literal["user", "assistant", "tool"], _AnyCase]
    content: str | None
    name: str | None = None
    failed: bool = False


class _Turn(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    session: str | None = None
    messages: list[_Said] = Field(min_length=1)

    def said_by(self, role: str) -> str:
        parts = (text.trim(said.content or "") for said in self.messages if said.role == role)
        return "\n\n".join(filter(None, parts))


class CaptureArgs(Args):
    turn: FileText = Field(description="The turn as JSON, with its session and its messages")


class Captured(Result):
    """`sent` and `waiting` count turns, earlier ones too; they are null if SGME gets none."""

    session: str
    refs: list[str]
    sent: int | None = None
    waiting: int | None = None
    warnings: list[str] = Field([])

    def lines(self) -> Iterable[Line]:
        if self.refs:
            kept = f"Kept {text.count(len(self.refs), 'block')}, from "
            yield [kept, Span(self.refs[0], "ref"), "."]
        if self.sent:
            yield f"Sent {text.count(self.sent, 'turn')} to SGME."
        if not self.refs and self.sent is None:
            yield "Nothing was kept: the turn is empty, or capture is off."

    def cautions(self) -> Iterable[str]:
        return self.warnings


def _parse(source: str) -> _Turn:
    if len(source) > limits.TURN:
        raise MemtuiError(
            f"The turn is over the limit of {text.size(limits.TURN)}", "Cut its tool output"
        )
    try:
        turn = parse_strict(source.removeprefix("\ufeff"), "The turn")
    except MemtuiError as error:
        raise MemtuiError(error.cause, _SHAPE) from None
    try:
        # Through json_line, a lone surrogate is replaced instead of costing the turn.
        return _Turn.model_validate_json(text.json_line(turn))
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top"
        raise MemtuiError(f"The turn is wrong at {where}: {first['msg']}", _SHAPE) from None


def _goes_to_sgme(context: Context) -> bool:
    server = context.settings.sgme.value
    return bool(server and server.capture and not server.discovered)


def _needs_a_store(context: Context) -> None:
    settings = context.settings
    if not settings.lcm.off:
        settings.lcm.require(write=True)
    elif settings.sgme.error:
        settings.sgme.require()
    elif not settings.sgme.value or settings.sgme.value.discovered:
        raise NotSetUp("Neither lcm-x nor sgme is set up to keep a turn", "Run `memtui init`")


@tool("capture", "capture", Effect.ADDS, example="turn.json", needs=_needs_a_store, session=True)
async def capture(context: Context, args: CaptureArgs) -> Captured:
    """Keep one finished turn: in the lcm store, and in SGME where that is set up.

    The turn is {"session": "s1", "messages": [{"role": "user", "content": "…"}, …]}. A role is
    user, assistant or tool, and a tool's message may have "name" and "failed". If SGME is down
    or slow, the turn waits on disk and goes out with a later capture.
    """
    turn = await in_thread(_parse, args.turn)
    session = text.trim(turn.session or context.session or "")
    if not session:
        raise MemtuiError("The turn names no session", _SHAPE)
    result = Captured(session=session, refs=[])
    if context.settings.lcm.value:
        messages = [
            Message(m.role, m.content or "", text.trim(m.name or ""), m.failed)
            for m in turn.messages
        ]
        blocks = await in_thread(append_turn, context.shared(Store), session, messages)
        result.refs = [block.ref for block in blocks]
    if broken := context.settings.sgme.error:
        _cannot_send(MemtuiError(broken.message, broken.fix), result)
    elif _goes_to_sgme(context):
        await _send(context, turn, result)
    return result


def _cannot_send(failure: MemtuiError, result: Captured) -> None:
    """The turn cannot even wait for SGME. That is only a warning if the lcm store has it."""
    if not result.refs:
        raise failure
    later = f"then run `memtui sgme resend {shlex.quote(result.session)}`"
    result.warnings = [f"Not sent to SGME: {failure.cause}. {failure.fix}, {later}."]


async def _send(context: Context, turn: _Turn, result: Captured) -> None:
    from memtui.sgme.client import Client
    from memtui.sgme.delivery import Courier

    courier = Courier(context.shared(Client))
    ask, answer = turn.said_by("user"), turn.said_by("assistant")
    if ask and answer:
        try:
            await in_thread(courier.outbox.add, result.session, times.now(), ask, answer)
        except (OSError, MemtuiError) as error:
            _cannot_send(from_os_error(error), result)
            return
    else:
        result.warnings = ["Not sent to SGME, which takes only a turn with an ask and an answer."]
    delivery = await courier.deliver(SGME_SECONDS)
    result.sent, result.waiting = delivery.sent, delivery.waiting
    result.warnings = [*result.warnings, *delivery.cautions()]
