"""The answers of the index's tools."""

from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from memtui.core import text
from memtui.core.findings import Call, Severity
from memtui.core.tool import Result
from memtui.core.view import Line, Span
from memtui.shaper.index import Entry, Index
from memtui.shaper.naming import repeats


class _Row(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True)


class ProblemRow(_Row):
    line: int | None
    code: str
    severity: Severity
    message: str
    fix: str
    mended: str | None
    topic: str

    def verdict(self) -> list[str | Span]:
        style = Span(self.severity, "error" if self.severity == "error" else "warn")
        return [style, f": {self.message} ", Span(f"({self.code})", "dim")]


class EntryRow(_Row):
    line: int
    text: str
    target: str
    resident: bool


class Lint(Result):
    problems: list[ProblemRow]
    summary: str

    def lines(self) -> Iterable[Line]:
        for problem in self.problems:
            ref = f"index:{problem.line}" if problem.line else ""
            ref = f"topic:{problem.topic}" if problem.topic else ref
            yield [Span(ref, "ref"), " ", *problem.verdict()] if ref else problem.verdict()
            certain = f"; `memtui index fix {problem.line}` does it" * (problem.mended is not None)
            yield [Span(f"  {problem.fix}{certain}.", "dim")]
        errors = sum(problem.severity == "error" for problem in self.problems)
        warnings = len(self.problems) - errors
        found = f"{text.count(errors, 'error')}, {text.count(warnings, 'warning')}"
        found = found if self.problems else "no problems"
        yield [Span(f"{self.summary}: {found}.", "strong")]

    def found_error(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)


class Shown(Result):
    entries: list[EntryRow]
    block: str | None
    used: int
    budget: int
    summary: str
    warnings: list[str]

    def cautions(self) -> Iterable[str]:
        return self.warnings

    def lines(self) -> Iterable[Line]:
        if not self.entries:
            yield "The index has no entries. `memtui index remember TEXT` makes the first."
            return
        width = len(str(self.entries[-1].line))
        for entry in self.entries:
            mark = Span("" if entry.resident else "  (not sent)", "warn")
            yield [Span(f"{entry.line:>{width}}  ", "dim"), entry.text, mark]
        sent = sum(entry.resident for entry in self.entries)
        yield [Span(f"{self.summary}; the model gets {sent:,}.", "strong")]


class Placed(Result):
    """Where an entry stands after a change, and what is still wrong with it."""

    message: str
    line: int
    entry: str
    resident: bool
    problems: list[ProblemRow]
    step: Call | None = Field(default=None, exclude=True)

    @classmethod
    def of(cls, message: str, index: Index, line: int, *, written: str = "") -> Self:
        """`written` is a topic file that the same command makes, so it is not missing."""
        entry = next(entry for entry in index.entries if entry.line == line)
        problems = [p for p in entry.problems if not (written and p.code == "missing-topic")]
        return cls(
            message=message,
            line=line,
            entry=entry.text,
            resident=entry.resident,
            problems=[ProblemRow.model_validate(problem) for problem in problems],
            step=entry.call("move it into the budget", "index move", to="budget")
            if entry.cost and not entry.resident
            else None,
        )

    def lines(self) -> Iterable[Line]:
        yield self.message
        yield [Span(f"index:{self.line}", "ref"), f"  {self.entry}"]
        for problem in self.problems:
            yield [*problem.verdict(), f". {problem.fix}."]

    def next_step(self) -> Call | None:
        return self.step


def pushed_out(before: Sequence[Entry], after: Sequence[Entry]) -> str:
    """A sentence on the entries that a change takes away from the model, if there are any."""
    sent = {entry.text for entry in before if entry.resident}
    sent -= {entry.text for entry in after if entry.resident}
    lost = [f"line {entry.line}" for entry in after if entry.text in sent]
    return f" That pushes {', '.join(lost)} past the budget." if lost else ""


class Routed(Result):
    file: str
    line: str
    outcome: str
    # The line of an entry that points to the file already.
    indexed_at: int | None
    # Why the index would refuse `line`.
    refusal: str

    def lines(self) -> Iterable[Line]:
        yield [f"{self.outcome} ", Span(f"topic:{self.file}", "ref")]
        if self.indexed_at:
            yield [Span(f"index:{self.indexed_at}", "ref"), " points there. For these words, add:"]
        else:
            yield "No entry points there yet. Improve the keywords if you can, and add:"
        yield [Span(f"  {self.line}", "strong")]
        if self.refusal:
            yield [Span(f"The index would refuse that line: {self.refusal}.", "warn")]
        elif repeats(self.line):
            yield [Span("The text has too few words, so some repeat. Put others there.", "warn")]

    def next_step(self) -> Call | None:
        if self.indexed_at or self.refusal:
            return None
        return Call("add that entry", "index add", {"line": self.line})


class Topic(Result):
    file: str
    text: str

    def lines(self) -> Iterable[Line]:
        yield self.text.replace("\r", "\n").rstrip("\n")
