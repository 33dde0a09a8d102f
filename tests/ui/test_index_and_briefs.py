import json
import os
import time

from textual import events

from tests.support import configure, contents
from tests.ui.user import WIDE, append, dashboard

AGENTS_LINE = "added,by,the,agent,meanwhile → cache.md"


def entries(home):
    return (home / "memory/index.md").read_text("utf-8").split("\n")


async def test_entries_show_their_problems_the_budget_and_their_topic(home):
    configure(home, "memory-shaper", index_chars=150)
    async with dashboard(WIDE) as user:
        await user.press("5")
        await user.sees("✗ use the Unicode arrow", "x fixes it", "Roll back by redeploying")
        rows = user.screen.split("\n")
        edge = next(y for y, row in enumerate(rows) if "the budget ends here" in row)
        assert ("postgres.md" in rows[edge - 1], "python.md" in rows[edge + 1]) == (True, True)
        append(home / "memory/deploy.md", "Written elsewhere.\n")
        await user.sees("Written elsewhere.")


async def test_moving_removing_and_undoing(home):
    before, original = contents(home), entries(home)
    async with dashboard() as user:
        await user.press("5", "J")
        await user.is_on("3 canary")
        await user.press("J")
        await user.is_on("4 canary")
        assert entries(home)[1:4] == [original[2], original[3], original[1]]
        await user.press("d")
        await user.agrees("- canary", "A copy is kept")
        await user.no_longer_sees("4 canary")
        for step in "remove", "move", "move":
            await user.press("u")
            await user.agrees(f"Undo: {step} the entry")
            await user.no_longer_sees("Go ahead?")
            await user.sees("Undone")
            await user.press(*["escape"] * ("run again" in user.screen))
    assert contents(home) == before


async def test_the_selection_stays_on_its_entry_when_the_agent_adds_one_above(home):
    async with dashboard() as user:
        await user.press("5", "j")
        await user.is_on("3 postgres")
        (home / "memory/index.md").write_text("\n".join([AGENTS_LINE, *entries(home)]), "utf-8")
        await user.is_on("4 postgres")


async def test_an_entry_is_linted_as_it_is_typed(home):
    async with dashboard() as user:
        await user.type("5aa,b,c")
        await user.sees("✗ there is no →", "typing -> gives the arrow")
        await user.type(" -> style.md")
        await user.sees("✗ 3 keywords")
        await user.press("home")
        await user.type("d,e,")
        await user.sees("✓ a valid entry")
        await user.press("enter")
        await user.sees("Added")
    assert entries(home)[-2] == "d,e,a,b,c → style.md"


async def test_a_pasted_entry_gets_its_arrow(home):
    async with dashboard() as user:
        await user.press("5", "a")
        await user.sees("required")
        user.app.post_message(events.Paste("a,b,c,d,e -> style.md"))
        await user.sees("a,b,c,d,e → style.md", "✓ a valid entry")


async def test_what_the_agent_adds_during_an_edit_survives(home, editor):
    index, topic = home / "memory/index.md", home / "memory/deploy.md"
    async with dashboard() as user:
        editor(f"sed -i s/canary/parrot/ \"$1\"; echo '{AGENTS_LINE}' >> {index}")
        await user.press("5", "E")
        await user.agrees("+ parrot,deploy")
        await user.sees("parrot,deploy", "meanwhile")
        await user.press(*["escape"] * ("run again" in user.screen))
        editor(f'sed -i s/Friday/Thursday/ "$1"; echo Agent was here. >> {topic}')
        await user.press("e")
        await user.agrees("+ - No deploys from Thursday.")
        await user.sees("Saved deploy.md")
    assert topic.read_text().endswith("from Thursday.\nAgent was here.\n")


async def test_a_refused_edit_is_kept_and_a_failed_editor_changes_nothing(home, scratch, editor):
    before = contents(home)
    async with dashboard() as user:
        editor('echo "only,two → deploy.md" > "$1"')
        await user.press("5", "E")
        await user.sees("2 keywords", "Your text is kept in")
        editor('echo lost > "$1"; exit 3')
        await user.press("escape", "e")
        await user.sees("ended with status 3")
    [draft] = scratch.rglob("draft-*")
    assert (draft.read_text("utf-8"), contents(home)) == ("only,two → deploy.md\n", before)


