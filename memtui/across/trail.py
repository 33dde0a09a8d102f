"""The links in a fact's path, and those of them that lie in the index and the briefs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from memtui.across.exchanges import Exchange
from memtui.across.notes import Note, Snapshot
from memtui.across.query import Query
from memtui.core import text
from memtui.core.findings import Call, Store
from memtui.core.settings import Settings
from memtui.core.view import excerpt
from memtui.handoff.brief import can_be_handed
from memtui.handoff.shelf import Listing
from memtui.lcm.blocks import Block
from memtui.shaper.index import Entry, Index
from memtui.shaper.rules import ARROW

# From nowhere to the model.
Verdict = Literal["not-found", "said-only", "stranded", "searchable", "in-context"]
Answer = Literal["yes", "no", "maybe"]

_MOST_OF_A_KIND = 2
_PASSAGE = 600
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


@dataclass(frozen=True)
class Link:
    """One answer along the path. `reach` is how far it shows the fact to have got."""

    store: Store
    answer: Answer
    finding: str
    ref: str = ""
    excerpt: str = ""
    reach: Verdict = "not-found"
    # What would take the fact further from here.
    step: Call | None = None

    @property
    def height(self) -> int:
        return get_args(Verdict).index(self.reach)


class Said(NamedTuple):
    """A block that holds the words, and its exchange if it is part of one."""

    block: Block
    exchange: Exchange | None


def furthest(links: Sequence[Link]) -> list[Link]:
    """The few links of one kind that keep a chain short, best first."""
    return sorted(links, key=lambda link: -link.height)[:_MOST_OF_A_KIND]


@dataclass(frozen=True)
class Fact:
    """The words that are followed, in a home."""

    query: Query
    settings: Settings

    def is_in(self, stored: str) -> bool:
        return text.holds(stored, self.query.words)

    def shown_in(self, stored: str) -> str:
        return excerpt(stored, self.query.words, 120)

    @property
    def keywords(self) -> list[str]:
        return text.words(text.without_keys(self.query.typed))

    @property
    def index_is_writable(self) -> bool:
        return self.settings.index.value is not None and not self.settings.index.error

    @property
    def briefs_are_handed(self) -> bool:
        section = self.settings.briefs
        return section.value is not None and section.value.pending and not section.error

    def keep(self, stored: str) -> Call | None:
        """The step that puts a text's passage before the model, wherever it was found."""
        passage = self._passage(text.clean(stored))
        args: dict[str, object]
        if self.index_is_writable:
            args = {"text": passage, "keywords": self.keywords}
            return Call("write it to a topic and index it", "index remember", args)
        if self.briefs_are_handed:
            args = {
                "topic": text.preview(self.query.typed, 300),
                "work_in_progress": passage[:4000],
            }
            return Call("hand it to the next session", "handoff save", args)
        return None

    def _passage(self, stored: str) -> str:
        """A short text whole; of a long one, the sentences that hold the words."""
        if len(stored) <= _PASSAGE:
            return stored.strip()
        sentences = _SENTENCE_END.split(stored)
        if whole := next((s for s in sentences if len(s) <= _PASSAGE and self.is_in(s)), None):
            return whole.strip()
        lowered, pieces = text.lower(stored), list[str]()
        for word in self.query.words:
            if not text.holds(" ".join(pieces), [word]):
                at = max(0, lowered.find(word))
                pieces.append(stored[max(0, at - 120) : at + len(word) + 120].strip())
        return " … ".join(pieces)


def written_links(fact: Fact, snapshot: Snapshot) -> Iterator[Link]:
    """Is it in an entry, a topic or a brief, and does that reach the model?"""
    notes = list(snapshot.matching(fact.query))
    if index := snapshot.index:
        lines = {note.name for note in notes if note.kind == "index"}
        pointers: dict[str, list[Entry]] = {}
        for entry in index.entries:
            pointers.setdefault(entry.target, []).append(entry)
        # Only the links that are shown need a step, so those that reach the model go first.
        entries = sorted((e for e in index.entries if str(e.line) in lines), key=_unsent)
        topics = [note for note in notes if note.kind == "topic"]
        topics.sort(key=lambda note: min(map(_unsent, pointers.get(note.name, ())), default=3))
        for entry in entries[:_MOST_OF_A_KIND]:
            yield _entry_link(fact, index, entry, "holds the words", fact.keep(entry.text))
        for note in topics[:_MOST_OF_A_KIND]:
            yield from _topic_links(fact, index, note, pointers.get(note.name, ()))
        if not entries and not topics and not index.fault:
            yield Link("index", "no", "No entry or topic file holds the words")
    if (listing := snapshot.briefs) and not listing.fault:
        pending = listing.marker and listing.marker.id
        briefs = sorted((n for n in notes if n.kind == "brief"), key=lambda n: n.name != pending)
        yield from (_brief_link(fact, listing, note) for note in briefs[:_MOST_OF_A_KIND])
        if not briefs:
            yield Link("briefs", "no", "No brief holds the words")


def _unsent(entry: Entry) -> int:
    return 0 if entry.resident else 1 if entry.cost else 2


def _topic_links(fact: Fact, index: Index, note: Note, pointers: Sequence[Entry]) -> list[Link]:
    found = Link("index", "yes", "A topic holds it", note.ref, fact.shown_in(note.text), "stranded")
    step = fact.keep(note.text)
    if fact.index_is_writable and not re.search(rf"[\s/\\{ARROW}]", note.name):
        args: dict[str, object] = {"topic": note.name, "keywords": fact.keywords}
        step = Call("add an entry for that topic", "index link", args)
    if pointers:
        return [found, _entry_link(fact, index, min(pointers, key=_unsent), "points there", step)]
    return [found, Link("index", "no", "No entry points to that topic", "", "", "stranded", step)]


def _entry_link(fact: Fact, index: Index, entry: Entry, role: str, otherwise: Call | None) -> Link:
    ref, shown, step = f"index:{entry.line}", text.preview(entry.text, 120), otherwise
    if entry.resident:
        return Link(
            "index", "yes", f"An entry {role}, and reaches the model", ref, shown, "in-context"
        )
    if entry.cost:
        why = "falls past the budget"
        if fact.index_is_writable:
            step = entry.call("move that entry into the budget", "index move", to="budget")
    else:
        why = f"has no {ARROW}, so it is never sent"
        above = sum(other.cost for other in index.entries if other.line < entry.line)
        if fact.index_is_writable and entry.mended and above + len(entry.mended) < index.budget:
            step = entry.call("fix that entry", "index fix")
    return Link("index", "no", f"An entry {role}, but {why}", ref, shown, "stranded", step)


def _brief_link(fact: Fact, listing: Listing, note: Note) -> Link:
    shown = fact.shown_in(note.text)
    if listing.marker and listing.marker.id == note.name:
        finding = f"The pending brief holds it, and opens {listing.marker.recipient}"
        finding += "".join(f"; {found.message}" for found in listing.marker_findings())
        return Link("briefs", "yes", finding, note.ref, shown, "in-context")
    step = fact.keep(note.text)
    if fact.briefs_are_handed and can_be_handed(note.name):
        step = Call("hand that brief to the next session", "handoff hand", {"id": note.name})
    finding = "A brief holds it, but is not pending"
    return Link("briefs", "no", finding, note.ref, shown, "stranded", step)
