"""`memtui context`: what will the agent be told?"""

from collections.abc import Iterable

from pydantic import Field

from memtui.across.turn import Part, assemble, fetch_sgme, opening_text
from memtui.core.context import Context
from memtui.core.tool import Args, Effect, Result, tool
from memtui.core.view import Line


class ContextArgs(Args):
    peek: bool = Field(False, description="Explain each part, and leave the brief pending")


class Opening(Result):
    text: str
    parts: list[Part]
    peek: bool

    def lines(self) -> Iterable[Line]:
        if not self.peek:
            yield self.text
            return
        for number, part in enumerate(self.parts):
            yield from [""] * bool(number)
            yield from part.lines()

    def cautions(self) -> Iterable[str]:
        """Each failure once, as the role and the profile fail together."""
        failed = (part.note for part in self.parts if part.state == "failed")
        return dict.fromkeys(f"The turn opens without a part. {note}" for note in failed)


@tool("context", "context", Effect.COUNTS, example="--session s-K3F9Q2ZA --peek", session=True)
async def context(context: Context, args: ContextArgs) -> Opening:
    """Print what opens a turn: SGME's role and profile, the index, and the pending brief.

    Without --peek it uses up the brief, which goes once, to a session other than the one that
    saved it. With no session named, the turn is that of a new session.
    """
    # The brief is taken last, so that a command stopped while it waits for SGME loses nothing.
    parts = await assemble(context, await fetch_sgme(context), take=not args.peek)
    return Opening(text=opening_text(parts), parts=parts, peek=args.peek)
