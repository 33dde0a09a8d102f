"""The links in a fact's path that lie in SGME: its copy of the session, and what it made of it."""

from collections.abc import Sequence
from contextlib import suppress

from memtui.across import exchanges
from memtui.across.trail import Answer, Fact, Link, Said, Verdict, furthest
from memtui.core.files import in_thread
from memtui.core.findings import Call
from memtui.sgme import sessions
from memtui.sgme.client import PAGE_LIMIT, Client
from memtui.sgme.errors import NoAdmin, NotFound
from memtui.sgme.outbox import SET_ASIDE, WAITING, Outbox
from memtui.sgme.replies.library import Memory, Session
from memtui.sgme.replies.search import Hit
from memtui.sgme.transcript import Message, parse, session_key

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
        hits = (await self.client.search_unmarked(self.fact.query.typed, scopes, _HITS)).results
        await self._look_at(hits)
        for saying in said:
            self.copies.append(await self._copy_of(saying))
        if not said:
            await self._search_copies()
        if not self._searchable:
            await self._look_further(hits)

    @property
    def _searchable(self) -> bool:
        return any(link.reach == "searchable" for link in self.stored)

    async def _look_at(self, hits: Sequence[Hit]) -> None:
        """A search returns rejected memories unmarked, so each that holds the words is fetched."""
        self.stored = furthest([link for h in hits if not h.memory_id and (link := self._item(h))])
        for hit in hits:
            if hit.memory_id and self.fact.is_in(hit.text):
                before = self.stored
                self.stored = [*before, self._memory(hit.memory_id, hit.text, None)]
                status = await self._status(hit)  # if this fails, the doubt is what remains
                link = self._memory(hit.memory_id, hit.text, status)
                if status == "active":
                    self.stored = furthest([link, *before])
                    return
                self.stored = furthest([*before, link])

    async def _status(self, hit: Hit) -> str:
        try:
            return hit.status or (await self.client.memory(hit.memory_id or "")).memory.status
        except NotFound:  # an updated memory gets a new id
            return "replaced"

    def _item(self, hit: Hit, body: str = "") -> Link | None:
        """The link for a wiki page or a skill, if it holds the words."""
        content = "\n".join(filter(None, (hit.title or hit.name, body or hit.text)))
        if not hit.ref or not self.fact.is_in(content):
            return None
        finding = f"A {'skill' if hit.source == 'skills' else 'wiki page'} holds it"
        return self._holds("yes", finding, hit.ref, content, "searchable")

    def _memory(self, memory_id: str, content: str, status: str | None) -> Link:
        ref, step = f"memory:{memory_id}", None
        if status == "active":
            return self._holds("yes", "An active memory holds it", ref, content, "searchable")
        if status is None:
            finding = "A memory holds it, but SGME did not say if that is rejected"
            return self._holds("maybe", finding, ref, content, "stranded")
        if status == "rejected":
            step = Call("make that memory active again", "sgme unreject", {"memory_id": memory_id})
        finding = f"A memory holds it, but is {status}"
        return self._holds("no", finding, ref, content, "stranded", step)

    def _holds(
        self,
        answer: Answer,
        finding: str,
        ref: str,
        content: str,
        reach: Verdict,
        step: Call | None = None,
    ) -> Link:
        shown = self.fact.shown_in(content)
        return Link("sgme", answer, finding, ref, shown, reach, step or self.fact.keep(content))

    async def _copy_of(self, said: Said) -> Link:
        label = said.block.label
        copy = await sessions.copy_of(self.client, label)
        messages = await self._messages(copy) if copy else []
        if copy and (link := self._in_copy(copy, messages)):
            return link
        lack = f"'s copy of {label} lacks those words" if copy else f" has no copy of {label}"
        cause, step = await self._why_unsent(said, copy, messages)
        ref = f"raw:{copy.file_id}" if copy else ""
        return Link("sgme", "no", f"SGME{lack}{cause and '; '}{cause}", ref, "", "said-only", step)

    async def _why_unsent(
        self, said: Said, copy: Session | None, messages: Sequence[Message]
    ) -> tuple[str, Call | None]:
        """The cause, as far as it is known, and the step that sends the words if one would."""
        block, exchange = said
        if exchange is None:
            return f"{'tool output' if block.role == 'tool' else 'half a turn'} is never sent", None
        if not await in_thread(exchanges.missing, [exchange], messages):
            return "it has the rest of that turn", None
        key = copy.session_key if copy else session_key(block.label)
        if await in_thread(self._in_outbox, key, *WAITING):
            return "the turn waits to be sent", Call("send the turns that wait", "sgme flush")
        if await in_thread(self._in_outbox, key, SET_ASIDE):
            return "it refused that turn", None
        if self.client.server.discovered:
            return "", None
        step = Call("send SGME the turns that it lacks", "sgme resend", {"session": block.label})
        return "Nodecode's bridge drops most turns" if copy else "", step

    def _in_outbox(self, key: str, *states: str) -> bool:
        with suppress(OSError):
            turns = Outbox(self.client.settings).turns(key, *states)
            return any(self.fact.is_in(m.text) for turn in turns for m in parse(turn.content))
        return False

    async def _messages(self, copy: Session) -> list[Message]:
        with suppress(NotFound):  # its file is gone
            return (await self.client.session(copy.file_id)).messages()
        return []

    def _in_copy(self, copy: Session, messages: Sequence[Message]) -> Link | None:
        """The link for a raw session, if a message in it holds the words."""
        said = next((m.text for m in reversed(messages) if self.fact.is_in(m.text)), None)
        if said is None:
            return None
        self._sources.add(copy.file_id)
        ref, holds = f"raw:{copy.file_id}", "SGME's copy of the session holds it"
        if copy.status not in ("new", "error"):
            return self._holds("yes", f"{holds}, and is {copy.status}", ref, said, "said-only")
        step = None
        if self.client.has_admin:
            step = Call("refine that session now", "sgme retry", {"file_id": copy.file_id})
        why = "waits to be refined" if copy.status == "new" else "failed to refine"
        return self._holds("no", f"{holds}, but {why}", ref, said, "said-only", step)

    async def _search_copies(self) -> None:
        """Another agent may have said it. SGME 1.0.0 cannot search text, so read its newest."""
        client, unread = self.client, False
        copies = await client.search_sessions(self.fact.query.typed, _OPENED)
        if client.api is None or client.api.info.version == "1.0.0":
            newest = await sessions.page_of(client, 1, _NEWEST_READ)
            copies, unread = [*copies, *newest.items], newest.more
        for copy in copies:
            if link := self._in_copy(copy, await self._messages(copy)):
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
        self.stored += await self._possible(hits, listed)

    async def _possible(self, hits: Sequence[Hit], listed: Sequence[Memory]) -> list[Link]:
        """Memories made from a session that holds the words, active ones first."""
        sources = self._sources
        near = [h for h in hits if h.memory_id and sources & {t.file_id for t in h.trace}]
        kin = {hit.ref: (hit.text, await self._status(hit)) for hit in near[:_OPENED]}
        for memory in listed:
            if sources.intersection(memory.file_ids):
                kin[f"memory:{memory.memory_id}"] = memory.content, memory.status
        links = []
        for ref, (content, status) in sorted(kin.items(), key=lambda item: item[1][1] != "active"):
            state = "" if status == "active" else f" ({status})"
            finding = f"Possible match: a memory from that session, in other words{state}"
            links.append(Link("sgme", "maybe", finding, ref, self.fact.shown_in(content)))
        return furthest(links)

    async def _opened(self, hits: Sequence[Hit]) -> Link | None:
        pages = [hit for hit in hits if hit.page_id][:_OPENED]
        skills = [hit for hit in hits if hit.source == "skills"][:_OPENED]
        for hit in pages + skills:
            with suppress(NotFound):
                if hit.page_id:
                    body = (await self.client.page(hit.page_id)).content
                else:
                    body = (await self.client.skill(hit.name or "")).content
                if link := self._item(hit, body or ""):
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
