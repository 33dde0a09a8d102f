"""`python -m memtui.cli.reference` prints docs/tools.md."""

from collections.abc import Iterator

import click

from memtui import registry
from memtui.across.catalogue import action, arguments, by_name
from memtui.cli import own, root, syntax
from memtui.cli.commands import ToolCommand, example
from memtui.core.tool import AnyTool

_OPENING = """\
# Tools

<!-- Made from the tools' definitions by `make docs`. -->

Every tool runs from the palette (`:`) and as a command. Those marked MCP are also served by
`memtui mcp`; see [agents.md](agents.md).

- Required arguments are positional. The others are options, repeated for a list. In the palette
  and over MCP they are spelled in snake case: `--next-step` is `next_step`.
- A reference as it is printed, such as `brief:release-1.5`, may stand for the id that it holds.
- Text may start with `-`. Put `--` before a word that looks like an option: `search -- --force`.
- Every command takes `--json`, in which times are the stored UTC. Warnings and errors go to stderr.
- A command that asks first on a terminal acts without asking off one, or with `--yes`.
- "This session" is `--session`, else the one written to last.
- The exit status is 0 when done, also with no hits; 1 when `status` or `index lint` finds an error;
  2 when the command was refused or failed.

These options go before the command:
"""


def page() -> str:
    return "\n".join(_lines()).rstrip()


def _lines() -> Iterator[str]:
    yield _OPENING
    yield from _options(root.memtui)
    tools = [*registry.every(), own.tools, own.completion]
    yield "## All commands\n\n| command | tool | MCP | does |\n| --- | --- | --- | --- |"
    for tool in tools:
        link = f"[`{tool.command}`](#{tool.command.replace(' ', '-')})"
        yield f"| {link} | `{tool.name}` | {'yes' if tool.agent else ''} | {tool.summary} |"
    yield f"| [`mcp`](#mcp) | | | {own.mcp.help} |\n"
    named = by_name(tools)
    for tool in tools:
        yield from _section(tool, shares_name=len(named[tool.name]) > 1)
    yield f"## mcp\n\n{own.mcp.help}\n"
    yield from _options(own.mcp)


def _section(tool: AnyTool, *, shares_name: bool) -> Iterator[str]:
    name = f"`{tool.name}`" + (f", action `{action(tool)}`" if shares_name else "")
    yield f"## {tool.command}\n\n{tool.description}\n"
    yield f"Tool: {name}{', on MCP' if tool.agent else ''}. Effect: {tool.effect.value}.\n"
    yield f"```sh\n{example(tool)}\n```\n"
    required = [(syntax.spelled(a), syntax.explained(a)) for a in arguments(tool) if a.required]
    yield from _options(ToolCommand(tool), required)


def _options(command: click.Command, first: list[tuple[str, str]] | None = None) -> Iterator[str]:
    context = click.Context(command)
    rows = (first or []) + [
        record
        for param in command.params
        if isinstance(param, click.Option) and param.name not in ("json", "yes")
        if (record := param.get_help_record(context))
    ]
    if rows:
        yield "| argument | meaning |\n| --- | --- |"
        for name, meaning in rows:
            yield "| " + " | ".join(c.replace("|", "\\|") for c in (f"`{name}`", meaning)) + " |"
        yield ""


if __name__ == "__main__":
    print(page())
