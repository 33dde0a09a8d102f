import asyncio
import json
import subprocess
import sys

import pytest

from memtui.across import capture as module
from memtui.across.capture import capture
from memtui.across.resend import flush, resend
from memtui.core.errors import MemtuiError, NotSetUp
from memtui.sgme import delivery, outbox
from tests.servers import ADMIN_KEY, AGENT_KEY, FAULTS, Served, answers
from tests.support import MEMTUI, configure, contents


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """On a busy machine, even a good server's turn can outlast the time that a capture allows."""
    monkeypatch.setattr(module, "SGME_SECONDS", 60)


def turn(ask, session="s1"):
    messages = [
        {"role": "user", "content": ask},
        {"role": "tool", "name": "shell", "content": "tool output", "failed": True},
        {"role": "assistant", "content": "Done."},
    ]
    return json.dumps({"session": session, "messages": messages})


def asks(sgme, session="s1"):
    copy = sgme.session(f"nodecode-{session}")
    return [message.text for message in copy.messages if message.role == "user"] if copy else []


def blocks(home):
    return [json.loads(line) for line in (home / "lcm-x/s1.jsonl").read_bytes().splitlines()]


def counted(context):
    return [finding.message for finding in outbox.findings(context.settings)]


async def test_a_turn_goes_to_both_stores(sgme, home, connect):
    result = await capture(connect(agent_id="scout"), turn=turn("Hello"))
    assert (result.refs[0], result.sent, result.warnings) == ("lcm:s1:1", 1, [])
    assert [block["text"] for block in blocks(home)] == ["Hello", "[failed] tool output", "Done."]
    copy = sgme.session("nodecode-s1")
    assert [message.text for message in copy.messages] == ["Hello", "Done."]
    assert (copy.agent_id, copy.status) == ("scout", "refined")


@pytest.mark.parametrize("members", [{"refine_on_end": False}, {"admin_key": None}])
async def test_no_refinement(sgme, connect, members):
    assert (await capture(connect(**members), turn=turn("Hello"))).warnings == []
    assert [request.path for request in sgme.log] == ["/v1/append"]


async def test_each_store_honours_its_capture(sgme, home, connect):
    await capture(connect(capture=False), turn=turn("lcm only"))
    configure(home, "lcm-x", capture=False)
    await capture(connect(capture=True), turn=turn("SGME only"))
    assert (len(blocks(home)), asks(sgme)) == (3, ["SGME only"])


async def test_a_discovered_server_gets_no_turn(served, scratch, connect):
    (scratch / ".sgme").mkdir()
    install = {"http": {"host": "127.0.0.1", "port": served.port}}
    (scratch / ".sgme/install.json").write_text(json.dumps(install))
    assert (await capture(connect(), turn=turn("Hello"))).sent is None
    assert served.arrived == []


async def test_with_no_store_it_refuses(home, connect):
    (home / "config.jsonc").unlink()
    with pytest.raises(NotSetUp, match="memtui init"):
        await capture(connect(), turn=turn("Hello"))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "not valid JSON"),
        ("[]", "wrong at its top"),
        pytest.param("[" * 100_000, "nests over 64 deep", id="deep"),
        ('{"session": "s1", "messages": []}', "wrong at messages"),
        ('{"messages": [{"role": "user", "content": "a"}]}', "no session"),
        ('{"session": "s1", "messages": [{"role": "usr", "content": "a"}]}', "messages.0.role"),
        ('{"session": "s1", "messages": [{"role": "user", "text": "a"}]}', "messages.0.content"),
    ],
)
async def test_a_bad_turn_changes_nothing(sgme, scratch, connect, source, words):
    before = contents(scratch)
    with pytest.raises(MemtuiError, match=words):
        await capture(connect(), turn=source)
    assert (contents(scratch), sgme.log) == (before, [])


async def test_a_turn_as_people_save_it(sgme, home, connect):
    source = "\ufeff\r\n" + turn("a\ud800b").replace('"user"', '" User "').replace(", ", ",\r\n")
    await capture(connect(), turn=source)
    assert [blocks(home)[0]["text"]] == asks(sgme) == ["a\ufffdb"]


@pytest.mark.parametrize("members", [{}, {"admin_key": None}])
async def test_down_for_ten_turns_and_back(sgme, connect, members):
    context = connect(**members)
    sgme.down()
    for number in range(10):
        result = await capture(context, turn=turn(f"turn {number}"))
    assert "Cannot connect" in result.warnings[0]
    assert counted(context) == ["10 turns not yet sent to SGME"]
    assert {path.stat().st_mode & 0o777 for path in outbox.Outbox(context.settings).waiting()} == {
        0o600
    }
    with pytest.raises(MemtuiError, match="10 turns still wait"):
        await flush(context)
    sgme.up()
    await capture(context, turn=turn("turn 10"))
    await flush(context)
    assert (asks(sgme), counted(context)) == ([f"turn {number}" for number in range(11)], [])


@pytest.mark.parametrize("fault", [name for name in FAULTS if name != "endless"])
async def test_no_fault_loses_or_doubles_a_turn(sgme, connect, monkeypatch, fault):
    await capture(connect(), turn=turn("again"))
    sgme.fail(fault, "/v1/append")
    with monkeypatch.context() as patch:
        patch.setattr(module, "SGME_SECONDS", 0.3)
        assert (await capture(connect(), turn=turn("again"))).waiting == 1
    sgme.recover()
    monkeypatch.setattr(delivery, "STILL_STORING", 0.5)
    await capture(connect(), turn=turn("last"))
    await flush(connect())
    assert asks(sgme) == ["again", "again", "last"]


