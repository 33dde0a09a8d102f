"""How the dashboard feels, and what it costs to leave open."""

import json
import os
import statistics
import subprocess
import time

from benchmarks.rig import Home, Report, ms, stand_in

ESC = "\x1b"
# The keys that are timed in each place, after the keys that lead there.
WALKS = {
    "Overview": ("1", "jjk\t\t\t\t"),
    "Sessions, the list": ("2", "jjG bg b"),
    "Sessions, the transcript": ("2\r", "kkbbg  ]][G"),
    "Sessions, opening a block": ("2\r", f"\r{ESC}k" * 3),
    "Memory": ("3", "jjk"),
    "Index": ("5", "jjG bg"),
    "Briefs": ("6", "jjG bg"),
    "Next turn": ("7", "jjjkk"),
    "between tabs": ("1", "2567"),
    "the palette": ("1", f":index{ESC}"),
}


def keys(report: Report, seed: int) -> None:
    shapes = ("1 MB", "1 GB", "1 GB file", "10,000 sessions", "5,000 notes")
    cells: dict[str, list[tuple[str, bool]]] = {}
    for shape in shapes:
        home = Home.of(shape, seed)
        home.run("lcm", "cache", "--action", "build")
        with stand_in() as (standin, url), home.dashboard("--sgme-url", url) as term:
            for number in range(300):
                standin.add_memory(f"The user knows fact number {number}.", ["facts"])
            visit = max(filter(None, (term.answer(key) for key in "234567")))
            cells.setdefault("a tab's first visit, the slowest", []).append(
                (ms(visit), visit < 0.1)
            )
            for place, (lead, walk) in WALKS.items():
                term.send(lead)
                term.watch(0.7)
                timings = [[term.answer(key) for key in walk] for _ in range(3)]
                # A key that changes nothing counts as 0, or a chance poll would be its time.
                slowest = max(
                    statistics.median(took or 0 for took in again)
                    for again in zip(*timings, strict=True)
                )
                cells.setdefault(place, []).append(
                    (ms(slowest) if slowest else "–", slowest < 0.05)
                )
                term.send(ESC)
                term.watch(0.1)
            memory = term.megabytes()
            cells.setdefault("private memory after all that", []).append(
                (f"{memory:.0f} MB", memory < 100)
            )
    report.table("the slowest key (must reach 50 ms; a first visit 100 ms)", *shapes)
    for place, row in cells.items():
        report.row(place, *(shown for shown, _ in row), met=all(met for _, met in row))


def _build_cache(report: Report, home: Home) -> None:
    home.run("lcm", "cache", "--action", "erase")
    began = time.perf_counter()
    command = home.command("lcm", "cache", "--action", "build", "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        built = json.load(process.stdout)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e6  # of it or its child
    report.row("building the cache", f"{time.perf_counter() - began:.0f} s", "–")
    report.row("the builder's peak memory", f"{peak:.0f} MB", "300 MB", met=peak < 300)
    share = built["size"] / built["store_size"]
    report.row("the cache's share of the store", f"{share:.1%}", "15%", met=share < 0.15)


def cost(report: Report, seed: int) -> None:
    home = Home.of("1 GB", seed)
    report.table("on 1 GB in 2,000 files", "memtui", "must reach")
    home.run("lcm", "cache", "--action", "erase")
    with home.dashboard() as term:  # the cache is being built meanwhile
        term.send("/")
        samples = []
        for word in home.rare_words:
            term.send("\x15")
            for length in range(1, len(word) + 1):
                term.watch(0.05)
                term.send(word[length - 1])
                samples.append(term.wait_for(f"/ {word[:length]} "))
        slow = statistics.quantiles(samples, n=20)[-1]
        report.row(
            "a key during a scan and a cache build, 95th percentile",
            ms(slow),
            "50 ms",
            met=slow < 0.05,
        )

    _build_cache(report, home)

    with stand_in() as (standin, url), home.dashboard("--sgme-url", url) as term:
        standin.add_session("nodecode-bench", [("ask", "answer")])
        term.watch(10)
        idle = term.watch(60)
        report.row(
            "idle with SGME polled, CPU", f"{idle.cpu_share:.2%}", "1%", met=idle.cpu_share < 0.01
        )
        sent = idle.bytes_per_second
        report.row("idle, sent to the terminal", f"{sent:.0f} B/s", "200 B/s", met=sent < 200)
        sizes = [term.megabytes()]
        with home.appending() as append:
            for _ in range(3):
                for number in range(1000):
                    append(f"steady tail {number} " * 40)
                    term.watch(0.01)
                sizes.append(term.megabytes())
        shown = ", ".join(f"{size:.1f}" for size in sizes)
        flat = max(sizes) < 100 and sizes[-1] - sizes[1] < 2
        report.row(
            "private memory, idle and after each 1,000 appends",
            f"{shown} MB",
            "100 MB, flat",
            met=flat,
        )
