"""What all replies share."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import ConfigDict, SerializerFunctionWrapHandler, model_serializer

from memtui.core import text
from memtui.core.tool import Result
from memtui.core.view import Line, Span


class Reply(Result):
    """Dumps as the server sent it, plus whatever memtui has set since."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    @model_serializer(mode="wrap")
    def _as_sent(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unset = type(self).model_fields.keys() - self.model_fields_set
        return {name: value for name, value in dump(self).items() if name not in unset}


def labelled(label: str, *parts: str | Span) -> Line:
    return [Span(f"{label:<12}", "dim"), *parts]


def aside(*parts: str | None) -> Span:
    """The details that follow a reference on its line."""
    return Span("".join(f"  {part}" for part in parts if part), "dim")


def listing(items: Sequence[Reply], nothing: str, more: str = "") -> Iterable[Line]:
    """`more` is the argument that gives the next page, if there is one."""
    for item in items:
        yield from item.lines()
    if not items:
        yield nothing
    if more:
        yield [Span(f"There are more: continue with {more}.", "dim")]


def indented(content: str | None, width: int = 400) -> Line:
    return f"  {text.preview(content or '', width)}"
