"""The index as the model gets it: its entries, what is wrong with them, and the budget."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from memtui.core import limits, text
from memtui.core.errors import MemtuiError
from memtui.core.files import decode, read_bytes, tilde
from memtui.core.findings import Call, Finding
from memtui.core.sections import ShaperSettings
from memtui.shaper import rules
from memtui.shaper.rules import ARROW, Problem
from memtui.shaper.topics import inner_name, topic_names

HEADING = "[Keyword index — read the topic file when a line matches]"

# What a line says by itself: its entry, its target and its fault. None if it is ignored.
_Judged = tuple[str, str, Problem | None] | None


class Entry(NamedTuple):
    """A line that is not ignored, valid or not, with its white space collapsed."""

    line: int
    text: str
    # The name of the topic file that it points to; "" if it names none inside the folder.
    target: str
    resident: bool
    problems: tuple[Problem, ...] = ()

    @property
    def cost(self) -> int:
        """What it takes of the budget. A line with no arrow is never sent."""
        return len(self.text) + 1 if ARROW in self.text else 0

    @property
    def mended(self) -> str | None:
        """The entry after its certain fix, if it has one. "" means that the fix removes it."""
        return next((p.mended for p in self.problems if p.mended is not None), None)

    def call(self, label: str, command: str, **args: object) -> Call:
        """A repair tool aimed at this entry, wherever it has moved by the time it runs."""
        return Call(label, command, {"line": self.line, "seen": self.text, **args})


@dataclass(frozen=True)
class Index:
    budget: int
    entries: tuple[Entry, ...] = ()
    # The problems that belong to no entry.
    loose: tuple[Problem, ...] = ()
    topics: tuple[str, ...] = ()
    # Why the file could not be read. It is among the problems too.
    fault: MemtuiError | None = None

    @cached_property
    def used(self) -> int:
        """The characters that all entries would take, which may be more than the budget."""
        return sum(entry.cost for entry in self.entries)

    @property
    def summary(self) -> str:
        entries = text.count(len(self.entries), "entry", "entries")
        return f"{entries}, {self.used:,} of {self.budget:,} characters"

    @cached_property
    def problems(self) -> list[Problem]:
        return [*(problem for entry in self.entries for problem in entry.problems), *self.loose]

    @property
    def block(self) -> str | None:
        resident = [entry.text for entry in self.entries if entry.resident]
        return "\n  ".join([HEADING, *resident]) if resident else None

    @property
    def cautions(self) -> list[str]:
        """The errors of the file as a whole, which may be why entries are missing."""
        errors = (problem for problem in self.loose if problem.severity == "error")
        return [f"In the index: {problem.message}. {problem.fix}." for problem in errors]

    @cached_property
    def findings(self) -> list[Finding]:
        """One for each kind of problem, errors first, leading to the first of that kind."""
        kinds: dict[str, list[Problem]] = {}
        for problem in self.problems:
            kinds.setdefault(problem.code, []).append(problem)
        found = [self._finding(alike[0], len(alike)) for alike in kinds.values()]
        return sorted(found, key=lambda finding: finding.severity)

    def at(self, line: int | None) -> Entry | None:
        return next((entry for entry in self.entries if entry.line == line), None)

    def _finding(self, first: Problem, number: int) -> Finding:
        message = f"line {first.line}: {first.message}" if first.line else first.message
        if first.code == "past-budget":
            message = f"{number:,} of {len(self.entries):,} entries "
            message += "falls" if number == 1 else "fall"
            message += " past the budget, unseen by the model"
        else:
            message += text.and_more(number)
        ref, step = f"index:{first.line or 1}", None
        if first.topic:
            ref = f"topic:{first.topic}"
            step = Call("add an entry", "index link", {"topic": first.topic})
        elif first.mended is not None and (entry := self.at(first.line)):
            step = entry.call("fix it", "index fix")
        return Finding("index", first.severity, message, first.fix, ref, step)


def read_index(settings: ShaperSettings) -> Index:
    """Read and lint the index. A file that cannot be read gives an index with a `fault`."""
    try:
        return parse_index(read_bytes(settings.index_file, limits.INDEX), settings)
    except MemtuiError as error:
        problem = Problem("unreadable", "error", error.cause, error.fix)
        return Index(settings.index_chars, loose=(problem,), fault=error)


def require_few_lines(data: bytes | None, settings: ShaperSettings) -> None:
    """Each line costs far more than its bytes, so the limit on size is not enough."""
    if data and data.count(b"\n", 0, -1) >= limits.INDEX_LINES:
        raise MemtuiError(
            f"{tilde(settings.index_file)} is over the limit of {limits.INDEX_LINES:,} lines",
            "Move the detail to topic files",
        )


def parse_index(data: bytes | None, settings: ShaperSettings) -> Index:
    """Lint the bytes of an index against the topic files that are there now."""
    require_few_lines(data, settings)
    lines = decode(data or b"", tilde(settings.index_file)).split("\n")
    loose: list[Problem] = []
    try:
        topics = topic_names(settings)
    except MemtuiError as error:
        topics = []
        loose.append(Problem("unreadable-topics", "error", error.cause, error.fix))
    entries = tuple(_entries(lines, topics, settings))
    if data and data.startswith(BOM_UTF8) and rules.is_ignored(lines[0]):
        message = "Nodecode reads the BOM as text, so it takes line 1 for an entry"
        loose.append(Problem("bom", "warning", message, "Save the index without a BOM"))
    if "\r" in text.trim(lines[0]):
        message = "lines end in CR alone, so Nodecode reads them as one"
        loose.append(Problem("cr-line-ends", "error", message, "Save the index with LF or CRLF"))
    targets = {entry.target for entry in entries}
    loose += (_orphan(name) for name in topics if name not in targets)
    return Index(settings.index_chars, entries, tuple(loose), tuple(topics))


@lru_cache(maxsize=1)
def _line_judge(settings: ShaperSettings) -> Callable[[str], _Judged]:
    """It remembers its verdicts, as the index is linted again after each change of one line."""

    @lru_cache(maxsize=20_000)
    def judge(line: str) -> _Judged:
        if rules.is_ignored(line):
            return None
        entry = rules.collapse(line)
        return entry, inner_name(rules.target_of(entry)), rules.judge(entry, settings)

    return judge


def _entries(
    lines: Sequence[str], topics: Sequence[str], settings: ShaperSettings
) -> Iterator[Entry]:
    names, spellings = set(topics), {text.lower(name): name for name in topics}
    first_seen: dict[str, int] = {}
    used = 0
    for number, judged in enumerate(map(_line_judge(settings), lines), 1):
        if judged is None:
            continue
        entry, target, problem = judged
        problems = [problem] if problem else []
        if (first := first_seen.setdefault(entry, number)) != number:
            message = f"the same entry as line {first}"
            problems.append(Problem("duplicate", "warning", message, "Remove one of them", ""))
        if target and target not in names and not os.path.isfile(f"{settings.topics_dir}/{target}"):
            problems.append(_missing(entry, target, spellings.get(text.lower(target))))
        resident = False
        if ARROW in entry:
            resident = used == 0 or used + len(entry) + 1 <= settings.index_chars
            used += len(entry) + 1
            if not resident:
                problems.append(_PAST_BUDGET)
        placed = tuple(problem._replace(line=number) for problem in problems)
        yield Entry(number, entry, target, resident, placed)


_PAST_BUDGET = Problem(
    "past-budget",
    "warning",
    "past the budget, so it never reaches the model",
    "Move up what matters, shorten entries, or raise memory-shaper.index_chars",
)


def _missing(entry: str, target: str, other_case: str | None) -> Problem:
    fix, mended = "Write that topic, or remove the entry", None
    if other_case and entry.endswith(target):
        fix, mended = f"Spell it {other_case}", entry.removesuffix(target) + other_case
    return Problem("missing-topic", "warning", f"{target} does not exist", fix, mended)


def _orphan(name: str) -> Problem:
    fix = "Add an entry for it, or the agent never opens it"
    return Problem("orphan-topic", "warning", f"no entry points to {name}", fix, topic=name)
