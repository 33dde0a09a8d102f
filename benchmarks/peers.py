"""memtui beside lnav, toolong, ripgrep and an empty Textual app."""

import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.make_home import CHINESE
from benchmarks.rig import EMPTY_APP, Home, Report, medians, peer
from tests.terminal import Terminal

NEWEST = "the-newest-block"
COLUMNS = ("case", "memtui", "peer", "result", "must reach")
TURN = json.dumps({"session": "s-BENCH", "messages": [{"role": "user", "content": "hello"}]})


def until_shown(argv: Sequence[str], needle: str, nudge: str = "") -> float:
    """Seconds from the start. `nudge` is typed every few milliseconds."""
    with Terminal(argv) as term:
        start = time.perf_counter()
        while nudge and needle not in term.text:
            if term.output:
                term.send(nudge)
            term.read(0.02)
        return time.perf_counter() - start if nudge else term.wait_for(needle, 120)


def empty_app() -> float:
    return until_shown([sys.executable, "-c", EMPTY_APP], "ready")


def timed(argv: Sequence[str], stdin: str = "", allowed: Sequence[int] = (0,)) -> float:
    start = time.perf_counter()
    done = subprocess.run(argv, input=stdin.encode(), capture_output=True, check=False)
    took = time.perf_counter() - start
    if done.returncode not in allowed:
        raise RuntimeError(f"{argv}: {done.stderr.decode()}")
    return took


def start(report: Report, seed: int) -> None:
    report.table(*COLUMNS)
    one = Home.of("1 GB file", seed)
    one.run("lcm", "cache", "--action", "erase")
    with one.appending() as append:
        append(NEWEST)
        took = medians(
            5,
            memtui=lambda: until_shown(one.command(), NEWEST),
            toolong=lambda: until_shown([peer("toolong"), str(one.files[0])], NEWEST),
            lnav=lambda: until_shown([peer("lnav"), str(one.files[0])], NEWEST, "G"),
        )
    for name in "toolong", "lnav":
        report.faster("newest block on screen, one 1 GB file", took["memtui"], name, took[name], 2)

    small, large = Home.of("1 MB", seed), Home.of("1 GB", seed)
    with small.appending() as append_small, large.appending() as append_large:
        append_small(NEWEST), append_large(NEWEST)
        took = medians(
            15,
            small=lambda: until_shown(small.command(), NEWEST),
            large=lambda: until_shown(large.command(), NEWEST),
            empty=empty_app,
            capture=lambda: timed(large.command("capture"), TURN),
            context=lambda: timed(large.command("context", "--session", "s-BENCH")),
        )
    (large.path / "lcm-x/s-BENCH.jsonl").unlink()
    what = "first screen with data, 1 GB in 2,000 files"
    report.faster(what, took["large"], "empty Textual app", took["empty"], 1 / 2)
    report.faster(what, took["large"], "memtui on 1 MB", took["small"], 1 / 1.2)
    for name in "capture", "context":
        report.faster(f"`memtui {name}`", took[name], "empty Textual app", took["empty"], 1)


def tail(report: Report, seed: int) -> None:
    home, rng = Home.of("1 GB", seed), random.Random(seed)
    home.run("lcm", "cache", "--action", "build")

    def latency(argv: Sequence[str]) -> float:
        with home.appending() as append:
            append(NEWEST)
            with Terminal(argv) as term:
                term.wait_for(NEWEST)
                term.watch(3)
                samples = []
                for number in range(40):
                    term.watch(rng.uniform(0.1, 0.25))
                    term.restart_clock()
                    append(f"landed-{number}.")
                    samples.append(term.wait_for(f"landed-{number}."))
        return statistics.median(samples)

    ours, theirs = latency(home.command()), latency([peer("toolong"), str(home.files[0])])
    report.table(*COLUMNS)
    report.faster("append to screen", ours, "toolong", theirs, 3)


def last_key(term: Terminal, query: str) -> float:
    """Seconds from the query's last key to its finished page of hits."""

    def answered(typed: str) -> Callable[[str], object]:
        return lambda text: f"/ {typed} " in text and re.search(r"\d\+? hits? ─", text)

    term.send(f"\x15{query[:-1]}")
    if query[:-1].strip():
        term.wait_until(answered(query[:-1].rstrip()))
    term.watch(0.15)
    term.send(query[-1])
    return term.wait_until(answered(query), what=query)


def ripgrep(home: Home, query: str) -> float:
    """It lists no hit in order, so it has to finish. Of several words it gets the longest."""
    word = max(query.split(), key=len)
    command = [peer("rg"), "-iF", "--count", "--", word, str(home.path / "lcm-x")]
    return timed(command, allowed=(0, 1))


