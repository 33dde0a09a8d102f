import random

import pytest

from memtui.across.undo import undo
from memtui.core import journal
from memtui.core.errors import Changed, Declined, MemtuiError
from memtui.core.journal import Journal
from memtui.core.view import plain
from memtui.handoff.delivery import take_pending
from memtui.handoff.repair_tools import hand
from memtui.handoff.tools import prune, save
from memtui.sgme.browse_tools import reject, unreject
from memtui.shaper.tools import add, route
from tests.support import configure, contents, context

ENTRY = "a,b,c,d,e → tea.md"


def files(home):
    return {path: data for path, data in contents(home).items() if ".locks" not in path.parts}


async def labels():
    return [step.label for step in (await undo(context(), list=True)).steps]


async def test_any_run_of_writes_is_taken_back_newest_first(home):
    rng, states = random.Random(3), []
    for number in range(25):
        tool, values = rng.choice(
            [
                (add, {"line": f"k{number},b,c,d,e → tea.md"}),
                (route, {"text": f"Fact {number}", "topic": "tea", "replace": number % 2}),
                (save, {"topic": f"Work {number}", "id": rng.choice("xyz")}),
                (prune, {"older_than_days": 0}),
            ]
        )
        before = files(home)
        await tool(context(), **values)
        states += [before] * (files(home) != before)
    for state in reversed(states):
        await undo(context())
        assert files(home) == state
    with pytest.raises(MemtuiError, match="nothing to undo"):
        await undo(context())


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ({}, ["Undo: route a text to tea.md?", "remove   ~/.nodecode/memory/tea.md"]),
        ({"forget": True}, ["Erase the copies of 1 step?"]),
    ],
)
async def test_it_says_what_it_will_do_and_takes_no_for_an_answer(home, values, shown):
    await route(context(), text="Steep it.", topic="tea")
    asked = []

    async def refuse(preview):
        asked.append(plain([preview.question, *preview.lines]))

    with pytest.raises(Declined):
        await undo(context(ask=refuse), **values)
    assert all(part in asked[0] for part in shown)
    assert (home / "memory/tea.md").exists() and len(await labels()) == 1


async def test_a_later_change_is_kept_and_skip_reaches_the_step_before(home):
    await route(context(), text="Steep it.", topic="tea")
    await add(context(), line=ENTRY)
    index = home / "memory/index.md"
    index.write_bytes(edited := index.read_bytes() + b"# by the agent\n")
    with pytest.raises(Changed, match=r"Not undone: add the entry .*undo --skip 1"):
        await undo(context())
    assert (await undo(context(), skip=1)).message == "Undone: route a text to tea.md"
    assert index.read_bytes() == edited and not (home / "memory/tea.md").exists()
    with pytest.raises(MemtuiError, match="Only 1 step"):
        await undo(context(), skip=1)


async def test_nothing_is_undone_unless_its_step_can_be_dropped(home, monkeypatch):
    await add(context(), line=ENTRY)
    before, folder = files(home), context().shared(Journal).folder
    monkeypatch.setattr(journal.os, "access", lambda path, _: path != folder)
    with pytest.raises(MemtuiError, match="Nothing was undone"):
        await undo(context())
    assert files(home) == before


async def test_a_brief_that_was_delivered_is_not_said_to_be_taken_back(home):
    await hand(context(), id="release-1.5")
    assert take_pending(context().settings, "s-NEW").brief
    assert (await undo(context())).message.startswith("Nothing was left to undo")
    assert await labels() == []


async def test_the_dashboard_takes_back_only_its_own_writes(home, monkeypatch):
    await route(context(), text="Steep it.", topic="tea")
    with monkeypatch.context() as other:
        other.setattr(journal, "_THIS_RUN", "another")
        await add(context(), line=ENTRY)
    assert "route" in (await undo(context(), this_run=True)).message
    with pytest.raises(MemtuiError, match="This dashboard has written nothing"):
        await undo(context(), this_run=True)
    assert await labels() == [f"add the entry {ENTRY}"]


async def test_forget_erases_every_copy_even_a_damaged_one(home, scratch):
    await add(context(), line=ENTRY)
    await route(context(), text="Steep it.", topic="tea")
    kept = Journal(context().settings)
    kept.entries()[0].write_text("{")
    assert "is damaged" in (await labels())[0]
    before = contents(home)
    with pytest.raises(MemtuiError, match="takes no other argument"):
        await undo(context(), forget=True, list=True)
    assert "2 steps" in (await undo(context(), forget=True)).message
    assert contents(kept.folder) == {} and contents(home) == before


async def test_a_change_on_sgme_is_taken_back_on_that_server_only(home, sgme):
    memory, here = sgme.memories[sgme.ids["goal"]], context()
    await reject(here, memory_id=memory["memory_id"], reason="Old")
    await unreject(here, memory_id=memory["memory_id"])
    configure(home, "sgme", base_url=f"{sgme.url}/other")
    with pytest.raises(MemtuiError, match=f"--sgme-url {sgme.url} undo"):
        await undo(context())
    sgme.fail("500")
    with pytest.raises(MemtuiError):
        await undo(here)
    sgme.recover()
    await undo(here)
    assert (memory["status"], memory["reject_reason"]) == ("rejected", "Old")
    await undo(here)
    assert memory["status"] == "active" and await labels() == []
    await here.aclose()
