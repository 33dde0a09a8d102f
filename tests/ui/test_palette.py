import json

import pytest

from memtui import registry
from memtui.across import catalogue
from tests.support import configure, contents
from tests.tool_cases import CASES, prepare
from tests.ui.user import WIDE, dashboard


async def fill_in(user, tool, values):
    """Type the values into the open form, and press its button."""
    for argument in catalogue.arguments(tool):
        value = values.get(argument.name)
        if value is not None and argument.choices and not argument.many:
            while user.app.top.slot.field.value != value:
                await user.press("right")
        elif value is not None:
            await user.press("ctrl+u")
            await user.type("\n".join(value) if argument.many else str(value))
        await user.press("tab")
    await user.press(*["tab"] * tool.session, "enter")


async def test_each_of_the_agents_tools_runs_from_the_palette(home, sgme):
    prepare(home)
    tools = {tool.command: tool for tool in registry.every() if tool.agent}
    assert tools.keys() == CASES.keys()
    async with dashboard((120, 60)) as user:
        await user.sees("demo-chat")
        for command, case in CASES.items():
            tool, before = tools[command], contents(home)
            sgme.log.clear()
            name = f"{tool.name} {catalogue.action(tool)}" if "index" in command else tool.name
            await user.runs(name)
            if catalogue.arguments(tool) or tool.session:
                await user.sees(f"─ {command} ─", " Run")
                await fill_in(user, tool, case.arguments(sgme))
            await user.until(lambda: "run again" in user.screen or "Go ahead?" in user.screen)
            if "Go ahead?" in user.screen:
                assert contents(home) == before
                await user.press("y")
            await user.sees(f"─ {command} ─", "run again", case.says)
            assert case.effect(home, sgme), command
            assert (contents(home) != before) == case.changes_home, command
            await user.press("escape")


async def test_plain_words_find_a_tool(home):
    async with dashboard() as user:
        await user.type(":delete old briefs")
        await user.is_on("handoff prune")


async def test_slash_commands_work_as_typed(home, sgme):
    async with dashboard(WIDE) as user:
        for typed, says in {
            "/sgme": "agent tag nodecode",
            "/sgme Lighthouse app": "runs on PostgreSQL 17",
            "/memory-shaper": "ascii-arrow",
            "/memory-shaper add a,b,c,d,e → cache.md": "Added",
            "/memory-shaper show": "a,b,c,d,e → cache.md",
            "/lcm": "64 blocks in 4 sessions",
            "/lcm rollback tag": "lcm:s-K3F9Q2ZA:9",
            "/long-conversations": "brief:release-1.5",
            "/long-conversations show release-1.5": "Finish the changelog",
            "/long-conversations save Brew tea": "brief:brief-",
            "/long-conversations latest": "**Topic:** Brew tea",
            "/long-conversations prune": "older than 14 days",
        }.items():
            await user.runs(typed)
            await user.sees("run again", says)
            await user.press("escape")
            await user.no_longer_sees("run again")
        await user.type(":/lcmx")
        await user.sees("is no slash command")


async def test_a_form_shows_errors_in_place_and_keeps_what_was_typed(home):
    async with dashboard() as user:
        await user.runs("lcm search")
        await user.press("enter")
        await user.sees("✗ is required")
        await user.type("canary")
        await user.press("tab", "right", "tab")
        await user.type("many\n")
        await user.sees("✗ should be a valid integer", "canary")
        await user.press("ctrl+u", "2", "enter")
        await user.sees("lcm:s-K3F9Q2ZA:12", "lcm:s-K3F9Q2ZA:10")


async def test_an_answer_is_copied_run_again_and_followed(home):
    async with dashboard() as user:
        await user.runs("/long-conversations")
        await user.sees("brief:release-1.5")
        await user.press("y")
        assert "Ship lantern 1.5" in user.app.clipboard
        path = home / "long-conversations/release-1.5.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"topic": "Renamed"}))
        await user.press("r")
        await user.sees("Renamed")
        await user.press("N", "enter")
        await user.sees("Canary first, for ten minutes")
        await user.press("escape")
        await user.sees("run again")


async def test_the_selection_fills_the_form_but_never_a_new_briefs_id(home):
    async with dashboard() as user:
        await user.press("6", "G")
        await user.runs("handoff load")
        await user.is_on("id  release-1.5")
        await user.press("escape")
        await user.runs("handoff save")
        await user.sees("dead_ends")
        assert user.app.top._values() == {}
        await user.press("escape", "2", "G")
        await user.sees("s-K3F9Q2ZA")
        await user.runs("lcm recent")
        await user.sees("session s-K3F9Q2ZA")


async def test_context_from_the_palette_leaves_the_brief_pending(home):
    before = contents(home)
    async with dashboard(WIDE) as user:
        await user.runs("context")
        await user.press("enter")
        await user.sees("Continuation brief")
    assert contents(home) == before


@pytest.mark.parametrize(
    ("command", "why"),
    [("sgme stats", "admin key"), ("sgme answer", "too old"), ("handoff list", "not set up")],
)
async def test_a_tool_that_cannot_run_says_why(home, sgme, command, why):
    sgme.version = "1.0.0"
    configure(home, "sgme", admin_key="")
    configure(home, "long-conversations", enabled=False)
    async with dashboard(WIDE) as user:
        await user.sees("v1.0.0")
        await user.type(f":{command}")
        await user.is_on(why)
        await user.press("enter")
        await user.sees("That did not work", why)


async def test_saying_no_to_a_preview_changes_nothing(home):
    before = contents(home)
    async with dashboard() as user:
        for key in "n", "escape", "q":
            await user.press("6", "d")
            await user.sees("Go ahead?", "Delete the brief")
            await user.press("enter", "1", "u", key)
            await user.no_longer_sees("Go ahead?")
    assert contents(home) == before