@pytest.mark.parametrize("fault", ["hang", answers(504, {})])
async def test_a_turn_that_is_stored_late_is_not_doubled(sgme, connect, monkeypatch, fault):
    monkeypatch.setattr(delivery, "STILL_STORING", 600)
    sgme.fail(fault, "/v1/append")
    await capture(connect(timeout_seconds=0.5), turn=turn("slow"))
    sgme.recover()
    context = connect(timeout_seconds=30)
    assert "still be storing" in (await capture(context, turn=turn("next"))).warnings[0]
    await capture(context, turn=turn("other", "s2"))
    assert (asks(sgme), asks(sgme, "s2")) == ([], ["other"])

    async def store_it_now(seconds):
        sgme.handle(sgme.arrived[0])

    monkeypatch.setattr(delivery, "sleep", store_it_now)
    await flush(context)
    assert (asks(sgme), counted(context)) == (["slow", "next"], [])


def test_a_silent_name_server_does_not_hold_the_process(home):
    configure(home, "sgme", base_url="http://localhost:1")
    code = (
        "import socket, threading; socket.getaddrinfo = lambda *a, **k: threading.Event().wait()\n"
        "from memtui.cli import main; main()"
    )
    command = [sys.executable, "-c", code, "capture"]
    done = subprocess.run(command, input=turn("Hello"), capture_output=True, text=True, timeout=20)
    assert done.returncode == 0 and "1 turn waits" in done.stderr


async def test_a_key_in_a_turn_stays_in_the_transcript(sgme, home, connect):
    configure(home, "lcm-x", max_chars=200)
    lead = "A clip cuts the key. " * 9
    for ask in (f"Use {AGENT_KEY}", f"{lead}{ADMIN_KEY}"):
        await capture(connect(), turn=turn(ask))
    assert AGENT_KEY in blocks(home)[0]["text"]
    assert (await resend(connect(), session="s1")).sent == 0
    assert asks(sgme) == ["Use [hidden key]", f"{lead}[hidden key]"]


async def test_a_broken_sgme_section_never_passes_for_a_kept_turn(sgme, home, connect):
    result = await capture(connect(base_url="no address"), turn=turn("Hello", "a b"))
    assert "memtui sgme resend 'a b'" in result.warnings[0]
    configure(home, "lcm-x", capture=False)
    with pytest.raises(MemtuiError, match="base_url"):
        await capture(connect(), turn=turn("Hello"))


def on_ask(word, fault):
    def chosen(served, exchange, request):
        if word in request.body["content"]:
            fault(served, exchange, request)
        else:
            exchange.reply(served.handle(request))

    return chosen


async def test_a_refused_turn_is_set_aside(sgme, connect):
    context = connect()
    sgme.fail(on_ask("bad", answers(400)), "/v1/append")
    assert "set aside" in (await capture(context, turn=turn("bad"))).warnings[0]
    await capture(context, turn=turn("good"))
    assert (asks(sgme), counted(context)) == (["good"], ["1 turn refused by SGME and set aside"])
    sgme.recover()
    await flush(context, set_aside=True)
    assert (asks(sgme), counted(context)) == (["good", "bad"], [])


async def test_a_server_error_holds_up_only_its_session(sgme, connect):
    context = connect()
    sgme.fail(on_ask("bad", answers(500)), "/v1/append")
    for source in (turn("bad"), turn("next"), turn("other", "s2")):
        await capture(context, turn=source)
    assert (asks(sgme), asks(sgme, "s2")) == ([], ["other"])
    sgme.recover()
    await flush(context)
    assert asks(sgme) == ["bad", "next"]


@pytest.mark.parametrize("damage", [b"{", b'{"content": "\xff"}'])
async def test_a_wrong_key_or_a_damaged_file_loses_no_other_turn(sgme, connect, damage):
    right = sgme.agent_key
    context = connect(agent_key="wrong-key")
    for ask in ("damaged", "kept"):
        await capture(context, turn=turn(ask))
    outbox.Outbox(context.settings).waiting()[0].write_bytes(damage)
    result = await flush(connect(agent_key=right))
    assert (result.set_aside, asks(sgme)) == (1, ["kept"])


async def test_turns_wait_for_their_own_server(sgme, connect):
    sgme.down()
    await capture(connect(), turn=turn("private"))
    other = Served()
    context = connect(base_url=other.url)
    await capture(context, turn=turn("public"))
    other.close()
    assert (asks(other), counted(context)) == (["public"], [f"1 turn not yet sent to {sgme.url}"])


async def test_an_outbox_that_cannot_be_written_costs_a_warning(sgme, scratch, home, connect):
    (scratch / ".local").write_text("")
    result = await capture(connect(), turn=turn("Hello"))
    assert "memtui sgme resend s1" in result.warnings[0]
    assert len(blocks(home)) == 3


async def test_parallel_captures_send_each_turn_once(sgme, home, connect):
    async def run(number):
        process = await asyncio.create_subprocess_exec(*MEMTUI, "capture", stdin=subprocess.PIPE)
        await process.communicate(turn(f"turn {number}").encode())
        return process.returncode

    assert await asyncio.gather(*map(run, range(4))) == [0] * 4
    await flush(connect())
    assert sorted(asks(sgme)) == [f"turn {number}" for number in range(4)]
    assert [block["seq"] for block in blocks(home)] == list(range(1, 13))


def test_with_sgme_off_nothing_heavy_is_imported(home):
    command = [sys.executable, "-X", "importtime", "-m", "memtui", "capture"]
    done = subprocess.run(command, input=turn("Hello"), capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert len(blocks(home)) == 3
    assert "memtui.lcm.append" in imported
    assert not imported & {"httpx", "textual", "mcp", "numpy", "memtui.sgme"}
