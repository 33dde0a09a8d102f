"""Tools for a person to walk through SGME's memories and sessions, and to repair them."""

import time
from collections.abc import Awaitable, Callable
from typing import Annotated, Literal

from pydantic import Field

from memtui.core import text
from memtui.core.context import Context
from memtui.core.errors import Changed
from memtui.core.files import in_thread
from memtui.core.findings import Call
from memtui.core.journal import Journal, Step
from memtui.core.tool import Args, Done, Effect, Input, id_of, tool
from memtui.sgme import needs, sessions
from memtui.sgme.client import Client
from memtui.sgme.errors import SgmeError, Unreachable
from memtui.sgme.replies.library import (
    Marked,
    Memories,
    Memory,
    OneMemory,
    Page,
    RawSession,
    Sessions,
)
from memtui.sgme.replies.status import Triggered

_AN_ID = "4e72b20e-6f4d-4ddf-a35a-732f2c310900"
_RETRIED_AT_ONCE = 20


class MemoriesArgs(Args):
    dimension: str | None = Field(None, description="Only this dimension, such as tech_stack")
    status: Literal["active", "rejected", "expired", "archived", "all"] = Field(
        "active", description="Only the memories with this status"
    )
    page: needs.PageNumber = 1
    limit: needs.PageSize = 50


@tool("sgme_memories", "sgme memories", example="--dimension goals", needs=needs.admin)
async def memories(context: Context, args: MemoriesArgs) -> Memories:
    """List SGME's memories, last updated first."""
    status = "active,rejected,expired,archived" if args.status == "all" else args.status
    return await context.shared(Client).memories(
        status=status, dimension=args.dimension or None, page=args.page, limit=args.limit
    )


class MemoryArgs(Args):
    memory_id: Annotated[str, id_of("memory")] = Field(description="The memory's id")


@tool("sgme_memory", "sgme memory", example=_AN_ID, needs=needs.server)
async def memory(context: Context, args: MemoryArgs) -> OneMemory:
    """Show one memory, with its status and the conversation that it came from."""
    return await context.shared(Client).memory(args.memory_id)


class MarkArgs(MemoryArgs):
    undoing: Annotated[bool, Input.HIDDEN] = Field(False, description="Set by undo")


class RejectArgs(MarkArgs):
    reason: str = Field("Rejected in memtui", min_length=1, description="Why it is wrong")


class UnrejectArgs(MarkArgs):
    rejected_as: Annotated[str | None, Input.HIDDEN] = Field(
        None, description="Refuse unless this is the reason for which it is rejected"
    )


@tool(
    "sgme_reject",
    "sgme reject",
    Effect.REPLACES,
    example=f"{_AN_ID} --reason 'No longer true'",
    needs=needs.server,
)
async def reject(context: Context, args: RejectArgs) -> Marked:
    """Reject a wrong memory, so that it leaves the profile. Undo takes that back."""
    client = context.shared(Client)
    found = (await client.memory(args.memory_id)).memory
    if found.status == "rejected":
        return Marked(memory_id=found.memory_id, status=found.status)
    if args.undoing:
        return await client.reject(found.memory_id, args.reason)
    kept = "SGME keeps it, and undo makes it active."
    await context.confirm("Reject this memory?", [found.heading(), found.content, "", kept])
    back = Call("unreject", "sgme unreject", {"rejected_as": args.reason})
    return await _undoably(
        context, "reject", found, back, lambda: client.reject(found.memory_id, args.reason)
    )


