"""What the tools take, described once for the shell, the palette's forms and MCP."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from memtui.core.tool import AnyTool, Effect, Input, Result
from memtui.core.view import Line, Span

Kind = Literal["text", "integer", "number", "flag"]
_KINDS: dict[object, Kind] = {int: "integer", float: "number", bool: "flag"}


@dataclass(frozen=True)
class Argument:
    """One argument of a tool. `Tool.parse` takes a number as it was typed, as text."""

    name: str
    description: str
    kind: Kind  # of each item, if `many`
    required: bool
    default: object  # None when it is required, or when the tool decides
    choices: tuple[str, ...]
    many: bool
    input: Input | None


def arguments(tool: AnyTool) -> list[Argument]:
    """The arguments that a person or a model may give: all but the hidden ones."""
    described = (_describe(name, field) for name, field in tool.args.model_fields.items())
    return [argument for argument in described if argument.input is not Input.HIDDEN]


def _describe(name: str, field: FieldInfo) -> Argument:
    parts = [*field.metadata, *_parts(field.annotation)]
    literals = [part for part in parts if get_origin(part) is Literal]
    return Argument(
        name=name,
        description=field.description or "",
        kind=next((kind for type_, kind in _KINDS.items() if type_ in parts), "text"),
        required=field.is_required(),
        default=None if field.is_required() else field.get_default(call_default_factory=True),
        choices=tuple(str(choice) for literal in literals for choice in get_args(literal)),
        many=any(get_origin(part) in (list, tuple) for part in parts),
        input=next((part for part in parts if isinstance(part, Input)), None),
    )


def _parts(annotation: object) -> Iterator[object]:
    """An annotation, and all that is wrapped in it."""
    yield annotation
    if get_origin(annotation) in (Annotated, Union, UnionType, list, tuple):
        for inner in get_args(annotation):
            if inner is not NoneType:
                yield from _parts(inner)


def by_name(tools: Iterable[AnyTool]) -> dict[str, list[AnyTool]]:
    """Tools that share a name are the actions of one tool."""
    named: dict[str, list[AnyTool]] = {}
    for tool in tools:
        named.setdefault(tool.name, []).append(tool)
    return named


def action(tool: AnyTool) -> str:
    return tool.command.split()[-1]


class Entry(Result):
    """A tool as a model sees it."""

    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool
    destructive: bool
    commands: dict[str, str]  # each with its summary


class Catalogue(Result):
    tools: list[Entry]
    further: list[Entry]

    def lines(self) -> Iterable[Line]:
        entries = self.tools + self.further
        names = max(len(entry.name) for entry in entries) + 2
        commands = max(len(command) for entry in entries for command in entry.commands) + 2
        for heading, group in (
            ("The agent's tools, which `memtui mcp` serves", self.tools),
            ("\nmemtui's further tools", self.further),
        ):
            yield [Span(heading, "strong")]
            for entry in group:
                for command, summary in entry.commands.items():
                    name = Span(f"  {entry.name:{names}}", "dim")
                    yield [name, Span(f"{command:{commands}}", "strong"), summary]


def catalogue(tools: Sequence[AnyTool]) -> Catalogue:
    def entries(*, agent: bool) -> list[Entry]:
        named = by_name(tool for tool in tools if tool.agent == agent)
        return [entry(actions) for actions in named.values()]

    return Catalogue(tools=entries(agent=True), further=entries(agent=False))


def entry(actions: Sequence[AnyTool]) -> Entry:
    """The entry for the tools that share a name."""
    first, effects = actions[0], {tool.effect for tool in actions}
    description, schema = _one_line(first.description), _schema(first)
    if len(actions) > 1:
        description = "\n".join(
            ["One tool with several actions."]
            + [f"- {action(tool)}: {_one_line(tool.description)}" for tool in actions]
        )
        schema = _merged_schema(actions)
    return Entry(
        name=first.name,
        description=description,
        input_schema=schema,
        read_only=not any(effect.writes for effect in effects),
        destructive=bool(effects & {Effect.REPLACES, Effect.FINAL}),
        commands={tool.command: tool.summary for tool in actions},
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _schema(tool: AnyTool) -> dict[str, Any]:
    properties = tool.args.model_json_schema()["properties"]
    given = arguments(tool)
    return _object(
        {argument.name: _plain(properties[argument.name]) for argument in given},
        [argument.name for argument in given if argument.required],
    )


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Without the title and the `or null` that pydantic adds, which some models' APIs refuse."""
    kinds = [kind for kind in schema.get("anyOf", ()) if kind != {"type": "null"}]
    rest = {
        key: value
        for key, value in schema.items()
        if key not in ("title", "anyOf") and value is not None
    }
    return ({"anyOf": kinds} if len(kinds) > 1 else kinds[0] if kinds else {}) | rest


def _merged_schema(actions: Sequence[AnyTool]) -> dict[str, Any]:
    names = [action(tool) for tool in actions]
    merged: dict[str, Any] = {
        "action": {"type": "string", "enum": names, "description": "What to do"}
    }
    for tool in actions:
        schema = _schema(tool)
        for name, member in schema["properties"].items():
            use = "Required for" if name in schema["required"] else "For"
            note = f"{use} {action(tool)}: {member['description'].rstrip('.')}."
            before = merged.get(name, {}).get("description", "")
            merged[name] = member | {"description": f"{before} {note}".lstrip()}
    return _object(merged, ["action"])


def _object(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }
