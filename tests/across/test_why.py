import json

import pytest

from memtui import demo, registry
from memtui.across import why as module
from memtui.across.capture import capture
from memtui.across.why import why
from memtui.core import settings, text, view
from memtui.core.context import Context
from memtui.lcm.append import Message, append_turn
from memtui.lcm.store import Store
from tests.servers import answers
from tests.support import configure, contents, context

FACT = "The Quokka cluster restarts at dawn."
WORDS = "quokka DAWN"


def say(*messages):
    append_turn(Store(context().settings), "s-NEW", [Message(*message) for message in messages])


def tell():
    say(("user", "Hello."), ("assistant", "Hi."))
    say(("user", FACT), ("assistant", "Noted."))


async def climb(words=WORDS):
    """The verdict, the command of its step, and the verdict after that step."""
    before = await why(context(), query=words)
    step = before.next_step()
    await registry.find(step.command)(context(), **step.args)
    return before.verdict, step.command, (await why(context(), query=words)).verdict


async def test_the_demo_has_each_verdict_and_asking_changes_no_file():
    sample = demo.start(live=False)
    try:
        shared, before = Context(settings.load(sample.options)), contents(sample.options.demo)
        for verdict, words in demo.QUERIES.items():
            trail = await why(shared, query=words)
            assert (trail.verdict, trail.unchecked) == (verdict, [])
        assert contents(sample.options.demo) == before
        await shared.aclose()
    finally:
        sample.close()


@pytest.mark.parametrize("up", [True, False])
async def test_each_verdict_with_sgme_up_and_down(sgme, up):
    tell()
    if not up:
        sgme.down()
    verdicts = {
        "redeploying tag": "in-context",
        "oncall pager": "in-context",
        "flaky parser test": "in-context",
        "lighthouse postgresql": "searchable" if up else "not-found",
        "take snapshot": "searchable" if up else "not-found",
        "switch back column": "searchable" if up else "not-found",
        "sentence case headings": "stranded",
        WORDS: "said-only",
        "zyzzyva": "not-found",
    }
    for words, verdict in verdicts.items():
        trail = await why(context(), query=words)
        assert (trail.verdict, trail.unchecked) == (verdict, [] if up else ["sgme"]), words


async def test_a_server_that_hangs_is_unchecked(sgme, monkeypatch):
    monkeypatch.setattr(module, "SGME_PATIENCE", 0.2)
    sgme.fail("hang")
    shown = view.plain((await why(context(), query="zyzzyva")).lines())
    assert "unchecked: No answer" in shown and "no memory" not in shown


async def test_a_turn_that_the_bridge_dropped_is_sent_again(sgme):
    tell()
    sgme.add_session("nodecode-s-NEW", [("Hello.", "Hi.")])
    trail = await why(context(), query=WORDS)
    assert trail.step.command == "sgme resend" and "bridge" in trail.evidence[1].finding
    await registry.find("sgme resend")(context(), **trail.step.args)
    sgme.refine()
    assert (await why(context(), query=WORDS)).verdict == "searchable"


@pytest.mark.parametrize("status", ["new", "error"])
async def test_a_copy_that_is_not_refined_is_refined(sgme, status):
    tell()
    sgme.add_session("nodecode-s-NEW", [(FACT, "Noted.")], status=status)
    assert await climb() == ("said-only", "sgme retry", "searchable")
    assert await climb() == ("searchable", "index remember", "in-context")


async def test_a_memory_in_other_words_is_only_a_possible_match(sgme):
    tell()
    copy = sgme.add_session("nodecode-s-NEW", [(FACT, "Noted.")])
    memory = sgme.add_memory("The servers reboot each morning.", file_id=copy)
    sgme.add_memory("They reboot at dawn.", file_id=copy, status="rejected")
    trail = await why(context(), query=WORDS)
    active, rejected = [link for link in trail.evidence if link.answer == "maybe"]
    assert active.ref == f"memory:{memory}" and rejected.finding.endswith("(rejected)")
    assert await climb() == ("said-only", "index remember", "in-context")


@pytest.mark.parametrize("version", ["1.0.0", "2.0.7"])
async def test_what_another_agent_told_sgme_is_found(sgme, version):
    sgme.version = version
    sgme.add_session("other-agent", [(FACT, "Noted.")])
    assert await climb() == ("said-only", "index remember", "in-context")