@tool("sgme_unreject", "sgme unreject", Effect.ADDS, example=_AN_ID, needs=needs.server)
async def unreject(context: Context, args: UnrejectArgs) -> Marked:
    """Make a rejected memory active again."""
    client = context.shared(Client)
    found = (await client.memory(args.memory_id)).memory
    if found.status != "rejected":
        return Marked(memory_id=found.memory_id, status=found.status)
    if args.rejected_as not in (None, found.reject_reason):
        raise Changed(
            "That memory has been rejected again since, and undoing would erase that",
            f"Run `memtui sgme unreject {found.memory_id}` if you mean to",
        )
    if args.undoing:
        return await client.unreject(found.memory_id)
    reason: dict[str, object] = {"reason": found.reject_reason} if found.reject_reason else {}
    back = Call("reject", "sgme reject", reason)
    return await _undoably(
        context, "unreject", found, back, lambda: client.unreject(found.memory_id)
    )


async def _undoably(
    context: Context, verb: str, found: Memory, back: Call, act: Callable[[], Awaitable[Marked]]
) -> Marked:
    """Record the step first, and keep it if the reply is lost: the change may have been made."""
    step = Step(
        label=f'{verb} the memory "{text.preview(found.content, 60)}"',
        at=time.time(),
        reverse=Call(
            back.label, back.command, back.args | {"memory_id": found.memory_id, "undoing": True}
        ),
        server=context.shared(Client).server.base_url,
    )
    entry = await in_thread(context.shared(Journal).record, step)
    try:
        return await act()
    except SgmeError as error:
        if not isinstance(error, Unreachable):
            await in_thread(entry.unlink)
        raise


class SessionsArgs(Args):
    status: Literal["new", "refined", "error", "archived"] | None = Field(
        None, description="Only these: new ones wait to be refined, and those in error failed"
    )
    page: needs.PageNumber = 1
    limit: needs.PageSize = 50


@tool("sgme_sessions", "sgme sessions", example="--status error", needs=needs.server)
async def list_sessions(context: Context, args: SessionsArgs) -> Sessions:
    """List the raw sessions that SGME holds, newest first."""
    return await sessions.page_of(context.shared(Client), args.page, args.limit, args.status)


class SessionArgs(Args):
    file_id: Annotated[str, id_of("raw")] = Field(description="The raw session's id")


@tool("sgme_session", "sgme session", example=_AN_ID, needs=needs.server)
async def session(context: Context, args: SessionArgs) -> RawSession:
    """Read SGME's copy of a conversation."""
    return await context.shared(Client).session(args.file_id)


class PageArgs(Args):
    page_id: Annotated[str, id_of("wiki")] = Field(description="The page's id")


@tool("sgme_wiki_page", "sgme wiki-page", example="billing-runbook-e9fcbb91", needs=needs.server)
async def wiki_page(context: Context, args: PageArgs) -> Page:
    """Read one page of SGME's wiki."""
    return await context.shared(Client).page(args.page_id)


@tool("sgme_refine", "sgme refine", Effect.ADDS, example="--json", needs=needs.admin)
async def refine(context: Context, args: Args) -> Triggered:
    """Start refining up to 50 waiting sessions into memories, which calls SGME's model."""
    return await context.shared(Client).refine()


class RetryArgs(Args):
    file_id: Annotated[str | None, id_of("raw")] = Field(
        None, description="The raw session; by default the newest 20 that failed"
    )


@tool("sgme_retry", "sgme retry", Effect.ADDS, example=f"--file-id {_AN_ID}", needs=needs.admin)
async def retry(context: Context, args: RetryArgs) -> Done:
    """Refine a session again after it failed, which a plain refinement passes over."""
    client = context.shared(Client)
    if args.file_id:  # read first, because the trigger accepts any id
        file_ids, more = [(await client.session(args.file_id)).file_id], False
    else:
        failed = await sessions.page_of(client, 1, _RETRIED_AT_ONCE, "error")
        file_ids, more = [item.file_id for item in failed.items], failed.more
    for file_id in file_ids:
        await client.refine(file_id)
    if not file_ids:
        return Done(message="No session has failed.")
    again = " More have failed: repeat this when it is done." if more else ""
    return Done(message=f"SGME is refining {text.count(len(file_ids), 'session')} again.{again}")
