"""Repairing the index and its topics, one entry or file at a time."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.sections import ShaperSettings
from memtui.core.tool import Args, Done, Effect, FileText, Input, Words, id_of, tool
from memtui.shaper import naming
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
from memtui.shaper.index import Entry
from memtui.shaper.results import Placed, Topic, pushed_out
from memtui.shaper.sheet import Sheet
from memtui.shaper.tools import NotBlank, ParagraphArgs, TopicName
from memtui.shaper.topics import file_name, read_topic


class EntryArgs(Args):
    line: Annotated[int, id_of("index")] = Field(
        ge=1, description="The entry's line, as `index show` gives it"
    )
    seen: Annotated[str | None, Input.HIDDEN] = Field(
        None, description="The entry's text as last seen, which finds it if it has moved"
    )


async def _change_entry(
    context: Context, args: EntryArgs, verb: str, new_text: Callable[[Entry], str]
) -> Placed | Done:
    """Give an entry the text that `new_text` chooses, or remove it for ""."""
    settings, seen = writable(context), args.seen

    def plan() -> Plan[Placed | Done]:
        nonlocal seen
        sheet = IndexSheet(settings)
        entry, before = sheet.entry(args.line, seen), sheet.linted().entries
        seen = entry.text
        answer: Placed | Done
        if wanted := new_text(entry):
            old = sheet.lines[entry.line - 1]
            if wanted != entry.text:
                sheet.lines[entry.line - 1] = old[: len(old) - len(old.lstrip(" \t"))] + wanted
            after = sheet.linted()
            answer = Placed.of(f"Saved.{pushed_out(before, after.entries)}", after, entry.line)
        else:
            sheet.remove(entry.line - 1)
            answer = Done(message=f"Removed line {entry.line}: {entry.text}")
        question = f"{verb.capitalize()} line {entry.line} of the index?"
        return Plan(f"{verb} the entry {entry.text}", [sheet], answer, question)

    return await carry_out(context, plan)


@tool("index_fix", "index fix", Effect.REPLACES, example="10", needs=writable)
async def fix(context: Context, args: EntryArgs) -> Placed | Done:
    """Apply an entry's certain fix, such as → for ->, or the removal of a duplicate."""

    def mended(entry: Entry) -> str:
        if entry.mended is None:
            advice = entry.problems[0].fix if entry.problems else "Nothing is wrong with it"
            raise MemtuiError(f"Line {entry.line} has no certain fix", advice)
        return entry.mended

    return await _change_entry(context, args, "fix", mended)


@tool("index_remove", "index remove", Effect.REPLACES, example="7", needs=writable)
async def remove(context: Context, args: EntryArgs) -> Placed | Done:
    """Remove one entry from the index. Its topic file stays."""
    return await _change_entry(context, args, "remove", lambda _: "")


class EditArgs(EntryArgs):
    text: Words = Field(description="The entry's new text")


@tool(
    "index_edit",
    "index edit",
    Effect.REPLACES,
    example="11 'logs,errors,tracing,alerts,retention → deploy.md'",
    needs=writable,
)
async def edit(context: Context, args: EditArgs) -> Placed | Done:
    """Replace the text of one entry."""
    wanted = accepted(args.text, writable(context))
    return await _change_entry(context, args, "change", lambda _: wanted)


class MoveArgs(EntryArgs):
    to: Literal["up", "down", "top", "budget"] = Field(
        "up", description="One place up or down, to the top, or just far enough to reach the model"
    )


@tool("index_move", "index move", Effect.ADDS, example="7 --to top", needs=writable)
async def move(context: Context, args: MoveArgs) -> Placed:
    """Move an entry. The model gets entries from the top until the budget is spent."""
    settings, seen = writable(context), args.seen

    def plan() -> Plan[Placed]:
        nonlocal seen
        sheet = IndexSheet(settings)
        entry, before = sheet.entry(args.line, seen), sheet.linted().entries
        seen = entry.text
        if args.to == "budget":
            line = sheet.move_into_budget(entry)
        elif args.to == "top":
            line = sheet.move(entry.line, before[0].line)
        else:
            place = before.index(entry) + (1 if args.to == "down" else -1)
            line = before[min(max(place, 0), len(before) - 1)].line
            one, other = entry.line - 1, line - 1
            sheet.lines[one], sheet.lines[other] = sheet.lines[other], sheet.lines[one]
        after = sheet.linted()
        message = "It is there already." if line == entry.line else "Moved."
        answer = Placed.of(message + pushed_out(before, after.entries), after, line)
        return Plan(f"move the entry {entry.text}", [sheet], answer)

    return await carry_out(context, plan)


