"""How a tool's arguments are typed in a shell, in both directions."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import click

from memtui.across.catalogue import Argument, arguments
from memtui.core import limits, text
from memtui.core.errors import MemtuiError
from memtui.core.files import decode
from memtui.core.tool import AnyTool, Input

_METAVARS = {"text": "TEXT", "integer": "N", "number": "N"}


def spelled(argument: Argument) -> str:
    """`QUERY`, or `--next-step`."""
    if not argument.required:
        return "--" + argument.name.replace("_", "-")
    if argument.input is Input.FILE:
        return "FILE"
    return (argument.name.removesuffix("s") if argument.many else argument.name).upper()


def explained(argument: Argument) -> str:
    notes = [argument.description.rstrip(".")]
    if argument.input is Input.FILE:
        notes.append("Read from this file, or from stdin for -")
    if argument.many and not argument.required:
        notes.append("Repeat it for more")
    if (default := argument.default) and argument.kind != "flag":
        shown = ", ".join(default) if isinstance(default, list | tuple) else default
        notes.append(f"Default: {shown}")
    return ". ".join(notes) + "."


def parameter(tool: AnyTool, argument: Argument) -> click.Parameter:
    """Values stay text, for the tool to judge: its refusals are the same in every front end."""
    kind: Any = click.STRING
    if argument.choices:
        kind = click.Choice(argument.choices, case_sensitive=False)
    elif argument.input is Input.FILE:
        kind = click.Path(readable=False, allow_dash=True)
    name = spelled(argument)
    if argument.required:
        if argument.input is Input.FILE and tool.command == "capture":
            return click.Argument([argument.name], type=kind, metavar=f"[{name}]", default="-")
        if argument.many or argument.input is Input.WORDS:
            return click.Argument([argument.name], True, type=kind, metavar=f"{name}...", nargs=-1)
        return click.Argument([argument.name], type=kind, metavar=name)
    if argument.kind == "flag":
        both = name if argument.default is False else f"{name}/--no-{name[2:]}"
        return click.Option([both], is_flag=True, default=None, help=explained(argument))
    metavar = "FILE" if argument.input is Input.FILE else _METAVARS[argument.kind]
    return click.Option(
        [name],
        type=kind,
        multiple=argument.many,
        metavar=None if argument.choices else metavar,
        help=explained(argument),
    )


def session_id(typed: str) -> str | None:
    """What `--session` names, as an id or a reference. A blank names none."""
    return text.trim(typed).removeprefix("lcm:") or None


def text_last(words: Sequence[str], options: Sequence[click.Parameter]) -> list[str]:
    """Move the positional words behind `--`, so that `-rf` or `- a bullet` is just text.

    An unknown `--word` stays an option, because a slip must not end up in a file.
    """
    takes_value = {
        name: not option.is_flag
        for option in options
        if isinstance(option, click.Option)
        for name in option.opts + option.secondary_opts
    }
    named: list[str] = []
    positional: list[str] = []
    rest = iter(words)
    for word in rest:
        name = word.partition("=")[0]
        if word == "--":
            positional += rest
        elif takes_value.get(word):
            if (value := next(rest, None)) is None:
                return [word]  # for click to say that the value is missing
            named += [word, value]
        elif word in takes_value or (name[:2] == "--" and name[2:3].isalpha() and " " not in name):
            named.append(word)
        else:
            positional.append(word)
    return [*named, "--", *positional]


def values(tool: AnyTool, typed: Mapping[str, Any]) -> dict[str, object]:
    """What was typed, as the tool's arguments. What was left out stays out."""
    given: dict[str, object] = {}
    for argument in arguments(tool):
        value = typed[argument.name]
        if value is None or value == ():
            continue
        if argument.input is Input.FILE:
            value = _read(value)
        elif argument.many:
            value = [_utf8(item, argument) for item in value]
        elif argument.kind != "flag":
            value = _utf8(value if isinstance(value, str) else " ".join(value), argument)
        given[argument.name] = value
    return given


def _utf8(word: str, argument: Argument) -> str:
    return decode(word.encode(errors="surrogateescape"), spelled(argument))


def _read(path: str) -> str:
    source = "stdin" if path == "-" else path
    if path == "-" and sys.stdin.isatty():
        click.echo("Reading from the keyboard; end with Ctrl+D.", err=True)
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        data = file.read(limits.TURN + 1)
    if len(data) > limits.TURN:
        raise MemtuiError(f"{source} is over the limit of {text.size(limits.TURN)}", "Send less")
    return decode(data, source)


def command_line(tool: AnyTool, given: Mapping[str, object], before: Sequence[str] = ()) -> str:
    """The command that runs the tool with these arguments, quoted for a shell."""
    positional: list[str] = []
    options: list[str] = []
    for argument in arguments(tool):
        value, name = given.get(argument.name), spelled(argument)
        if value is None or value == argument.default:
            continue
        items = [str(item) for item in (value if isinstance(value, list | tuple) else [value])]
        if argument.required:
            positional += items
        elif argument.kind == "flag":
            options.append(name if value else f"--no-{name[2:]}")
        else:
            options += [word for item in items for word in (name, item)]
    dashed = any(word.startswith("-") for word in positional)
    words = [*options, "--", *positional] if dashed else positional + options
    return shlex.join(["memtui", *before, *tool.command.split(), *words])
