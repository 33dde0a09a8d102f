"""Questions that would mean reading everything, if the cache did not know most of the answer."""

from collections.abc import Iterator
from typing import NamedTuple

from memtui.lcm.blocks import Block, parse
from memtui.lcm.cache import Plan
from memtui.lcm.store import SUFFIX, UNREADABLE, Problem, Store
from memtui.lcm.transcript import Transcript

UNFINISHED = "is unfinished"


class Tally(NamedTuple):
    blocks: int
    skipped: int
    problems: list[Problem]


class Skipped(NamedTuple):
    """A whole file, or one line of it."""

    name: str
    line: int | None
    reason: str


def tally(store: Store, plan: Plan) -> Tally:
    """The cache knows its own part, so only the gaps are read."""
    runs = [run for runs in plan.runs.values() for run in runs]
    blocks, skipped = sum(run.blocks for run in runs), sum(run.skipped for run in runs)
    problems = set(plan.listing.problems.values())
    for session, start, end in plan.gaps:
        try:
            with store.open(session.label) as transcript:
                found, faults = _read(transcript, start, end)
                blocks, skipped = blocks + found, skipped + len(faults)
        except UNREADABLE as error:
            problems.add(Problem.of(session.path, error))
    return Tally(blocks, skipped, sorted(problems))


def skipped(store: Store, plan: Plan) -> Iterator[Skipped]:
    """All that a reader leaves out, file by file."""
    for problem in sorted(plan.listing.problems.values()):
        yield Skipped(problem.name, None, problem.reason)
    suspect = [(gap.session.label, gap.start, gap.end) for gap in plan.gaps]
    suspect += [(r.label, r.start, r.end) for runs in plan.runs.values() for r in runs if r.skipped]
    for label, start, end in sorted(suspect):
        try:
            with store.open(label) as transcript:
                faults = _read(transcript, start, end)[1]
                if end >= transcript.size and (last := _unfinished(transcript)) is not None:
                    faults.setdefault(last, UNFINISHED)
                line, counted = 1, 0
                for offset, reason in sorted(faults.items()):
                    line += transcript.count_lines(counted, offset)
                    counted = offset
                    yield Skipped(label + SUFFIX, line, reason)
        except UNREADABLE as error:
            yield Skipped(label + SUFFIX, None, Problem.of(label, error).reason)


def numbered(transcript: Transcript, plan: Plan, seq: int) -> list[Block]:
    """As `Transcript.find`, with the repeats that it could miss. `plan` is of this file alone."""
    runs = plan.runs.get(transcript.label, ())
    places = [(run.start, run.end) for run in runs if run.seqs[0] <= seq <= run.seqs[1]]
    places += [(gap.start, gap.end) for gap in plan.gaps]
    return [block for place in sorted(places) for block in transcript.numbered(seq, *place)]


def _read(transcript: Transcript, start: int, end: int) -> tuple[int, dict[int, str]]:
    faults: dict[int, str] = {}
    transcript.on_skip = faults.setdefault
    return sum(1 for _ in transcript.forward(start, end)), faults


def _unfinished(transcript: Transcript) -> int | None:
    """Where the last line starts, if the file ends in the middle of a block."""
    start = transcript.line_start(transcript.size)
    chunks = transcript.chunks(start, transcript.size)
    torn = any(data.strip() and not parse(data) for _, data, _ in chunks)
    return start if torn else None
