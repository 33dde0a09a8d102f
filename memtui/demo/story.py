"""The sample's data files, and the turns in them as lcm-x would keep them."""

import tomllib
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from memtui.core import text, times
from memtui.lcm.append import Message
from memtui.lcm.blocks import FAILED, clip

Table = dict[str, Any]

MAX_CHARS = 8000


def read(name: str) -> Table:
    return tomllib.loads((Path(__file__).parent / "sample" / f"{name}.toml").read_text("utf-8"))


def moment(item: Table) -> datetime:
    return times.now() - timedelta(hours=item["hours_ago"])


def messages(turn: Table) -> Iterator[Message]:
    yield Message("user", turn["ask"])
    for tool in turn.get("tools", ()):
        more = [tool["repeat"].format(n=n + 1) for n in range(tool.get("times", 0))]
        output = FAILED * tool.get("failed", False) + "\n".join([tool["text"], *more])
        yield Message("tool", clip(output, MAX_CHARS), tool["name"])
    yield Message("assistant", turn["answer"])


class Scribe:
    """Plays Nodecode's part: appends one block at a time, at the time that it is told."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._seqs = Counter[str]()
        self._turn = ""

    def write(self, session: str, message: Message, at: datetime) -> None:
        self._seqs[session] += 1
        if message.role == "user":
            self._turn = f"turn-{int(at.timestamp()):X}-DEMO"
        block = {"seq": self._seqs[session], "at": times.stamp(at, "milliseconds")}
        block |= {"turn": self._turn, "role": message.role, "name": message.name}
        with (self.folder / f"{session}.jsonl").open("ab") as file:
            file.write(text.json_line(block | {"text": message.text}))
