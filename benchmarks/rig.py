"""What every benchmark needs: homes, peers, a private environment, and a table to report in."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from memtui.core import text, times
from memtui.demo.standin import Server, StandIn
from tests.terminal import Terminal

ROOT = Path(__file__).parent.parent
WORK = ROOT / ".bench"
MEMTUI = str(Path(sys.executable).with_name("memtui"))
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("ready")
Empty().run()
"""
SHAPES = {
    "1 MB": ["--megabytes", "1"],
    "100 MB": ["--megabytes", "100"],
    "1 GB": ["--megabytes", "1000"],
    "1 GB file": ["--megabytes", "1000", "--sessions", "1"],
    "10,000 sessions": ["--megabytes", "100", "--sessions", "10000"],
    "500 notes": ["--megabytes", "1", "--briefs", "500", "--entries", "500"],
    "5,000 notes": ["--megabytes", "1", "--briefs", "5000", "--entries", "5000"],
}


def isolate() -> None:
    """Keep every program away from the user's own files and keys, and compile the bytecode."""
    for name in list(os.environ):
        if name.startswith(("XDG_", "SGME_", "NODECODE_", "PYTHONDONTWRITE")):
            del os.environ[name]
    (user := WORK / "user").mkdir(parents=True, exist_ok=True)
    os.environ.update(HOME=str(user), COLORTERM="truecolor")
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "memtui"], check=True)


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def of(cls, shape: str, seed: int) -> "Home":
        """Made once for each seed, and read into the page cache."""
        path = WORK / f"{shape.replace(' ', '-').replace(',', '')}-{seed}"
        if not (made := path.with_suffix(".json")).exists():
            shutil.rmtree(path, ignore_errors=True)
            maker = [sys.executable, ROOT / "benchmarks/make_home.py", path, "--seed", str(seed)]
            made.write_bytes(subprocess.check_output([*maker, *SHAPES[shape]]))
        home = cls(path)
        subprocess.run(["cat", *home.files], stdout=subprocess.DEVNULL, check=True)
        return home

    @property
    def files(self) -> list[Path]:
        return sorted((self.path / "lcm-x").iterdir())

    @property
    def rare_words(self) -> list[str]:
        return json.loads(self.path.with_suffix(".json").read_text())["rare_queries"]

    def command(self, *arguments: str) -> list[str]:
        return [MEMTUI, "--home", str(self.path), *arguments]

    def run(self, *arguments: str) -> str:
        return subprocess.check_output(
            self.command(*arguments), stdin=subprocess.DEVNULL, text=True
        )

    @contextmanager
    def dashboard(self, *options: str) -> Iterator[Terminal]:
        """The dashboard, once it has finished starting."""
        with Terminal(self.command(*options)) as term:
            term.wait_for(" session")
            term.watch(3)
            yield term

    @contextmanager
    def appending(self) -> Iterator[Callable[[str], None]]:
        """Appends blocks to one session, and takes them off again."""
        path = self.files[0]
        before = path.stat()
        try:
            with path.open("ab", buffering=0) as file:
                yield lambda said: file.write(block(10**7, said))
        finally:
            os.truncate(path, before.st_size)
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def block(seq: int, said: str) -> bytes:
    at = times.stamp(times.now(), "milliseconds")
    return text.json_line(
        {"seq": seq, "at": at, "turn": "t", "role": "user", "name": "", "text": said}
    )


@contextmanager
def stand_in() -> Iterator[tuple[StandIn, str]]:
    standin = StandIn()
    standin.rate_limit = 0
    with Server(standin) as server:
        yield standin, server.url


def peer(name: str) -> str:
    if name == "toolong":  # it needs an older Textual, so it gets an environment of its own
        if not (program := WORK / "toolong/bin/tl").exists():
            venv.create(WORK / "toolong", with_pip=True)
            subprocess.run([program.with_name("pip"), "install", "-q", "toolong"], check=True)
        return str(program)
    return shutil.which(name) or sys.exit(f"Install {name}, from your system's packages.")


def medians(runs: int, **measures: Callable[[], float]) -> dict[str, float]:
    """Rivals take turns, so that a busy moment hits them alike. A first run of each is dropped."""
    rounds = [[measure() for measure in measures.values()] for _ in range(runs + 1)][1:]
    return dict(zip(measures, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.01 else 0}f} ms"


class Report:
    """Prints Markdown rows as they are measured, and remembers the targets that were missed."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def table(self, *columns: str) -> None:
        print(f"\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}", flush=True)

    def row(self, *cells: str, met: bool = True) -> None:
        print(f"| {' | '.join(cells)}{'' if met else ' **missed**'} |", flush=True)
        self.missed += [cells[0]] * (not met)

    def faster(self, what: str, ours: float, name: str, theirs: float, times: float = 0) -> None:
        """`times` under 1 allows being slower, and 0 sets no target."""
        ratio = theirs / ours
        ahead = times > 1 or (ratio >= 1 and not times)
        result = f"{ratio:.1f}× faster" if ahead else f"{1 / ratio:.2f}× the time"
        cells = [what, ms(ours), f"{name} {ms(theirs)}", result]
        if times:
            cells.append(f"{times:g}× faster" if ahead else f"{1 / times:.3g}× the time")
        self.row(*cells, met=ratio >= times)
