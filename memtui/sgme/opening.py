"""SGME's part of what opens a turn: the role and the profile, as the sgme cell writes them."""

import asyncio
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from memtui.sgme.client import Client

_HEADING = "# User profile (SGME)"


class Fact(NamedTuple):
    """One line of the profile."""

    title: str
    content: str
    memory_id: str | None


@dataclass(frozen=True)
class Opening:
    """`role` and `profile` are "" when there is none. Only the profile has a budget."""

    role: str = ""
    facts: tuple[Fact, ...] = ()
    left_out: tuple[Fact, ...] = ()

    @property
    def profile(self) -> str:
        return "".join(self._pieces())

    @property
    def tokens(self) -> int:
        """An estimate of the profile's size: four ASCII characters a token, or one other."""
        return -(-_quarter_tokens(self.profile) // 4)

    def cut(self, max_tokens: int) -> Self:
        """The leading facts that fit, with the rest in `left_out`. Nodecode cuts nothing."""
        room, kept = max_tokens * 4, 0
        for piece in self._pieces():
            room -= _quarter_tokens(piece)
            kept += room >= 0
        return replace(self, facts=self.facts[:kept], left_out=self.facts[kept:] + self.left_out)

    def _pieces(self) -> list[str]:
        """The text that each fact adds, with any heading that comes before it."""
        pieces: list[str] = []
        title = None
        for fact in self.facts:
            heading = "" if fact.title == title else f"\n[{fact.title}]"
            pieces.append(f"{'' if pieces else _HEADING}{heading}\n- {fact.content}")
            title = fact.title
        return pieces


def _quarter_tokens(words: str) -> int:
    return 4 * len(words) - 3 * len(words.encode("ascii", "ignore"))


async def fetch(client: Client) -> Opening:
    """Whole, in the configured mode. It counts as a recall."""
    role, profile = await asyncio.gather(
        client.role(), client.inject(client.server.inject_mode), return_exceptions=True
    )
    if isinstance(profile, BaseException):
        raise profile
    if isinstance(role, BaseException):
        raise role
    facts = [
        Fact(b.title, item.content, item.memory_id) for b in profile.blocks for item in b.items
    ]
    if role is None or not role.system_prompt:
        return Opening("", tuple(facts))
    heading = f"# Communication role: {role.role_name} (SGME's current role)"
    return Opening(f"{heading}\n{role.system_prompt}", tuple(facts))
