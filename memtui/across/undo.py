"""`memtui undo`: taking back memtui's own writes, newest first."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from memtui.core import text, times
from memtui.core.context import Context
from memtui.core.errors import Changed, MemtuiError
from memtui.core.files import in_thread, tilde
from memtui.core.findings import Call
from memtui.core.journal import KEEP_DAYS, Copy, Journal, Step
from memtui.core.tool import Args, BadArguments, Effect, Input, Result, tool
from memtui.core.view import Line, Span, When

_MOST_FILES_SHOWN = 12


class UndoArgs(Args):
    skip: int = Field(0, ge=0, description="Pass over this many newer steps, and leave them done")
    list: bool = Field(False, description="Only list the steps, each with its number for skip")
    forget: bool = Field(False, description="Erase every kept copy instead; nothing is undone")
    this_run: Annotated[bool, Input.HIDDEN] = Field(
        False, description="Only the steps of this process"
    )


class Listed(Result):
    label: str
    at: str | None  # null for a step that is damaged


class Undone(Result):
    message: str = ""
    steps: list[Listed] = Field([])  # the one that was undone, or those that can be

    def lines(self) -> Iterable[Line]:
        if self.message:
            yield self.message
            return
        for skip, step in enumerate(self.steps):
            yield [f"{skip:>3}  ", When(step.at), f"  {text.preview(step.label)}"]


@tool("undo", "undo", Effect.FINAL, example="--list")
async def undo(context: Context, args: UndoArgs) -> Undone:
    """Take back memtui's newest write to this home.

    One command is one step, and is kept for 30 days. A step whose file has changed since is
    refused, because undoing it would erase that change.
    """
    journal = context.shared(Journal)
    if args.forget:
        if args.list or args.skip:
            raise BadArguments({"forget": "erases every step, so it takes no other argument"})
        return await _forget(context, journal)
    entries = await in_thread(journal.entries, this_run=args.this_run)
    if args.list:
        steps = await in_thread(lambda: [_listed(journal, entry) for entry in entries])
        return Undone(message="" if steps else "There is nothing to undo.", steps=steps)
    if args.skip >= len(entries):
        raise _nothing(len(entries), args.this_run)
    entry = entries[args.skip]
    step = await in_thread(journal.read, entry)
    listed, label = _described(step), text.preview(step.label)
    await in_thread(journal.require_writable)
    await context.confirm(f"Undo: {label}?", [["Done ", When(listed.at)], *_effects(step)])
    try:
        if step.reverse:
            await _reverse(context, step.reverse, step.server)
        restored = await in_thread(journal.take_back, entry)
    except Changed as error:
        raise Changed(
            f"Not undone: {label}. {error.cause}",
            f"{error.fix}; `memtui undo --skip {args.skip + 1}` reaches the step before",
        ) from None
    outcome = "Undone" if restored or step.reverse else "Nothing was left to undo of this step"
    return Undone(message=f"{outcome}: {label}", steps=[listed])


def _nothing(steps: int, this_run: bool) -> MemtuiError:
    if steps:
        return MemtuiError(f"Only {text.count(steps, 'step')} can be undone", "See `undo --list`")
    if this_run:
        return MemtuiError(
            "This dashboard has written nothing to undo", "`memtui undo` reaches earlier writes"
        )
    return MemtuiError(f"There is nothing to undo in this home from the last {KEEP_DAYS} days")


def _described(step: Step) -> Listed:
    return Listed(label=step.label, at=times.stamp_at(step.at))


def _listed(journal: Journal, entry: Path) -> Listed:
    try:
        return _described(journal.read(entry))
    except MemtuiError as error:
        return Listed(label=error.cause, at=None)


def _effects(step: Step) -> Iterator[Line]:
    if step.reverse:
        yield f"  {step.reverse.label} it on {step.server}"
    yield from map(_effect, step.copies[:_MOST_FILES_SHOWN])
    if (more := len(step.copies) - _MOST_FILES_SHOWN) > 0:
        yield [Span(f"  and {more:,} more", "dim")]


def _effect(copy: Copy) -> Line:
    verb = Span("  remove   ", "warn") if copy.before is None else Span("  restore  ", "ok")
    return [verb, tilde(copy.file)]


async def _reverse(context: Context, call: Call, server: str) -> None:
    from memtui.sgme.browse_tools import reject, unreject

    if context.settings.sgme.require().base_url != server:
        raise MemtuiError(
            f"That step changed the SGME at {server}, which is not the one in use",
            f"Run `memtui --sgme-url {server} undo`, or pass over it with --skip",
        )
    await (reject if call.command == reject.command else unreject)(context, **call.args)


async def _forget(context: Context, journal: Journal) -> Undone:
    if steps := len(await in_thread(journal.entries)):
        await context.confirm(
            f"Erase the copies of {text.count(steps, 'step')}?",
            ["None of them can be undone afterwards. The home stays as it is."],
        )
    erased = await in_thread(journal.forget)
    return Undone(message=f"Erased the copies of {text.count(erased, 'step')}.")
