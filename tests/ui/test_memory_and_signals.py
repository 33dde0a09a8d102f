from tests.support import configure
from tests.ui.user import WIDE, dashboard


async def test_memories_are_paged_as_the_reader_scrolls(sgme):
    for number in range(120):
        sgme.add_memory(f"Fact {number}.", ["bulk"], hours_ago=10 + number)
    async with dashboard() as user:
        await user.press("3")
        await user.sees("50+")
        assert len(sgme.calls("/v1/admin/memories")) == 1
        await user.finds("Fact 119.", "G")
        await user.press("r")
        await user.until(lambda: len(sgme.calls("/v1/admin/memories")) == 6)
        await user.is_on("Fact 119.")


async def test_filters_by_dimension_and_status(sgme):
    async with dashboard() as user:
        await user.sees("● idle")
        await user.type("3dhabits\n")
        await user.sees("habits · 2")
        await user.type("orejected\n")
        await user.sees("habits · rejected · 1", "pull requests")


async def test_a_memory_leads_to_its_conversation_and_is_rejected_and_restored(sgme):
    goal = sgme.memories[sgme.ids["goal"]]
    async with dashboard() as user:
        await user.press("3")
        await user.sees("Goal: finish")
        await user.finds("Goal: finish")
        await user.press("c")
        await user.sees("We must move the billing tables")
        await user.press("escape")
        for back in "x", "u":
            await user.press("x")
            await user.agrees("Reject this memory?")
            await user.is_on("rejected")
            assert goal["status"] == "rejected"
            await user.press(back)
            if back == "u":
                await user.agrees("Undo: reject")
            await user.is_on("goals")
            assert goal["status"] == "active"


async def test_what_counts_as_a_use_is_fetched_only_on_enter(sgme):
    async with dashboard(WIDE) as user:
        await user.press("3", "]")
        await user.sees("Take a snapshot")
        for shelf, path, whole in (
            ("counts as a use", "/v1/skills/safe-migration", "Switch back."),
            ("SGME's copy", f"/v1/sessions/{sgme.ids['session']}", "start with the rollback"),
            ("counts as a recall", "/v1/inject", "plans the week"),
        ):
            await user.press("]")
            await user.sees(shelf)
            assert not sgme.calls(path)
            await user.press("enter")
            await user.sees(whole)


async def test_refining_and_retrying(sgme):
    failed = sgme.add_session("nodecode-failed", [("ask", "answer")], status="error")
    async with dashboard() as user:
        await user.press("3", "R")
        await user.sees("SGME has started to refine")
        await user.press("[", "[")
        await user.is_on("failed")
        await user.press("x")
        await user.is_on("refined")
    assert sgme.calls("/v1/admin/refine/trigger_async")[-1].body["file_id"] == failed


async def test_an_agent_key_alone_can_search_and_is_told_what_it_lacks(home, sgme):
    configure(home, "sgme", admin_key="")
    async with dashboard() as user:
        await user.press("3")
        await user.sees("The admin key would add")
        await user.type("sLighthouse\n")
        await user.is_on("PostgreSQL 17")
    assert not [request for request in sgme.arrived if request.path == "/v1/admin/memories"]


async def test_an_old_server_is_named_and_a_lost_one_comes_back(sgme, quick_polls):
    sgme.version = "1.0.0"
    sgme.down()
    async with dashboard() as user:
        await user.sees("unreachable")
        await user.press("3")
        await user.until(lambda: user.app.top.listing.fault)
        sgme.up()
        await user.sees("PostgreSQL 17")
        await user.press("]", "]")
        await user.sees("too old")


async def test_a_signal_is_claimed_acknowledged_and_kept_among_the_past(sgme):
    todo = sgme.ids["todo"]
    async with dashboard() as user:
        await user.press("4")
        await user.sees("Renew the TLS")
        await user.press("j", "enter")
        await user.sees("stale days")
        await user.press("m")
        await user.sees("Goal: finish the billing")
        await user.press("escape", "escape", "c")
        await user.agrees("cannot undo")
        await user.no_longer_sees("Renew the TLS")
        await user.press("]")
        await user.sees("✓ todo due")
        await user.press("j", "a", "tab")
        await user.type("done\n")
        await user.agrees("Acknowledge")
        await user.sees("is acknowledged")
    assert [(r["event_id"], r["result"]) for r in sgme.receipts] == [(todo, "done")]


async def test_warnings_are_pulled_on_request_under_memtuis_own_id(sgme):
    sgme.add_signal("anomaly_warn", {"message": "the disk is nearly full"})
    async with dashboard() as user:
        await user.press("4")
        await user.sees("Renew the TLS")
        assert not sgme.cursors
        await user.press("[")
        await user.sees("the disk is nearly full")
    assert all(name.startswith("memtui") for name in sgme.cursors)


async def test_a_selection_deep_in_the_list_survives_a_refresh(sgme, monkeypatch):
    monkeypatch.setattr("memtui.ui.tabs.shelves._MOST_RELOADED", 2)
    for number in range(160):
        sgme.add_memory(f"Fact {number}.", ["bulk"], hours_ago=10 + number)
    async with dashboard() as user:
        await user.press("3")
        await user.finds("Fact 159.", "G")
        await user.press("x")
        await user.agrees("Fact 159.")
        await user.is_on("rejected")
        assert "Fact 159." in user.selected


async def test_a_reference_to_a_lost_memory_neither_stops_the_paging_nor_lingers(sgme):
    for number in range(60):
        sgme.add_memory(f"Fact {number}.", ["bulk"], hours_ago=10 + number)
    async with dashboard() as user:
        await user.app.go_to("memory:lost")
        await user.sees('SGME has no memory "lost"', "50+")
        await user.finds("Fact 59.", "G")
        assert "has no memory" not in user.screen
