"""The Memory tab: SGME's memories, wiki, skills, raw sessions and profile."""

from functools import partial
from typing import get_args

from memtui.core.findings import Call
from memtui.core.sections import InjectMode
from memtui.core.view import Line, Span, When
from memtui.lcm.blocks import label_of
from memtui.sgme import browse_tools, tools
from memtui.sgme.client import Client
from memtui.sgme.replies import library
from memtui.sgme.replies.base import aside
from memtui.ui.dialogs.picker import Choice, Picker
from memtui.ui.dialogs.prompt import Prompt
from memtui.ui.keys import action
from memtui.ui.tabs.shelves import PAGE, Item, Shelves
from memtui.ui.widgets.reader import Document

_SHELF_OF = {"memory": "Memories", "wiki": "Wiki", "skill": "Skills", "raw": "Sessions"}
_STATUSES = {
    "Memories": ("active", "rejected", "expired", "archived"),
    "Sessions": ("new", "refined", "error", "archived"),
}
# What only `enter` fetches, since reading it counts as a use or is a request of its own.
_READ_BY = {
    "skill": ("sgme skill-get", "name"),
    "raw": ("sgme session", "file_id"),
    "profile": ("sgme inject", "mode"),
}
_ARGUMENTS = {"memory": "memory_id", "wiki": "page_id"} | {k: v[1] for k, v in _READ_BY.items()}


def _memory(memory: library.Memory) -> Item:
    _, *rest = library.OneMemory(memory=memory).lines()
    active = memory.status == "active"
    status = Span("" if active else f"{memory.status}  ", "error")
    head: Line = [status, When(memory.updated_at), aside(", ".join(memory.dimensions))]
    return Item(
        f"memory:{memory.memory_id}",
        memory.content,
        Document([head, *rest]),
        ("".join(memory.dimensions[:1]), "dim") if active else (memory.status, "error"),
        memory.updated_at,
        memory.status,
        "".join(memory.file_ids[:1]),
    )


def _page(page: library.PageEntry) -> Item:
    about = " · ".join(filter(None, [page.category, *(page.tags or ())]))
    detail = Document([[Span(page.title, "strong")], [Span(about, "dim")], ""], page.content or "")
    return Item(
        f"wiki:{page.page_id}", page.title, detail, (page.category or "", "dim"), page.updated_at
    )


def _unread(*lines: Line, because: str) -> Document:
    return Document([*lines, "", [Span(f"Open it to {because}.", "dim")]])


def _skill(skill: library.SkillEntry) -> Item:
    about = skill.description or ""
    detail = _unread([Span(skill.name, "strong")], about, because="read it, which counts as a use")
    return Item(
        f"skill:{skill.name}", f"{skill.name}  {about}", detail, (skill.category or "", "dim")
    )


def _session(session: library.Session) -> Item:
    style = {"error": "error", "new": "warn"}.get(session.status, "dim")
    key = session.session_key
    detail = _unread([Span(key, "strong"), f"  {session.state}"], because="read SGME's copy")
    source = f"lcm:{label_of(key.removeprefix('nodecode-'))}" * key.startswith("nodecode-")
    ref = f"raw:{session.file_id}"
    return Item(
        ref, key, detail, (session.state, style), session.started_at, session.status, source
    )


def _profile(mode: str) -> Item:
    title = f"The {mode} profile"
    detail = _unread([Span(title, "strong")], because="fetch it, which counts as a recall")
    return Item(f"profile:{mode}", title, detail)


