"""The commands that are about memtui itself."""

import asyncio
import gc
import signal
from typing import Literal

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete
from pydantic import Field

from memtui import registry
from memtui.across.catalogue import Catalogue, catalogue
from memtui.cli import syntax
from memtui.cli.commands import ToolCommand
from memtui.cli.place import Place, die_on
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.tool import Args, Done, tool


@tool("tools", "tools", example="--json")
async def tools(context: Context, args: Args) -> Catalogue:
    """List every tool with its command.

    With --json, each comes with the schema of its arguments.
    """
    return catalogue(registry.every())


class Shell(Args):
    shell: Literal["bash", "zsh", "fish"] = Field(description="bash, zsh or fish")


@tool("completion", "completion", example="bash >> ~/.bashrc")
async def completion(context: Context, args: Shell) -> Done:
    """Print the script that turns on tab completion.

    Add it to ~/.bashrc or ~/.zshrc, or save it as ~/.config/fish/completions/memtui.fish.
    """
    script = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[args.shell]
    return Done(message=script(click.Command("memtui"), {}, "memtui", "_MEMTUI_COMPLETE").source())


@click.command(epilog="\b\nExample:\n  memtui mcp --agent-id my-agent")
@click.option(
    "--session",
    type=syntax.session_id,
    metavar="ID",
    help="The agent's session. Without it, the lcm tools cover all sessions.",
)
@click.option(
    "--agent-id",
    metavar="ID",
    default="memtui-mcp",
    help="The id under which signals are pulled. Default: memtui-mcp.",
)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)  # MCP is JSON anyway
@click.pass_obj
def mcp(place: Place, /, session: str | None, agent_id: str) -> int:
    """Serve the agent's tools over MCP, on stdin and stdout."""
    if not agent_id.strip():
        raise MemtuiError("--agent-id is blank", "Give the agent a name, or leave it out")
    with place.opened(live=True) as (options, close):
        die_on(signal.SIGINT, close)
        from memtui.mcp.server import serve

        gc.freeze()
        gc.enable()
        asyncio.run(serve(options, session, agent_id))
    return 0


COMMANDS = {"mcp": mcp, "tools": ToolCommand(tools), "completion": ToolCommand(completion)}
