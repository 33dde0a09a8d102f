"""Layout, themes and keys. `UPDATE_SNAPSHOTS=1 make test` writes the snapshots anew."""

import os
import random
import re
from pathlib import Path

import pytest
import time_machine
from rich.cells import cell_len

from memtui import demo as demo_module
from memtui.core.home import Options
from memtui.ui import reference, rows, themes
from tests.ui.user import NARROW, WIDE, dashboard

HERE = Path(__file__).parent


def steady(screen):
    """Without what differs from run to run: ids, and how fast the stand-in answered."""
    screen = re.sub(r"[0-9a-f]{8}-[0-9a-f-]{20,}", lambda match: "x" * len(match[0]), screen)
    return re.sub(r"reply .* ms", lambda match: "reply".ljust(len(match[0])), screen)


@pytest.mark.parametrize("size", [NARROW, WIDE], ids=["80x24", "120x40"])
async def test_each_tab_matches_its_snapshot(size):
    path = HERE / "snapshots" / "{}x{}.txt".format(*size)
    update, shots = os.environ.get("UPDATE_SNAPSHOTS"), []
    with time_machine.travel(1_799_150_400, tick=False):
        demo = demo_module.start(live=False)
        try:
            async with dashboard(size, demo.options) as user:
                for tab in range(7):
                    await user.press(str(tab + 1))
                    if update:
                        await user.pilot.pause(1.5)
                        shots.append(steady(user.screen))
                    else:
                        wanted = path.read_text("utf-8").removesuffix("\n").split("\n\f\n")[tab]
                        await user.until(lambda w=wanted: steady(user.screen) == w, f"\n{wanted}")
        finally:
            demo.close()
    if update:
        path.write_text("\n\f\n".join(shots) + "\n", "utf-8")


async def test_every_view_fits_a_tiny_terminal_and_survives_resizing(demo):
    async with dashboard(WIDE, demo.options) as user:
        for size in (40, 10), (3, 2), (200, 60), (40, 10):
            await user.pilot.resize_terminal(*size)
            for keys in *"1234567", "2\n\n", "/canary", ":", "?", "6a":
                await user.press("escape", "escape", "escape")
                await user.type(keys)
                await user.settles()
                assert {cell_len(strip.text) for strip in user.strips} == {size[0]}
        await user.press("escape", "1")
        for shown in "SGME", "Signals", "Index", "Briefs", "Live":
            await user.press("tab")
            await user.sees(f"─ {shown} ")


def test_an_address_that_fits_a_line_is_not_broken():
    wrapped = rows.paragraph("Cannot connect to http://127.0.0.1:33551", 36)
    assert "".join(part for part, _ in wrapped[1]) == "http://127.0.0.1:33551"


def test_wrapping_loses_no_text_and_keeps_to_the_width():
    rng = random.Random(2)
    for _ in range(300):
        pieces = ["a", "word ", "记忆", "🚀", " ", "é", "x" * 30, "- "]
        row = [("".join(rng.choices(pieces, k=9)), style) for style in rng.choices(["", "ok"], k=3)]
        width = rng.randrange(8, 60)
        wrapped = rows.wrap(row, width)
        assert max(map(rows.width_of, wrapped)) <= width
        assert rows.width_of(rows.fit(row, width)) == width
        kept = "".join(part for line in wrapped for part, _ in line)
        assert kept.replace(" ", "") == "".join(part for part, _ in row).replace(" ", "")


def backgrounds(user):
    return {segment.style.bgcolor.name for strip in user.strips for segment in strip}


async def test_a_theme_is_chosen_in_the_palette_and_remembered(home):
    async with dashboard() as user:
        await user.runs("theme paper")
        await user.until(lambda: backgrounds(user) == {"#faf8f2", "#dde6f6"})
    async with dashboard() as user:
        assert "#faf8f2" in backgrounds(user)


def test_the_shipped_themes_load_and_one_keeps_to_16_colours():
    inks = {name: themes.load(Options(), name) for name in themes.available(Options())}
    assert len(inks) >= 5
    colours = [inks["terminal"][role].color for role in ("accent", "dim", "ok", "warn", "error")]
    assert all(colour.number < 16 for colour in colours)


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda theme: theme.replace("#15171f", "#102030"), None),
        (lambda theme: theme.replace("#15171f", "bleu"), "background = 'bleu' is no colour"),
        (lambda theme: theme.replace("accent", "acent"), "acent is no colour"),
        (lambda theme: theme.replace('ok = "', "ok = "), "is not valid TOML"),
    ],
)
async def test_a_users_theme_loads_or_names_its_fault(home, change, says):
    (folder := Options().own_folder("config") / "themes").mkdir(parents=True)
    mine = change(themes.available(Options())["dusk"].read_text())
    (folder / "mine.toml").write_text(mine, "utf-8-sig", newline="\r\n")
    async with dashboard(WIDE) as user:
        await user.runs("theme mine")
        await (
            user.sees("mine.toml", says)
            if says
            else user.until(lambda: "#102030" in backgrounds(user))
        )


async def test_without_colour_the_selection_and_the_state_still_show(sgme, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with dashboard() as user:
        await user.sees("● idle", "▌✗ Index")
        segments = [segment for strip in user.strips for segment in strip]
        assert not [s for s in segments if s.style.color or s.style.bgcolor]
        assert [s for s in segments if s.style.reverse and "Unicode arrow" in s.text]


def rebind(toml):
    (folder := Options().own_folder("config")).mkdir(parents=True)
    (folder / "settings.toml").write_text(toml)


async def test_a_rebound_key_works_and_shows_in_the_footer_and_the_help(home):
    rebind('[keys.briefs]\ndelete = "D"\n[keys.app]\nbriefs = ["F6", "Z"]\n')
    async with dashboard() as user:
        await user.press("f6", "d", "?")
        await user.sees("D Delete the brief")
        await user.press("escape")
        await user.sees("D delete")
        await user.press("D")
        await user.sees("Go ahead?")


@pytest.mark.parametrize(
    ("toml", "says"),
    [
        ('[keys.index]\nfixx = "F"', "index.fixx, which is no action"),
        ('[keys.index]\nfix = "control-f"', "which is no key"),
        ("[keys.index]\nfix = 3", "holds something other than keys"),
    ],
)
async def test_a_bad_rebinding_names_its_fault(home, toml, says):
    rebind(toml)
    async with dashboard() as user:
        await user.sees(says)


def test_every_action_has_help_and_a_plain_key_and_the_page_is_current():
    for _, actions in reference.actions():
        for action in actions:
            assert action.help
            plain = [key for key in action.keys if not key.startswith(("ctrl+", "alt+"))]
            assert plain or action.name == "app.suspend"
    assert (HERE.parents[1] / "docs/keys.md").read_text("utf-8") == reference.page() + "\n"


async def test_the_mouse_picks_tabs_and_rows(home):
    async with dashboard() as user:
        await user.pilot.click(offset=(user.screen.index("6 Briefs"), 0))
        await user.sees("Ship lantern 1.5", "saved")
        await user.pilot.click(offset=(9, 8))
        await user.is_on("Ship lantern 1.5")
