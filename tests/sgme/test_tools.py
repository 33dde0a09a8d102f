import json
import random

import pytest

from memtui import registry
from memtui.core.errors import Changed, Declined
from memtui.core.journal import Journal
from memtui.core.tool import BadArguments
from memtui.core.view import plain
from memtui.demo.standin import RECORDED
from memtui.sgme import browse_tools, errors, opening, signal_tools, tools
from memtui.sgme.client import Client
from tests.servers import answers
from tests.support import DATA


async def shown(context, command, **args):
    return plain((await registry.find(f"sgme {command}")(context, **args)).lines())


async def decline(preview):
    decline.shown = plain(preview.lines)
    return False


# Each tool, given a recorded reply: the arguments, and words of its layout.
RECORDINGS = {
    "recorded/search-all-scopes": ("memory-search", {"query": "a"}, "scene:48391f8f"),
    "recorded/search-memory-nonsense-still-hits": ("memory-search", {"query": "a"}, "by meaning"),
    "from-source/search-sessions-body-match": ("conversation-search", {"query": "a"}, "rollback"),
    "from-source/search-skills": ("skill-search", {"query": "a"}, "skill:safe-migration"),
    "from-source/answer": ("answer", {"query": "a"}, "memory:4e72b20e"),
    "from-source/answer-no-evidence": ("answer", {"query": "a"}, "No memory backs"),
    "recorded/inject-daily-with-summary": ("inject", {}, "[画像摘要]\n- A backend developer"),
    "recorded/inject-empty": ("inject", {}, "empty"),
    "recorded/wiki-search": ("wiki-search", {"query": "a"}, "Take a PostgreSQL snapshot"),
    "recorded/wiki-pages": ("wiki-pages", {}, "Writing a safe migration"),
    "recorded/wiki-page": ("wiki-page", {"page_id": "PATH"}, "2. Run the migration."),
    "from-source/skill-get": ("skill-get", {"name": "PATH"}, "## Rollback"),
    "from-source/skills-list": ("skill-list", {}, "Draft release notes"),
    "recorded/events-pull": ("signal-pull", {}, "warning  nothing has been refined yet"),
    "recorded/events-pull-anomalies": ("warnings", {}, "the model is down (HTTP 503)"),
    "recorded/care-signals": ("signals", {}, "spring release. (no progress for 7 days)"),
    "recorded/health-missing-model-key": ("health", {}, "LOCAL_LLM_KEY is not set"),
    "recorded/health-embeddings-down": ("health", {}, "embeddings  down"),
    "from-source/health-fresh": ("health", {}, "never"),
    "recorded/stats-after-refine-error": ("stats", {}, "1 failed"),
    "recorded/memories-list-page-1": ("memories", {}, "continue with page 2"),
    "recorded/memory-get-rejected": ("memory", {"memory_id": "PATH"}, "raw:5641c786"),
    "recorded/sessions-list-with-error": ("sessions", {}, "failed"),
    "recorded/session-raw": ("session", {"file_id": "PATH"}, "6 messages"),
}


def within(part, whole):
    if isinstance(part, dict):
        return all(name in whole and within(value, whole[name]) for name, value in part.items())
    if isinstance(part, list):
        return len(part) == len(whole) and all(map(within, part, whole))
    return part == whole


@pytest.mark.parametrize("name", RECORDINGS)
async def test_a_recorded_reply_is_laid_out_and_kept_whole(sgme, connect, name):
    recording = json.loads((DATA / "sgme" / f"{name}.json").read_text("utf-8"))
    path, body = recording["request"]["path"], recording["response"]["body"]
    command, args, words = RECORDINGS[name]
    args = {key: value.replace("PATH", path.rpartition("/")[2]) for key, value in args.items()}
    sgme.fail(answers(200, body), path)
    result = await registry.find(f"sgme {command}")(connect(), **args)
    assert words in plain(result.lines())
    if command not in ("warnings", "signal-pull", "signals"):
        assert within(body, json.loads(result.model_dump_json()))


def test_the_fourteen_require_only_a_query_a_name_or_an_id():
    agent = [tool for tool in registry.under("sgme") if tool.agent]
    fields = [item for tool in agent for item in tool.args.model_fields.items()]
    assert len(agent) == 14
    assert {name for name, field in fields if field.is_required()} == {"query", "name", "event_id"}


