"""A command for each tool."""

import asyncio
import gc
import signal
import sys
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TextIO

import click

from memtui import registry
from memtui.across.catalogue import arguments
from memtui.cli import output, syntax
from memtui.cli.place import Place, die_on
from memtui.core import settings
from memtui.core.context import Context, Preview
from memtui.core.errors import MemtuiError
from memtui.core.tool import AnyTool, BadArguments, Result
from memtui.core.view import Span

# The commands of cli/own.py, which are about memtui itself and so not in the registry.
OWN = ("mcp", "tools", "completion")


def names(prefix: str) -> list[str]:
    """The words that can follow `prefix`, which is empty or a group's name and a space."""
    if not prefix:
        return [*registry.MODULES, *OWN]
    return [tool.command.removeprefix(prefix) for tool in registry.under(prefix.strip())]


def named(command: str) -> click.Command | None:
    if command in OWN:
        from memtui.cli import own

        return own.COMMANDS[command]
    try:
        return ToolCommand(registry.find(command)) if command.strip() else None
    except KeyError:
        return None


class ToolCommand(click.Command):
    def __init__(self, tool: AnyTool) -> None:
        self.tool = tool
        params = [syntax.parameter(tool, argument) for argument in arguments(tool)]
        if tool.session and "session" not in tool.args.model_fields:
            meaning = "This session's id, such as s-K3F9Q2ZA."
            params.append(
                click.Option(["--session"], type=syntax.session_id, metavar="ID", help=meaning)
            )
        reads = not tool.effect.writes
        params += [
            click.Option(["-y", "--yes"], is_flag=True, hidden=reads, help="Do not ask first."),
            click.Option(["--json"], is_flag=True, help="Print the answer as JSON."),
        ]
        name = tool.command.split()[-1]
        super().__init__(name, params=params, help=tool.description, short_help=tool.summary)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            args = syntax.text_last(args, self.get_params(ctx))
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if required := [argument for argument in arguments(self.tool) if argument.required]:
            with formatter.section("Arguments"):
                formatter.write_dl([(syntax.spelled(a), syntax.explained(a)) for a in required])
        super().format_options(ctx, formatter)
        with formatter.section("Example"):
            formatter.write(f"  {example(self.tool)}\n")

    def invoke(self, ctx: click.Context) -> int:
        tool, typed, place = self.tool, ctx.params, ctx.obj
        with place.opened(may_be_new=tool.command == "init") as (options, close):
            die_on(signal.SIGINT, close)
            context = Context(
                settings.load(options),
                session=typed["session"] if tool.session else None,
                ask=None if typed["yes"] else _asker(),
            )
            values = syntax.values(tool, typed)
            gc.freeze()
            gc.enable()
            result = asyncio.run(_call(tool, context, values))
            _report(result, place, as_json=typed["json"])
        return int(result.found_error())


def example(tool: AnyTool) -> str:
    return f"memtui {tool.command} {tool.example}".rstrip()


async def _call(tool: AnyTool, context: Context, values: Mapping[str, object]) -> Result:
    try:
        result: Result = await tool(context, **values)
    except BadArguments as bad:
        spelled = {argument.name: syntax.spelled(argument) for argument in arguments(tool)}
        cause = "; ".join(f"{spelled.get(name, name)}: {why}" for name, why in bad.problems.items())
        raise MemtuiError(cause, bad.fix or f"See `memtui {tool.command} --help`") from None
    finally:
        await context.aclose()
    return result


def _report(result: Result, place: Place, *, as_json: bool) -> None:
    if as_json:
        output.show_json(result.model_dump(mode="json", by_alias=True))
    else:
        lines = list(result.lines())
        if step := result.next_step():
            typed = syntax.command_line(registry.find(step.command), step.args, place.words)
            lines += ["", [Span(f"Next, {step.label}:", "dim")], ["  ", Span(typed, "strong")]]
        output.show(lines, sys.stdout)
    output.warn(result.cautions())
    if place.demo and sys.stderr.isatty():
        note = "This was the demo: sample data, made anew for each command."
        output.show([[Span(note, "dim")]], sys.stderr)


def _asker() -> Callable[[Preview], Awaitable[bool]] | None:
    """A way to ask, if a person is there to see the question and to answer it."""
    screen = next((stream for stream in (sys.stderr, sys.stdout) if stream.isatty()), None)
    return partial(_ask, screen) if screen and sys.stdin.isatty() else None


async def _ask(screen: TextIO, preview: Preview) -> bool:
    output.show([[Span(preview.question, "strong")], *preview.lines], screen)
    print("Go on? [y/N] ", end="", file=screen, flush=True)
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")
