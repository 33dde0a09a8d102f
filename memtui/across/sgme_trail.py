"""The links in a fact's path that lie in SGME: its copy of the session, and what it made of it."""

from collections.abc import Sequence
from contextlib import suppress

from memtui.across.trail import Fact, Link, Said, furthest
from memtui.core.findings import Call
from memtui.sgme import sessions
from memtui.sgme.client import PAGE_LIMIT, Client
from memtui.sgme.errors import NoAdmin, NotFound
from memtui.sgme.replies.library import Memory, Session
from memtui.sgme.replies.search import Hit

# Each costs requests out of the rate limit that the agent shares.
_HITS = 20
_OPENED = 3
_NEWEST_READ = 10
_INACTIVE_PAGES = 5


class SgmeTrail:
    """`copies` and `stored` fill as answers arrive, so a server that fails midway leaves some."""

    def __init__(self, client: Client, fact: Fact) -> None:
        self.client, self.fact = client, fact
        self.copies: list[Link] = []
        self.stored: list[Link] = []
        self._sources: set[str] = set()  # the raw sessions that hold the words

    async def follow(self, said: Sequence[Said]) -> None:
        """`said` has the newest block with the words from each of a few sessions."""
        scopes = ["memory", "wiki", "wiki_pages", "skills"]
        hits = (await self.client.search(self.fact.query.typed, scopes, _HITS)).results
        self.stored = furthest([link for hit in hits if (link := self._holding(hit))])
        for saying in said:
            self.copies.append(await self._copy_of(saying))
        if not said:
            await self._search_copies()
        if not any(link.reach == "searchable" for link in self.stored):
            await self._look_further(hits)

    def _holding(self, hit: Hit, body: str = "") -> Link | None:
        content = "\n".join(filter(None, (hit.title or hit.name, body or hit.text)))
        if not hit.ref or not self.fact.is_in(content):
            return None
        if hit.memory_id:
            return self._memory(hit.memory_id, content, hit.status)
        finding = f"A {'skill' if hit.source == 'skills' else 'wiki page'} holds it"
        shown, step = self.fact.shown_in(content), self.fact.keep(content)
        return Link("sgme", "yes", finding, hit.ref, shown, "searchable", step)

    def _memory(self, memory_id: str, content: str, status: str | None) -> Link:
        ref, shown, step = (
            f"memory:{memory_id}",
            self.fact.shown_in(content),
            self.fact.keep(content),
        )
        if status == "active":
            return Link("sgme", "yes", "An active memory holds it", ref, shown, "searchable", step)
        if status is None:
            finding = "A search finds it in a memory, but SGME did not say if that is rejected"
            return Link("sgme", "maybe", finding, ref, shown, "searchable", step)
        if status == "rejected":
            step = Call("make that memory active again", "sgme unreject", {"memory_id": memory_id})
        return Link(
            "sgme", "no", f"A memory holds it, but is {status}", ref, shown, "stranded", step
        )

    async def _copy_of(self, said: Said) -> Link:
        block = said.block
        copy = await sessions.copy_of(self.client, block.label)
        if copy and (link := await self._read(copy)):
            return link
        finding = f"SGME has no copy of {block.label}"
        if copy:
            finding = f"SGME's copy of {block.label} lacks those words"
        step = None
        if not said.can_be_sent:
            unsent = "tool output" if block.role == "tool" else "half a turn"
            finding += f"; {unsent} is never sent"
        elif not self.client.server.discovered:
            finding += "; Nodecode's bridge drops most turns" if copy else ""
            step = Call(
                "send SGME the turns that it lacks", "sgme resend", {"session": block.label}
            )
        ref = f"raw:{copy.file_id}" if copy else ""
        return Link("sgme", "no", finding, ref, "", "said-only", step)

    async def _read(self, copy: Session) -> Link | None:
        """The link for a raw session, if a message in it holds the words."""
        try:
            messages = (await self.client.session(copy.file_id)).messages()
        except NotFound:
            return None
        said = next((m.text for m in reversed(messages) if self.fact.is_in(m.text)), None)
        if said is None:
            return None
        self._sources.add(copy.file_id)
        ref, shown, step = f"raw:{copy.file_id}", self.fact.shown_in(said), self.fact.keep(said)
        holds = "SGME's copy of the session holds it"
        if copy.status not in ("new", "error"):
            return Link(
                "sgme", "yes", f"{holds}, and is {copy.status}", ref, shown, "said-only", step
            )
        if self.client.has_admin:
            step = Call("refine that session now", "sgme retry", {"file_id": copy.file_id})
        why = "waits to be refined" if copy.status == "new" else "failed to refine"
        return Link("sgme", "no", f"{holds}, but {why}", ref, shown, "said-only", step)

    async def _search_copies(self) -> None:
        """Another agent may have said it. SGME 1.0.0 cannot search text, so read its newest."""
        client, unread = self.client, False
        copies = await client.search_sessions(self.fact.query.typed, _OPENED)
        if client.api is None or client.api.info.version == "1.0.0":
            newest = await sessions.page_of(client, 1, _NEWEST_READ)
            copies, unread = [*copies, *newest.items], newest.more
        for copy in copies:
            if link := await self._read(copy):
                self.copies.append(link)
                return
        if unread:
            finding = f"Not in SGME's newest {_NEWEST_READ} sessions; it cannot search the others"
            self.copies.append(Link("sgme", "maybe", finding))
        else:
            self.copies.append(Link("sgme", "no", "SGME finds it in none of its sessions"))

    async def _look_further(self, hits: Sequence[Hit]) -> None:
        """A hit may show only part of its item, and a search passes over most rejected memories."""
        if link := await self._opened(hits):
            self.stored.insert(0, link)
            return
        listed, whole = await self._listed()
        known = {link.ref for link in self.stored}
        holding = [m for m in listed if self.fact.is_in(m.content)]
        links = (self._memory(m.memory_id, m.content, m.status) for m in holding)
        self.stored = furthest([*self.stored, *(link for link in links if link.ref not in known)])
        if self.stored:
            return
        doubt = "" if whole else "; not every rejected memory could be listed"
        self.stored = [
            Link("sgme", "no", f"SGME finds no memory, wiki page or skill with it{doubt}")
        ]
        self.stored += furthest(self._possible(hits, listed))

    def _possible(self, hits: Sequence[Hit], listed: Sequence[Memory]) -> list[Link]:
        """Memories made from a session that holds the words, active ones first."""
        sources = self._sources
        kin = {h.ref: (h.text, h.status) for h in hits if sources & {t.file_id for t in h.trace}}
        for memory in listed:
            if sources.intersection(memory.file_ids):
                kin[f"memory:{memory.memory_id}"] = memory.content, memory.status
        links = []
        for ref, (content, status) in sorted(kin.items(), key=lambda item: item[1][1] != "active"):
            state = "" if status == "active" else f" ({status or 'status unknown'})"
            finding = f"Possible match: a memory from that session, in other words{state}"
            links.append(Link("sgme", "maybe", finding, ref, self.fact.shown_in(content)))
        return links

    async def _opened(self, hits: Sequence[Hit]) -> Link | None:
        pages = [hit for hit in hits if hit.page_id][:_OPENED]
        skills = [hit for hit in hits if hit.source == "skills"][:_OPENED]
        for hit in pages + skills:
            with suppress(NotFound):
                if hit.page_id:
                    body = (await self.client.page(hit.page_id)).content
                else:
                    body = (await self.client.skill(hit.name or "")).content
                if link := self._holding(hit, body or ""):
                    return link
        return None

    async def _listed(self) -> tuple[list[Memory], bool]:
        """The newest active memories, the others, and whether those are all of the others."""
        found: list[Memory] = []
        with suppress(NoAdmin):
            found += (await self.client.memories(limit=PAGE_LIMIT)).items
            for page in range(1, _INACTIVE_PAGES + 1):
                status = "rejected,expired,archived"
                others = await self.client.memories(status=status, page=page, limit=PAGE_LIMIT)
                found += others.items
                if not others.more:
                    return found, True
        return found, False
