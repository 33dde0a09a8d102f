"""Changes to the folder of briefs, and making them under Nodecode's lock."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from memtui.core import limits, text, times, writes
from memtui.core.context import Context
from memtui.core.errors import Changed, changed_meanwhile
from memtui.core.files import in_thread, read_bytes
from memtui.core.journal import Journal
from memtui.core.sections import HandoffSettings
from memtui.core.view import Line, Span, Style
from memtui.core.writes import Change
from memtui.handoff.brief import PARTS, Brief, parse_members, require_brief, to_brief
from memtui.handoff.shelf import MARKER

T = TypeVar("T")
# The label of an undo step, and its changes.
Step = tuple[str, Sequence[Change]]


def readable(context: Context) -> HandoffSettings:
    return context.settings.briefs.require()


def writable(context: Context) -> HandoffSettings:
    return context.settings.briefs.require(write=True)


class BriefFile:
    """A brief's file as it is now. One that is not a brief is refused, and so never replaced."""

    def __init__(self, folder: Path, id: str) -> None:
        self.id, self.path = id, folder / f"{id}.json"
        self.data = read_bytes(self.path, limits.BRIEF)
        self.members = {} if self.data is None else parse_members(self.data, self.path.name)
        if self.members:
            require_brief(self.members, self.path.name)
        self.brief = to_brief(id, self.members)

    def becomes(self, members: dict[str, object] | None) -> Change:
        data = None if members is None else text.json_line(members)
        if data and b"\r\n" in (self.data or b""):
            data = data[:-1] + b"\r\n"
        return Change(self.path, self.data, data, brief=True)

    def changed(self) -> Changed:
        return changed_meanwhile(f"The brief {self.id}")


def set_marker(folder: Path, id: str | None, session: str | None = None, at: str = "") -> Change:
    """Make a brief the pending one, or with no `id` leave none pending."""
    members = {"id": id, "session": session, "at": at or times.stamp(times.now())}
    path, after = folder / MARKER, text.json_line(members) if id else None
    return Change(path, read_bytes(path, limits.BRIEF), after, brief=True, fleeting=True)


async def commit(context: Context, plan: Callable[[Path], tuple[Step, T]]) -> T:
    """Plan a step in the locked folder, and make it."""
    folder = Path(writable(context).data_dir)

    def attempt() -> T:
        (label, changes), answer = plan(folder)
        context.shared(Journal).commit(label, changes)
        return answer

    def work() -> T:
        with writes.locked(folder, nodecode=True):
            try:
                return attempt()
            except Changed:  # Nodecode removes the marker without the lock
                return attempt()

    return await in_thread(work)


def difference(old: Brief, new: Brief) -> Iterator[Line]:
    for part, before, after in zip(PARTS, old.fields.values(), new.fields.values(), strict=True):
        if before != after:
            yield [Span(part.title, "strong")]
            yield from _signed("-", before, "error")
            yield from _signed("+", after, "ok")


def _signed(sign: str, value: str | tuple[str, ...], style: Style) -> Iterator[Line]:
    for item in filter(None, [value] if isinstance(value, str) else value):
        yield [Span(f"{sign} {item}", style)]
