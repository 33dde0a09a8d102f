import shutil

import pytest

from memtui.ui import live
from memtui.ui.notices import Notices
from tests.support import configure, contents
from tests.ui.user import NARROW, WIDE, append, dashboard, line


@pytest.mark.parametrize("size", [NARROW, WIDE])
async def test_all_five_panes_show_real_content_and_follow_changes(home, sgme, size, quick_polls):
    async with dashboard(size) as user:
        await user.sees("● idle", "Renew the", "8 entries", "Flaky parser", "Lighthouse noted")
        append(home / "lcm-x/s-NEW.jsonl", line(1, "a new session begins"))
        append(home / "memory/index.md", "a,b,c,d,e → cache.md\n")
        (home / "long-conversations/pending.json").unlink()
        sgme.add_signal("care_mood", {"content": "tired"})
        sgme.add_session("nodecode-waits", [("ask", "answer")], status="new")
        await user.sees("a new session begins", "9 entries", "tired", "● working")
        await user.no_longer_sees("pending")


async def test_a_change_of_state_raises_a_notice_and_sets_the_title(sgme, quick_polls):
    async with dashboard() as user:
        await user.sees("● idle")
        sgme.down()
        await user.sees("SGME is unreachable", "last answer", "stale", "Lighthouse noted")
        assert user.app._window_title == "memtui · SGME unreachable"
        sgme.up()
        await user.sees("SGME is idle")


async def test_watching_changes_nothing(home, sgme):
    before = contents(home)
    async with dashboard(WIDE) as user:
        await user.sees("demo-chat")
        for key, shows in zip(
            "234567",
            ("following", "PostgreSQL", "overwork", "deploy.md", "Ship lantern", "not fetched"),
            strict=True,
        ):
            await user.press(key, "j")
            await user.sees(shows)
    assert contents(home) == before
    assert {(request.method, request.path) for request in sgme.log} == {
        ("GET", "/openapi.json"),
        ("GET", "/v1/health"),
        ("GET", "/v1/admin/stats"),
        ("GET", "/v1/admin/care/signals"),
        ("GET", "/v1/admin/memories"),
    }
    assert len(sgme.calls("/v1/health")) == 1


async def test_a_server_that_hangs_holds_up_nothing(home, sgme):
    sgme.fail("hang")
    async with dashboard() as user:
        await user.until(lambda: sgme.arrived)
        append(home / "lcm-x/s-NEW.jsonl", line(1, "still live"))
        await user.sees("connecting", "still live")
        await user.press("3")
        await user.sees("Asking SGME")
        await user.type("/canary")
        await user.sees("lcm:s-K3F9Q2ZA:12")


async def test_a_half_written_line_appears_once_when_it_is_whole(home, monkeypatch):
    monkeypatch.setattr(live, "POLL_SECONDS", 3600)  # so only a notice can bring the news
    whole, path = line(16, "written in halves"), home / "lcm-x/s-4ZR6NB1.jsonl"
    async with dashboard() as user:
        append(path, whole[:-8])
        append(home / "lcm-x/s-OTHER.jsonl", line(1, "meanwhile"))
        await user.sees("meanwhile")
        assert "written in" not in user.screen
        append(path, whole[-8:])
        await user.sees("written in halves")
        assert user.screen.count("written in halves") == 1


@pytest.mark.parametrize("notices", [True, False])
async def test_a_folder_may_vanish_and_come_back(home, monkeypatch, quick_polls, notices):
    if not notices:
        monkeypatch.setattr(Notices, "cover", lambda *_: None)
    async with dashboard() as user:
        for name in "lcm-x", "memory", "long-conversations":
            shutil.move(home / name, home / f"{name}.away")
        await user.sees("No turns yet", "No entries yet", "No briefs yet")
        for name in "lcm-x", "memory", "long-conversations":
            shutil.copytree(home / f"{name}.away", home / name)
        await user.sees("Lighthouse noted", "8 entries", "Flaky parser")
        append(home / "lcm-x/s-4ZR6NB1.jsonl", line(16, "and it goes on"))
        await user.sees("and it goes on")


async def test_the_config_is_followed_and_a_fault_stays_in_its_pane(home, quick_polls):
    async with dashboard(WIDE) as user:
        await user.sees('○ SGME     off. Add "sgme" to config.jsonc')
        configure(home, "memory-shaper", index_chars=1)
        configure(home, "long-conversations", enabled=False)
        await user.sees("index_chars should be greater", "○ Briefs   off.", "Lighthouse noted")
        configure(home, "memory-shaper", index_chars=100)
        await user.sees("of 100 chars")


async def test_enter_goes_to_the_very_item_and_esc_comes_back(sgme):
    async with dashboard() as user:
        await user.sees("● idle")
        for text, there in (
            ("Unicode arrow", "▌ 10 cache,ttl"),
            ("overwork", "focus count"),
            ("line 10", "▌ 10 cache,ttl"),
            ("Flaky parser", "pending: it opens"),
            ("Q81LW5TC", "s-Q81LW5TC ─"),
        ):
            await user.is_on(text)
            await user.press("enter")
            await user.sees(there)
            await user.press("escape")
            await user.is_on(text)
            await user.press("tab", *["tab"] * (text == "Unicode arrow"))


async def test_a_finding_is_fixed_on_one_key_and_undone_on_another(home):
    before = contents(home)
    async with dashboard() as user:
        await user.press("x")
        await user.no_longer_sees("Unicode arrow")
        await user.sees("u undoes this · Saved.", "warmup → cache.md")
        assert "warmup → cache.md" in (home / "memory/index.md").read_text("utf-8")
        await user.press("u")
        await user.agrees("Undo: fix the entry")
        await user.sees("Unicode arrow")
    assert contents(home) == before


async def test_with_nothing_set_up_it_says_so_and_offers_init(scratch):
    async with dashboard() as user:
        await user.sees("Nothing is set up in ~/.nodecode", "try the demo")
        assert contents(scratch) == {}
        await user.press("i")
        await user.sees("config.jsonc")
        await user.press("escape")
        await user.sees("No turns yet")
