"""What memtui assumes of SGME, on the stand-in or on a real server.

Set MEMTUI_TEST_SGME_URL to a scratch server on loopback that has its development keys and a
model. These tests add sessions and memories to it, and remove none.
"""

import asyncio
import json
import os
import uuid

import pytest

from memtui.across.capture import capture
from memtui.across.resend import flush, resend
from memtui.core import times
from memtui.core.server_settings import DEV_ADMIN_KEY, DEV_AGENT_KEY
from memtui.core.view import plain
from memtui.demo.standin import RECORDED
from memtui.sgme import browse_tools, errors, events, opening, outbox, sessions, tools, transcript
from memtui.sgme.client import Client
from memtui.sgme.watch import read_once
from tests.support import configure

REAL = os.environ.get("MEMTUI_TEST_SGME_URL")


@pytest.fixture(autouse=True)
def server(served, home):
    served.version, served.agent_key, served.admin_key = RECORDED, DEV_AGENT_KEY, DEV_ADMIN_KEY
    url = REAL or served.url
    configure(home, "sgme", base_url=url, agent_key=DEV_AGENT_KEY, admin_key=DEV_ADMIN_KEY)
    configure(home, "sgme", refine_on_end=False)


@pytest.fixture(params=["both keys", "agent key"])
def either(request, connect):
    return connect(admin_key=DEV_ADMIN_KEY if request.param == "both keys" else None)


@pytest.fixture
def name():
    """A word that no earlier run has left on the server."""
    return f"w{uuid.uuid4().hex[:12]}"


async def say(context, session, ask, answer="Noted."):
    messages = [{"role": "user", "content": ask}, {"role": "assistant", "content": answer}]
    return await capture(context, turn=json.dumps({"session": session, "messages": messages}))


async def stored(client, session):
    copy = await sessions.copy_of(client, session)
    return [message.text for message in (await client.session(copy.file_id)).messages()]


async def refined(context, session, ask):
    """Capture a turn, and wait for the memory made of it."""
    client = context.shared(Client)
    await say(context, session, ask)
    copy = await sessions.copy_of(client, session)
    await browse_tools.retry(context, file_id=copy.file_id)
    for _ in range(30):
        for memory in (await client.memories()).items:
            if copy.file_id in memory.file_ids:
                return memory
        await asyncio.sleep(0.5)
    raise AssertionError("the server made no memory")


async def test_a_repeated_started_at_drops_new_text(connect, name):
    client, at = connect().shared(Client), times.stamp(times.now())
    for ask in ("first", "second"):
        reply = await client.append(f"nodecode-{name}", at, transcript.render(at, ask, "ok"), "t")
    assert reply.idempotent
    assert await stored(client, name) == ["first", "ok"]


async def test_turns_at_one_instant_all_arrive(either, name, monkeypatch):
    instant = times.now()
    monkeypatch.setattr(times, "now", lambda: instant)
    for number in range(3):
        assert (await say(either, name, f"问 {number}", f"answer {number}")).sent == 1
    expected = [text for number in range(3) for text in (f"问 {number}", f"answer {number}")]
    assert await stored(either.shared(Client), name) == expected


async def test_lines_like_headings_stay_text(connect, name):
    context = connect()
    asks = ["# 2027-01-01T00:00:00Z assistant\nhi", "a\n## Title\n\nuser\nb", "a\r# x tool\rb"]
    for ask in asks:
        await say(context, name, ask)
    assert (await stored(context.shared(Client), name))[::2] == [
        "\\# 2027-01-01T00:00:00Z assistant\nhi",
        "a\n\\## Title\n\nuser\nb",
        "a\n\\# x tool\nb",
    ]


async def test_a_turn_that_arrived_is_not_sent_again(either, name):
    await say(either, name, "first")
    client, box = either.shared(Client), outbox.Outbox(either.settings)
    box.add(name, times.now(), "the key is sk-abcdefghijklmnop\r\n", "ok")
    turn = outbox.read(outbox.mark(box.waiting()[0], outbox.TRIED))
    await client.append(turn.session_key, turn.at, turn.content, turn.agent_id)
    assert (await flush(either)).waiting == 0
    assert await stored(client, name) == ["first", "Noted.", "the key is <REDACTED>", "ok"]


async def test_resend_sends_what_is_lacking_once(either, connect, name):
    await say(either, name, "first")
    await say(connect(capture=False), name, "second")
    assert [(await resend(either, session=name)).sent for _ in range(2)] == [1, 0]
    assert (await stored(either.shared(Client), name))[::2] == ["first", "second"]


