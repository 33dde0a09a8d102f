import pytest

from memtui.demo import QUERIES
from tests.support import configure, contents
from tests.ui.user import WIDE, append, dashboard, line


async def test_hits_come_as_the_user_types_with_the_match_highlighted(home):
    async with dashboard(WIDE) as user:
        await user.type("/ROLL")
        await user.sees("index:2", "topic:deploy.md", "lcm:s-K3F9Q2ZA:10")
        await user.type("back role:user")
        await user.sees("2 hits ─", "lcm:s-K3F9Q2ZA:8")
        assert ("rollback", user.app.ink["match"]) in {
            (s.text, s.style) for r in user.strips for s in r
        }
        await user.type("x")
        await user.sees('role: does not know "userx"')


async def test_sgme_is_asked_once_typing_rests(sgme):
    async with dashboard(WIDE) as user:
        await user.type("/pull requests morning")
        await user.sees("rejected")
        assert [r.body["query"] for r in sgme.calls("/v1/search")] == ["pull requests morning"]
        await user.press("enter")
        await user.sees("unreject")


async def test_a_store_that_did_not_answer_is_named(home, sgme):
    sgme.down()
    (home / "lcm-x/s-ODD.jsonl").mkdir()
    async with dashboard(WIDE) as user:
        await user.type("/zebra")
        await user.sees("s-ODD.jsonl is not a regular file", "Not searched: SGME")
        assert "No hits." not in user.screen


async def test_hits_open_in_their_tab_and_n_steps_through_them(home):
    async with dashboard() as user:
        await user.type("/rollback tag in:lcm")
        await user.sees("2 hits")
        await user.press("enter")
        await user.is_on("#12")
        await user.press("n")
        await user.is_on("#9")
        await user.press("n")
        await user.sees("That was the last hit")
        await user.press("N")
        await user.is_on("#12")
        await user.press("escape")
        await user.sees("2 hits")
        await user.press("escape")
        await user.sees("things need you")


@pytest.mark.parametrize("role", ["tool", "assistant"])
async def test_a_hit_deep_in_a_block_is_shown_at_its_words(role, home):
    output = "\n".join("a Needle here" if n == 150 else f"row {n}" for n in range(300))
    append(home / "lcm-x/s-DEEP.jsonl", line(1, output, role))

    def marked():
        return [s.text for r in user.strips for s in r if s.style == user.app.ink["*match"]]

    async with dashboard() as user:
        await user.type("/needle")
        await user.sees("1 hit ")
        await user.press("enter")
        await user.is_on("#1")
        assert marked() == ["Needle"]
        await user.press("enter")
        await user.sees("─ lcm:s-DEEP:1", "row 148", "row 155")
        await user.until(lambda: marked() == ["Needle"])
        await user.press("escape", "2", "g")
        await user.sees("row 0")
        assert "Needle" not in user.screen


async def test_more_hits_load_on_scrolling(home):
    append(home / "lcm-x/s-MANY.jsonl", "".join(line(n, f"needle {n}.") for n in range(1, 101)))
    async with dashboard() as user:
        await user.type("/needle")
        await user.sees("24+ hits")
        await user.press("tab")
        await user.finds("needle 1.", "G")
        await user.sees("100 hits")


async def test_the_next_turn_is_live_and_fetches_the_profile_on_a_key(home, sgme):
    configure(home, "sgme", inject_max_tokens=20)
    async with dashboard(WIDE) as user:
        await user.press("7")
        await user.sees("not fetched", "of 800 characters", "any session but s-4ZR6NB1")
        assert not sgme.calls("/v1/inject")
        before = contents(home)
        await user.press("p")
        await user.sees("Communication role: Guide", "Nodecode sends the profile whole")
        assert contents(home) == before
        (home / "long-conversations/pending.json").unlink()
        await user.sees("No brief is pending.")
        await user.press("y")
        assert user.app.clipboard.startswith("# Communication role")
    assert len(sgme.calls("/v1/inject")) == 1


@pytest.mark.parametrize("verdict", ["said-only", "stranded"])
async def test_the_step_that_why_proposes_runs_on_a_key(demo, verdict):
    async with dashboard(WIDE, demo.options) as user:
        await user.runs("why")
        await user.type(f"{QUERIES[verdict]}\n")
        await user.sees(f"{verdict}:", "Press x to")
        await user.press("x")
        if verdict == "said-only":
            await user.agrees("turns to SGME?")
        await user.sees("searchable:" if verdict == "said-only" else "in-context:")


async def test_a_hit_opens_its_entry_after_the_lines_have_shifted(home):
    async with dashboard() as user:
        await user.type("/deploy.md in:index")
        await user.sees("2 hits")
        await user.press("enter")
        await user.is_on("2 canary")
        await user.press("d")
        await user.agrees("Remove line 2")
        await user.is_on("2 postgres")
        await user.press("n")
        await user.is_on("10 logs,errors")
        await user.press("N")
        await user.sees("That entry has changed or gone since the search")


async def test_files_that_the_filters_leave_out_are_not_said_to_have_no_hits(sgme):
    async with dashboard() as user:
        await user.type("/rollback in:wiki")
        await user.sees("The filters leave the files out.")
