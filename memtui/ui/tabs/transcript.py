"""One session's blocks. Only a window around the selection is ever read."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice, takewhile

from memtui.core import text, times
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.files import in_thread
from memtui.lcm.blocks import FAILED, Block
from memtui.lcm.store import Store
from memtui.lcm.transcript import Transcript
from memtui.ui import summaries
from memtui.ui.rows import Row, split_lines, spread, wrap
from memtui.ui.widgets.listing import Listing

STRIDE = 60  # blocks read at once
_MARGIN = 25  # how near an edge the selection gets before more is read
_LONGEST_TURN = 5000  # blocks
_MOST_LINES = 12  # of one block, until it is opened

# Reads blocks from an open transcript, and says which one to select.
Reading = Callable[[Transcript], tuple[list[Block], int]]


class Blocks(Listing[Block]):
    def __init__(self) -> None:
        super().__init__("Transcript")
        self.label = self.role = ""
        self.following = True
        self.unfolded = False
        self.fresh = 0  # blocks that landed since following stopped
        self.quiet = True
        self._known_size = self._counted_to = self._generation = 0
        self._at_start = self._at_end = True
        self._busy = False
        self._job = 0

    # Reading

    def open(self, label: str, seq: int | None = None) -> None:
        """Show a session: its end, or the block with that seq."""
        self.label, self.following, self.fresh = label, seq is None, 0
        self._generation = self.dashboard.live.generation(label)
        if seq is None:
            self._read(self._tail)
            return
        self.role = ""

        def found(transcript: Transcript) -> tuple[list[Block], int]:
            if not (blocks := transcript.find(seq)):
                raise MemtuiError(f"{label} has no block {seq}", "Check the reference")
            return self._around(transcript, blocks[-1].offset)

        self._read(found, centre=True)

    def filter(self, role: str) -> None:
        self.role = role
        self._read(self._tail) if self.following else self._stay()

    def sync(self) -> None:
        """Catch up with the file."""
        live = self.dashboard.live
        session = live.sessions.get(self.label)
        if session is None or self._busy:
            return
        if self._generation != live.generation(self.label):
            self._generation, self.fresh = live.generation(self.label), 0
            self._read(self._tail) if self.following else self._stay()
        elif session.size > self._known_size:
            self._read(self._tail if self.following else self._count_new, quick=False)

    def _wanted(self, blocks: Iterable[Block], count: int = STRIDE) -> list[Block]:
        job, role = self._job, self.role
        current = takewhile(lambda _: job == self._job, blocks)
        return list(islice((block for block in current if role in ("", block.role)), count))

    def _tail(self, transcript: Transcript) -> tuple[list[Block], int]:
        blocks = self._wanted(transcript.backward())[::-1]
        self._at_start, self._at_end = len(blocks) < STRIDE, True
        return blocks, len(blocks) - 1

    def _around(self, transcript: Transcript, offset: int) -> tuple[list[Block], int]:
        before = self._wanted(transcript.backward(offset))[::-1]
        after = self._wanted(transcript.forward(offset))
        self._at_start, self._at_end = len(before) < STRIDE, len(after) < STRIDE
        return before + after, len(before)

    def _count_new(self, transcript: Transcript) -> tuple[list[Block], int]:
        job = self._job
        for block in takewhile(lambda _: job == self._job, transcript.forward(self._counted_to)):
            self.fresh += self.role in ("", block.role)
            self._counted_to = block.end
        self._at_end = False
        return list(self.items), -1

    def _stay(self, *, keep: bool = False) -> None:
        """Read the window again around the selection. With `keep`, the reader may move on."""
        offset = self.selected.offset if self.selected else 0

        def again(transcript: Transcript) -> tuple[list[Block], int]:
            blocks, index = self._around(transcript, offset)
            return blocks, -1 if keep else index

        self._read(again)

    def _read(self, reading: Reading, *, quick: bool = True, centre: bool = False) -> None:
        self._job += 1
        self._busy = True
        self.dashboard.runner.spawn(self._load(reading, centre), "transcript", quick=quick)

    async def _load(self, reading: Reading, centre: bool) -> None:
        store, label, job = self.dashboard.live.context.shared(Store), self.label, self._job

        def work() -> tuple[list[Block], int]:
            with store.open(label) as transcript:
                if not self.fresh and reading != self._count_new:
                    self._counted_to = last.end if (last := transcript.last()) else 0
                if not self.fresh or reading == self._count_new:
                    self._known_size = transcript.size
                return reading(transcript)

        try:
            blocks, index = await in_thread(work)
            self.empty = f"No {self.role} blocks." if self.role else "This session has no blocks."
        except (OSError, MemtuiError) as error:
            blocks, index = [], 0
            self.empty = str(from_os_error(error) if isinstance(error, OSError) else error)
            self._known_size = 1 << 62
        if job != self._job:
            return
        if index < 0 and blocks:
            self.show(blocks)
        else:
            self.items, self.first = blocks, max(0, index - 2) if centre else 0
            self.select(index)
        self._busy = False
        self._label()
        self.sync()

    def _label(self) -> None:
        self.heading = self.label or "Transcript"
        only = [(f"{self.role} only · ", "warn")] * bool(self.role)
        state = ("following", "ok") if self.following else ("paused", "dim")
        new = (f"↓ {self.fresh:,} new", "badge")
        self.badge = [*only, new if self.fresh else state] if self.label else []
        self.redraw()

    def clear(self) -> None:
        self.label, self.items, self.empty = "", [], ""
        self._job += 1
        self._label()

    # Moving

    def scroll_by(self, rows: int) -> None:
        super().scroll_by(rows)
        ahead = len(self.items) - 1 - self.cursor
        self.following = self._at_end and ahead == 0 and rows > 0
        if self.following:
            self.fresh = 0
        early = self.cursor < _MARGIN and not self._at_start
        if (early or (ahead < _MARGIN and not self._at_end)) and not self._busy:
            self._stay(keep=True)
        self._label()

    def top(self) -> None:
        self.following = False
        self._read(lambda transcript: self._around(transcript, 0))

    def end(self) -> None:
        self.open(self.label)

    def pause(self) -> None:
        self.following = False
        self._label()

    def step_turn(self, step: int) -> None:
        """To the first block of the next turn, or of this or the last one."""
        if (here := self.selected) is None:
            return

        def turn(transcript: Transcript) -> tuple[list[Block], int]:
            if step > 0:
                later = (b for b in transcript.forward(here.end) if b.turn != here.turn)
                first = next(iter(self._wanted(later, 1)), here)
            else:
                first = next(iter(self._wanted(transcript.backward(here.offset), 1)), here)
                same = takewhile(lambda b: b.turn == first.turn, transcript.backward(first.offset))
                first = [first, *self._wanted(same, _LONGEST_TURN)][-1]
            return self._around(transcript, first.offset)

        self.following = False
        self._read(turn, centre=True)

    # Drawing

    def identity(self, item: Block) -> Hashable:
        return item.offset

    def share(self, first: int, past: int) -> tuple[float, float]:
        size = max(self._counted_to, self.items[-1].end, 1)
        start = 0 if self._at_start and first == 0 else self.items[first].offset
        last = self._at_end and past >= len(self.items)
        return start / size, 1 if last else self.items[max(first, past - 1)].end / size

    def above(self, index: int, width: int) -> Sequence[Row]:
        block = self.items[index]
        if index and self.items[index - 1].turn == block.turn:
            return []
        when = f" {times.local(block.at)} "
        return [[("──", "frame"), (when, "dim"), ("─" * (width - 2 - len(when)), "frame")]]

    def rows(self, item: Block, width: int) -> Sequence[Row]:
        who, style = summaries.speaker(item)
        marks = [("clipped ", "warn")] * item.clipped + [(f"#{item.seq}", "dim")]
        stored = item.text.removeprefix(FAILED) if item.failed else item.text
        if item.role == "tool" and not self.unfolded:
            left = [("▸ ", "dim"), (who, style), (" failed" * item.failed, style)]
            return [spread([*left, (f"  {text.preview(stored, width)}", "dim")], marks, width)]
        most = max(1, min(_MOST_LINES, self.page - 3))
        lines = split_lines([(text.head(stored, most * width + 600), "")])[: most + 1]
        body = [row for line in lines for row in wrap(line, width - 2)]
        if len(body) > most:
            body[most - 1 :] = [[(f"… {len(stored):,} characters; enter opens all", "dim")]]
        head = spread([(who, style), (" failed" * item.failed, style)], marks, width)
        return [head, *([("  ", ""), *row] for row in body)]