async def test_defaults_and_caps_are_the_cells(sgme, connect):
    context = connect(search_limit=3, inject_mode="work")
    await tools.memory_search(context, query=" tea ")
    await tools.skill_search(context, query="tea", limit=99)
    assert [request.body for request in sgme.calls("/v1/search")] == [
        {"query": "tea", "scopes": ["memory", "skills"], "limit": 3},
        {"query": "tea", "scopes": ["skills"], "limit": 20},
    ]
    await tools.wiki_search(context, query="tea", limit=99)
    assert sgme.log[-1].query == {"q": "tea", "limit": "50"}
    assert "Goal: finish" in await shown(context, "inject")
    with pytest.raises(BadArguments):
        await tools.memory_search(context, query="  ")


@pytest.mark.parametrize("members", [{}, {"admin_key": None}])
async def test_a_rejected_hit_is_marked(sgme, connect, members):
    found = await tools.memory_search(connect(**members), query="user morning")
    assert {hit.memory_id: hit.status for hit in found.results} == {
        sgme.ids["rejected"]: "rejected",
        sgme.ids["habit"]: "active",
    }
    assert f"{sgme.ids['rejected']}  rejected" in plain(found.lines())


async def test_a_hit_that_could_not_be_checked_says_so(sgme, connect):
    sgme.fail("500", "/v1/memory/")
    found = await tools.memory_search(connect(admin_key=None), query="pull requests")
    assert "may be rejected" in " ".join(found.cautions())


@pytest.mark.parametrize("console", [False, True])
@pytest.mark.parametrize("openapi", [False, True])
async def test_an_old_server_is_never_no_results(sgme, connect, console, openapi):
    sgme.version, sgme.console = RECORDED, console
    if not openapi:
        sgme.fail("html" if console else answers(404), "/openapi.json")
    context = connect()
    assert tools.answer.obstacle(context) is None
    calls = {"skill-search": {"query": "a"}, "answer": {"query": "a"}, "skill-get": {"name": "a"}}
    for command, args in (calls | {"skill-list": {}}).items():
        with pytest.raises(errors.Lacking, match="too old"):
            await shown(context, command, **args)
    assert bool(tools.answer.obstacle(context)) == openapi
    found = await tools.memory_search(context, query="PostgreSQL")
    assert (len(found.results), list(found.unsearched)) == (2, ["skills"])
    assert sum(request.path == "/openapi.json" for request in sgme.arrived) == 1


async def test_an_old_server_does_not_search_session_text(sgme, connect):
    assert "raw:" in await shown(connect(), "conversation-search", query="rollback")
    sgme.version = RECORDED
    text = await shown(connect(), "conversation-search", query="rollback")
    assert text == "No results outside session text."


async def test_without_the_admin_key_a_tool_says_so(sgme, connect):
    assert "SGME_ADMIN_KEY" in str(tools.stats.obstacle(connect(admin_key=None)))
    assert sgme.log == []


async def test_a_claim_asks_first_and_cannot_be_repeated(sgme, connect):
    with pytest.raises(Declined):
        await signal_tools.signal_claim(connect(ask=decline), event_id=sgme.ids["todo"])
    assert "TLS certificate" in decline.shown
    context = connect()
    await signal_tools.signal_claim(context, event_id=f"signal:{sgme.ids['todo']}")
    with pytest.raises(errors.Conflict, match="already claimed"):
        await signal_tools.signal_claim(context, event_id=sgme.ids["todo"])
    await signal_tools.signal_ack(context, event_id=sgme.ids["todo"], result="Renewed")
    assert [(r["status"], r["result"]) for r in sgme.receipts] == [("acked", "Renewed")]
    assert "TLS" not in await shown(context, "signals")
    assert "claimed by default" in await shown(context, "signals", past=True, limit=1, page=2)


