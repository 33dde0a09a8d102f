"""Keys that come too early, answers that come too late, and a config that changes in between."""

import asyncio
import threading

import pytest

from memtui.core.findings import Call
from memtui.ui.live import Live
from memtui.ui.tabs.window import Scan
from tests.support import configure, contents, context
from tests.ui.user import WIDE, append, dashboard, line


@pytest.fixture
def held(monkeypatch):
    """Tools wait for this event before they begin."""
    from memtui.core.tool import Tool

    released, run = asyncio.Event(), Tool.__call__

    async def late(*args, **values):
        await released.wait()
        return await run(*args, **values)

    monkeypatch.setattr(Tool, "__call__", late)
    return released


async def test_a_late_preview_takes_no_key_from_a_user_who_is_typing(home, held):
    before = contents(home)
    async with dashboard() as user:
        await user.press("6", "d")
        await user.sees("Running handoff delete…")
        await user.type("/canar")
        held.set()
        await user.sees("An answer has come")
        await user.type("y")
        await user.sees("/ canary")
        await user.press("escape")
        await user.sees("Delete the brief")
    assert contents(home) == before


async def test_previews_take_turns_and_a_key_pressed_twice_asks_once(home, held):
    async with dashboard() as user:
        await user.press("6", "d", "d", "j", "d")
        held.set()
        await user.sees("An answer has come", "Go ahead?")
        await user.until(lambda: len(user.app.runner.slow + user.app.runner._asking) >= 2)
        asked = []
        for _ in range(2):
            await user.sees("Go ahead?")
            asked.append(user.app.top.copyable())
            assert len(user.app.stack) == 2
            await user.press("n")
        await user.until(lambda: not user.app.runner.running)
        assert (len(set(asked)), len(user.app.stack)) == (2, 1)


async def test_enter_pressed_twice_runs_a_form_once(home, held):
    async with dashboard() as user:
        await user.type("6aBrew tea\n\n")
        held.set()
        await user.sees("run again")
        await user.until(lambda: not user.app.runner.running)
        assert len(user.app.stack) == 2
    briefs = (home / "long-conversations").glob("*.json")
    assert sum("Brew tea" in path.read_text("utf-8") for path in briefs) == 1


async def test_a_preview_lapses_when_the_config_changes(home):
    async with dashboard() as user:
        await user.press("6", "d")
        await user.sees("Go ahead?")
        configure(home, "long-conversations", enabled=False)
        await user.until(lambda: user.app.live.briefs is None)
        before = contents(home)
        await user.press("y")
        await user.sees("The config changed meanwhile")
    assert contents(home) == before


async def test_tabs_out_of_sight_forget_the_old_config(home, sgme):
    async with dashboard(WIDE) as user:
        for keys, shown in ("3", "PostgreSQL 17"), ("7p", "role: Guide"), ("1", "Live"):
            await user.type(keys)
            await user.sees(shown)
        configure(home, "sgme", enabled=False)
        await user.sees("○ SGME     off")
        await user.press("3")
        await user.sees("is not set up")
        assert "PostgreSQL 17" not in user.screen
        await user.press("7")
        await user.no_longer_sees("role: Guide")


async def test_the_memory_tab_has_the_news_when_one_comes_back(sgme, quick_polls):
    async with dashboard() as user:
        await user.sees("● idle")
        await user.press("3")
        await user.sees("PostgreSQL 17")
        known = user.app.live.reading.memories
        await user.press("1")
        sgme.add_memory("Learnt a moment ago.", ["habits"])
        await user.sees(f"{known + 1} memories")
        await user.press("3")
        await user.sees("Learnt a moment ago.")


async def test_a_block_that_lands_as_the_reader_scrolls_up_does_not_pull_them_down(
    home, monkeypatch
):
    path, reading, released, tail = home / "lcm-x/s-A.jsonl", [], threading.Event(), Scan.tail

    def slow_tail(scan):
        reading.append(True)
        released.wait(20)
        return tail(scan)

    append(path, line(1, "one.") + line(2, "two."))
    async with dashboard() as user:
        await user.press("2", "enter")
        await user.is_on("two.")
        monkeypatch.setattr(Scan, "tail", slow_tail)
        append(path, line(3, "three."))
        await user.until(lambda: reading)
        await user.press("k")
        released.set()
        await user.sees("three.")
        assert "one." in user.selected


async def test_a_reader_who_reaches_the_end_during_a_read_follows(home, monkeypatch):
    path, reading, released, around = home / "lcm-x/s-A.jsonl", [], threading.Event(), Scan.around

    def slow_around(scan, offset):
        reading.append(True)
        released.wait(20)
        return around(scan, offset)

    append(path, line(1, "one.") + line(2, "two."))
    async with dashboard() as user:
        await user.press("2", "enter")
        await user.is_on("two.")
        await user.press("k")
        await user.sees("paused")
        monkeypatch.setattr(Scan, "around", slow_around)
        append(path, line(3, "three."))
        await user.until(lambda: reading)
        await user.press("j")
        await user.sees("following")
        released.set()
        await user.is_on("three.")


async def test_esc_retraces_every_step_also_through_the_tab_that_it_began_on(home):
    async with dashboard() as user:
        await user.press("2")
        await user.runs("/lcm rollback tag")
        await user.sees("run again")
        await user.press("enter")
        await user.is_on("#12")
        await user.press("escape")
        await user.sees("run again")
        await user.press("escape")
        await user.type("/rollback tag in:lcm")
        await user.sees("2 hits")
        await user.press("enter", "escape", "escape")
        await user.is_on("#12")
        assert user.app.stack == [user.app.tabs["Sessions"]]


async def test_esc_goes_through_the_list_if_the_user_did(home):
    async with dashboard() as user:
        await user.press("enter", "g", "enter")
        await user.sees("Roll back by redeploying")
        await user.press("escape")
        await user.sees("x fixes it")
        await user.press("escape")
        await user.sees("things need you")


async def test_a_poll_reports_the_index_only_when_it_or_a_topic_changed(home):
    live = Live(context().settings, lambda _: None)
    live._look_at_index()
    assert not live._look_at_index()
    append(home / "memory/deploy.md", "More.\n")
    assert (live._look_at_index(), live._look_at_index()) == (True, False)


async def test_a_search_finds_what_is_written_while_it_is_open(home):
    async with dashboard() as user:
        await user.type("/in:lcm zebra")
        await user.sees("No hits.")
        known = user.app.live.index
        append(home / "memory/deploy.md", "A zebra.\n")
        await user.until(lambda: user.app.live.index is not known)
        await user.press("home", *["delete"] * 7)
        await user.sees("topic:deploy.md")


async def test_finished_work_is_not_kept(home):
    async with dashboard() as user:
        runner = user.app.runner
        await runner.spawn(runner.call(Call("", "lcm status")), "once")
        await user.until(lambda: "once" not in runner._named)
