"""What a tool answered. Its references open, and it can be run again."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial

from memtui.core.files import in_thread
from memtui.core.findings import Call
from memtui.core.tool import Result
from memtui.core.view import Line, Span
from memtui.ui.dialogs.viewer import Viewer
from memtui.ui.keys import action
from memtui.ui.tabs import TAB_OF_REF
from memtui.ui.widgets.reader import Document


class Answer(Viewer):
    SCOPE = "answer"

    def __init__(self, calls: list[Call], session: str | None) -> None:
        super().__init__(calls[0].label, Document())
        self.calls, self.asked_as = calls, session
        self.step: Call | None = None
        self._refs: list[tuple[int, str]] = []
        self._chosen = -1
        self._work: asyncio.Task[None] | None = None
        self._step_key = self.dashboard.keymap.key("answer.run_step", "x")

    async def take(self, results: list[Result]) -> None:
        """Lay the results out, off the event loop, as they may run to thousands of lines."""
        self.step = results[-1].next_step()
        document, self._refs = await in_thread(self._lay_out, results)
        self._chosen, self.reader.marked, self.reader.badge = -1, None, []
        self.reader.show(document)
        self.fit_height()

    def _lay_out(self, results: list[Result]) -> tuple[Document, list[tuple[int, str]]]:
        lines: list[Line] = []
        for result in results:
            lines += [""] * bool(lines) + list(result.lines())
            lines += [[Span(f"▲ {caution}", "warn")] for caution in result.cautions()]
        if self.step:
            lines += ["", [Span(f"Press {self._step_key} to {self.step.label}", "ok")]]
        document = Document(lines or ["Nothing."])
        return document, [
            (number, part)
            for number, row in enumerate(document.rows)
            for part, style in row
            if style == "ref" and part.partition(":")[0] in TAB_OF_REF
        ]

    @action("x", "next step", when=lambda answer: answer.step)
    def run_step(self) -> None:
        """Run the next step that the answer proposes"""
        if self.step:
            self._begin(partial(self._take_step, self.step))

    def _begin(self, work: Callable[[], Coroutine[object, object, None]]) -> None:
        """One thing at a time: a second key must neither repeat a write nor cut it short."""
        if self._work is None or self._work.done():
            self._work = self.dashboard.runner.spawn(work())

    async def _take_step(self, step: Call) -> None:
        """An answer that only read is read again, to show what the step changed."""
        runner = self.dashboard.runner
        await runner.perform(step)
        if not (await runner.tools())[self.calls[-1].command].effect.writes:
            await self._again()

    @action("tab n", "pick a reference", when=lambda answer: answer._refs)
    def next_reference(self) -> None:
        """Pick the next reference"""
        self._choose(self._chosen + 1)

    @action("shift+tab N", when=lambda answer: answer._refs)
    def previous_reference(self) -> None:
        """Pick the reference before"""
        self._choose(max(self._chosen, 0) - 1)

    def _choose(self, number: int) -> None:
        self._chosen = number % len(self._refs)
        line, ref = self._refs[self._chosen]
        self.reader.badge = [(ref, "ref")]
        self.reader.reveal(line)

    @action("enter", "open", when=lambda answer: answer._refs)
    async def open(self) -> None:
        """Open the picked reference, or the first, in its own tab"""
        self._choose(max(self._chosen, 0))
        await self.dashboard.go_to(self._refs[self._chosen][1].strip())

    @action("r", "run again")
    def run_again(self) -> None:
        """Run the tool again"""
        self._begin(self._run_again)

    async def _run_again(self) -> None:
        await self._again()
        self.dashboard.footer.say("Ran it again", "dim")

    async def _again(self) -> None:
        runner = self.dashboard.runner
        await self.take([await runner.call(call, self.asked_as) for call in self.calls])