async def test_an_orphan_topic_gets_its_entry(home):
    async with dashboard() as user:
        await user.press("5", "G", "i")
        await user.sees("Added")
    assert entries(home)[-2].endswith("→ style.md")


async def test_a_brief_is_created_edited_handed_over_and_deleted(home):
    folder = home / "long-conversations"

    def pending():
        marker = folder / "pending.json"
        return json.loads(marker.read_text())["id"] if marker.exists() else None

    async with dashboard() as user:
        await user.type("6aBrew tea")
        await user.press("tab", "tab")
        await user.type("Sencha\nNo milk")
        await user.press("shift+tab", "shift+tab", "enter")
        await user.sees("run again")
        new = pending()
        assert json.loads((folder / f"{new}.json").read_text())["decisionsMade"] == [
            "Sencha",
            "No milk",
        ]
        await user.press("escape", "G", "enter")
        await user.sees("Decisions made", "• Deploy from the release branch")
        await user.press("G")
        await user.sees("not an instruction.")
        await user.type("e, at last\n")
        await user.agrees("Ship lantern 1.5, at last")
        await user.sees("Saved release-1.5")
        assert pending() == new
        await user.press("escape", "h")
        await user.agrees('Hand "', "instead?")
        await user.is_on("● pending")
        assert pending() == "release-1.5"
        await user.press("h")
        await user.agrees("Take back")
        await user.no_longer_sees("● pending")
        await user.press("d")
        await user.agrees("Delete the brief release-1.5?")
        await user.no_longer_sees("Ship lantern")
    assert (pending(), (folder / "release-1.5.json").exists()) == (None, False)


async def test_prune_shows_what_it_will_remove(home):
    old = home / "long-conversations/release-1.5.json"
    old.write_text(json.dumps(json.loads(old.read_text()) | {"savedAt": "2020-01-01T00:00:00Z"}))
    os.utime(old, (time.time() - 20 * 86400,) * 2)
    async with dashboard() as user:
        await user.press("6")
        await user.sees("expired")
        await user.press("p")
        await user.agrees("Ship lantern 1.5")
        await user.until(lambda: not old.exists())


async def test_what_is_wrong_with_a_whole_file_shows_on_its_tab(home):
    index = home / "memory/index.md"
    index.write_bytes(b"\xef\xbb\xbf" + index.read_bytes())
    (home / "long-conversations/torn.json").write_text("{")
    async with dashboard() as user:
        await user.press("5")
        await user.sees("Save the index without a BOM")
        await user.press("6")
        await user.sees("Skipped:", "torn.json")


async def test_changing_an_entry_starts_in_its_text_and_ends_in_the_list(home):
    async with dashboard() as user:
        await user.press("5", "c", "home", "x")
        await user.sees("line 2 ─")
        await user.is_on("text  xcanary")
        await user.press("enter")
        await user.agrees("+ xcanary")
        await user.sees("Saved.")
        await user.press("j")
        await user.is_on("3 postgres")
    assert entries(home)[1].startswith("xcanary,")


async def test_the_selection_follows_the_copy_of_an_entry_that_was_moved(home):
    before = entries(home)
    append(home / "memory/index.md", f"{before[2]}\n")
    async with dashboard() as user:
        await user.press("5", "G", "k")
        for number in 12, 11, 10:
            await user.is_on(f"{number} postgres")
            await user.press("K")
        await user.is_on("7 postgres")
    assert entries(home)[:6] == before[:6]


async def test_a_reference_to_a_line_without_an_entry_says_so(home):
    async with dashboard() as user:
        await user.press("2")
        await user.sees("How do deploys")
        await user.type("#index:99\n")
        await user.sees("Line 99 of the index holds no entry")


async def test_a_new_brief_is_selected(home):
    async with dashboard() as user:
        await user.type("6jaRotate the keys\n")
        await user.sees("run again")
        await user.press("escape")
        await user.is_on("Rotate the keys")