class TopicArgs(Args):
    topic: TopicName = Field(description="The topic file's name")


def _existing(settings: ShaperSettings, topic: str) -> Topic:
    name = file_name(topic)
    content = read_topic(settings, name)
    if content is None:
        raise MemtuiError(f"There is no topic {name}", "`memtui index route` writes one")
    return Topic(file=name, text=content)


@tool("index_topic", "index topic", example="deploy.md", needs=readable)
async def show_topic(context: Context, args: TopicArgs) -> Topic:
    """Show a topic file."""
    return await in_thread(_existing, readable(context), args.topic)


class EditTopicArgs(TopicArgs):
    topic: Annotated[TopicName, NotBlank] = Field(description="The topic file's name")
    text: FileText = Field(description="Its whole new text")
    seen: Annotated[str | None, Input.HIDDEN] = Field(
        None, description="Its text when the edit began; lines written since then are kept"
    )


@tool(
    "index_edit_topic",
    "index edit-topic",
    Effect.REPLACES,
    example="deploy.md notes.md",
    needs=writable,
)
async def edit_topic(context: Context, args: EditTopicArgs) -> Done:
    """Replace the text of a topic file, or write a missing one."""
    settings, seen = writable(context), Seen(args.seen)

    def plan() -> Plan[Done]:
        sheet = topic_sheet(settings, args.topic)
        name = sheet.path.name
        question = f"Replace the text of {name}?" if sheet.lines else ""
        answer = Done(message=f"Saved {name}.{seen.overwrite(sheet, args.text)}")
        return Plan(f"edit the topic {name}", [sheet], answer, question)

    return await carry_out(context, plan)


class _Keywords(Args):
    keywords: list[str] = Field([], description="Words to put first in the entry")


def _point_to(
    settings: ShaperSettings, name: str, content: str, args: _Keywords, topic: Sheet | None = None
) -> Plan[Placed]:
    """Add an entry for a topic, high enough in the index to reach the model."""
    entry = accepted(naming.pointer(content, name, settings, args.keywords), settings)
    sheet = IndexSheet(settings)
    before = sheet.linted().entries
    line = sheet.move_into_budget(sheet.entry(sheet.add(entry)))
    after = sheet.linted()
    cost = pushed_out(before, after.entries)
    done = f"Wrote {name}, and an entry that points to it." if topic else "Added."
    answer = Placed.of(done + cost, after, line, written=name)
    label = f"{'remember a text in' if topic else 'add an entry for'} {name}"
    question = f"Add this entry?{cost}" if cost else ""
    return Plan(label, [topic, sheet] if topic else [sheet], answer, question)


class LinkArgs(_Keywords, TopicArgs):
    pass


@tool("index_link", "index link", Effect.ADDS, example="style.md", needs=writable)
async def link(context: Context, args: LinkArgs) -> Placed:
    """Add an entry for a topic file, with keywords from its text, where the model will get it."""
    settings = writable(context)

    def plan() -> Plan[Placed]:
        topic = _existing(settings, args.topic)
        return _point_to(settings, topic.file, topic.text, args)

    return await carry_out(context, plan)


class RememberArgs(_Keywords, ParagraphArgs):
    pass


@tool(
    "index_remember",
    "index remember",
    Effect.ADDS,
    example="'Staging is rebuilt every night at two.' --topic staging",
    needs=writable,
)
async def remember(context: Context, args: RememberArgs) -> Placed:
    """Write a paragraph to a topic file and add its entry, so that every turn opens with it."""
    settings = writable(context)

    def plan() -> Plan[Placed]:
        topic = topic_sheet(settings, args.topic, args.text)
        add_paragraph(topic, args.text)
        return _point_to(settings, topic.path.name, args.text, args, topic)

    return await carry_out(context, plan)
