"""`memtui` itself: the options that say where things are, and the dashboard."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from memtui.cli import output, place
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.home import Options

GROUPS = {
    "lcm": "Search and read the transcripts.",
    "index": "Check and repair the keyword index and its topic files.",
    "handoff": "Save, read and prune handoff briefs.",
    "sgme": "Ask the SGME memory server.",
}
_EXAMPLES = """\b
Examples:
  memtui --demo             try the dashboard on sample data
  memtui status             what needs attention
  memtui why canary first   where a fact stops on its way to the agent

Exit status: 0 done, 1 a check found an error, 2 refused or failed."""
_FOLDER = click.Path(file_okay=False, readable=False)
_FILE = click.Path(dir_okay=False, readable=False)


class Commands(click.Group):
    """Commands that are made from the registry when they are asked for."""

    @property
    def prefix(self) -> str:
        return f"{self.name} " if self.name in GROUPS else ""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from memtui.cli import commands

        return commands.names(self.prefix)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not self.prefix and cmd_name in GROUPS:
            return Commands(cmd_name, help=GROUPS[cmd_name])
        from memtui.cli import commands

        return commands.named(self.prefix + cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:
            names = self.list_commands(ctx)
            raise click.NoSuchCommand(args[0], possibilities=names, ctx=ctx) from None


@click.group(
    "memtui",
    cls=Commands,
    invoke_without_command=True,
    epilog=_EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--home", type=_FOLDER, metavar="DIR", help="The Nodecode home to use.")
@click.option("-p", "--profile", metavar="NAME", help="The Nodecode profile whose home to use.")
@click.option("--demo", is_flag=True, help="Use a sample home and a stand-in SGME.")
@click.option("--sgme-url", metavar="URL", help="The SGME server, whatever the config says.")
@click.option("--lcm-dir", type=_FOLDER, metavar="DIR", help="The transcripts, likewise.")
@click.option("--index-file", type=_FILE, help="The keyword index, likewise.")
@click.option("--briefs-dir", type=_FOLDER, metavar="DIR", help="The briefs, likewise.")
@click.version_option(package_name="memtui", message="memtui %(version)s")
@click.pass_context
def memtui(ctx: click.Context, /, demo: bool, **given: Any) -> int:
    """A dashboard for an AI agent's memory. With a command, it prints and exits."""
    for name, value in given.items():
        if value is not None and not value.strip():  # as from a variable that is not set
            raise MemtuiError(f"--{name.replace('_', '-')} is blank", "Give it a value")
        if value and name not in ("profile", "sgme_url"):
            given[name] = Path(os.path.expanduser(value))
    where = ctx.obj = place.Place(Options(**given), demo)
    if ctx.invoked_subcommand:
        return 0
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise MemtuiError(
            "The dashboard needs a terminal",
            "Run `memtui status` for the same verdict as text, or connect with `ssh -t`",
        )
    with where.opened(live=True) as (options, close):
        from memtui.ui import launch

        return launch.run(options, close)


def run(arguments: list[str]) -> int:
    """Run a command line, and give its exit status."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if (stream := getattr(sys, name)) is None:  # closed, as by `<&-`
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
        elif mode == "w":
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        return int(memtui.main(arguments, "memtui", standalone_mode=False))
    except click.Abort:
        return 130
    except click.exceptions.NoArgsIsHelpError as error:
        output.write(sys.stderr, error.format_message())
    except click.UsageError as error:
        output.refuse(_usage_error(error))
    except MemtuiError as error:
        output.refuse(error)
    except OSError as error:
        output.refuse(from_os_error(error))
    except Exception as error:
        from memtui.core import crash

        output.write(sys.stderr, crash.report(error))
    return 2


def _usage_error(error: click.UsageError) -> MemtuiError:
    command = error.ctx.command_path if error.ctx else "memtui"
    fix = f"See `{command} --help`"
    if isinstance(error, click.NoSuchOption):
        name = error.option_name
        if any(name in param.opts for param in memtui.params):
            return MemtuiError(
                f"{name} goes before the command",
                f"Write `memtui {name} …{command.removeprefix('memtui')}`",
            )
        if name == "--json":
            return MemtuiError("--json goes after the command", "Write `memtui status --json`")
        if error.ctx and any(isinstance(p, click.Argument) for p in error.ctx.command.params):
            fix += ", or put -- before it if it is part of the text"
    message = " ".join(error.format_message().split()).rstrip(".")
    if message.endswith(("?", "?)")):  # a suggestion, which is the fix
        cause, _, suggestion = message.rpartition(". ")
        message, fix = cause, suggestion.strip("(?)").replace("Did you mean", "Try")
    return MemtuiError(message, fix)
