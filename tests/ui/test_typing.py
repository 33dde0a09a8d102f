"""Fields and forms keep what the user typed, and keep keys hidden."""

import random

from memtui.core import text
from memtui.ui import rows
from memtui.ui.widgets.field import Field
from tests.servers import AGENT_KEY
from tests.ui.user import dashboard


def test_a_hidden_key_is_moved_over_and_deleted_as_one():
    text.hide(AGENT_KEY)
    rng = random.Random(3)
    for _ in range(40):
        field = Field(f"a {AGENT_KEY}\n\x1b[31mb{AGENT_KEY}", multiline=True)
        for key in rng.choices(["left", "left", "right", "backspace", "delete", "x", "up"], k=12):
            field.step_line(-1) if key == "up" else field.press(key)
            (before, _), *_ = field.bits()
            assert before == text.clean(field.before)
            assert field.value.count(AGENT_KEY[1:-1]) == field.value.count(AGENT_KEY)
            assert AGENT_KEY[3:9] not in text.clean(field.value)


async def test_arrows_go_through_a_fields_lines_and_no_stray_key_drops_them(home):
    async with dashboard() as user:
        await user.type("6aTea")
        await user.press("tab", "tab")
        await user.type("Sencha\nNo milk")
        await user.press("up", "!", *["down"] * 12, "1", "/", "u", "escape")
        await user.sees("Sencha! No milk", "Press esc again")
        await user.press("escape")
        await user.no_longer_sees("Sencha")


def test_a_long_text_is_cleaned_in_pieces_as_it_would_be_whole():
    text.hide(AGENT_KEY)
    stored = f"{AGENT_KEY}\x1b[31m\r\n" * 20_000
    pieces = [piece for piece, _ in rows.clean_pieces(stored)]
    assert len(pieces) > 3
    assert "".join(pieces) == text.clean(stored)
