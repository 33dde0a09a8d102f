"""The four tools of long-conversations."""

import os
import time
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from memtui.core import text, times
from memtui.core.context import Context
from memtui.core.files import in_thread
from memtui.core.journal import COPY_IS_KEPT
from memtui.core.tool import Args, Effect, Result, id_of, tool
from memtui.core.view import Line, Span, When
from memtui.handoff.brief import LATEST, PARTS, clean_id, to_brief
from memtui.handoff.changes import (
    BriefFile,
    Step,
    commit,
    difference,
    readable,
    set_marker,
    writable,
)
from memtui.handoff.fields import DESCRIPTIONS, Items, NewId, Paragraph, Topic
from memtui.handoff.shelf import DAY, Filed, Listing, Marker, Shelf

_MOST_LISTED = 200


class SaveArgs(Args):
    topic: Topic = Field(description=DESCRIPTIONS["topic"])
    work_in_progress: Paragraph = Field("", description=DESCRIPTIONS["work_in_progress"])
    decisions_made: Items = Field([], description=DESCRIPTIONS["decisions_made"])
    active_state_files: Items = Field([], description=DESCRIPTIONS["active_state_files"])
    key_assumptions: Items = Field([], description=DESCRIPTIONS["key_assumptions"])
    open_questions: Items = Field([], description=DESCRIPTIONS["open_questions"])
    dead_ends: Items = Field([], description=DESCRIPTIONS["dead_ends"])
    next_step: Paragraph = Field("", description=DESCRIPTIONS["next_step"])
    id: NewId = Field(
        "", description="Its name; by default, the time. A brief so named is replaced"
    )

    def members(self, id: str, saved_at: str) -> dict[str, object]:
        fields = {part.member: getattr(self, part.name) for part in PARTS}
        return {"format": 1, "id": id, **fields, "savedAt": saved_at}


class Saved(Result):
    id: str
    replaced: bool
    pending: bool
    session: str | None

    def lines(self) -> Iterable[Line]:
        yield ["Replaced " if self.replaced else "Saved ", Span(f"brief:{self.id}", "ref")]
        if self.pending:
            yield f"It opens {Marker(self.id, self.session, '').recipient}, once."


@tool(
    "handoff_save",
    "handoff save",
    Effect.REPLACES,
    example="'Ship 1.5' --next-step 'Finish the changelog' --dead-ends 'Skipping the canary'",
    needs=writable,
    agent=True,
    session=True,
)
async def save(context: Context, args: SaveArgs) -> Saved:
    """Write a handoff brief for the next session.

    Do it before the context runs out or the work is set aside. Keep it small: a topic of 300
    characters at most, prose of 4,000, and lists of 40 items of 500 each. Detail belongs in the
    files that it names. The next session to start a turn gets the brief once.
    """
    settings = writable(context)
    shown = await in_thread(BriefFile, Path(settings.data_dir), args.id) if args.id else None
    if shown and shown.data is not None:
        changes = difference(shown.brief, to_brief(args.id, args.members(args.id, "")))
        await context.confirm(f"Replace the brief {args.id}?", [*changes, COPY_IS_KEPT])

    def plan(folder: Path) -> tuple[Step, Saved]:
        at = times.stamp(times.now())
        file = BriefFile(folder, args.id or _free_id(folder, at))
        if shown and context.ask and file.data != shown.data:
            raise file.changed()
        changes = [file.becomes(args.members(file.id, at))]
        if settings.pending:
            changes.append(set_marker(folder, file.id, context.session, at))
        replaced = file.data is not None
        saved = Saved(
            id=file.id, replaced=replaced, pending=settings.pending, session=context.session
        )
        return (f"{'replace' if replaced else 'save'} the brief {file.id}", changes), saved

    return await commit(context, plan)


def _free_id(folder: Path, at: str) -> str:
    first = f"brief-{at.replace(':', '').lower()}"
    ids = chain([first], (f"{first}-{number}" for number in count(2)))
    return next(id for id in ids if not os.path.lexists(folder / f"{id}.json"))


class ListArgs(Args):
    limit: int = Field(20, ge=1, description=f"How many to list, {_MOST_LISTED} at most")


