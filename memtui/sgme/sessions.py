"""SGME's raw sessions, with the admin key or with only the agent key."""

import re
from contextlib import suppress

from memtui.sgme.client import PAGE_LIMIT, Client
from memtui.sgme.errors import NoAdmin
from memtui.sgme.replies.library import Session, Sessions
from memtui.sgme.transcript import session_key

# Part of every session's path, so a search for it lists them all.
EVERY_SESSION = "raw/sessions"
_NOT_IN_A_LABEL = re.compile(r"[^\w-]")


async def page_of(client: Client, page: int, limit: int, status: str | None = None) -> Sessions:
    """One page, newest first. `status` is new, refined, error or archived."""
    if status != "error":  # which the admin's list refuses
        with suppress(NoAdmin):
            return await client.sessions(page=page, limit=limit, status=status)
    found = await _search(client, EVERY_SESSION, page * limit + 1, status)
    items = found[(page - 1) * limit : page * limit]
    return Sessions(items=items, total=len(found), page=page, limit=limit)


async def with_key(client: Client, key: str) -> Session | None:
    """The session to which an append under `key` goes."""
    return next((s for s in await _containing(client, key) if s.session_key == key), None)


async def copy_of(client: Client, session: str) -> Session | None:
    """SGME's copy of a Nodecode session, given its id or its lcm label.

    Its messages are `(await client.session(copy.file_id)).messages()`.
    """
    key = session_key(session)
    # In a label, each - may stand for another character of the id.
    found = await _containing(client, max(session.split("-"), key=len) or session_key(""))
    alike = [s for s in found if key in (s.session_key, _NOT_IN_A_LABEL.sub("-", s.session_key))]
    return min(alike, key=lambda copy: copy.session_key != key, default=None)


async def _containing(client: Client, part: str) -> list[Session]:
    """Every session whose key holds `part`, and perhaps others."""
    with suppress(NoAdmin):
        listed = await client.sessions(session_key=part, limit=PAGE_LIMIT)
        if not listed.more:
            return listed.items
    return await _search(client, part, None)


async def _search(
    client: Client, query: str, enough: int | None, status: str | None = None
) -> list[Session]:
    """The search has no paging, so ask for more and more until there are enough, or no more."""
    limit = enough if enough and not status else 1000
    while True:
        found = await client.search_sessions(query, limit)
        fitting = [session for session in found if status in (None, session.status)]
        if len(found) < limit or (enough and len(fitting) >= enough):
            return fitting[:enough]
        limit *= 8
