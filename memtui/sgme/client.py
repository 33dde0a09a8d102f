"""SGME's endpoints, as methods. Get the one client with `context.shared(Client)`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from memtui.core import text
from memtui.sgme.connection import Connection
from memtui.sgme.errors import Conflict, Lacking, NotFound, SgmeError
from memtui.sgme.replies.library import (
    Appended,
    Marked,
    Memories,
    OneMemory,
    Page,
    Pages,
    RawSession,
    Session,
    SessionHits,
    Sessions,
    Skill,
    Skills,
)
from memtui.sgme.replies.search import ActiveRole, Answer, Hit, Hits, Profile, Role
from memtui.sgme.replies.signals import Events, Receipt, Signals
from memtui.sgme.replies.status import Health, Stats, Triggered
from memtui.sgme.wire import segment

PAGE_LIMIT = 200


class Client(Connection):
    """Every method raises `NotSetUp` if SGME is off, and a `SgmeError` if a request fails.

    `polled` counts a request against the allowance for polling instead of the user's.
    """

    # The answer to the last probe, whoever asked for it.
    last_health: Health | None = None

    # The server

    async def health(self) -> Health:
        """Probes the model providers, and stores a warning for the agent if one is down."""
        self.last_health = await self._get(Health, "/v1/health", key=None)
        return self.last_health

    async def stats(self, *, polled: bool = False) -> Stats:
        return await self._get(Stats, "/v1/admin/stats", key="admin", polled=polled)

    async def refine(self, file_id: str | None = None) -> Triggered:
        """Refine the sessions that wait, or the one named, which may have failed before."""
        values = {"file_id": file_id} if file_id else {"limit": 50}
        return await self._post(Triggered, "/v1/admin/refine/trigger_async", values, "admin")

    # Searching

    async def search(self, query: str, scopes: Sequence[str], limit: int) -> Hits:
        """Up to `limit` hits a scope, each memory with its status. Names what it cannot search."""
        hits = await self.search_unmarked(query, scopes, limit)
        await self._mark([hit for hit in hits.results if hit.memory_id and not hit.status])
        return hits

    async def search_unmarked(self, query: str, scopes: Sequence[str], limit: int) -> Hits:
        """For a caller that looks up the status of the few memories that it uses."""
        unsearched = {}
        if "skills" in scopes:
            try:
                await self._check("skills")
            except Lacking as error:
                scopes = [scope for scope in scopes if scope != "skills"]
                if not scopes:
                    raise
                unsearched["skills"] = str(error)
        values = {"query": query, "scopes": list(scopes), "limit": limit}
        hits = await self._post(Hits, "/v1/search", values)
        # On later servers the scopes wiki and wiki_pages give the same pages.
        hits.results = list({hit.ref or id(hit): hit for hit in hits.results}.values())
        hits.unsearched = unsearched
        return hits

    async def _mark(self, hits: list[Hit]) -> None:
        """A search returns rejected memories unmarked, so look up the status of each."""

        async def look_up(hit: Hit) -> None:
            with suppress(SgmeError):
                hit.status = (await self.memory(hit.memory_id or "")).memory.status

        if len(hits) > 1 and self.has_admin:  # one request, unless very many are not active
            with suppress(SgmeError):
                others = await self.memories(status="rejected,expired,archived", limit=PAGE_LIMIT)
                statuses = {memory.memory_id: memory.status for memory in others.items}
                for hit in hits:
                    hit.status = statuses.get(
                        hit.memory_id or "", None if others.more else "active"
                    )
        await asyncio.gather(*(look_up(hit) for hit in hits if not hit.status))

    async def search_sessions(
        self, query: str, limit: int, *, polled: bool = False
    ) -> list[Session]:
        """The newest sessions whose key or path holds `query`. It needs only the agent key."""
        values = {"query": query, "scopes": ["sessions"], "limit": limit}
        return (await self._post(SessionHits, "/v1/search", values, polled=polled)).results

    async def wiki_search(self, query: str, limit: int) -> Hits:
        return await self._get(Hits, "/v1/wiki/search", {"q": query, "limit": limit})

    async def answer(self, query: str, question_type: str | None, limit: int) -> Answer:
        await self._check("answer")
        values = {"query": query, "question_type": question_type, "limit": limit}
        return await self._post(Answer, "/v1/answer", values)

    async def inject(self, mode: str) -> Profile:
        """Counts as a recall of each memory in the profile."""
        values = {"mode": mode, "max_tokens": self.server.inject_max_tokens}
        return await self._post(Profile, "/v1/inject", values)

    async def role(self) -> Role | None:
        with suppress(Lacking, NotFound):  # roles are switched off, or the active one is gone
            active = await self._get(ActiveRole, "/v1/admin/care/active-role")
            if active.role_id:
                path = "/v1/admin/roles/{}/assemble"
                return await self._item(Role, "role", path, active.role_id)
        return None

    # Memories, sessions, the wiki and skills

    async def memories(
        self,
        *,
        status: str = "active",
        dimension: str | None = None,
        page: int = 1,
        limit: int = 50,
    ) -> Memories:
        values = {"status": status, "dimensions": dimension, "page": page, "limit": limit}
        return await self._get(Memories, "/v1/admin/memories", values, "admin")

    async def memory(self, memory_id: str) -> OneMemory:
        return await self._item(OneMemory, "memory", "/v1/memory/{}", memory_id)

    async def reject(self, memory_id: str, reason: str) -> Marked:
        path = f"/v1/memory/{segment(memory_id)}/reject"
        return await self._post(Marked, path, {"reason": reason})

    async def unreject(self, memory_id: str) -> Marked:
        return await self._post(Marked, f"/v1/memory/{segment(memory_id)}/unreject", {})

    async def sessions(self, *, polled: bool = False, **filters: object) -> Sessions:
        """The admin's list. `memtui.sgme.sessions` has what works with either key."""
        return await self._get(Sessions, "/v1/admin/sessions", filters, "admin", polled)

    async def session(self, file_id: str, *, polled: bool = False) -> RawSession:
        path = "/v1/sessions/{}"
        return await self._item(RawSession, "session", path, file_id, polled=polled)

    async def append(
        self, session_key: str, started_at: str, content: str, agent_id: str
    ) -> Appended:
        values = {"session_key": session_key, "started_at": started_at, "agent_id": agent_id}
        return await self._post(Appended, "/v1/append", values | {"content": content})

    async def pages(self, category: str | None, limit: int, offset: int) -> Pages:
        values = {"category": category, "limit": limit, "offset": offset}
        return await self._get(Pages, "/v1/wiki/pages", values)

    async def page(self, page_id: str) -> Page:
        return await self._item(Page, "wiki page", "/v1/wiki/pages/{}", page_id)

    async def skills(self, limit: int, offset: int) -> Skills:
        await self._check("skills")
        return await self._get(Skills, "/v1/skills", {"limit": limit, "offset": offset})

    async def skill(self, name: str, section: str | None = None) -> Skill:
        await self._check("skills")
        what = "such section, or no skill" if section else "skill"
        return await self._item(Skill, what, "/v1/skills/{}", name, {"section": section})

    # Signals

    async def signals(self, *, only_open: bool, limit: int, polled: bool = False) -> Signals:
        values = {"unconsumed_only": "true" if only_open else None, "limit": limit}
        return await self._get(Signals, "/v1/admin/care/signals", values, polled=polled)

    async def pull(self, subscriber: str, after: str | None, limit: int) -> Events:
        """Moves the subscriber's cursor, which skips events; `memtui.sgme.events` does not."""
        values = {"subscriber_id": subscriber, "last_signal_id": after, "limit": limit}
        return await self._get(Events, "/v1/events/pull", values)

    async def claim(self, event_id: str) -> Receipt:
        try:
            path = f"/v1/admin/care/signals/{segment(event_id)}/consume"
            return await self._post(Receipt, path, {})
        except Conflict:
            raise Conflict(
                f"Signal {text.preview(event_id, 60)} is already claimed, or does not exist",
                "Leave it to whoever claimed it, and pick an open one",
            ) from None

    async def ack(self, event_id: str, status: str, result: str) -> Receipt:
        path = f"/v1/admin/care/signals/{segment(event_id)}/ack"
        return await self._post(Receipt, path, {"status": status, "result": result})