class Memory(Shelves):
    SCOPE = "memory"
    SHELVES = ("Memories", "Wiki", "Skills", "Sessions", "Profile")

    def __init__(self) -> None:
        super().__init__("Memory")
        self.dimension = self.status = self.words = ""
        self._read: tuple[str, Document] | None = None
        self._totals: object = None

    def update(self, topic: str = "") -> None:
        """Totals that have moved mean news. A long list is not fetched again under its reader."""
        reading = self.dashboard.live.reading
        totals = reading.memories, reading.queue, reading.last_refined
        if not topic or (topic == "clock" and self.listing.cursor < PAGE // 2):
            self._stale |= totals != self._totals
            self._totals = totals
        super().update(topic)

    def reset(self) -> None:
        super().reset()
        self._read = None

    @property
    def shelf(self) -> str:
        return self.listing.shelf

    @property
    def is_set_up(self) -> bool:
        return self.dashboard.live.settings.sgme.value is not None

    @property
    def has_admin(self) -> bool:
        return self.is_set_up and self.dashboard.live.context.shared(Client).has_admin

    async def fetch(self, page: int) -> tuple[list[Item], bool]:
        context = self.dashboard.live.context
        paging = {"page": page, "limit": PAGE}
        window = {"offset": (page - 1) * PAGE, "limit": PAGE}
        match self.shelf:
            case "Memories" if self.words:
                return await self._search(), False
            case "Memories" if self.has_admin:
                wanted = {"dimension": self.dimension, "status": self.status or "all"}
                memories = await browse_tools.memories(context, **wanted, **paging)
                return list(map(_memory, memories.items)), memories.more
            case "Wiki":
                pages = await tools.wiki_pages(context, **window)
                return list(map(_page, pages.pages)), pages.more
            case "Skills":
                skills = await tools.skill_list(context, **window)
                return list(map(_skill, skills.skills)), skills.more
            case "Sessions":
                raw = await browse_tools.list_sessions(
                    context, status=self.status or None, **paging
                )
                return list(map(_session, raw.items)), raw.more
            case "Profile":
                return list(map(_profile, get_args(InjectMode))), False
        return [], False

    async def _search(self) -> list[Item]:
        context = self.dashboard.live.context
        hits = await tools.memory_search(context, query=self.words, scopes=["memory"], limit=20)
        return [
            _memory(
                library.Memory(
                    memory_id=hit.memory_id,
                    content=hit.text,
                    status=hit.status or "unchecked",
                    dimensions=["by meaning"] * hit.by_meaning + hit.dimensions,
                    updated_at=hit.updated_at,
                    source_ref=next((trace.file_id for trace in hit.trace), None),
                )
            )
            for hit in hits.results
            if hit.memory_id
        ]

    async def fetch_one(self, ref: str) -> Item:
        context, (kind, _, id) = self.dashboard.live.context, ref.partition(":")
        if kind == "memory":
            return _memory((await browse_tools.memory(context, memory_id=id)).memory)
        if kind == "wiki":
            return _page(await browse_tools.wiki_page(context, page_id=id))
        return Item(ref, id, Document())

    def nothing(self) -> str:
        if self.shelf == "Memories" and not (self.has_admin or self.words):
            key = self.dashboard.keymap.key("memory.find", "s")
            return (
                f"Press {key} to search the memories; you can read and reject what it finds.\n\n"
                "The admin key would add the whole list with its filters, the totals, and"
                " refinement. Set SGME_ADMIN_KEY, or sgme.admin_key."
            )
        return "Nothing matches." if self.filters() else f"SGME has no {self.shelf.lower()} yet."

    def filters(self) -> str:
        chosen = (f'"{self.words}"',) if self.words else (self.dimension, self.status)
        return "".join(f"{name} · " for name in chosen if name)

    def start_over(self, shelf: str, ref: str = "") -> None:
        if shelf != self.shelf or ref:
            self.dimension = self.status = self.words = ""
        super().start_over(shelf, ref)

    def reveal(self, kind: str, item: str) -> None:
        self.start_over(_SHELF_OF[kind], f"{kind}:{item}")

    def detail_of(self, item: Item) -> Document:
        return self._read[1] if self._read and self._read[0] == item.ref else item.detail

    def open(self) -> None:
        super().open()
        if self.item and self.item.kind in _READ_BY:
            self.dashboard.runner.spawn(self._read_whole(self.item), "read", quick=True)

    async def _read_whole(self, item: Item) -> None:
        command, argument = _READ_BY[item.kind]
        result = await self.dashboard.runner.call(Call(command, command, {argument: item.id}))
        if isinstance(result, library.Skill):
            self._read = item.ref, Document(stored=result.content)
        else:
            self._read = item.ref, Document([*result.lines()])
        self.show_detail()

    def selection(self, command: str) -> dict[str, object]:
        return {_ARGUMENTS[self.item.kind]: self.item.id} if self.item else {}

    def _is(self, kind: str, *statuses: str) -> bool:
        item = self.item
        return item is not None and item.kind == kind and item.status in (statuses or [item.status])

    def _narrow(self, name: str, value: str) -> None:
        self.words = ""
        setattr(self, name, value)
        self.start_over(self.shelf)

    async def _pick(self, name: str, values: dict[str, str]) -> None:
        choices = [Choice("all", partial(self._narrow, name, ""))]
        choices += (Choice(v, partial(self._narrow, name, v), about) for v, about in values.items())
        await self.dashboard.open(Picker(name.capitalize(), choices, getattr(self, name)))

    @action("c", "conversation", when=lambda tab: tab.item and tab.item.source)
    async def conversation(self) -> None:
        """Read the conversation that it came from"""
        if self._is("raw") and self.item:
            await self.dashboard.go_to(self.item.source)
        elif self.item:
            self.dashboard.runner.act(
                Call("Conversation", "sgme session", {"file_id": self.item.source})
            )

    @action("x", "reject", when=lambda tab: tab._is("memory") and tab.item.status != "rejected")
    def reject(self) -> None:
        """Reject the memory as wrong"""
        self.act("sgme reject")

    @action("x", "unreject", when=lambda tab: tab._is("memory", "rejected"))
    def unreject(self) -> None:
        """Make the rejected memory active again"""
        self.act("sgme unreject")

    @action("x", "retry", when=lambda tab: tab._is("raw", "error"))
    def retry(self) -> None:
        """Refine the failed session again"""
        self.act("sgme retry")

    @action("s", "find", when=lambda tab: tab.shelf == "Memories" and tab.is_set_up)
    async def find(self) -> None:
        """Ask SGME for the memories that match some words"""

        def interpret(words: str) -> Choice:
            return Choice(f'search for "{words}"', partial(self._narrow, "words", words))

        await self.dashboard.open(Prompt("Find memories", "some words", interpret))

    @action("d", "dimension", when=lambda tab: tab.shelf == "Memories" and tab.has_admin)
    async def by_dimension(self) -> None:
        """Show one dimension"""
        dimensions = self.dashboard.live.reading.dimensions
        await self._pick("dimension", {found.id: f"{found.memories:,}" for found in dimensions})

    @action(
        "o",
        "status",
        when=lambda tab: tab.shelf in _STATUSES and (tab.has_admin or tab.shelf == "Sessions"),
    )
    async def by_status(self) -> None:
        """Show one status"""
        await self._pick("status", dict.fromkeys(_STATUSES[self.shelf], ""))

    @action("R", "refine", when=lambda tab: tab.has_admin)
    def refine(self) -> None:
        """Start refining the sessions that wait"""
        self.dashboard.runner.act(Call("sgme refine", "sgme refine"))
