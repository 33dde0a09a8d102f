import tempfile
import time
from contextlib import closing

import pytest

from memtui import demo, registry
from memtui.core import settings
from memtui.core.context import Context
from memtui.core.server_settings import DEV_ADMIN_KEY, DEV_AGENT_KEY
from memtui.demo import arrivals
from memtui.lcm.store import Store
from tests.support import contents


@pytest.fixture
def started():
    with closing(demo.start(live=False)) as started:
        yield started


@pytest.fixture
async def run(started):
    context = Context(settings.load(started.options))
    yield lambda command, **values: registry.find(command)(context, **values)
    await context.aclose()


@pytest.mark.parametrize("verdict", demo.QUERIES)
async def test_it_holds_an_example_of_each_verdict(run, verdict):
    assert (await run("why", query=demo.QUERIES[verdict])).verdict == verdict


async def test_the_sample_has_something_for_every_pane(run):
    codes = {problem.code for problem in (await run("index lint")).problems}
    assert codes == {"ascii-arrow", "past-budget", "missing-topic", "orphan-topic"}
    briefs = (await run("handoff list")).briefs
    assert [brief.pending for brief in briefs] == [True, False, False, False, False]
    assert briefs[-1].fate.endswith(" h")
    status = await run("lcm status")
    assert (status.sessions, status.skipped_lines) == (12, 0)
    clipped, failed = (await run("lcm expand", refs="s-BN05RG3U:2 s-BN05RG3U:3")).blocks
    assert clipped.clipped and failed.failed
    assert len((await run("sgme signals")).signals) == 2
    assert "Demo" in (await run("context", peek=True)).text


async def test_it_uses_none_of_the_users_files_or_keys(home, scratch, tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    for name in ("SGME_AGENT_KEY", "SGME_ADMIN_KEY", "SGME_BEARER_TOKEN"):
        monkeypatch.setenv(name, "the-users-own")
    before, started = contents(scratch), demo.start(live=False)
    context = Context(settings.load(started.options))
    await registry.find("handoff save")(context, topic="Try it")
    await registry.find("sgme stats")(context)
    await registry.find("sgme signal-pull")(context)
    await context.aclose()
    assert {request.key for request in started.standin.log} <= {DEV_AGENT_KEY, DEV_ADMIN_KEY}
    assert "the-users-own" not in str(started.standin.log)
    started.close()
    started.close()
    assert contents(scratch) == before and contents(temporary) == {}


def test_turns_keep_arriving_in_order(monkeypatch):
    monkeypatch.setattr(arrivals, "SECONDS_A_BLOCK", 0.001)
    with closing(demo.start()) as started:
        store, deadline = Store(settings.load(started.options)), time.monotonic() + 30
        copy = started.standin.session("nodecode-s-7F3AJ4YN")
        while len(copy.messages) < 12 and time.monotonic() < deadline:
            time.sleep(0.01)
        with store.open("s-7F3AJ4YN") as transcript:
            seqs = [block.seq for block in transcript.forward()]
        assert len(seqs) > 20 and seqs == list(range(1, len(seqs) + 1))
        assert "s-5GY0WQ8L" in store.listing().sessions
    assert not started.options.demo.exists()
