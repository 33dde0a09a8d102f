"""Replies about the server itself."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field

from memtui.core import text, times
from memtui.core.view import Line, Span
from memtui.sgme.replies.base import Reply, labelled


class Info(Reply):
    version: str = ""


class Api(Reply):
    info: Info
    paths: dict[str, Any]


class Provider(Reply):
    available: bool | None = None
    provider: str | None = None
    model: str | None = None
    error: str | None = None

    @property
    def down(self) -> bool:
        return self.available is False

    def line(self, label: str) -> Line:
        state = Span("down", "error") if self.down else Span("up", "ok")
        details = filter(None, (self.model, self.provider, self.error))
        return labelled(label, state, "  ", " · ".join(details))


class Vector(Reply):
    connectivity: Provider | None = None


class Refinement(Reply):
    queue_depth: int
    last_refined_at: str | None = None
    heartbeat_ok: bool = True

    def lines(self) -> Iterable[Line]:
        yield labelled("queue", f"{text.count(self.queue_depth, 'session')} waiting")
        last = self.last_refined_at
        yield labelled("refined", f"{times.age(last)} ago" if last else "never")


class Health(Reply):
    version: str
    llm: Provider
    refinement: Refinement
    vector: Vector | None = None

    @property
    def embeddings(self) -> Provider | None:
        return self.vector.connectivity if self.vector else None

    @property
    def embeddings_down(self) -> bool:
        return bool(self.embeddings and self.embeddings.down)

    @property
    def missing_keys(self) -> list[str]:
        """The provider keys that the server lacks. pydantic keeps the name `model_config`."""
        match (self.model_extra or {}).get("model_config"):
            case {"missing_keys": list(keys)}:
                return sorted({str(key.get("key_env")) for key in keys if isinstance(key, dict)})
        return []

    def lines(self) -> Iterable[Line]:
        yield labelled("SGME", Span(self.version, "strong"))
        yield self.llm.line("model")
        if self.embeddings:
            yield self.embeddings.line("embeddings")
        yield from self.refinement.lines()
        for name in self.missing_keys:
            yield [Span(f"{name} is not set on the server.", "warn")]


class Counts(Reply):
    total: int
    refined: int = 0
    error: int = 0
    archived: int = 0


class Dimension(Reply):
    id: str
    count: int = 0


class Stats(Reply):
    memories: Counts
    raw_files: Counts
    refinement: Refinement
    dimension_distribution: list[Dimension] = Field([])

    def lines(self) -> Iterable[Line]:
        memories, files = self.memories, self.raw_files
        yield labelled(
            "memories", f"{memories.total:,} with the rejected, and {memories.archived:,} archived"
        )
        failed = Span(f"{files.error:,} failed", "error" if files.error else "")
        yield labelled("sessions", f"{files.total:,}: {files.refined:,} refined, ", failed)
        yield from self.refinement.lines()
        if used := [f"{d.id} {d.count:,}" for d in self.dimension_distribution if d.count]:
            yield labelled("dimensions", ", ".join(used))


class Triggered(Reply):
    status: str

    def lines(self) -> Iterable[Line]:
        yield "SGME has started to refine the waiting sessions."