@pytest.mark.parametrize("seed", range(3))
async def test_pulling_skips_and_repeats_nothing(sgme, connect, seed):
    chance, pulled, second = random.Random(seed), [], 0
    sgme.events.clear()
    for _ in range(12):
        for _ in range(chance.randrange(8)):
            second += chance.random() < 0.2
            event_id = sgme.add_signal(chance.choice(["care_mood", "anomaly_warn"]), {})
            sgme.events[event_id]["ts"] = f"2027-01-01T00:00:{second:02}Z"
        context = connect()
        if chance.random() < 0.3:
            await signal_tools.warnings(context)
        pulled += (await signal_tools.signal_pull(context, limit=chance.randint(1, 6))).events
    while batch := (await signal_tools.signal_pull(context)).events:
        pulled += batch
    assert sorted(event.event_id for event in pulled) == sorted(sgme.events)
    warnings = sum(event["type"] == "anomaly_warn" for event in sgme.events.values())
    assert (await signal_tools.warnings(context)).total == warnings
    assert list(sgme.cursors) == ["memtui"]


async def test_more_events_than_one_pull_holds(sgme, connect):
    for number in range(2100):
        sgme.add_signal("anomaly_warn", {}, hours_ago=(2100 - number) // 7 / 3600)
    assert (await signal_tools.warnings(connect())).total == 2100


@pytest.mark.parametrize("lost", [1, 2, 3])
async def test_a_lost_reply_loses_no_event(sgme, connect, lost):
    def lose_one(served, exchange, request):
        response = served.handle(request)
        if len(served.log) != lost:
            exchange.reply(response)

    sgme.add_signal("care_mood", {})
    sgme.fail(lose_one)
    with pytest.raises(errors.Unreachable):
        await signal_tools.signal_pull(connect())
    sgme.recover()
    assert len((await signal_tools.signal_pull(connect())).events) == 3


async def take_back(context):
    journal = context.shared(Journal)
    entry = journal.entries()[0]
    call = journal.read(entry).reverse
    await registry.find(call.command)(context, **call.args)
    entry.unlink()


async def test_reject_and_unreject_can_be_undone(sgme, connect):
    memory_id, context = sgme.ids["goal"], connect()
    memory = sgme.memories[memory_id]
    with pytest.raises(Declined):
        await browse_tools.reject(connect(ask=decline), memory_id=memory_id)
    await browse_tools.reject(context, memory_id=memory_id, reason="Done")
    await browse_tools.reject(context, memory_id=memory_id, reason="Twice")
    await browse_tools.unreject(context, memory_id=memory_id)
    await take_back(context)
    assert (memory["status"], memory["reject_reason"]) == ("rejected", "Done")
    memory["reject_reason"] = "Someone else's"
    with pytest.raises(Changed):
        await take_back(context)
    memory["reject_reason"] = "Done"
    await take_back(context)
    assert (memory["status"], context.shared(Journal).entries()) == ("active", [])


async def test_a_refused_reject_leaves_no_undo_step(sgme, connect):
    context = connect()
    sgme.fail("500", f"/v1/memory/{sgme.ids['goal']}/reject")
    with pytest.raises(errors.ServerFault):
        await browse_tools.reject(context, memory_id=sgme.ids["goal"])
    assert context.shared(Journal).entries() == []


async def test_failed_sessions_are_found_behind_many_others(sgme, connect):
    failed = sgme.add_session("failed", [("a", "b")], status="error", hours_ago=9)
    for number in range(1001):
        sgme.add_session(f"s{number}", [("a", "b")])
    listed = await browse_tools.list_sessions(connect(), status="error")
    assert [session.file_id for session in listed.items] == [failed]


async def test_the_opening_is_the_cells(sgme, connect):
    sgme.add_memory("Works in Lisbon.", ["identity"])
    whole = await opening.fetch(connect().shared(Client))
    assert whole.role == (
        "# Communication role: Guide (SGME's current role)\n"
        "You are {{char}}. Answer {{user}} calmly and briefly."
    )
    assert whole.profile == (
        "# User profile (SGME)\n[👤 基本信息]\n- Works in Lisbon.\n"
        "[📅 近期节奏]\n- The user plans the week on Mondays."
    )
    for budget in range(whole.tokens + 1):
        cut = whole.cut(budget)
        assert cut.tokens <= budget
        assert cut.role == whole.role
        assert whole.profile.startswith(cut.profile)
        assert cut.facts + cut.left_out == whole.facts
        assert bool(cut.left_out) == (budget < whole.tokens)
