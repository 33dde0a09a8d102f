"""The asks and answers of an lcm session, and which of them SGME's copy lacks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise, takewhile

from memtui.lcm.blocks import Block
from memtui.lcm.transcript import Transcript
from memtui.sgme.transcript import Message, gist

# A clip may have gone through a key, which SGME's copy lacks whole.
_CUT_WORD = re.compile(r"[!-~]{1,128}\Z")
_LONGEST_TURN = 2000  # blocks


@dataclass
class Exchange:
    """What SGME is sent of one turn: never tool output, and never half a turn."""

    at: str
    asks: list[Block] = field(default_factory=list)
    answers: list[Block] = field(default_factory=list)


def among(blocks: Iterable[Block]) -> Iterator[Exchange]:
    """Blocks with no turn id are parted at each new ask."""
    turn, turn_id = Exchange(""), None
    for block in blocks:
        if block.turn != turn_id or (not turn_id and block.role == "user" and turn.answers):
            if turn.asks and turn.answers:
                yield turn
            turn, turn_id = Exchange(block.at), block.turn
        if block.role in ("user", "assistant") and block.text:
            (turn.asks if block.role == "user" else turn.answers).append(block)
    if turn.asks and turn.answers:
        yield turn


def around(file: Transcript, block: Block) -> Exchange | None:
    """The exchange of which the block is a part, read without the rest of the file."""
    before, after = (
        list(islice(takewhile(lambda other: other.turn == block.turn, side), _LONGEST_TURN))
        for side in (file.backward(block.offset), file.forward(block.end))
    )
    found = among([*reversed(before), block, *after])
    return next((turn for turn in found if block in turn.asks + turn.answers), None)


class _Words:
    """The text of some blocks, to be recognised in a message that SGME holds."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._gist, self._clipped = "", False
        for block in blocks:
            if block.clipped:
                self._gist += gist(_CUT_WORD.sub("", block.text.rpartition("\n")[0]))
                self._clipped = True
                break
            self._gist += gist(block.text)

    def are(self, held: str) -> bool:
        return held.startswith(self._gist) if self._clipped else held == self._gist


def missing(turns: Iterable[Exchange], messages: Sequence[Message]) -> list[Exchange]:
    """Each exchange that SGME holds stands for one turn, so a turn said twice is sent twice."""
    held = [
        (gist(ask.text), gist(answer.text))
        for ask, answer in pairwise(messages)
        if (ask.role, answer.role) == ("user", "assistant")
    ]
    lacking = []
    for turn in turns:
        # A bridge may have sent every message of a kind, or only the first ask and last answer.
        asks = _Words(turn.asks), _Words(turn.asks[:1])
        answers = _Words(turn.answers), _Words(turn.answers[-1:])
        for index, (ask, answer) in enumerate(held):
            if any(words.are(ask) for words in asks) and any(w.are(answer) for w in answers):
                del held[index]
                break
        else:
            lacking.append(turn)
    return lacking