@pytest.mark.parametrize("role", ["tool", "user"])
async def test_what_sgme_is_never_sent_goes_to_the_index(sgme, role):
    say((role, f"quokka\n{'filler. ' * 300}dawn"))
    assert await climb() == ("said-only", "index remember", "in-context")


async def test_without_sgme_or_an_index_a_brief_carries_it(home):
    tell()
    configure(home, "memory-shaper", enabled=False)
    assert await climb() == ("said-only", "handoff save", "in-context")


@pytest.mark.parametrize("words", [WORDS, "quokka"])
async def test_a_rejected_memory_is_made_active(sgme, words):
    sgme.add_memory(FACT, status="rejected")
    assert await climb(words) == ("stranded", "sgme unreject", "searchable")


@pytest.mark.parametrize(
    ("file", "entry", "budget", "command"),
    [
        ("q.md", "", 800, "index link"),
        ("q.md", "", 60, "index link"),
        ("q.md", "a,b,c,d,e → q.md", 100, "index move"),
        ("q.md", "a,b,c,d,e -> q.md", 800, "index fix"),
        ("q.md", "a,b,c,d,e -> q.md", 100, "index link"),
        ("two words.md", "", 800, "index remember"),
        (None, FACT, 800, "index remember"),
    ],
)
async def test_a_stranded_topic_or_entry_is_brought_in(home, file, entry, budget, command):
    if file:
        (home / "memory" / file).write_text(FACT)
    with (home / "memory" / "index.md").open("a") as index:
        index.write(entry)
    configure(home, "memory-shaper", index_chars=budget)
    assert await climb() == ("stranded", command, "in-context")


async def test_a_brief_that_is_not_pending_is_handed_over(home):
    (home / "long-conversations" / "q.json").write_text(json.dumps({"topic": FACT}))
    assert await climb() == ("stranded", "handoff hand", "in-context")


async def test_no_key_is_in_the_evidence_or_the_step(home):
    text.hide("Secret-Key-42")
    say(("user", f"{FACT} Use Secret-Key-42."))
    trail = await why(context(), query="quokka Secret-Key-42")
    assert trail.verdict == "said-only" and "secret" not in trail.model_dump_json().lower()


async def test_a_memory_whose_status_cannot_be_read_is_not_called_searchable(sgme):
    sgme.add_memory(FACT, status="rejected")
    sgme.fail("500", "/v1/memory/")
    trail = await why(context(), query=WORDS)
    assert (trail.verdict, trail.unchecked) == ("stranded", ["sgme"])


async def test_only_a_memory_that_holds_the_words_costs_a_request(sgme, connect):
    for number in range(15):
        sgme.add_memory(f"Quokka {number}")
    sgme.add_memory(FACT)
    assert (await why(connect(admin_key=None), query=WORDS)).verdict == "searchable"
    assert len(sgme.calls("/v1/memory/")) == 1


async def test_resending_is_not_offered_where_it_would_send_nothing(sgme):
    say(("user", "Hello."), ("assistant", FACT), ("tool", "ok"), ("assistant", "Hi."))
    sgme.add_session("nodecode-s-NEW", [("Hello.", "Hi.")])
    assert await climb() == ("said-only", "index remember", "in-context")


@pytest.mark.parametrize(
    ("status", "outcome"),
    [(500, ("sgme flush", "searchable")), (400, ("index remember", "in-context"))],
)
async def test_a_turn_in_the_outbox_is_not_blamed_on_the_bridge(sgme, connect, status, outcome):
    sgme.fail(answers(status), "/v1/append")
    messages = [{"role": "user", "content": FACT}, {"role": "assistant", "content": "Noted."}]
    await capture(connect(), turn=json.dumps({"session": "s-NEW", "messages": messages}))
    sgme.recover()
    assert await climb() == ("said-only", *outcome)


async def test_a_searchable_fact_that_a_topic_has_is_not_written_again(sgme, home):
    sgme.add_memory(FACT)
    (home / "memory" / "q.md").write_text(FACT)
    assert await climb() == ("searchable", "index link", "in-context")


async def test_it_says_when_sessions_were_left_out(home):
    for number in range(3):
        assert "not followed" not in view.plain((await why(context(), query=WORDS)).lines())
        append_turn(Store(context().settings), f"s-{number}", [Message("user", FACT)])
    assert "not followed" in view.plain((await why(context(), query=WORDS)).lines())
