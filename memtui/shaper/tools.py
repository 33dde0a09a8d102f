"""The five actions of `memory_index`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from memtui.core import text
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.tool import Args, Done, Effect, FileText, Input, Words, id_of, tool
from memtui.shaper import naming, rules
from memtui.shaper.editing import (
    IndexSheet,
    Plan,
    Seen,
    accepted,
    add_paragraph,
    carry_out,
    readable,
    topic_sheet,
    writable,
)
from memtui.shaper.index import read_index
from memtui.shaper.results import EntryRow, Lint, Placed, ProblemRow, Routed, Shown
from memtui.shaper.sheet import split_lines


def _not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("is blank")
    return value


NotBlank = AfterValidator(_not_blank)
TopicName = Annotated[str, id_of("topic")]


@tool("memory_index", "index lint", example="--json", needs=readable, agent=True)
async def lint(context: Context, args: Args) -> Lint:
    """Check the keyword index, and name each problem with its fix.

    Errors are malformed entries. Warnings are entries past the budget, missing or unlisted
    topic files, duplicates, and targets with a path.
    """
    index = await in_thread(read_index, readable(context))
    problems = [ProblemRow.model_validate(problem) for problem in index.problems]
    return Lint(problems=problems, summary=index.summary)


@tool("memory_index", "index show", example="--json", needs=readable, agent=True)
async def show(context: Context, args: Args) -> Shown:
    """Show the keyword index, and which entries reach the model.

    Use it to find entries that fall past the budget and so do not open a turn.
    """
    index = await in_thread(read_index, readable(context))
    if index.fault:
        raise index.fault
    entries = [EntryRow.model_validate(entry) for entry in index.entries]
    return Shown(
        entries=entries,
        block=index.block,
        used=index.used,
        budget=index.budget,
        summary=index.summary,
        warnings=index.cautions,
    )


class AddArgs(Args):
    line: Words = Field(description=f"The entry, as {rules.SHAPE}")


@tool(
    "memory_index",
    "index add",
    Effect.ADDS,
    example="'canary,deploy,release,rollback,staging → deploy.md'",
    needs=writable,
    agent=True,
)
async def add(context: Context, args: AddArgs) -> Placed:
    """Add one entry to the keyword index.

    An entry is comma-separated keywords (5 to 20 unless configured), the Unicode arrow →, and
    the bare name of a .md topic file. Sentences belong in that file: route them there first.
    """
    settings = writable(context)
    entry = accepted(args.line, settings)

    def plan() -> Plan[Placed]:
        sheet = IndexSheet(settings)
        line = sheet.add(entry)
        message = "The index has that entry already." if sheet.after == sheet.before else "Added."
        return Plan(f"add the entry {entry}", [sheet], Placed.of(message, sheet.linted(), line))

    return await carry_out(context, plan)


class ParagraphArgs(Args):
    text: Annotated[str, Input.PROSE, NotBlank] = Field(description="What to remember, in full")
    topic: TopicName = Field(
        "", description="The topic file's bare name; by default, the first words"
    )


class RouteArgs(ParagraphArgs):
    replace: bool = Field(False, description="Replace the file's text instead of adding to it")


@tool(
    "memory_index",
    "index route",
    Effect.REPLACES,
    example="'Deploys go out from the release branch, canary first.' --topic deploy",
    needs=writable,
    agent=True,
)
async def route(context: Context, args: RouteArgs) -> Routed:
    """Write a paragraph to a topic file, and propose the entry that points to it.

    An existing file is added to, unless `replace` is set. No entry is added: pass the proposed
    line to add, or later turns will not know that the file exists.
    """
    settings, seen = writable(context), Seen()

    def plan() -> Plan[Routed]:
        sheet = topic_sheet(settings, args.topic, args.text)
        name, question = sheet.path.name, ""
        outcome = "Added to" if sheet.lines else "Wrote"
        if args.replace:
            question = f"Replace the text of {name}?" if sheet.lines else ""
            outcome = "Replaced" if sheet.lines else outcome
            seen.overwrite(sheet, text.trim(args.text))
        else:
            add_paragraph(sheet, args.text)
        line = naming.pointer(args.text, name, settings)
        problem = rules.judge_typed(line, settings)
        pointers = (entry.line for entry in read_index(settings).entries if entry.target == name)
        answer = Routed(
            file=name,
            line=line,
            outcome=outcome,
            indexed_at=next(pointers, None),
            refusal=problem.message if problem else "",
        )
        return Plan(f"route a text to {name}", [sheet], answer, question)

    return await carry_out(context, plan)


class RewriteArgs(Args):
    text: Annotated[FileText, NotBlank] = Field(description="The whole new index, an entry a line")


def _may_rewrite(context: Context) -> None:
    if not writable(context).allow_rewrite:
        raise MemtuiError(
            "Rewriting the whole index is turned off",
            "Add entries one at a time, or set memory-shaper.allow_rewrite to true",
        )


@tool(
    "memory_index",
    "index rewrite",
    Effect.REPLACES,
    example="new-index.md",
    needs=_may_rewrite,
    agent=True,
)
async def rewrite(context: Context, args: RewriteArgs) -> Done:
    """Replace the whole keyword index.

    It needs the setting allow_rewrite, and changes nothing unless every entry is valid.
    """
    settings, seen = writable(context), Seen()

    def plan() -> Plan[Done]:
        for number, line in enumerate(split_lines(args.text.removeprefix("\ufeff")), 1):
            if not rules.is_ignored(line):
                accepted(line, settings, f"Nothing was written, as line {number}")
        sheet = IndexSheet(settings)
        kept = seen.overwrite(sheet, args.text)
        entries = sheet.linted().entries
        message = f"The index now has {text.count(len(entries), 'entry', 'entries')}.{kept}"
        if late := sum(not entry.resident for entry in entries):
            message += f" Past the budget, and so not sent: {late:,}."
        return Plan("rewrite the index", [sheet], Done(message=message), "Replace the index?")

    return await carry_out(context, plan)
