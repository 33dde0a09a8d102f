"""Replies to a search, a question and a request for the profile."""

from collections.abc import Iterable

from pydantic import Field

from memtui.core import text
from memtui.core.view import Line, Span, When
from memtui.sgme.replies.base import Reply, aside, indented, listing


class Trace(Reply):
    file_id: str | None = None


class Hit(Reply):
    """`source` says which id is set. A memory's `status` is looked up by memtui, if it can be."""

    source: str = "wiki_pages"  # the wiki's own search does not say
    memory_id: str | None = None
    page_id: str | None = None
    scene_id: str | None = None
    file_id: str | None = None
    name: str | None = None
    title: str | None = None
    session_key: str | None = None
    content: str | None = None
    description: str | None = None
    snippet: str | None = None
    status: str | None = None
    updated_at: str | None = None
    started_at: str | None = None
    dimensions: list[str] = Field([])
    sources: list[str] | None = None
    trace: list[Trace] = Field([])

    @property
    def ref(self) -> str:
        ids = {
            "memory": self.memory_id,
            "wiki": self.page_id,
            "scene": self.scene_id,
            "raw": self.file_id,
            "skill": self.name,
        }
        return next((f"{kind}:{item}" for kind, item in ids.items() if item), "")

    @property
    def text(self) -> str:
        return self.content or self.description or self.snippet or ""

    @property
    def by_meaning(self) -> bool:
        """Whether it matched by meaning alone, as something does for any query."""
        return self.sources == ["vector"]

    @property
    def inactive(self) -> bool:
        """Whether it is a memory known to be rejected, expired or archived."""
        return bool(self.memory_id) and self.status not in (None, "active")

    def lines(self) -> Iterable[Line]:
        origin = next((f"from raw:{trace.file_id}" for trace in self.trace if trace.file_id), None)
        yield [
            Span(self.ref, "ref"),
            Span(f"  {self.status}" if self.inactive else "", "error"),
            aside(
                self.title or self.session_key,
                ", ".join(self.dimensions),
                "by meaning only" if self.by_meaning else None,
                origin,
            ),
        ]
        yield indented(self.text, 1000)


class Hits(Reply):
    """`unsearched` maps each scope that the server could not search to the reason."""

    results: list[Hit]
    unsearched: dict[str, str] = Field({})

    def lines(self) -> Iterable[Line]:
        apart = f" outside {', '.join(self.unsearched)}" if self.unsearched else ""
        return listing(self.results, f"No results{apart}.")

    def cautions(self) -> Iterable[str]:
        for scope, reason in self.unsearched.items():
            yield f"Not searched: {scope}. {reason}"
        if unknown := sum(bool(hit.memory_id) and not hit.status for hit in self.results):
            yield f"{text.count(unknown, 'hit')} could not be checked, and may be rejected."


class Evidence(Reply):
    memory_id: str
    occurred_at: str | None = None


class Answer(Reply):
    answer: str
    evidence: list[Evidence] = Field([])

    def lines(self) -> Iterable[Line]:
        yield self.answer
        yield ""
        yield [Span("Evidence:" if self.evidence else "No memory backs this answer.", "dim")]
        for item in self.evidence:
            yield ["  ", Span(f"memory:{item.memory_id}", "ref"), "  ", When(item.occurred_at)]


class Item(Reply):
    content: str
    memory_id: str | None = None


class Block(Reply):
    title: str
    items: list[Item] = Field([])


class Profile(Reply):
    blocks: list[Block]

    def lines(self) -> Iterable[Line]:
        filled = [block for block in self.blocks if block.items]
        for block in filled:
            yield [Span(f"[{block.title}]", "strong")]
            yield from (f"- {item.content}" for item in block.items)
        if not filled:
            yield "The profile is empty in this mode."


class ActiveRole(Reply):
    role_id: str | None


class Role(Reply):
    role_name: str
    system_prompt: str | None = None
