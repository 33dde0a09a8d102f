import random
import re
import stat

import pytest

from tests.ui.user import WIDE, append, dashboard, line

ROLES = ("user", "tool", "assistant")


@pytest.fixture
def long(home):
    """The newest session: 900 blocks in turns of three."""
    path = home / "lcm-x/s-LONG.jsonl"
    blocks = (line(n + 1, f"block {n + 1}.", ROLES[n % 3], f"t{n // 3}") for n in range(900))
    path.write_text("".join(blocks))
    return path


async def test_sessions_are_listed_by_last_activity_with_their_opening_question(home):
    async with dashboard() as user:
        await user.press("2")
        await user.sees("Why is the parser test flaky?", "How do deploys", "11 kB")
        order = ["s-Q81LW5TC", "s-4ZR6NB1", "s-7HD2M0XP", "s-K3F9Q2ZA"]
        await user.until(lambda: re.findall(r"s-[A-Z0-9]+", user.screen) == order)


async def test_blocks_are_folded_marked_and_open_in_full(home):
    async with dashboard() as user:
        await user.press("2")
        await user.sees("How do deploys")
        await user.type("#s-K3F9Q2ZA:5\n")
        await user.is_on("▸ ✗ shell failed")
        assert "missing file: config/staging.toml" not in user.screen
        await user.press("t")
        await user.sees("missing file: config/staging.toml")
        await user.type("#s-7HD2M0XP:5\n")
        await user.is_on("clipped #5")
        await user.press("enter", "G")
        await user.sees("lcm:s-7HD2M0XP:5", "[truncated 1,976 chars]")


async def test_markdown_and_code_are_coloured(home):
    append(
        home / "lcm-x/s-MD.jsonl", line(1, "# Title\n\n```python\ndef f(): ...\n```", "assistant")
    )
    async with dashboard() as user:
        await user.press("2", "enter")
        await user.is_on("def f()")
        await user.press("enter")
        ink = user.app.ink
        coloured = {("# Title", ink["heading"]), ("def", ink["accent"])}
        await user.until(
            lambda: coloured <= {(s.text, s.style) for row in user.strips for s in row}
        )


async def test_any_walk_lands_where_a_plain_list_would(long):
    rng, at = random.Random(4), 900
    async with dashboard() as user:
        await user.press("2", "enter")
        for _ in range(40):
            key, times = rng.choice(["j", "k", "k", "[", "]", "g", "G"]), 1
            if key in "jk":
                times = rng.randrange(1, 30)
            first_of_turn = at - (at - 1) % 3
            at = {
                "j": min(900, at + times),
                "k": max(1, at - times),
                "[": first_of_turn if at > first_of_turn else max(1, at - 3),
                "]": first_of_turn + 3 if at < 898 else at,
                "g": 1,
                "G": 900,
            }[key]
            await user.press(*[key] * times)
            await user.is_on(f"block {at}.")
            await user.settles()
        assert len(user.app.top.blocks.items) <= 120


async def test_paging_reaches_the_top(long):
    async with dashboard() as user:
        await user.press("2", "enter")
        await user.finds("block 1.", "b")
        assert "block 2." in user.screen


async def test_following_sticks_and_a_reader_who_scrolled_stays_put(long):
    async with dashboard() as user:
        await user.press("2", "enter")
        await user.sees("following")
        append(long, line(901, "fresh one"))
        await user.is_on("fresh one")
        await user.press("k", "k", "k")
        await user.sees("paused")
        before = user.screen.split("\n")[2:-5]
        append(long, line(902, "fresh two") + line(903, "fresh three"))
        await user.sees("↓ 2 new")
        append(long, line(904, "fresh four"))
        await user.sees("↓ 3 new")
        assert [row[:-1] for row in user.screen.split("\n")[2:-5]] == [row[:-1] for row in before]
        await user.press("f")
        await user.is_on("fresh four")
        await user.sees("following")


async def test_filtering_by_role(long):
    async with dashboard() as user:
        await user.press("2", "enter", "o", "o")
        await user.sees("assistant only", "block 900.", "block 891.")
        assert "block 899." not in user.screen


async def test_a_session_that_is_rewritten_or_deleted_while_it_is_open(long):
    async with dashboard(WIDE) as user:
        await user.press("2", "enter", "k")
        await user.sees("block 899.")
        long.write_text(line(1, "all new", "assistant"))
        await user.sees("  all new")
        await user.no_longer_sees("block 899.")
        long.unlink()
        await user.no_longer_sees("s-LONG")


async def test_a_reference_to_nothing_says_so(long):
    async with dashboard() as user:
        await user.press("2")
        await user.type("#5000\n")
        await user.sees("s-LONG has no block 5000", "block 900.")
        await user.type("#nowhere:1\n")
        await user.sees("There is no session nowhere")


async def test_export_writes_a_private_file_without_tool_output(long, tmp_path):
    target = tmp_path / "out.md"
    async with dashboard(WIDE) as user:
        await user.press("2")
        await user.sees("block 900.")
        await user.type(f"x{target}\n")
        await user.sees("run again")
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert ("block 900." in target.read_text(), "block 899." in target.read_text()) == (True, False)


async def test_a_block_too_long_for_any_clipboard_is_not_sent(home):
    append(home / "lcm-x/s-BIG.jsonl", line(1, "word " * 120_000))
    async with dashboard() as user:
        await user.press("2", "enter")
        await user.is_on("word word")
        await user.press("y")
        await user.sees("too long for a terminal to copy")
        assert not user.app.clipboard


async def test_keys_for_the_transcript_wait_until_it_is_in_sight(long):
    async with dashboard() as user:
        await user.press("2")
        await user.is_on("block 1.")
        await user.press("o", "f", "enter")
        await user.sees("following", "block 900.")
        assert "user only" not in user.screen
