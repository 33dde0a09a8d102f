"""Searching every store: the local ones a page at a time, and SGME apart from them."""

import asyncio
import heapq
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, cast

from memtui.across.notes import Gap, Note, Notes
from memtui.across.query import STORES, Kind, Query
from memtui.core import text, times
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.findings import Store
from memtui.core.view import excerpt
from memtui.lcm import search as lcm
from memtui.lcm.blocks import Block, Key
from memtui.lcm.store import Listing

if TYPE_CHECKING:
    from memtui.sgme.replies.search import Hit as SgmeHit

SGME_PATIENCE = 5.0
_SCOPES: dict[Kind, str] = {
    "memory": "memory",
    "wiki": "wiki_pages",
    "scene": "wiki",
    "skill": "skills",
}


@dataclass(frozen=True)
class Hit:
    store: Store
    ref: str
    kind: Kind
    # As a block spells it; "" if the store gives none.
    at: str
    # Who spoke, or what the item is called.
    label: str
    # One clean line with the match in context; `view.highlight` marks the words in it.
    excerpt: str
    by_meaning: bool = False
    # Of a memory that is not known to be active: rejected, expired, archived or unknown.
    status: str = ""

    @property
    def marks(self) -> list[str]:
        status = "status unknown" if self.status == "unknown" else self.status
        return [mark for mark in (status, "by meaning" * self.by_meaning) if mark]


class Cursor(NamedTuple):
    """The last block and the last note that earlier pages showed."""

    block: Key | None = None
    note: Note | None = None


class Page(NamedTuple):
    """`cursor` leads to the next page, and is None on the last."""

    hits: Sequence[Hit] = ()
    cursor: Cursor | None = None
    gaps: Sequence[Gap] = ()


# Told, in the search's thread, how far a long search is and which hits it has so far.
OnProgress = Callable[[float, Sequence[Hit]], object]


async def search_local(
    context: Context,
    query: Query,
    limit: int = 50,
    cursor: Cursor | None = None,
    *,
    listing: Listing | None = None,
    reuse: bool = False,
    progress: OnProgress | None = None,
) -> Page:
    """Transcripts, index, topics and briefs, newest first. Cancel the task to stop the search.

    Two things make it quick enough for every key. `listing` is a feed's list of sessions.
    `reuse` searches the notes as `context.shared(Notes).read()` last found them, so its caller
    reads them again when their files change.
    """
    cancel = threading.Event()
    work = context, query, limit, cursor or Cursor(), listing, reuse, progress, cancel
    try:
        return await in_thread(_find, *work)
    finally:
        cancel.set()


def _find(
    context: Context,
    query: Query,
    limit: int,
    cursor: Cursor,
    listing: Listing | None,
    reuse: bool,
    progress: OnProgress | None,
    cancel: threading.Event,
) -> Page:
    notes: list[Note] = []
    gaps: list[Gap] = []
    if query.covers("index") or query.covers("briefs"):
        source = context.shared(Notes)
        snapshot = source.last() if reuse else source.read()
        older = (n for n in snapshot.matching(query) if cursor.note is None or n < cursor.note)
        notes = list(islice(older, limit + 1))
        gaps += (gap for gap in snapshot.gaps if query.covers(gap.store))

    def merged(blocks: Sequence[Block]) -> list[Block | Note]:
        both: tuple[Sequence[Block | Note], ...] = blocks, notes
        return list(islice(heapq.merge(*both, key=lambda item: item.at, reverse=True), limit))

    def report(so_far: lcm.Progress) -> None:
        if progress:
            progress(so_far.fraction, [_hit(item, query) for item in merged(so_far.blocks)])

    found = lcm.Page([], None, [])
    if query.covers("lcm") and not context.settings.lcm.off:
        asked = _for_lcm(query, limit, cursor.block)
        try:
            found = lcm.find(context, asked, listing, report if progress else None, cancel)
        except MemtuiError as error:
            gaps.append(Gap("lcm", error.cause))
        gaps += (Gap("lcm", str(problem)) for problem in found.unsearched)
    shown = merged(found.blocks)
    for item in shown:
        cursor = (
            Cursor(item.key, cursor.note) if isinstance(item, Block) else Cursor(cursor.block, item)
        )
    more = found.cursor is not None or len(shown) < len(found.blocks) + len(notes)
    return Page([_hit(item, query) for item in shown], cursor if more else None, gaps)


def _for_lcm(query: Query, limit: int, cursor: Key | None) -> lcm.Query:
    until = times.parse(query.until)
    return lcm.Query(
        query.words,
        roles=[query.role] if query.role else (),
        session=query.session,
        since=times.parse(query.since),
        until=until and until + timedelta(milliseconds=1),
        limit=limit,
        cursor=cursor,
    )


def _hit(item: Block | Note, query: Query) -> Hit:
    shown = excerpt(item.text, query.words)
    if isinstance(item, Block):
        return Hit("lcm", item.ref, "lcm", item.at, item.speaker, shown)
    label = f"line {item.name}" if item.kind == "index" else item.name
    return Hit(STORES[item.kind], item.ref, item.kind, item.at, label, shown)


@asynccontextmanager
async def asking_sgme(gaps: list[Gap], patience: float) -> AsyncIterator[None]:
    """Turn a failure of SGME, or a wait of over `patience` seconds, into a gap."""
    try:
        async with asyncio.timeout(patience):
            yield
    except TimeoutError:
        gaps.append(Gap("sgme", f"No answer within {patience:g} s"))
    except MemtuiError as error:
        gaps.append(Gap("sgme", error.cause))


async def search_sgme(context: Context, query: Query, limit: int = 10) -> Page:
    """Up to `limit` each of memories, wiki pages and skills. Hits by meaning alone come last."""
    if context.settings.sgme.off or not query.covers("sgme"):
        return Page()
    from memtui.sgme.client import Client  # slow to import, and local hits must not wait for it

    hits: list[Hit] = []
    gaps: list[Gap] = []
    async with asking_sgme(gaps, SGME_PATIENCE):
        scopes = [scope for kind, scope in _SCOPES.items() if kind in query.kinds]
        found = await context.shared(Client).search(query.typed, scopes, limit)
        gaps += (Gap("sgme", reason.partition(". ")[0]) for reason in found.unsearched.values())
        hits += (hit for r in found.results if (hit := _sgme_hit(r, query)).kind in query.kinds)
    if not query.in_time("") and any(not hit.at for hit in hits):
        gaps.append(Gap("sgme", "Hits that carry no time are left out by since: and until:"))
    hits = [hit for hit in hits if query.in_time(hit.at)]
    return Page(sorted(hits, key=lambda hit: hit.by_meaning), None, gaps)


def _sgme_hit(result: "SgmeHit", query: Query) -> Hit:
    kind = cast(Kind, result.ref.partition(":")[0])
    moment = times.parse(result.updated_at)
    status = (result.status or "unknown") if kind == "memory" else "active"
    label = result.title or result.name or ""
    lowered = text.lower(f"{label}\n{result.text}")
    present = [word for word in query.words if word in lowered]
    # A memory comes whole, so one without any of the words can only have matched by meaning.
    by_meaning = result.by_meaning or (kind == "memory" and not present)
    return Hit(
        "sgme",
        result.ref,
        kind,
        times.stamp(moment, "milliseconds") if moment else "",
        label or kind,
        excerpt(result.text, present),
        by_meaning=by_meaning and len(present) < len(query.words),
        status="" if status == "active" else status,
    )
