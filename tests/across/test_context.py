import subprocess
import sys

from memtui.across import turn
from memtui.across.context import context as opening
from memtui.core import view
from tests.support import configure, contents, context, vectors

BRIEF = next(case["block"] for case in vectors("handoff") if case.get("id") == "latest")


async def test_a_peek_is_the_text_that_opens_the_turn_and_changes_nothing(home, sgme):
    before = contents(home)
    peeked = await opening(context(session="s-NEW"), peek=True)
    assert contents(home) == before
    role, profile, index, brief = (part.text for part in peeked.parts)
    assert role.startswith("# Communication role: Guide") and "Mondays" in profile
    assert index.startswith("[Keyword index") and brief == BRIEF
    assert peeked.text == f"{role}\n\n{profile}\n\n{index}\n\n{brief}"
    shown = view.plain(peeked.lines())
    assert "any session but s-4ZR6NB1" in shown and "Left out, it has no →: index:10" in shown
    assert (await opening(context(session="s-NEW"))).text == peeked.text
    assert BRIEF not in (await opening(context(session="s-OTHER"))).text


async def test_the_index_part_matches_the_vectors(home):
    for case in vectors("shaper-resident"):
        (home / "memory" / "index.md").write_text(case["index"])
        configure(home, "memory-shaper", index_chars=case["index_chars"])
        block = (case["block"] or "").replace("\n}", "\n").replace("\n", "\n  ")
        assert (await turn.assemble(context()))[2].text == block


async def test_the_session_that_saved_the_brief_is_told_why_it_is_left_out(home):
    brief = (await opening(context(session="s-4ZR6NB1"))).parts[3]
    assert not brief.text and "this session saved it" in brief.left_out[0].why
    assert (home / "long-conversations" / "pending.json").exists()


async def test_the_profile_is_fetched_only_when_asked_and_cut_to_its_budget(home, sgme):
    assert (await turn.assemble(context()))[1].state == "not fetched"
    configure(home, "sgme", inject=False)
    assert (await opening(context(), peek=True)).parts[1].state == "off"
    assert not sgme.arrived
    sgme.add_memory("long " * 100, ["focus"])
    configure(home, "sgme", inject=True, inject_max_tokens=40)
    profile = (await turn.fetch_sgme(context()))[1]
    assert "Mondays" in profile.text and "long" not in profile.text
    assert profile.over_budget and "Nodecode sends the profile whole" in profile.note
    assert profile.left_out[0].ref.startswith("memory:")


async def test_a_failure_stays_in_its_part(home, sgme):
    sgme.fail("hang")
    (home / "memory" / "index.md").write_bytes(b"\xff")
    parts = await turn.assemble(context(), await turn.fetch_sgme(context(), patience=0.2))
    assert [part.state for part in parts] == ["failed", "failed", "failed", "sent"]
    assert turn.opening_text(parts) == BRIEF


async def test_a_brief_that_cannot_be_taken_is_not_given(home):
    configure(home, "long-conversations", data_dir="long-conversations/")
    result = await opening(context(session="s-NEW"))
    assert BRIEF not in result.text and "relative" in next(iter(result.cautions()))


def test_without_sgme_nothing_heavy_is_imported(home):
    command = [sys.executable, "-X", "importtime", "-m", "memtui", "context", "--peek"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "memtui.across.turn" in imported
    for heavy in ("httpx", "textual", "memtui.sgme", "numpy", "memtui.lcm"):
        assert heavy not in imported
