"""The cache at its real sizes, built by a real child process."""

import asyncio
import pickle
import random
import subprocess
import sys

import pytest

from memtui.core import writes
from memtui.core.errors import MemtuiError
from memtui.core.home import Options
from memtui.lcm import cache, upkeep
from memtui.lcm.cache import Cache
from memtui.lcm.search import Query, search
from memtui.lcm.store_tools import lcm_cache
from memtui.lcm.tools import lcm_status
from tests.lcm.samples import append, build, line, refs
from tests.support import contents, context


@pytest.fixture
def large(folder):
    rng = random.Random(0)
    for number in range(10):
        said = f"confidential only{number}here " + rng.randbytes(200).hex() * 25
        (folder / f"s{number}.jsonl").write_bytes(b"".join(line(n, said) for n in range(1, 100)))
    return folder


async def test_the_cache_is_small_private_holds_no_text_and_shrinks(large):
    run, before = context(), contents(large.parent)
    assert (await lcm_cache(run)).next_step().args == {"action": "build"}
    state = await lcm_cache(run, action="build")
    assert state.covered == state.store_size and 0 < state.size < 0.15 * state.store_size
    assert contents(large.parent) == before
    for path in run.shared(Cache).folder.iterdir():
        assert path.stat().st_mode & 0o077 == path.parent.stat().st_mode & 0o077 == 0
        assert b"onfi" not in path.read_bytes()
    assert (await lcm_status(run)).blocks == 990

    (large / "s0.jsonl").unlink()
    assert 0 < build().size() < 0.95 * state.size
    (large / "s1.jsonl").unlink()
    (large / "s2.jsonl").unlink()
    assert build().files() == []


async def test_two_builders_and_a_search_share_the_cache(large):
    run = context()
    builders = asyncio.gather(upkeep.build(run), upkeep.build(context()))
    while not builders.done():
        assert refs((await search(run, Query(["only3here"], limit=1))).blocks) == ["lcm:s3:99"]
        await asyncio.wait([builders], timeout=0.05)
    await builders
    assert len(run.shared(Cache).files()) == 2
    assert (await lcm_cache(run, action="erase")).size == 0


async def test_upkeep_builds_only_when_there_is_work(large, monkeypatch):
    run, builds, rounds = context(), [], asyncio.Queue()
    plan = Cache.plan

    async def build_here(_):
        builds.append(build())

    async def some_rounds():
        while not rounds.empty():
            rounds.get_nowait()
        for _ in range(8):
            await rounds.get()

    loop = asyncio.get_running_loop()
    shared = run.shared(Cache)
    shared.plan = lambda *a: (loop.call_soon_threadsafe(rounds.put_nowait, 0), plan(shared, *a))[1]
    monkeypatch.setattr(upkeep, "build", build_here)
    monkeypatch.setattr(upkeep, "EVERY", 0)
    task = asyncio.create_task(upkeep.keep_fresh(run))
    await some_rounds()
    append(large / "s0.jsonl", line(100))
    await some_rounds()
    assert len(builds) == 1
    append(large / "s0.jsonl", line(101, "x" * cache.BATCH))
    await some_rounds()
    assert len(builds) == 2
    task.cancel()


def test_many_small_segments_are_merged(folder, tiny_cache):
    for seq in range(1, 25):
        append(folder / "s.jsonl", line(seq))
        assert len(build().files()) <= cache.MOST_SMALL_SEGMENTS + 2


def test_the_builder_ends_with_its_parent(large):
    with (
        writes.locked(context().shared(Cache).folder),  # which keeps it from finishing
        subprocess.Popen(
            [sys.executable, "-m", "memtui.lcm.builder"], stdin=-1, stderr=-1
        ) as child,
    ):
        child.stdin.write(pickle.dumps(Options()))
        child.stdin.close()
        assert (child.wait(20), child.stderr.read()) == (1, b"")


async def test_search_goes_on_when_the_cache_cannot_be_written(large, scratch):
    (scratch / ".cache").touch()
    with pytest.raises(MemtuiError, match="cache was not built"):
        await upkeep.build(context())
    assert refs((await search(context(), Query(["only3here"], limit=1))).blocks) == ["lcm:s3:99"]


def test_searching_does_not_load_numpy():
    code = "import sys, memtui.lcm.store_tools; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"False\n"