class Row(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: str
    topic: str
    saved_at: str
    pending: bool
    # When Nodecode starts to prune it.
    expires_at: str
    fate: str = Field(exclude=True)


class Listed(Result):
    briefs: list[Row]
    total: int
    warnings: list[str]

    def lines(self) -> Iterable[Line]:
        width = max((len(row.id) for row in self.briefs), default=0)
        for row in self.briefs:
            yield [
                Span(f"brief:{row.id}", "ref"),
                " " * (width - len(row.id) + 2),
                When(row.saved_at),
                f"  {text.preview(row.topic, 100)}  ",
                Span("pending, " if row.pending else "", "ok"),
                Span(row.fate, "dim"),
            ]
        if not self.briefs:
            yield "There are no briefs."
        elif self.total > len(self.briefs):
            yield [Span(f"The newest {len(self.briefs):,} of {self.total:,}.", "dim")]

    def cautions(self) -> Iterable[str]:
        return self.warnings


async def _listing(context: Context) -> Listing:
    listing = await in_thread(context.shared(Shelf).read)
    if listing.fault:
        raise listing.fault
    return listing


@tool("handoff_list", "handoff list", example="--limit 5", needs=readable, agent=True)
async def list_briefs(context: Context, args: ListArgs) -> Listed:
    """List the handoff briefs, newest first.

    Each has its id, its topic, when it was saved, and whether it waits for the next session.
    """
    listing = await _listing(context)
    rows = [
        Row(
            id=filed.brief.id,
            topic=filed.brief.topic,
            saved_at=filed.brief.saved_at,
            pending=listing.is_pending(filed),
            expires_at=times.stamp_at(filed.expires),
            fate=filed.fate,
        )
        for filed in listing.briefs[: min(args.limit, _MOST_LISTED)]
    ]
    return Listed(briefs=rows, total=listing.total, warnings=listing.doubts)


class IdArgs(Args):
    id: Annotated[str, id_of("brief")] = Field(description='The id of a brief, or "latest"')


class Loaded(Result):
    id: str
    block: str
    warnings: list[str]

    def lines(self) -> Iterable[Line]:
        yield self.block.rstrip("\n")

    def cautions(self) -> Iterable[str]:
        return self.warnings


@tool("handoff_load", "handoff load", example="latest", needs=readable, agent=True)
async def load(context: Context, args: IdArgs) -> Loaded:
    """Read one handoff brief, as the block that a fresh session gets.

    Use it to carry on from an earlier session. A pending brief stays pending.
    """
    brief = await in_thread(context.shared(Shelf).find, args.id)
    warnings = [f'"{name}" is misspelt or mistyped, so it is left out.' for name in brief.unread]
    if clean_id(args.id) in LATEST:
        warnings += (await _listing(context)).doubts
    return Loaded(id=brief.id, block=brief.block, warnings=warnings)


class PruneArgs(Args):
    older_than_days: int | None = Field(
        None, ge=0, description="The age past which a brief goes; by default, keep_days"
    )
    dry_run: bool = Field(False, description="Only list what would go")


class Pruned(Result):
    removed: list[str]
    older_than_days: int
    dry_run: bool

    def lines(self) -> Iterable[Line]:
        age = f"older than {text.count(self.older_than_days, 'day')}"
        if not self.removed:
            yield f"No brief {age} can go."
            return
        verb = "Would remove" if self.dry_run else "Removed"
        yield f"{verb} {text.count(len(self.removed), 'brief')} {age}:"
        yield from (f"  {id}" for id in self.removed)


@tool(
    "handoff_prune",
    "handoff prune",
    Effect.REPLACES,
    example="--older-than-days 30 --dry-run",
    needs=readable,
    agent=True,
)
async def prune(context: Context, args: PruneArgs) -> Pruned:
    """Delete old handoff briefs.

    A brief goes only if both its saved time and its file are old. The pending brief stays,
    and so does any file that is not a brief. The user can undo it.
    """
    settings = readable(context) if args.dry_run else writable(context)
    days = settings.keep_days if args.older_than_days is None else args.older_than_days
    shown = _old(await _listing(context), days)
    ids = [filed.brief.id for filed in shown]
    if ids and not args.dry_run:
        rows: list[Line] = [
            [When(filed.brief.saved_at), f"  {id}  {text.preview(filed.brief.topic, 80)}"]
            for id, filed in zip(ids, shown, strict=True)
        ]
        await context.confirm(f"Delete {text.count(len(ids), 'brief')}?", [*rows, COPY_IS_KEPT])

        def plan(folder: Path) -> tuple[Step, list[str]]:
            still_old = set(_old(context.shared(Shelf).read(), days))
            files = [BriefFile(folder, filed.brief.id) for filed in shown if filed in still_old]
            step = f"prune {text.count(len(files), 'brief')}", [f.becomes(None) for f in files]
            return step, [file.id for file in files]

        ids = await commit(context, plan)
    return Pruned(removed=ids, older_than_days=days, dry_run=args.dry_run)


def _old(listing: Listing, days: int) -> list[Filed]:
    now = time.time()
    return [
        filed
        for filed in listing.briefs
        if filed.brief.stored_id and filed.brief.topic and filed.saved is not None
        if days == 0 or now - max(filed.saved, filed.modified) > days * DAY
        if not filed.is_link and not listing.is_pending(filed)
    ]
