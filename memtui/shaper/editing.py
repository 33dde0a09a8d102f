"""Planning a change to the index or a topic, showing it, and making it under the lock."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from functools import cache, partial
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Generic, TypeVar

from memtui.core import limits, text, writes
from memtui.core.context import Context
from memtui.core.errors import Changed, MemtuiError
from memtui.core.files import in_thread, tilde
from memtui.core.journal import COPY_IS_KEPT, Journal
from memtui.core.sections import ShaperSettings
from memtui.core.view import Line, Span, Style
from memtui.shaper import naming, rules
from memtui.shaper.index import Entry, Index, parse_index, require_few_lines
from memtui.shaper.sheet import Sheet, split_lines
from memtui.shaper.topics import file_name

T = TypeVar("T")

_RETRIES = 4
_DIFF_STYLES: dict[str, Style] = {"-": "error", "+": "ok"}
_DIFF_LINES = 1000


def readable(context: Context) -> ShaperSettings:
    return context.settings.index.require()


def writable(context: Context) -> ShaperSettings:
    return context.settings.index.require(write=True)


@dataclass(frozen=True)
class Plan(Generic[T]):
    """Changed sheets, and the answer to give once they are saved. A `question` is asked first."""

    label: str
    sheets: Sequence[Sheet]
    answer: T
    question: str = ""


async def carry_out(context: Context, plan: Callable[[], Plan[T]]) -> T:
    """Ask if need be, then save under the lock. A file that has changed is planned for again."""
    first = await in_thread(plan)
    if all(sheet.after == sheet.before for sheet in first.sheets):
        return first.answer
    if first.question and context.ask:
        shown = await in_thread(lambda: [line for s in first.sheets for line in _difference(s)])
        await context.confirm(first.question, [*shown, COPY_IS_KEPT])

    def commit() -> T:
        with writes.locked_around(sheet.path for sheet in first.sheets):
            fresh = all(writes.current(sheet.path) == sheet.before for sheet in first.sheets)
            final = first if fresh else plan()
            for _ in range(_RETRIES):
                try:
                    return save(final)
                except Changed:  # Nodecode takes no lock
                    final = plan()
            return save(final)

    def save(final: Plan[T]) -> T:
        context.shared(Journal).commit(final.label, [sheet.change for sheet in final.sheets])
        return final.answer

    return await in_thread(commit)


def _difference(sheet: Sheet) -> Iterator[Line]:
    old = split_lines((sheet.before or b"").decode("utf-8-sig"))
    new = sheet.lines
    same = _alike(old, new)
    old, new = old[same:], new[same:]
    same = _alike(reversed(old), reversed(new))
    old, new = old[: len(old) - same], new[: len(new) - same]
    yield [Span(tilde(sheet.path), "strong")]
    # Comparing takes quadratic time at worst, so only a stretch from the first change is shown.
    for line in list(unified_diff(old[:_DIFF_LINES], new[:_DIFF_LINES], n=0))[2:]:
        if style := _DIFF_STYLES.get(line[0]):
            yield [Span(f"{line[0]} {text.preview(line[1:], 400)}", style)]
    if max(len(old), len(new)) > _DIFF_LINES:
        yield f"That is only the start: {len(old):,} lines become {len(new):,}."


def _alike(old: Iterable[str], new: Iterable[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


class IndexSheet(Sheet):
    def __init__(self, settings: ShaperSettings) -> None:
        super().__init__(Path(settings.index_file), limits.INDEX)
        require_few_lines(self.before, settings)
        self._parse = cache(partial(parse_index, settings=settings))

    def linted(self) -> Index:
        """The index as it would be if saved now."""
        return self._parse(self.after)

    def entry(self, line: int, seen: str | None = None) -> Entry:
        """The entry on a line or, given the text that was `seen` there, wherever that is now."""
        index = self.linted()
        if seen is None:
            if entry := index.at(line):
                return entry
            raise MemtuiError(f"Line {line} is not an entry", "`memtui index show` gives the lines")
        if same := [entry for entry in index.entries if entry.text == seen]:
            return min(same, key=lambda entry: abs(entry.line - line))
        raise Changed(
            f"The entry on line {line} was changed or removed in the meantime",
            "Look at the index again and repeat the command",
        )

    def add(self, entry: str) -> int:
        """Append an entry unless it is there already, and give its line."""
        for number, line in enumerate(self.lines, 1):
            if rules.collapse(line) == entry:
                return number
        self.append(entry)
        return len(self.lines)

    def move(self, line: int, to: int) -> int:
        self.lines.insert(to - 1, self.lines.pop(line - 1))
        return to

    def move_into_budget(self, entry: Entry) -> int:
        """Move an entry up no further than it takes to reach the model."""
        if not entry.cost:
            raise MemtuiError(
                f"Line {entry.line} has no {rules.ARROW}, so it is never sent", "Fix it first"
            )
        index, used = self.linted(), 0
        for other in index.entries:
            used += other.cost
            if other.line < entry.line and other.cost and used + entry.cost > index.budget:
                return self.move(entry.line, other.line)
        return entry.line


def accepted(line: str, settings: ShaperSettings, where: str = "The entry") -> str:
    """A typed line as it is written to the index, or a refusal that states the fix."""
    if problem := rules.judge_typed(line, settings):
        fix = f"Write it as {problem.mended}" if problem.mended else problem.fix
        raise MemtuiError(f"{where} was refused: {problem.message} ({problem.code})", fix)
    return rules.collapse(line)


def topic_sheet(settings: ShaperSettings, topic: str, content: str = "") -> Sheet:
    """The topic file to write, which is never the index. With no `topic`, `content` names it."""
    name = file_name(text.trim(topic) or naming.default_name(content))
    if "/" in name or "\\" in name or not name.isprintable() or name.startswith((".", "~")):
        raise MemtuiError(
            f'The topic "{name}" is not a bare file name',
            "Give a name such as deploy, with no folder",
        )
    path, index = Path(settings.topics_dir, name), os.path.realpath(settings.index_file)
    real = os.path.realpath(path)
    if real.lower() == index.lower():  # some file systems ignore case
        if not text.trim(topic):
            return topic_sheet(settings, f"{name[:-3]}-note")
        raise MemtuiError(f"{name} is the index itself", "Choose another name for the topic")
    if os.path.dirname(real) != os.path.realpath(settings.topics_dir):
        raise MemtuiError(
            f"{name} is a link that leads out of the topics folder", "Choose another topic"
        )
    return Sheet(path, limits.TOPIC)


def add_paragraph(sheet: Sheet, content: str) -> None:
    gap = [""] if sheet.lines and sheet.lines[-1].strip() else []
    sheet.append(*gap, *split_lines(text.trim(content)))


class Seen:
    """What a file held when the user last saw it: as given, or else when it is first planned."""

    def __init__(self, content: str | None = None) -> None:
        self._lines = None if content is None else split_lines(content)

    def overwrite(self, sheet: Sheet, content: str) -> str:
        """Replace the sheet's text, and say what was kept because it was written meanwhile."""
        if self._lines is None:
            self._lines = list(sheet.lines)
        kept = sheet.overwrite(content, self._lines)
        return f" Kept at its end: {text.count(kept, 'line')} written meanwhile." if kept else ""
