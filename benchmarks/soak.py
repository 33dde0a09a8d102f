"""`make soak`: 200 blocks a second over 50 sessions, a flapping server, and random keys."""

import argparse
import json
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks import rig
from tests.servers import ADMIN_KEY, AGENT_KEY, FAULTS, Served, seed
from tests.terminal import Terminal

RATE, SESSIONS = 200, 50
KEYS = [*"1234567jkgGbfnNyruxaecdhpiBJKot#[]sRmwl/:? ", *"\r\t\x1b" * 6, "\x7f", "soak", "\x1b[B"]
# The dashboard as it is, but for a note of each block that its feed is given, and no way out.
WATCHED = """
import os
from memtui.cli import main
from memtui.lcm.feed import Feed
from memtui.ui.app import Dashboard
log, poll = open(os.environ["SOAK_LOG"], "a", buffering=1), Feed.poll
def noted(feed, paths=None):
    update = poll(feed, paths)
    log.write("".join(f"{block.ref}\\n" for block in update.blocks))
    return update
Feed.poll, Dashboard.exit = noted, lambda *_: None
main()
"""


def write(folder: Path, stop: threading.Event, written: list[str]) -> None:
    """Some lines land in two parts."""
    rng, seqs, began = random.Random(1), Counter(), time.monotonic()
    while not stop.wait(began + len(written) / RATE - time.monotonic()):
        label = f"s-SOAK{rng.randrange(SESSIONS)}"
        seqs[label] += 1
        line = rig.block(seqs[label], f"soak {len(written)} 记忆 " * rng.randrange(1, 60))
        cut = rng.randrange(len(line)) if rng.random() < 0.1 else 0
        with (folder / f"{label}.jsonl").open("ab", buffering=0) as file:
            file.write(line[:cut])
            file.write(line[cut:])
        written.append(f"lcm:{label}:{seqs[label]}")


def flap(server: Served, rng: random.Random) -> None:
    server.recover()
    server.up()
    if (fault := rng.choice([*FAULTS, *["down"] * 3, *["well"] * 8])) == "down":
        server.down()
    elif fault != "well":
        server.fail(fault)


def soak(folder: Path, minutes: float) -> list[str]:
    """What went wrong."""
    os.chdir(folder)
    home, server, rng = rig.Home(folder / "home"), Served(), random.Random(2)
    seed(server)
    home.run("init")
    config = {
        "sgme": {
            "base_url": server.url,
            "agent_key": AGENT_KEY,
            "admin_key": ADMIN_KEY,
            "timeout_seconds": 3,
        },
        "lcm-x": {"dir": "lcm-x"},
        "memory-shaper": {"index_file": "memory/index.md"},
        "long-conversations": {"data_dir": str(home.path / "long-conversations")},
    }
    (home.path / "config.jsonc").write_text(json.dumps(config))
    home.run("index", "remember", "The soak runs for ten minutes against a flapping server.")
    home.run("handoff", "save", "Soak")
    stop, written, readings = threading.Event(), [], []
    writer = threading.Thread(target=write, args=(home.path / "lcm-x", stop, written), daemon=True)
    env = {"SOAK_LOG": str(folder / "log"), "EDITOR": "true", "HOME": str(folder)}
    with Terminal([sys.executable, "-c", WATCHED, "--home", str(home.path)], env=env) as term:
        term.wait_for("No turns yet")
        process = psutil.Process(term.process.pid)
        writer.start()
        for tenth in range(1, 11):
            end = time.monotonic() + minutes * 6
            while time.monotonic() < end:
                if term.process.poll() is not None:
                    return [f"it ended:\n{term.output[-3000:].decode(errors='replace')}"]
                if rng.random() < 0.02:
                    flap(server, rng)
                term.send(rng.choice(KEYS))
                term.watch(0.1)
                del term.output[:-3000]
            readings.append((term.megabytes(), process.num_fds(), process.num_threads()))
            print(f"{tenth * 10:3}%  {len(written):7,} blocks", end="  ")
            print("{:.1f} MB  {} descriptors  {} threads".format(*readings[-1]), flush=True)
        stop.set()
        writer.join()
        term.watch(5)
    server.close()
    seen = Counter((folder / "log").read_text().split())
    missed, doubled = len(set(written) - seen.keys()), sum(n > 1 for n in seen.values())
    print(f"{len(written):,} blocks written, {missed} missed, {doubled} doubled")
    early, late = (min(readings[part]) for part in (slice(3, 6), slice(7, 10)))
    checks = {
        "blocks were missed or doubled": missed or doubled,
        "memory grew": late[0] > early[0] * 1.1,
        "descriptors grew": late[1] > early[1] + 8,
    }
    return [name for name, failed in checks.items() if failed]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    rig.isolate()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit("\n".join(soak(Path(scratch), minutes)) or 0)
