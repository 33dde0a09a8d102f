from typing import Annotated, Literal

from pydantic import Field

from memtui import registry
from memtui.across.catalogue import Argument, arguments, catalogue, entry
from memtui.core.tool import Args, Done, Input, Prose, Words, tool


class Sample(Args):
    query: Words = Field(description="q")
    note: Prose | None = Field(None, description="n")
    limit: Annotated[int, Field(ge=1)] | None = Field(None, description="l")
    scopes: list[Literal["a", "b"]] = Field(["a"], description="s")
    dry_run: bool = Field(False, description="d")
    seen: Annotated[str, Input.HIDDEN] = ""


@tool("sample", "sample")
async def sample(context, args: Sample) -> Done:
    """Do it."""


def test_arguments_are_described_through_every_wrapping():
    assert arguments(sample) == [
        Argument("query", "q", "text", True, None, (), False, Input.WORDS),
        Argument("note", "n", "text", False, None, (), False, Input.PROSE),
        Argument("limit", "l", "integer", False, None, (), False, None),
        Argument("scopes", "s", "text", False, ["a"], ("a", "b"), True, None),
        Argument("dry_run", "d", "flag", False, False, (), False, None),
    ]


def test_a_schema_is_plain_and_has_no_hidden_argument():
    properties = entry([sample]).input_schema["properties"]
    assert properties["limit"] == {"type": "integer", "minimum": 1, "description": "l"}
    assert "seen" not in properties


def test_the_schemas_follow_the_specifications():
    schemas = {listed.name: listed.input_schema for listed in catalogue(registry.every()).tools}
    index = schemas["memory_index"]
    assert index["required"] == ["action"]
    assert index["properties"]["action"]["enum"] == ["lint", "show", "add", "route", "rewrite"]
    assert list(index["properties"]) == ["action", "line", "text", "topic", "replace"]
    assert all(
        f"for {name}" in index["properties"]["text"]["description"] for name in ("route", "rewrite")
    )
    required = {r for name, s in schemas.items() if name.startswith("sgme_") for r in s["required"]}
    assert required == {"query", "name", "event_id"}
    for schema in schemas.values():
        assert "$ref" not in str(schema)
        assert all("type" in member for member in schema["properties"].values())
