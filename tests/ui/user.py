"""A person at the dashboard: they press keys, and see only what is on the screen."""

import asyncio
import json
import time
from contextlib import asynccontextmanager

from textual import events

from memtui.core import settings, times
from memtui.core.home import Options
from memtui.ui.app import Dashboard

WIDE, NARROW = (120, 40), (80, 24)
PATIENCE = 20


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    @property
    def prose(self):
        """The screen without frames and line breaks, to find a text that was wrapped."""
        return " ".join(self.screen.translate(dict.fromkeys(map(ord, "│┃▌"), " ")).split())

    @property
    def selected(self):
        """The rows that carry the mark of a selection."""
        return "\n".join(line for line in self.screen.split("\n") if "▌" in line)

    async def press(self, *keys):
        """Keys go in one after the other with no pause, as they do over a slow link."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.pilot.pause(0)

    async def type(self, text):
        await self.press(*({" ": "space", "\n": "enter"}.get(char, char) for char in text))

    async def until(self, holds, what=""):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert self.app.is_running, self.app._exception
            assert time.monotonic() < deadline, f"{self.screen}\nnever came: {what}"
            await asyncio.sleep(0.01)

    async def sees(self, *texts):
        await self.until(lambda: all(t in self.screen or t in self.prose for t in texts), texts)

    async def no_longer_sees(self, text):
        await self.until(lambda: text not in self.screen, f"the end of {text}")

    async def is_on(self, text):
        await self.until(lambda: text in self.selected, f"{text} selected")

    async def finds(self, text, key="j"):
        """Move until a row with the text is selected."""
        for _ in range(200):
            await self.settles()
            if text in self.selected:
                return
            await self.press(key)
        raise AssertionError(f"{self.screen}\nnever reached: {text}")

    async def settles(self):
        await self.pilot.pause(0)
        await self.app.runner.catch_up(PATIENCE)
        await self.pilot.pause(0)

    async def runs(self, command):
        await self.type(f":{command}\n")

    async def agrees(self, *preview):
        await self.sees("Go ahead?", *preview)
        await self.press("y")


@asynccontextmanager
async def dashboard(size=NARROW, options=None):
    async with Dashboard(settings.load(options or Options())).run_test(size=size) as pilot:
        user = User(pilot)
        await user.sees("Overview")
        yield user


def line(seq, text, role="user", turn="", name="", at=None):
    at = at or times.stamp(times.now(), "milliseconds")
    block = {"seq": seq, "at": at, "turn": turn or f"turn-{seq}", "role": role, "name": name}
    return json.dumps(block | {"text": text}, separators=(",", ":")) + "\n"


def append(path, content):
    with path.open("a", encoding="utf-8") as file:
        file.write(content)
