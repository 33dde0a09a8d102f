import asyncio
from datetime import timedelta

import pytest
import time_machine

from memtui import registry
from memtui.core import times
from memtui.demo.standin.store import stamp
from memtui.sgme import tools
from memtui.sgme.client import Client
from memtui.sgme.transcript import Message
from memtui.sgme.watch import Watcher, read_once
from tests.servers import ADMIN_KEY, AGENT_KEY, answers

TURN = [("ask", "answer")]
KEYS = {
    "both": {},
    "agent only": {"admin_key": None},
    "one for both": {"agent_key": ADMIN_KEY},
}


class Watching:
    """A watcher on a clock that jumps from poll to poll."""

    def __init__(self, context, clock):
        self.watcher, self.clock, self.readings = Watcher(context.shared(Client)), clock, []

    async def go(self, seconds=1, asked=False):
        end = self.clock.now + seconds
        while self.clock.now < end:
            await self.watcher.step(self.readings.append, asked=asked)
            self.clock.now += self.watcher.interval
        return self.readings[-1]


@pytest.fixture
def watch(connect, clock):
    return lambda **members: Watching(connect(**members), clock)


def last_refined(sgme, hours_ago):
    sgme.sessions.clear()
    sgme.add_session("old", TURN, hours_ago=hours_ago)


async def test_off_sends_nothing(watch):
    reading = await watch().go(asked=True)
    assert (reading.state, reading.findings) == ("off", ())
    assert "config.jsonc" in reading.reason


async def test_a_healthy_reading(sgme, watch):
    reading = await watch().go(15)
    assert (reading.state, reading.version, reading.model) == ("idle", "2.0.7", "demo-chat")
    assert (reading.memories, reading.queue_history, len(reading.reply_ms)) == (5, (0, 0, 0), 3)
    assert [signal.describe().kind for signal in reading.signals] == ["overwork", "todo due"]
    assert ("habits", 2) in reading.dimensions
    assert reading.findings == ()


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize(
    ("refined", "status", "started", "last_message", "state"),
    [
        (50, "refined", 50, 50, "idle"),
        (50, "new", 0.1, 0.1, "working"),
        (50, "new", 30, 0.1, "working"),
        (1, "new", 30, 30, "working"),
        (3, "new", 30, 3, "stuck"),
        (1, "error", 1, 1, "degraded"),
    ],
)
async def test_states(sgme, connect, keys, refined, status, started, last_message, state):
    last_refined(sgme, refined)
    file_id = sgme.add_session("other", TURN, status=status, hours_ago=started)
    sgme.sessions[file_id].messages.append(Message(stamp(last_message), "user", "more"))
    reading = await read_once(connect(**KEYS[keys]).shared(Client))
    assert reading.state == state
    assert bool(reading.findings) == (state in ("stuck", "degraded"))
    assert sgme.calls("/v1/health") == []


@pytest.mark.parametrize(("status", "command"), [("new", "refine"), ("error", "retry")])
async def test_the_proposed_step_ends_the_fault(sgme, connect, status, command):
    last_refined(sgme, 26)
    sgme.add_session("waits", TURN, status=status, hours_ago=26)
    context = connect()
    (finding,) = (await read_once(context.shared(Client))).findings
    assert finding.step.command == f"sgme {command}"
    await registry.find(finding.step.command)(context, **finding.step.args)
    assert (await read_once(context.shared(Client))).state == "idle"


@pytest.mark.parametrize("keys", KEYS)
async def test_polling_stays_under_fifteen_a_minute_and_changes_nothing(sgme, watch, clock, keys):
    last_refined(sgme, 3)
    sgme.add_session("waits", TURN, status="new", hours_ago=3)
    sent, events = [], dict(sgme.events)

    def timed(served, exchange, request):
        sent.append((clock.now, request.key))
        exchange.reply(served.handle(request))

    sgme.fail(timed)
    watching = watch(**KEYS[keys])
    await watching.go(130)
    assert {reading.state for reading in watching.readings} == {"stuck"}
    for start, key in sent:
        assert sum(start <= at < start + 60 and key == other for at, other in sent) < 15
    assert len(sgme.calls("/v1/admin/care/signals")) == 130 / watching.watcher.interval
    assert (len(sgme.calls("/openapi.json")), len(sgme.calls("/v1/health"))) == (1, 1)
    assert (sgme.events, sgme.cursors) == (events, {})


async def test_health_is_probed_every_five_minutes(sgme, watch, clock):
    watching = watch()
    for jump, probes in ((0, 1), (280, 1), (20, 2)):
        clock.now += jump
        await watching.go()
        assert len(sgme.calls("/v1/health")) == probes


@pytest.mark.parametrize("keys", KEYS)
async def test_no_probe_after_a_quiet_day_unless_asked(sgme, watch, keys):
    last_refined(sgme, 25)
    watching = watch(**KEYS[keys])
    await watching.go()
    assert sgme.calls("/v1/health") == []
    assert (await watching.go(asked=True)).state == "idle"
    assert len(sgme.calls("/v1/health")) == 1


