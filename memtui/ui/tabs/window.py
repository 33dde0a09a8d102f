"""Reading a window of blocks out of a transcript. It blocks, and touches nothing on screen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from memtui.lcm.blocks import Block
from memtui.lcm.transcript import Transcript

STRIDE = 60  # blocks read on each side of the selection
_LONGEST_TURN = 5000  # blocks


class Window(NamedTuple):
    blocks: Sequence[Block] = ()
    chosen: int = 0
    at_start: bool = True
    at_end: bool = True
    # Why this is not the place that was asked for.
    excuse: str = ""


@dataclass(frozen=True)
class Scan:
    """Reads the blocks of one role, or of all, until it is `abandoned`."""

    transcript: Transcript
    role: str
    abandoned: Callable[[], bool]

    def tail(self) -> Window:
        blocks = self._take(self.transcript.backward())[::-1]
        return Window(blocks, len(blocks) - 1, len(blocks) < STRIDE)

    def around(self, offset: int) -> Window:
        before = self._take(self.transcript.backward(offset))[::-1]
        after = self._take(self.transcript.forward(offset))
        return Window(before + after, len(before), len(before) < STRIDE, len(after) < STRIDE)

    def numbered(self, seq: int) -> Window:
        if blocks := self.transcript.find(seq):
            return self.around(blocks[-1].offset)
        return self.tail()._replace(excuse=f"{self.transcript.label} has no block {seq}")

    def next_turn(self, here: Block) -> Window:
        later = self._wanted(self.transcript.forward(here.end))
        return self.around(next((b for b in later if b.turn != here.turn), here).offset)

    def previous_turn(self, here: Block) -> Window:
        """The start of this turn, or from there of the one before."""
        earlier = self._wanted(self.transcript.backward(here.offset))
        last = next(earlier, here)
        same = islice(takewhile(lambda block: block.turn == last.turn, earlier), _LONGEST_TURN)
        return self.around(min((block.offset for block in same), default=last.offset))

    def count_from(self, offset: int) -> int:
        return sum(1 for _ in self._wanted(self.transcript.forward(offset)))

    def end(self) -> int:
        """Where the last whole block ends."""
        return last.end if (last := self.transcript.last()) else 0

    def _wanted(self, blocks: Iterable[Block]) -> Iterator[Block]:
        current = takewhile(lambda _: not self.abandoned(), blocks)
        return (block for block in current if self.role in ("", block.role))

    def _take(self, blocks: Iterable[Block]) -> list[Block]:
        return list(islice(self._wanted(blocks), STRIDE))
