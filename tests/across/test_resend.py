import asyncio
import json
import random

import pytest

from memtui.across.capture import capture
from memtui.across.resend import resend
from memtui.core.errors import Declined, MemtuiError
from memtui.core.view import plain
from tests.support import configure


async def say(context, ask, answer="ok"):
    messages = [{"role": "user", "content": ask}, {"role": "assistant", "content": answer}]
    await capture(context, turn=json.dumps({"session": "s1", "messages": messages}))


def asks(sgme, session="s1"):
    return [m.text for m in sgme.session(f"nodecode-{session}").messages if m.role == "user"]


async def test_it_repairs_what_the_bridge_dropped(sgme, home, connect):
    stored = [json.loads(line) for line in (home / "lcm-x/s-K3F9Q2ZA.jsonl").open("rb")]
    said = [block["text"] for block in stored if block["role"] == "user"]
    first = [
        b["text"] for b in stored if (b["turn"], b["role"]) == (stored[0]["turn"], "assistant")
    ]
    sgme.add_session("nodecode-s-K3F9Q2ZA", [(said[0], first[-1])])
    previews = []

    async def ask(preview):
        previews.append(plain(preview.lines))
        return len(previews) > 1

    with pytest.raises(Declined):
        await resend(connect(ask=ask), session="s-K3F9Q2ZA")
    assert sgme.calls("/v1/append") == []
    assert said[1][:30] in previews[0]
    assert said[0][:30] not in previews[0]
    assert (await resend(connect(ask=ask), session="lcm:s-K3F9Q2ZA")).refining
    assert asks(sgme, "s-K3F9Q2ZA") == said


@pytest.mark.parametrize("seed", range(3))
async def test_exactly_the_lacking_turns_are_sent(sgme, home, connect, seed):
    configure(home, "lcm-x", max_chars=200)
    contexts = connect(capture=False), connect(capture=True)
    texts = ["yes", "yes 1", "# t user\r\nx", "long " * 60, "a " * 95 + "sk-" + "b" * 40]
    chance, lacking = random.Random(seed), 0
    for _ in range(14):
        sent = chance.random() < 0.5
        lacking += not sent
        await say(contexts[sent], chance.choice(texts), chance.choice(texts))
    results = await asyncio.gather(*(resend(connect(), session="s1") for _ in range(2)))
    assert (sum(result.sent for result in results), len(asks(sgme))) == (lacking, 14)


async def test_a_turn_in_the_outbox_is_not_doubled(sgme, connect):
    sgme.down()
    await say(connect(), "waits")
    sgme.up()
    await resend(connect(), session="s1")
    assert asks(sgme) == ["waits"]


async def test_a_long_session_waits_for_its_share_of_the_rate(sgme, connect, clock, monkeypatch):
    async def pass_time(seconds):
        clock.now += seconds

    context = connect(capture=False)
    for number in range(70):
        await say(context, f"turn {number}")
    monkeypatch.setattr("memtui.sgme.delivery.sleep", pass_time)
    await resend(context, session="s1")
    assert asks(sgme) == [f"turn {number}" for number in range(70)]
    assert clock.now == 1060


async def test_an_unknown_session(sgme, connect):
    with pytest.raises(MemtuiError, match="has no session"):
        await resend(connect(), session="../nowhere")