@pytest.mark.parametrize("part", ["model_up", "embeddings_up"])
async def test_no_probe_after_a_bad_one_unless_asked(sgme, watch, clock, part):
    setattr(sgme, part, False)
    watching = watch()
    assert (await watching.go()).state == "degraded"
    setattr(sgme, part, True)
    clock.now += 1000
    assert (await watching.go()).state == "degraded"
    assert len(sgme.calls("/v1/health")) == 1
    assert (await watching.go(asked=True)).state == "idle"


async def test_a_refinement_shows_that_the_model_is_back(sgme, watch, clock):
    sgme.model_up = False
    watching = watch()
    await watching.go()
    sgme.model_up = True
    sgme.add_session("fresh", TURN)
    clock.now += 300
    assert (await watching.go()).state == "idle"


async def test_the_health_tool_updates_the_reading(sgme, connect, clock):
    context = connect()
    watching = Watching(context, clock)
    await watching.go()
    sgme.model_up = False
    await tools.health(context)
    assert "model is down" in (await watching.go()).reason


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        *((fault, "unreachable") for fault in ("reset", "redirect", "html", "shape")),
        (answers(404, {"detail": "Not Found"}), "unreachable"),
        (lambda served, exchange, request: exchange.send(403, b"<p>Log in", {}), "unreachable"),
        ("500", "degraded"),
        ("429", "idle"),
    ],
)
async def test_a_fault_keeps_the_figures_and_passes(sgme, watch, fault, state):
    watching = watch()
    good = await watching.go()
    sgme.fail(fault)
    bad = await watching.go()
    assert (bad.state, bad.stale, len(bad.findings)) == (state, True, 1)
    assert (bad.memories, bad.answered_at) == (5, good.answered_at)
    sgme.recover()
    again = await watching.go()
    assert (again.state, again.stale, again.findings) == ("idle", False, ())


async def test_a_rejected_agent_key_is_not_sent_again_until_asked(sgme, watch):
    sgme.agent_key = "changed"
    watching = watch()
    assert (await watching.go(400)).state == "refused"
    assert len(sgme.log) == 1
    sgme.agent_key = AGENT_KEY
    assert (await watching.go(asked=True)).state == "idle"


async def test_a_rejected_admin_key_is_only_a_warning(sgme, watch):
    sgme.admin_key = "changed"
    watching = watch()
    reading = await watching.go(20)
    assert (reading.state, reading.memories) == ("idle", None)
    assert [finding.severity for finding in reading.findings] == ["warning"]
    assert len(sgme.calls("/v1/admin/stats")) == 1
    sgme.admin_key = ADMIN_KEY
    assert (await watching.go(asked=True)).memories == 5


async def test_a_probe_that_hangs_stops_no_poll(sgme, connect, monkeypatch):
    monkeypatch.setattr("memtui.sgme.watch.POLL_SECONDS", 0.01)
    sgme.fail("hang", "/v1/health")
    watcher, readings = Watcher(connect().shared(Client)), asyncio.Queue()
    running = asyncio.create_task(watcher.run(readings.put_nowait))
    while len((await readings.get()).reply_ms) < 3 or len(sgme.arrived) == len(sgme.log):
        pass
    sgme.recover()
    while not (reading := await readings.get()).findings:
        pass
    running.cancel()
    assert (reading.state, reading.findings[0].severity) == ("idle", "warning")


async def test_refresh_wakes_the_loop(sgme, connect):
    last_refined(sgme, 25)
    watcher, readings = Watcher(connect().shared(Client)), asyncio.Queue()
    running = asyncio.create_task(watcher.run(readings.put_nowait))
    await readings.get()
    watcher.refresh()
    await readings.get()
    assert (await readings.get()).model == "demo-chat"
    running.cancel()


async def test_a_poll_after_a_write_never_overtakes_the_one_under_way(sgme, connect):
    watcher = Watcher(connect().shared(Client))
    await asyncio.gather(watcher.poll(), watcher.poll(asked=True))
    paths = [request.path for request in sgme.calls("/v1/")]
    assert paths == ["/v1/admin/care/signals", "/v1/admin/stats"] * 2


async def test_a_poll_after_a_write_sends_no_rejected_key(sgme, watch):
    sgme.agent_key = "changed"
    watching = watch()
    await watching.go()
    await watching.watcher.poll(asked=True)
    assert len(sgme.log) == 1


async def test_a_refinement_during_a_long_sleep_is_not_taken_for_new(sgme, watch, clock):
    last_refined(sgme, 30)
    file_id = sgme.add_session("waits", TURN, status="new", hours_ago=30)
    watching = watch(admin_key=None)
    with time_machine.travel(times.now() - timedelta(hours=29)):
        await watching.go()
    sgme.sessions[file_id].status = "refined"
    sgme.log.clear()
    clock.now += 29 * 3600
    assert (await watching.go()).state == "idle"
    assert sgme.calls("/v1/health") == []
