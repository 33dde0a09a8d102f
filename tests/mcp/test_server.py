import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

from memtui import registry
from memtui.across.catalogue import action
from memtui.across.undo import undo
from memtui.lcm.cache import SMALL_STORE, Cache
from tests.servers import AGENT_KEY
from tests.support import MEMTUI, configure, contents, context, memtui
from tests.tool_cases import CASES, prepare

GUIDE = (Path(__file__).parents[2] / "docs" / "agents.md").read_text("utf-8")


def connect(*options, command=MEMTUI, **client):
    server = StdioServerParameters(
        command=command[0], args=[*command[1:], *options], env=dict(os.environ)
    )
    return Client(server, read_timeout_seconds=60, **client)


async def call(client, name, /, **values):
    """The text of the answer, after `error: ` if it is a tool error."""
    result = await client.call_tool(name, values)
    (content,) = result.content
    return "error: " * result.is_error + content.text


async def test_each_tool_runs_through_the_official_client(home, sgme):
    prepare(home)
    async with connect("mcp") as client:
        assert "handoff_save" in client.instructions and "lcm_search" in client.instructions
        assert str(home / "memory") in client.instructions
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert len(listed) == 23
        for command, case in CASES.items():
            tool, values, before = registry.find(command), case.arguments(sgme), contents(home)
            if tool.name == "memory_index":
                values["action"] = action(tool)
            assert values.keys() <= listed[tool.name].input_schema["properties"].keys()
            answer = await call(client, tool.name, **values)
            assert case.says in answer and not answer.startswith("error: "), (command, answer)
            assert case.effect(home, sgme), command
            assert (contents(home) != before) == case.changes_home, command
    assert set(sgme.cursors) == {"memtui-mcp"}
    hints = {name: tool.annotations for name, tool in listed.items()}
    destructive = {name for name, hint in hints.items() if hint.destructive_hint}
    assert destructive == {name for name, hint in hints.items() if not hint.read_only_hint}
    assert destructive == {
        *("memory_index", "handoff_save", "handoff_prune", "sgme_signal_claim", "sgme_signal_ack")
    }


async def test_refusals_keys_times_and_a_changed_config(home, sgme, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    block = {"seq": 1, "at": "2026-12-01T10:00:00.000Z", "role": "user", "text": f"a {AGENT_KEY}"}
    (home / "lcm-x" / "odd.jsonl").write_text(json.dumps(block) + "\n")
    async with connect("mcp", mode="legacy") as client:
        assert "lcm:s-K3F9Q2ZA:8" in await call(client, "lcm_search", query="canary", limit=None)
        answer = await call(client, "lcm_expand", refs="odd:1")
        assert "2026-12-01T10:00:00.000Z" in answer and answer.endswith("a [hidden key]")
        filled_in = {"line": "", "text": "", "replace": False}
        assert "deploy.md" in await call(client, "memory_index", action="show", **filled_in)
        for name, values, says in [
            ("memory_index", {"action": "add", "line": "a,b,c,d,e -> a.md"}, "Unicode arrow →"),
            ("memory_index", {"action": "add"}, "line: is required"),
            ("memory_index", {"action": "remove"}, "one of lint, show, add, route, rewrite"),
            ("memory_index", {"action": "add", "text": "x"}, "It takes line"),
            ("memory_index", {"action": "rewrite", "text": "a,b,c,d,e → a.md"}, "allow_rewrite"),
            ("handoff_load", {"id": AGENT_KEY}, "[hidden key]"),
            ("sgme_reject", {"memory_id": sgme.ids["goal"]}, "There is no tool"),
        ]:
            answer = await call(client, name, **values)
            assert answer.startswith("error: ") and says in answer, answer
        prepare(home)
        answer = await call(client, "memory_index", action="rewrite", text="a,b,c,d,e → a.md")
        assert "1 entry" in answer


async def test_the_session_the_agent_id_and_the_prune_at_start(home, sgme):
    old = home / "long-conversations" / "release-1.5.json"
    saved = old.read_bytes().replace(b"2026-11-09", b"2020-11-09")
    old.write_bytes(saved)
    os.utime(old, (0, 0))
    async with connect("mcp", "--session", "s-7HD2M0XP", "--agent-id", "helm") as client:
        assert not old.exists()
        await undo(context())
        assert old.read_bytes() == saved
        assert "lcm:s-K3F9Q2ZA" not in await call(client, "lcm_search", query="canary")
        await call(client, "handoff_save", topic="Tea")
        await call(client, "sgme_signal_pull")
    assert json.loads(old.with_name("pending.json").read_bytes())["session"] == "s-7HD2M0XP"
    assert set(sgme.cursors) == {"helm"}


async def test_it_builds_the_search_cache_of_a_large_store(home):
    block = {"seq": 1, "at": "2026-12-01T10:00:00.000Z", "role": "user", "text": "hay " * 500}
    line = json.dumps(block) + "\n"
    (home / "lcm-x" / "big.jsonl").write_text(line * (SMALL_STORE // len(line) + 1))
    cache = Cache(context().settings)
    async with connect("mcp") as client, asyncio.timeout(60):
        while not cache.size():
            await asyncio.sleep(0.05)
        assert "lcm:s-K3F9Q2ZA:8" in await call(client, "lcm_search", query="canary rollback")


def test_briefs_that_cannot_be_pruned_cost_only_a_warning(home):
    configure(home, "long-conversations", data_dir="relative")
    done = memtui("mcp")
    assert (done.returncode, done.stdout) == (0, "")
    assert "Old briefs were not pruned" in done.stderr


async def test_the_guide_works_from_an_empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.DOTALL))
    entry = json.loads(blocks["json"])["mcpServers"]["memtui"]
    (agent := tmp_path / "agent.py").write_text(blocks["python"], "utf-8")

    def converse(session, questions):
        run = [sys.executable, agent, session]
        return subprocess.check_output(run, input=questions, encoding="utf-8", timeout=60)

    assert memtui("init").returncode == 0
    converse("first", "Deploys go out on Tuesdays.\n")
    async with connect(*entry["args"], command=[entry["command"]]) as client:
        assert "lcm:first:1 user" in await call(client, "lcm_search", query="tuesdays")
        fact = "Deploys leave the release branch every Tuesday morning."
        routed = await call(client, "memory_index", action="route", text=fact, topic="deploy")
        line = routed.splitlines()[-1].strip()
        assert "Added" in await call(client, "memory_index", action="add", line=line)
        await call(client, "handoff_save", topic="Plan the next deploy")
    opening, later = converse("second", "Where were we?\nAnd then?\n").split("Where were we?")[:2]
    assert line in opening and "Plan the next deploy" in opening
    assert line in later and "Plan the next deploy" not in later


async def test_false_is_not_read_as_zero_days(home):
    async with connect("mcp") as client:
        before = contents(home)
        answer = await call(client, "handoff_prune", older_than_days=False)
    assert answer.startswith("error: older_than_days: is no number") and contents(home) == before
