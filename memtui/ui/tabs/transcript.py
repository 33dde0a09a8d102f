"""One session's blocks. Only a window around the selection is ever read."""

import threading
from collections.abc import Callable, Hashable, Sequence

from memtui.core import text, times, view
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.files import in_thread
from memtui.lcm.blocks import Block
from memtui.lcm.store import Store
from memtui.lcm.transcript import Session
from memtui.ui import summaries
from memtui.ui.rows import Row, lit_up, split_lines, spread, wrap
from memtui.ui.tabs.window import Scan, Window
from memtui.ui.widgets.listing import Listing

_MARGIN = 25  # how near an edge of the window the selection gets before more is read
_MOST_LINES = 12  # of one block, until it is opened
_MOST_SOUGHT = 1_000_000  # characters of a hit in which its words are looked for, likewise

Move = Callable[[Scan], Window]


class Blocks(Listing[Block]):
    """One read is under way at most. A jump replaces it, and a refresh waits for it."""

    def __init__(self) -> None:
        super().__init__("Transcript")
        self.label = self.role = ""
        self.following, self.unfolded, self.quiet = True, False, True
        self._window, self._busy = Window(), False
        # The file when the window was read: its state, and where its last block ended.
        self._file: Session | None = None
        self._generation = 0
        self._end: int | None = None
        self._fresh = 0  # blocks that landed since following stopped

    @property
    def here(self) -> Block | None:
        """The selected block, unless it is left over from the session that was shown before."""
        return self.selected if self.selected and self.selected.label == self.label else None

    # Reading

    def open(self, label: str, seq: int | None = None) -> None:
        """Show a session: its end, or the block with that seq."""
        self.label, self.following, self._fresh, self._end = label, seq is None, 0, None
        self._generation = self.dashboard.live.generation(label)
        if seq is None:
            self._read(Scan.tail)
        else:
            self.role = ""
            self._read(lambda scan: scan.numbered(seq))

    def clear(self) -> None:
        self.dashboard.runner.cancel("transcript")
        self.label, self.items, self.empty, self._busy = "", [], "", False
        self._label()

    def filter(self, role: str) -> None:
        self.role = role
        self._read(self._stay())

    def sync(self) -> None:
        """Read again if the file has changed, or the selection nears an edge of the window."""
        live, window = self.dashboard.live, self._window
        if self._busy or self.label not in live.sessions:
            return
        if self._generation != (generation := live.generation(self.label)):
            self._generation, self._fresh, self._end = generation, 0, None
            self._read(self._stay())
        elif (self.cursor < _MARGIN and not window.at_start) or (
            len(self.items) - self.cursor <= _MARGIN and not window.at_end
        ):
            self._read(self._stay(), jump=False)
        elif live.sessions[self.label] != self._file:
            self._read(self._stay(), jump=False, quick=False)

    def _stay(self) -> Move:
        offset = self.here.offset if self.here else 0
        return Scan.tail if self.following else lambda scan: scan.around(offset)

    def _read(self, move: Move, *, jump: bool = True, quick: bool = True) -> None:
        self._busy = True
        self.dashboard.runner.spawn(self._load(move, jump), "transcript", quick=quick)

    async def _load(self, move: Move, jump: bool) -> None:
        live, label, role, abandoned = self.dashboard.live, self.label, self.role, threading.Event()
        store, file = live.context.shared(Store), live.sessions.get(label)
        since = None if self.following else self._end

        def work() -> tuple[Window, int, int | None]:
            with store.open(label) as transcript:
                scan = Scan(transcript, role, abandoned.is_set)
                return move(scan), 0 if since is None else scan.count_from(since), scan.end()

        try:
            window, landed, end = await in_thread(work)
            self.empty = f"No {role} blocks." if role else "This session has no blocks."
        except (OSError, MemtuiError) as error:
            window, landed, end = Window(), 0, None
            self.empty = str(from_os_error(error))
        finally:
            abandoned.set()
        self._busy, self._file, self._end = False, file, end
        self._fresh = 0 if self.following else self._fresh + landed
        self._take(window, jump)
        self.sync()

    def _take(self, window: Window, jump: bool) -> None:
        """Only a jump moves a reader, who may have scrolled while the window was read."""
        self._window = window
        if window.excuse:
            self.dashboard.footer.say(window.excuse, "warn")
        if jump or self.following or self.here not in window.blocks:
            chosen = len(window.blocks) - 1 if self.following else window.chosen
            self.items, self.first = window.blocks, max(0, chosen - 2)
            self.select(chosen)
        else:
            self.show(window.blocks)
        self._label()

    def _label(self) -> None:
        self.heading = self.label or "Transcript"
        only = [(f"{self.role} only · ", "warn")] * bool(self.role)
        state = ("following", "ok") if self.following else ("paused", "dim")
        new = (f"↓ {self._fresh:,} new", "badge")
        self.badge = [*only, new if self._fresh else state] if self.label else []
        self.redraw()

    # Moving

    def scroll_by(self, rows: int) -> None:
        super().scroll_by(rows)
        self.following = rows > 0 and self._window.at_end and self.cursor == len(self.items) - 1
        if self.following:
            self._fresh = 0
        self._label()
        self.sync()

    def top(self) -> None:
        self._leave_for(lambda scan: scan.around(0))

    def end(self) -> None:
        if self.label:
            self.open(self.label)

    def pause(self) -> None:
        self.following = False
        self._label()

    def step_turn(self, step: Callable[[Scan, Block], Window]) -> None:
        if here := self.here:
            self._leave_for(lambda scan: step(scan, here))

    def _leave_for(self, move: Move) -> None:
        if self.label:
            self.following = False
            self._read(move)

    # Drawing

    def identity(self, item: Block) -> Hashable:
        return item.offset

    def share(self, first: int, past: int) -> tuple[float, float]:
        size = max(self._end or 0, self.items[-1].end, 1)
        start = 0 if self._window.at_start and first == 0 else self.items[first].offset
        last = self._window.at_end and past >= len(self.items)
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
        words = self.dashboard.sought
        hit = words and item is self.selected and text.holds(item.text[:_MOST_SOUGHT], words)
        found = view.excerpt(item.text[:_MOST_SOUGHT], words, width) if hit else ""
        if item.role == "tool" and not self.unfolded:
            left = [("▸ ", "dim"), (who, style), (" failed" * item.failed, style)]
            start = found or text.preview(summaries.said(item, width * 8 + 512), width)
            return [spread([*left, *lit_up([(f"  {start}", "dim")], words)], marks, width)]
        most = max(1, min(_MOST_LINES, self.page - 3))
        lines = split_lines([(summaries.said(item, most * width + 600), "")])[: most + 1]
        body = [row for line in lines for row in wrap(line, width - 2)]
        if len(body) > most:
            rest = [[(found, "")]] * (found.startswith("…") and most > 2)
            rest.append([(f"… {len(item.text):,} characters; enter opens all", "dim")])
            body[most - len(rest) :] = rest
        head = spread([(who, style), (" failed" * item.failed, style)], marks, width)
        return [head, *([("  ", ""), *lit_up(row, words)] for row in body)]
