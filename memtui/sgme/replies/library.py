"""Replies that hold memories, raw sessions, wiki pages and skills."""

from collections.abc import Iterable

from pydantic import Field

from memtui.core import text
from memtui.core.view import Line, Span, When
from memtui.sgme import transcript
from memtui.sgme.replies.base import Reply, aside, indented, labelled, listing


class Paged(Reply):
    total: int
    page: int
    limit: int

    @property
    def more(self) -> bool:
        return self.page * self.limit < self.total

    @property
    def _next(self) -> str:
        return f"page {self.page + 1}" if self.more else ""


class Source(Reply):
    source_ref: str


class Memory(Reply):
    memory_id: str
    content: str
    status: str
    dimensions: list[str] = Field([])
    memory_type: str | None = None
    priority: float | None = None
    updated_at: str | None = None
    reject_reason: str | None = None
    source_ref: str | None = None  # in a list
    sources: list[Source] = Field([])  # when fetched alone

    @property
    def file_ids(self) -> list[str]:
        """The raw sessions that it came from. The message number in a source is not reliable."""
        refs = [self.source_ref, *(source.source_ref for source in self.sources)]
        return list(dict.fromkeys(ref.partition(":")[0] for ref in refs if ref))

    def heading(self) -> Line:
        return [
            Span(f"memory:{self.memory_id}", "ref"),
            Span("" if self.status == "active" else f"  {self.status}", "error"),
            "  ",
            When(self.updated_at),
            aside(", ".join(self.dimensions)),
        ]

    def lines(self) -> Iterable[Line]:
        yield self.heading()
        yield indented(self.content)


class Memories(Paged):
    items: list[Memory]

    def lines(self) -> Iterable[Line]:
        return listing(self.items, "No memories.", self._next)


class OneMemory(Reply):
    memory: Memory

    def lines(self) -> Iterable[Line]:
        memory = self.memory
        yield from (memory.heading(), "", memory.content, "")
        if memory.status == "rejected" and memory.reject_reason:
            yield labelled("rejected as", memory.reject_reason)
        if memory.memory_type and memory.priority is not None:
            yield labelled("kind", f"{memory.memory_type}, priority {memory.priority:g}")
        for file_id in memory.file_ids:
            yield labelled("from", Span(f"raw:{file_id}", "ref"))


class Marked(Reply):
    memory_id: str
    status: str

    def lines(self) -> Iterable[Line]:
        yield [Span(f"memory:{self.memory_id}", "ref"), f" is {self.status}."]


class Session(Reply):
    """`status` is new (waiting), refined, error or archived."""

    file_id: str
    session_key: str
    status: str
    agent_id: str | None = None
    started_at: str | None = None
    refined_at: str | None = None
    size: int | None = None

    @property
    def state(self) -> str:
        return {"new": "waiting", "error": "failed"}.get(self.status, self.status)

    def lines(self) -> Iterable[Line]:
        yield [
            Span(f"raw:{self.file_id}", "ref"),
            "  ",
            When(self.started_at),
            Span(f"  {self.state:<8} ", "error" if self.status == "error" else ""),
            self.session_key,
        ]


class Sessions(Paged):
    """Without the admin key, `total` counts only as far as one past this page."""

    items: list[Session]

    def lines(self) -> Iterable[Line]:
        return listing(self.items, "No sessions.", self._next)


class SessionHits(Reply):
    results: list[Session]


class RawSession(Reply):
    file_id: str
    session_key: str
    content: str

    def messages(self) -> list[transcript.Message]:
        return transcript.parse(self.content)

    def lines(self) -> Iterable[Line]:
        messages = self.messages()
        yield [Span(self.session_key, "strong"), aside(text.count(len(messages), "message"))]
        for message in messages:
            yield ""
            yield [Span(message.role, "strong"), "  ", When(message.at)]
            yield message.text


class Appended(Reply):
    file_id: str
    idempotent: bool = False


class PageEntry(Reply):
    page_id: str
    title: str
    content: str | None = None
    category: str | None = None
    tags: list[str] | None = None
    updated_at: str | None = None

    def lines(self) -> Iterable[Line]:
        yield [Span(f"wiki:{self.page_id}", "ref"), f"  {self.title}", aside(self.category)]


class Page(PageEntry):
    def lines(self) -> Iterable[Line]:
        yield from super().lines()
        yield from ("", self.content or "")


class Pages(Reply):
    """`total` counts every category."""

    pages: list[PageEntry]
    total: int
    limit: int
    offset: int

    @property
    def more(self) -> bool:
        return len(self.pages) == self.limit and self.offset + self.limit < self.total

    def lines(self) -> Iterable[Line]:
        more = f"offset {self.offset + self.limit}" if self.more else ""
        return listing(self.pages, "No wiki pages.", more)


class SkillEntry(Reply):
    name: str
    description: str | None = None
    category: str | None = None

    def lines(self) -> Iterable[Line]:
        yield [Span(f"skill:{self.name}", "ref"), aside(self.category)]
        yield indented(self.description)


class Skills(Reply):
    skills: list[SkillEntry]
    total: int
    offset: int = 0

    @property
    def more(self) -> bool:
        return bool(self.skills) and self.offset + len(self.skills) < self.total

    def lines(self) -> Iterable[Line]:
        more = f"offset {self.offset + len(self.skills)}" if self.more else ""
        return listing(self.skills, "No skills.", more)


class Skill(Reply):
    name: str
    content: str

    def lines(self) -> Iterable[Line]:
        yield self.content