def search(report: Report, seed: int) -> None:
    home, rng = Home.of("1 GB", seed), random.Random(seed)
    common = ["return", "import", "value", "object", "string", "error", "class", "self", "name"]
    absent = ["quokkafied", "kubernetes", "xylophonist", "zeppelin", "terraform", "marmalade"]

    def some(choices: Sequence[str], count: int = 3) -> list[str]:
        return rng.sample(choices, count)

    kinds = {
        "a common word": (some(common, 5), 3),
        "a long word in one block": (home.rare_words, 3),
        "a long word in none": (some(absent, 5), 3),
        "a short word": (some(["zq", "qj", "xyz", "io", "jq", "k8s", "fd", "qzx"], 5), 2),
        "Chinese": ([*("".join(some(CHINESE, n)) for n in (1, 2, 3)), "鳄鱼", "发票"], 2),
        "punctuation": (some(["->", "!=", "[:-1]", "%%s", "?!", "~~>", "):", "@@"], 5), 2),
        "several words": (
            [" ".join(some(common, n)) for n in (2, 3, 4)]
            + [f"{rng.choice(common)} {word}" for word in (home.rare_words[0], absent[0])],
            2,
        ),
    }
    report.table(*COLUMNS)
    home.run("lcm", "cache", "--action", "build")
    with home.dashboard() as term:
        term.send("/")
        slowest = (0.0, "", 0.0)
        for kind, (queries, times) in kinds.items():
            each = {
                q: medians(3, ours=lambda q=q: last_key(term, q), rg=lambda q=q: ripgrep(home, q))
                for q in queries
            }
            ours, rg = (
                statistics.median(took[who] for took in each.values()) for who in ("ours", "rg")
            )
            report.faster(f"last key to a page of hits: {kind}", ours, "ripgrep", rg, times)
            slowest = max(slowest, *((t["ours"], q, t["rg"]) for q, t in each.items()))
    report.faster(f"the slowest of those, `{slowest[1]}`", slowest[0], "ripgrep", slowest[2], 2)

    oldest = min((json.loads(line) for path in home.files for line in _first(path)), key=_at)
    word = oldest["text"][-12:]

    took = medians(
        9,
        pasted=lambda: uncached(home, word, " 1 hit "),
        typed=lambda: uncached(home, word, " 1 hit ", typed=len(word) - 1),
        rg=lambda: ripgrep(home, word),
    )
    for how in "pasted", "typed":
        what = f"no cache yet, the hit in the oldest output, the word {how}"
        report.faster(what, took[how], "ripgrep", took["rg"], 1 / 3)


def uncached(home: Home, word: str, expected: str, typed: int = 0) -> float:
    """That many letters are `typed` at ten a second, and the rest is pasted and timed."""
    home.run("lcm", "cache", "--action", "erase")
    with Terminal(home.command()) as term:
        term.wait_for(" session")
        term.watch(1.5)
        term.send("/")
        term.watch(0.3)
        for key in word[:typed]:
            term.send(key)
            term.watch(0.1)
        term.send(f"\x1b[200~{word[typed:]}\x1b[201~")
        took = term.wait_until(lambda text: f"/ {word} " in text and expected in text, what=word)
        if b"searching " not in term.output:
            raise RuntimeError(f"{term.text}\nno progress was shown")
        return took


def behind(report: Report, seed: int) -> None:
    """The searches at which memtui is weakest. They have no target."""

    def compare(what: str, home: Home, word: str, ours: Callable[[], float]) -> None:
        took = medians(5, ours=ours, rg=lambda: ripgrep(home, word))
        report.faster(what, took["ours"], "ripgrep", took["rg"])

    report.table(*COLUMNS[:-1])
    many, one, absent = Home.of("1 GB", seed), Home.of("1 GB file", seed), "quokkafied"
    what = "no cache yet, a common word, until the order is final"
    compare(what, many, "return", lambda: uncached(many, "return", "+ hits"))
    many.run("lcm", "cache", "--action", "build")
    command = many.command("lcm", "search", absent, "--scope", "all")
    compare("`memtui lcm search` from the shell, cached", many, absent, lambda: timed(command))
    one.run("lcm", "cache", "--action", "build")
    with one.appending() as append, one.dashboard() as term:
        term.send("/")

        def after_an_append() -> float:
            term.send(f"\x15{absent[:-1]}")
            term.watch(1)
            append("one more")
            term.watch(0.2)
            term.send(absent[-1])
            return term.wait_until(lambda text: f"/ {absent} " in text and " 0 hits " in text)

        compare("the first search after an append to one 1 GB file", one, absent, after_an_append)


def _first(path: Path) -> list[bytes]:
    """The first tool output of a file, which ends in a word that occurs nowhere else."""
    with path.open("rb") as file:
        return [found] if (found := next((x for x in file if b'"role":"tool"' in x), None)) else []


def _at(block: dict) -> str:
    return block["at"]
