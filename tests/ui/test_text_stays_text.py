"""Markup, control codes and keys in stored text, in every view."""

import json
import random
import re

from tests.servers import AGENT_KEY, answers
from tests.ui.user import WIDE, append, dashboard, line

NASTY = f"[/b] [@click=app.quit]\x1b]0;pwn\x07\x1b[2J\u202e\x9b {AGENT_KEY} 记🚀"
UNSAFE = re.compile(f"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|{AGENT_KEY[:10]}")


def poison(home, sgme):
    blocks = line(1, NASTY) + line(2, NASTY, "tool", name=NASTY) + line(3, NASTY, NASTY, at=NASTY)
    append(home / "lcm-x/s-[b]\x1b[2J.jsonl", blocks)
    append(home / "memory/index.md", f"{NASTY},b,c,d,e → [b]\u202e.md\n")
    (home / "memory/[b]\u202e.md").write_text(NASTY, "utf-8")
    (home / "memory/[i]\x1b.md").write_text(NASTY, "utf-8")
    brief = {"id": NASTY, "topic": NASTY, "deadEnds": [NASTY], "savedAt": "2999-01-01T00:00:00Z"}
    (home / "long-conversations/[b]\x1b.json").write_text(json.dumps(brief))
    session = sgme.add_session(NASTY, [(NASTY, NASTY)])
    sgme.add_memory(NASTY, [NASTY], file_id=session)
    sgme.add_page(NASTY, NASTY, NASTY)
    sgme.add_skill("[b]", NASTY, NASTY, NASTY)
    sgme.add_signal("care_mood", {"content": NASTY, NASTY: NASTY})
    sgme.set_role(NASTY, NASTY)


async def test_every_view_shows_it_as_text(home, sgme):
    poison(home, sgme)
    walks = [
        "1",
        "2\n",
        "2\ng\n",
        "3",
        "3c",
        "3x",
        "]",
        "]\n",
        "]\n",
        "4",
        "4c",
        "5Gkkk",
        "5G",
        "6",
    ]
    walks += ["6d", "6e", "7jj", "/[/b]", ":/lcm [/b]\n", ":why\n[/b]\n"]
    async with dashboard(WIDE) as user:
        await user.sees("demo-chat")
        for keys in walks:
            for key in keys:
                await user.type(key)
                await user.settles()
            await user.sees("[/b]")
            assert not UNSAFE.search(user.screen), user.screen
            await user.press(*["y"] * (user.app.top.can_copy and not user.app.top.field))
            assert not UNSAFE.search(user.app.clipboard)
            await user.press("escape", "escape")
        sgme.fail(answers(500, {"error": {"code": NASTY, "message": NASTY}}))
        await user.press("3", "r")
        await user.sees("500")
        assert not UNSAFE.search(user.screen + user.app._window_title)


async def test_random_keys_crash_nothing(home, sgme, editor, monkeypatch, tmp_path):
    poison(home, sgme)
    editor("true")
    monkeypatch.chdir(tmp_path)
    rng = random.Random(8)
    keys = [*"1234567jkgGbfnNyruxaecdhpiBJKEot#[]sRmwl/:?", *["enter", "escape", "tab"] * 6]
    keys += ["space", "backspace", "up", "down", "left", "right", "shift+tab"]
    async with dashboard(WIDE) as user:
        user.app.exit = lambda *_: None  # the palette can quit
        for _ in range(60):
            await user.press(*rng.choices(keys, k=10))
            await user.settles()
            assert user.app._exception is None
            assert not UNSAFE.search(user.screen), user.screen
