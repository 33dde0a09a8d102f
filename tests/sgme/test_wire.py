"""One request, against a server that misbehaves."""

import asyncio
import subprocess
import sys
import tracemalloc

import pytest

from memtui.core import limits
from memtui.core.errors import NotSetUp
from memtui.sgme import errors
from memtui.sgme.client import Client
from tests.servers import ADMIN_KEY, AGENT_KEY, Served, answers


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        ("hang", errors.Unreachable, "did not answer within 0.2 s"),
        ("drip", errors.Unreachable, "did not answer within 0.2 s"),
        ("reset", errors.Unreachable, "broke off"),
        ("redirect", errors.Unreachable, "never follows"),
        ("html", errors.Unreachable, "did not answer SGME's JSON"),
        ("nested", errors.Unreachable, "did not answer SGME's JSON"),
        ("shape", errors.Unreachable, "unknown shape, at signals"),
        ("huge", errors.Unreachable, "over the limit of 32 MB"),
        ("endless", errors.Unreachable, "over the limit of 32 MB"),
        ("500", errors.ServerFault, "HTTP 500"),
        ("429", errors.RateLimited, "Try again in 1 s"),
    ],
)
async def test_each_fault_is_named_and_passes(sgme, connect, clock, fault, error, words):
    client = connect(timeout_seconds=0.2 if fault in ("hang", "drip") else 30).shared(Client)
    sgme.fail(fault)
    with pytest.raises(error, match=words) as raised:
        await client.signals(only_open=True, limit=5)
    assert raised.value.fix
    assert str(raised.value).isascii()
    assert len(sgme.arrived) == 1
    sgme.recover()
    clock.now += 1
    client.wire.server = client.server.model_copy(update={"timeout_seconds": 30})
    assert len((await client.signals(only_open=True, limit=5)).signals) == 2


def bulky(status, missing=0):
    def answer(served, exchange, request):
        exchange.send(status, b"", {"Content-Length": str(16 * limits.MB + missing)})
        for _ in range(16):
            exchange.wfile.write(b"x" * limits.MB)
        exchange.close_connection = True

    return answer


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("endless", "over the limit"),
        (bulky(200, missing=1), "broke off"),
        (bulky(200), "did not answer SGME's JSON"),
        (bulky(500), "HTTP 500"),
    ],
)
async def test_an_error_that_is_kept_does_not_hold_the_reply(sgme, connect, fault, words):
    client = connect(timeout_seconds=30).shared(Client)
    await client.wire.open()
    sgme.fail(fault)
    tracemalloc.start()
    try:
        with pytest.raises(errors.Unreachable) as kept:
            await client.signals(only_open=True, limit=5)
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert words in str(kept.value)
    assert held < limits.REPLY / 4 < peak


@pytest.mark.parametrize(("depth", "fits"), [(60, True), (70, False)])
async def test_nesting_limit(sgme, connect, depth, fits):
    deep = []
    for _ in range(depth):
        deep = [deep]
    sgme.fail(answers(200, {"signals": [], "extra": deep}))
    call = connect().shared(Client).signals(only_open=True, limit=5)
    (reply,) = await asyncio.gather(call, return_exceptions=True)
    assert isinstance(reply, errors.Unreachable) != fits


async def test_down_and_back(sgme, connect):
    client = connect().shared(Client)
    sgme.down()
    with pytest.raises(errors.Unreachable, match="Cannot connect"):
        await client.stats()
    sgme.up()
    assert (await client.stats()).memories.total == 5


async def test_each_call_carries_only_its_own_key(sgme, connect, monkeypatch):
    monkeypatch.setenv("SGME_BEARER_TOKEN", "token-1234")
    sgme.bearer = "token-1234"
    client = connect().shared(Client)
    await client.health()
    await client.stats()
    await client.pages(None, 1, 0)
    assert [request.key for request in sgme.log] == ["", ADMIN_KEY, AGENT_KEY]
    sgme.bearer = "another"
    with pytest.raises(errors.Refused, match="SGME_BEARER_TOKEN"):
        await client.health()


async def test_loopback_takes_no_proxy(sgme, connect, monkeypatch):
    proxy = Served()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("ALL_PROXY", proxy.url)
    await connect().shared(Client).stats()
    proxy.close()
    assert (len(sgme.log), proxy.arrived) == (1, [])


@pytest.mark.parametrize("item", ["..", ".", "", "a/reject", "../admin/stats"])
async def test_an_id_that_would_change_the_path_is_not_sent(sgme, connect, item):
    client = connect().shared(Client)
    for call in (client.memory, client.unreject, client.claim, client.session):
        with pytest.raises(errors.NotFound, match="cannot be an id"):
            await call(item)
    assert sgme.arrived == []


@pytest.mark.parametrize("name", ["a?b=c", "a#b", "%2e%2e", "a%2Fb", "记 忆", "{}", "a\\b"])
async def test_any_other_id_arrives_as_it_is(sgme, connect, name):
    sgme.add_skill(name, "", "found")
    assert (await connect().shared(Client).skill(name)).content == "found"


async def test_a_query_too_long_for_a_url_is_refused(sgme, connect):
    with pytest.raises(errors.Invalid, match="Shorten"):
        await connect().shared(Client).wiki_search("x" * 100_000, 1)


async def test_requests_stay_under_sixty_a_minute_on_each_key(sgme, connect, clock):
    client = connect().shared(Client)
    for _ in range(59):
        await client.pages(None, 1, 0)
    with pytest.raises(errors.RateLimited, match="memtui has used its share"):
        await client.pages(None, 1, 0)
    await client.stats()
    await client.signals(only_open=True, limit=1, polled=True)
    clock.now += 60
    await client.pages(None, 1, 0)
    assert len(sgme.log) == 62


@pytest.mark.parametrize(("header", "seconds"), [("20", 20), ("soon", 60), ("9" * 400, 3600)])
async def test_retry_after_holds_back_that_key(sgme, connect, clock, header, seconds):
    client = connect().shared(Client)
    sgme.fail(answers(429, headers={"Retry-After": header}), "/v1/admin/stats")
    for wait in (0, seconds - 1):
        clock.now += wait
        with pytest.raises(errors.RateLimited):
            await client.stats()
    await client.pages(None, 1, 0)
    sgme.recover()
    clock.now += 1
    await client.stats()
    assert len(sgme.arrived) == 3


async def test_nothing_is_sent_while_off(connect):
    with pytest.raises(NotSetUp):
        await connect().shared(Client).health()


def test_importing_needs_no_httpx():
    code = (
        "import sys, memtui.sgme.reading; assert 'memtui.core.tool' not in sys.modules;"
        "import memtui.sgme.watch, memtui.sgme.tools; assert 'httpx' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_a_lone_surrogate_in_a_reply_is_replaced(sgme, connect):
    sgme.add_signal("care_todo_due", {"content": "a\ud800b 🐘 \\ud800", "stale_days": 1})
    reply = await connect().shared(Client).signals(only_open=True, limit=1)
    assert reply.signals[0].describe().summary == "a\ufffdb 🐘 \\ud800 (no progress for 1 day)"
    assert "a\ufffdb" in reply.model_dump_json()
