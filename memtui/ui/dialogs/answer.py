"""What a tool answered. Its references open, and it can be run again."""

from memtui.core.findings import Call
from memtui.core.tool import Result
from memtui.core.view import Line, Span
from memtui.ui.dialogs.viewer import Viewer
from memtui.ui.keys import action
from memtui.ui.tabs import TAB_OF_REF
from memtui.ui.widgets.reader import Document


class Answer(Viewer):
    SCOPE = "answer"

    def __init__(self, calls: list[Call], results: list[Result], session: str | None) -> None:
        super().__init__(calls[0].label, Document())
        self.calls, self.results, self.asked_as = calls, results, session
        self._refs: list[tuple[int, str]] = []
        self._chosen = -1

    def on_mount(self) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        lines: list[Line] = []
        for result in self.results:
            lines += [""] * bool(lines) + list(result.lines())
            lines += [[Span(f"▲ {caution}", "warn")] for caution in result.cautions()]
        if self.step:
            key = self.dashboard.keymap.key("answer.run_step", "x")
            lines += ["", [Span(f"Press {key} to {self.step.label}", "ok")]]
        self.reader.show(Document(lines or ["Nothing."]))
        self._refs = [
            (number, part)
            for number, row in enumerate(self.reader.lines)
            for part, style in row
            if style == "ref" and part.partition(":")[0] in TAB_OF_REF
        ]
        self._chosen, self.reader.marked = -1, None
        self.fit_height()

    @property
    def step(self) -> Call | None:
        return self.results[-1].next_step()

    @action("x", "next step", when=lambda answer: answer.step)
    def run_step(self) -> None:
        """Run the next step that the answer proposes"""
        if self.step:
            self.dashboard.runner.spawn(self._take_step(self.step), "again")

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
        self.dashboard.footer.say("Running again", "dim")
        self.dashboard.runner.spawn(self._again(), "again")

    async def _again(self) -> None:
        runner = self.dashboard.runner
        self.results = [await runner.call(call, self.asked_as) for call in self.calls]
        if self.is_attached:
            self._lay_out()
