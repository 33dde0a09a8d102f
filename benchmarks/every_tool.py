"""Every tool of the agent, and those across the systems, through each interface."""

import asyncio
import json
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks.peers import timed
from benchmarks.rig import MEMTUI, Home, Report, stand_in
from memtui import registry
from memtui.across import catalogue
from memtui.core.tool import Input
from memtui.demo.standin import StandIn
from tests.servers import seed as seed_server
from tests.terminal import Terminal
from tests.tool_cases import CASES

SHAPES = ("1 MB", "100 MB", "1 GB", "500 notes", "5,000 notes")


def calls(home: Home, standin: StandIn, ids: dict[str, str]) -> Iterator[tuple[str, dict]]:
    """Three calls of each local tool and two of SGME's, which its rate limit allows."""
    rare, label = home.rare_words[0], max(home.files, key=os.path.getsize).stem
    for number in range(3):
        entry = f"one,two,three,four,n{number} → bench.md"
        yield from {
            "status": {},
            "search": {"query": rare},
            "why": {"query": rare},
            "context": {},
            "lcm search": {"query": rare, "scope": "all"},
            "lcm expand": {"refs": f"lcm:{label}:40", "around": 2},
            "lcm recent": {},
            "lcm status": {},
            "index lint": {},
            "index show": {},
            "index add": {"line": entry},
            "index route": {"text": "Benchmarks run on a quiet machine.", "topic": "bench"},
            "handoff save": {"topic": "Benchmarks"},
            "handoff list": {},
            "handoff load": {"id": "latest"},
            "handoff prune": {"older_than_days": 3650},
        }.items()
    for _ in range(2):
        ids["todo"] = standin.add_signal("care_daily", {})
        for command, case in CASES.items():
            if command.startswith("sgme"):
                yield (
                    command,
                    {k: v.format(**ids) if isinstance(v, str) else v for k, v in case.args.items()},
                )
    yield "index rewrite", {"text": entry}


@contextmanager
def workplace(home: Home) -> Iterator[tuple[list[str], Iterator[tuple[str, dict]]]]:
    """A home that may be written to: a copy of the notes, beside the same transcripts."""
    with tempfile.TemporaryDirectory() as folder, stand_in() as (standin, url):
        for name in "memory", "long-conversations":
            shutil.copytree(home.path / name, Path(folder, name))
        config = {
            "sgme": {"base_url": url},
            "lcm-x": {"dir": str(home.path / "lcm-x")},
            "memory-shaper": {"index_file": "memory/index.md", "allow_rewrite": True},
            "long-conversations": {"data_dir": f"{folder}/long-conversations", "keep_days": 3650},
        }
        Path(folder, "config.jsonc").write_text(json.dumps(config))
        yield [MEMTUI, "--home", folder], calls(home, standin, seed_server(standin))


def through_shell(program: list[str], wanted) -> Iterator[tuple[str, float]]:
    for command, values in wanted:
        words, stdin = [], ""
        for argument in catalogue.arguments(registry.find(command)):
            value = values.get(argument.name)
            if argument.input is Input.FILE:
                words, stdin = [*words, "-"], value
            elif value is not None:
                option = [] if argument.required else [f"--{argument.name.replace('_', '-')}"]
                words += [*option, str(value[0] if argument.many else value)]
        yield command, timed([*program, *command.split(), *words], stdin, allowed=(0, 1))


def through_mcp(program: list[str], wanted) -> list[tuple[str, float]]:
    async def run() -> list[tuple[str, float]]:
        server = StdioServerParameters(
            command=MEMTUI, args=[*program[1:], "mcp"], env=dict(os.environ)
        )
        took = []
        async with Client(server) as client:
            await asyncio.sleep(1)
            for command, values in wanted:
                if (tool := registry.find(command)).agent:
                    action = {"action": catalogue.action(tool)} if "index" in command else {}
                    start = time.perf_counter()
                    result = await client.call_tool(tool.name, values | action)
                    took.append((command, time.perf_counter() - start))
                    if result.is_error:
                        raise RuntimeError(result.content)
        return took

    return asyncio.run(run())


def through_palette(program: list[str], wanted) -> Iterator[tuple[str, float]]:
    with Terminal(program) as term:
        term.watch(4)
        for command, values in wanted:
            tool = registry.find(command)
            term.send(f":{command}")
            if arguments := catalogue.arguments(tool) + [None] * tool.session:
                term.send("\r")
            for argument in arguments:
                value = values.get(argument.name) if argument else None
                if value is not None and argument.choices and not argument.many:
                    turns = argument.choices.index(value) + (argument.default is None)
                    turns -= argument.choices.index(argument.default) if argument.default else 0
                    term.send("l" * (turns % (len(argument.choices) + 1)))
                elif value is not None:
                    term.send(str(value[0] if argument.many else value))
                term.send("\t")
            term.watch(0.4)
            term.send("\r")
            took = term.wait_until(lambda text: "run again" in text or "Go ahead?" in text)
            if "Go ahead?" in term.text:
                term.send("y")
                took += term.wait_for("run again")
            yield command, took
            term.send("q")


def run(report: Report, seed: int) -> None:
    cells: dict[str, dict[str, list[str]]] = {}
    for shape in SHAPES:
        home = Home.of(shape, seed)
        home.run("lcm", "cache", "--action", "build")
        for interface in through_shell, through_mcp, through_palette:
            samples: dict[str, list[float]] = {}
            with workplace(home) as (program, wanted):
                for command, took in interface(program, wanted):
                    samples.setdefault(command, []).append(took)
            for command in cells or samples:
                took = samples.get(command)
                shown = f"{statistics.median(took) * 1000:.0f}" if took else "–"
                cells.setdefault(command, {}).setdefault(shape, []).append(shown)
    report.table("ms through the shell / MCP / the palette", *SHAPES)
    for command, row in cells.items():
        report.row(f"`{command}`", *(" / ".join(row[shape]) for shape in SHAPES))
