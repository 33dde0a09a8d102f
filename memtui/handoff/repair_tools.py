"""Editing and deleting a brief, and choosing which one the next session gets."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field

from memtui.core import text
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.journal import COPY_IS_KEPT
from memtui.core.tool import Args, Done, Effect, Input, tool
from memtui.handoff.brief import PARTS, can_be_handed, to_brief
from memtui.handoff.changes import BriefFile, Step, commit, difference, set_marker, writable
from memtui.handoff.fields import DESCRIPTIONS, Items, Paragraph, Topic
from memtui.handoff.shelf import Marker, Shelf, read_marker
from memtui.handoff.tools import IdArgs

_OptionalParagraph = Annotated[Paragraph | None, Input.PROSE]


async def _open(context: Context, id: str) -> BriefFile:
    shelf = context.shared(Shelf)
    return await in_thread(lambda: BriefFile(shelf.folder, shelf.find(id).id))


def _pending_id(folder: Path) -> str | None:
    with suppress(MemtuiError):  # a marker that cannot be read hands nothing over
        if marker := read_marker(folder):
            return marker.id
    return None


class EditArgs(IdArgs):
    topic: Topic | None = Field(None, description=DESCRIPTIONS["topic"])
    work_in_progress: _OptionalParagraph = Field(None, description=DESCRIPTIONS["work_in_progress"])
    decisions_made: Items | None = Field(None, description=DESCRIPTIONS["decisions_made"])
    active_state_files: Items | None = Field(None, description=DESCRIPTIONS["active_state_files"])
    key_assumptions: Items | None = Field(None, description=DESCRIPTIONS["key_assumptions"])
    open_questions: Items | None = Field(None, description=DESCRIPTIONS["open_questions"])
    dead_ends: Items | None = Field(None, description=DESCRIPTIONS["dead_ends"])
    next_step: _OptionalParagraph = Field(None, description=DESCRIPTIONS["next_step"])
    seen: Annotated[dict[str, str | tuple[str, ...]] | None, Input.HIDDEN] = Field(
        None, description="The fields when the edit began; those left as they were are not written"
    )


@tool(
    "handoff_edit",
    "handoff edit",
    Effect.REPLACES,
    example="release-1.5 --next-step 'Tag the release'",
    needs=writable,
)
async def edit(context: Context, args: EditArgs) -> Done:
    """Change some fields of a brief. An empty value clears one.

    The other fields, its saved time and the pending marker stay as they are.
    """
    shown = await _open(context, args.id)
    seen = shown.brief.fields | (args.seen or {})
    given = {part: value for part in PARTS if (value := getattr(args, part.name)) is not None}
    edits = {
        part: value
        for part, value in given.items()
        if (tuple(value) if part.is_list else value) != seen[part.name]
    }
    if not edits:
        return Done(message=f"Nothing in {shown.id} was changed.")
    members = {part.member: value for part, value in edits.items()}
    changes = difference(shown.brief, to_brief(shown.id, shown.members | members))
    await context.confirm(f"Change the brief {shown.id}?", [*changes, COPY_IS_KEPT])

    def plan(folder: Path) -> tuple[Step, Done]:
        file = BriefFile(folder, shown.id)
        if file.data is None or any(file.brief.fields[p.name] != seen[p.name] for p in edits):
            raise file.changed()
        step = f"edit the brief {file.id}", [file.becomes(file.members | members)]
        return step, Done(message=f"Saved {file.id}.")

    return await commit(context, plan)


@tool("handoff_delete", "handoff delete", Effect.REPLACES, example="release-1.5", needs=writable)
async def delete(context: Context, args: IdArgs) -> Done:
    """Delete one brief. If it is the pending one, no brief is pending afterwards."""
    shown = await _open(context, args.id)
    await context.confirm(f"Delete the brief {shown.id}?", [shown.brief.block, COPY_IS_KEPT])

    def plan(folder: Path) -> tuple[Step, Done]:
        file = BriefFile(folder, shown.id)
        if file.data != shown.data:
            raise file.changed()
        marker = [set_marker(folder, None)] if _pending_id(folder) == file.id else []
        step = f"delete the brief {file.id}", [*marker, file.becomes(None)]
        return step, Done(message=f"Deleted {file.id}.")

    return await commit(context, plan)


def _hands_over(context: Context) -> None:
    if not writable(context).pending:
        raise MemtuiError(
            "Handing briefs over is turned off", "Set long-conversations.pending to true"
        )


@tool("handoff_hand", "handoff hand", Effect.REPLACES, example="release-1.5", needs=_hands_over)
async def hand(context: Context, args: IdArgs) -> Done:
    """Hand a brief to the next session, in place of the one that is pending."""
    file = await _open(context, args.id)
    id = file.id
    if not can_be_handed(id):
        raise MemtuiError(
            f"Nodecode cannot load a brief whose file is named {file.path.name}",
            "Rename it with lower-case letters, digits, - and _",
        )
    other = await in_thread(_pending_id, file.path.parent)
    if other not in (None, id):
        note = f"{other} is pending now. It stays in the folder, but no session will get it."
        name = text.preview(file.brief.topic or id, 60)
        await context.confirm(f'Hand "{name}" to the next session instead?', [note, COPY_IS_KEPT])
    done = Done(message=f"{id} opens {Marker(id, None, '').recipient}, once.")
    return await commit(
        context, lambda folder: ((f"hand over the brief {id}", [set_marker(folder, id)]), done)
    )


@tool("handoff_take_back", "handoff take-back", Effect.REPLACES, example="--json", needs=writable)
async def take_back(context: Context, args: Args) -> Done:
    """Take the pending brief back, so that no session gets it. The brief itself stays."""
    folder = Path(writable(context).data_dir)
    shown = await in_thread(set_marker, folder, None)
    if shown.before is None:
        return Done(message="No brief is pending.")
    name = await in_thread(_pending_id, folder) or "the pending brief"
    await context.confirm(f"Take back {name}?", ["No session will get it.", COPY_IS_KEPT])
    done = Done(message=f"Took back {name}.")
    return await commit(context, lambda _: ((f"take back {name}", [shown]), done))