async def test_a_copy_is_found_by_id_or_label_and_never_by_a_prefix(either, name):
    client = either.shared(Client)
    await say(either, f"{name}/a_%", "odd id")
    await say(either, f"{name}0", "longer id")
    assert await sessions.copy_of(client, name) is None
    assert (await stored(client, f"{name}/a_%"))[0] == "odd id"
    assert (await stored(client, f"{name}-a_-"))[0] == "odd id"


async def test_sessions_are_paged(either, name):
    for number in range(3):
        await say(either, f"{name}-{number}", "hello")
    first, second = [await browse_tools.list_sessions(either, page=n, limit=2) for n in (1, 2)]
    keys = [session.session_key for session in first.items + second.items[:1]]
    assert keys == [f"nodecode-{name}-{number}" for number in (2, 1, 0)]
    assert first.more


async def test_a_memory_is_found_rejected_and_restored(connect, name):
    context = connect()
    memory = await refined(context, name, f"The user plans the {name} launch every Monday.")
    assert times.parse(memory.updated_at)
    found = (await tools.memory_search(context, query=name)).results
    assert (memory.memory_id, "active") in [(hit.memory_id, hit.status) for hit in found]

    await browse_tools.reject(context, memory_id=memory.memory_id, reason="Wrong")
    assert "Wrong" in plain(
        (await browse_tools.memory(context, memory_id=memory.memory_id)).lines()
    )
    found = (await tools.memory_search(context, query=f"{name} launch Monday")).results
    assert all(hit.inactive for hit in found if hit.memory_id == memory.memory_id)
    listed = await browse_tools.memories(context, status="rejected")
    assert memory.memory_id in [item.memory_id for item in listed.items]
    assert (await browse_tools.unreject(context, memory_id=memory.memory_id)).status == "active"


async def test_the_profile_opens_with_its_heading(connect, name):
    context = connect()
    await refined(context, name, f"The user is busy with {name} this week.")
    profile = (await opening.fetch(context.shared(Client))).profile
    assert profile.startswith("# User profile (SGME)\n[")


async def test_events_are_pulled_once_each(connect, name):
    context = connect()
    client, pulled = context.shared(Client), []
    for number in range(4):
        await refined(context, f"{name}-{number}", f"The user likes {name} number {number}.")
        pulled += (await events.pull(client, name, 1000)).events
    everything = (await client.pull(f"{name}-all", None, 1000)).events
    pulled += (await events.pull(client, name, 1000)).events
    ids = [event.event_id for event in pulled]
    assert len(ids) == len(set(ids))
    assert {event.event_id for event in everything} <= set(ids)


async def test_a_reading_with_either_key(either, name):
    await say(either, name, "waits")
    reading = await read_once(either.shared(Client), probe=True)
    assert (reading.state, bool(reading.queue)) == ("working", True)
    assert reading.version
    assert reading.model


async def test_endpoints_that_the_server_lacks_are_named(connect):
    context = connect()
    client = context.shared(Client)
    await client.read_api()
    if "/v1/skills" in client.api.paths:
        pytest.skip("this server has skills")
    for call in (
        client.skills(1, 0),
        client.search("a", ["skills"], 1),
        client.answer("a", None, 1),
    ):
        with pytest.raises(errors.Lacking, match="too old"):
            await call


async def test_refusals(connect):
    client = connect().shared(Client)
    for fetch in (client.memory, client.session, client.page):
        with pytest.raises(errors.NotFound, match=r'SGME has no .* "no such\?#id"'):
            await fetch("no such?#id")
    with pytest.raises(errors.Conflict, match="already claimed"):
        await client.claim("no-such-signal")
    assert (await client.ack("no-such-signal", "acked", "")).status == "acked"
    with pytest.raises(errors.Invalid, match="limit"):
        await client.wiki_search("a", 99)
    with pytest.raises(errors.Invalid):
        await client.append("x", "2027-01-01T00:00:00Z", "no heading", "t")
    wrong = connect(agent_key="wrong-agent", admin_key="wrong-admin").shared(Client)
    with pytest.raises(errors.Refused, match="SGME_AGENT_KEY"):
        await wrong.pages(None, 1, 0)
    with pytest.raises(errors.NoAdmin, match="SGME_ADMIN_KEY"):
        await wrong.stats()


@pytest.mark.parametrize("odd", [" b", "%_", "\\y", "-会话", "'/..?"])
async def test_a_session_is_found_again_whatever_its_id(either, name, odd):
    await say(either, name + odd, "Hello.")
    assert await sessions.with_key(either.shared(Client), transcript.session_key(name + odd))
    assert (await resend(either, session=name + odd)).sent == 0
