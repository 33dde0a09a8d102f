"""`memtui search`: where is it?"""

import asyncio
from collections.abc import Iterable

from pydantic import Field

from memtui.across.hits import Hit, search_local, search_sgme
from memtui.across.notes import Gap
from memtui.across.query import PLACES, parse_query
from memtui.core.context import Context
from memtui.core.errors import NotSetUp
from memtui.core.findings import STORE_NAMES, Store
from memtui.core.tool import Args, Effect, Result, Words, tool
from memtui.core.view import Line, Span, When, highlight

_MOST_FROM_SGME = 20


class SearchArgs(Args):
    query: Words = Field(
        description=f"Words that must all occur, and filters: in: ({', '.join(PLACES)}), "
        "role:, session:, since: and until: (a date, today, or an age such as 2d)"
    )
    limit: int = Field(20, ge=1, le=10_000, description="How many hits at most")


class Found(Result):
    hits: list[Hit]
    more: bool
    unsearched: list[Gap]
    # The stores that are not set up.
    off: list[Store]
    words: list[str] = Field(exclude=True)

    def lines(self) -> Iterable[Line]:
        for hit in self.hits:
            speaker = f"  {hit.label}" if hit.kind in ("lcm", "wiki", "scene") else ""
            yield [
                Span(hit.ref, "ref"),
                "  " if hit.at else "",
                When(hit.at),
                Span(speaker, "dim"),
                *(Span(f"  {mark}", "warn") for mark in hit.marks),
            ]
            yield ["  ", *highlight(hit.excerpt, self.words)]
        if self.more:
            yield [Span("There are more; raise --limit, or add a word or a filter.", "dim")]
        if not self.hits:
            yield f"No hits{' in what could be searched' if self.unsearched else ''}."
            if self.off:
                yield [Span(f"Not set up: {', '.join(STORE_NAMES[s] for s in self.off)}.", "dim")]

    def cautions(self) -> Iterable[str]:
        return (f"Not searched: {gap}." for gap in self.unsearched)


def any_store(context: Context) -> None:
    if all(section.off for section in context.settings.sections):
        raise NotSetUp("No memory is set up", "Run `memtui init`, or try `memtui --demo`")


@tool("search", "search", Effect.COUNTS, example="canary role:user since:7d", needs=any_store)
async def search(context: Context, args: SearchArgs) -> Found:
    """Search transcripts, the index, topics, briefs and SGME at once.

    Local hits come newest first, and SGME's follow. Words match literally and in any case.
    """
    query = parse_query(args.query)
    local, remote = await asyncio.gather(
        search_local(context, query, args.limit),
        search_sgme(context, query, min(args.limit, _MOST_FROM_SGME)),
    )
    # SGME's literal hits may take a third of a full page, so neither side crowds the other out.
    share = min(args.limit // 3, sum(not hit.by_meaning for hit in remote.hits))
    theirs = remote.hits[: max(share, args.limit - len(local.hits))]
    hits = [*local.hits[: args.limit - len(theirs)], *theirs]
    return Found(
        hits=hits,
        more=local.cursor is not None or len(hits) < len(local.hits) + len(remote.hits),
        unsearched=[*local.gaps, *remote.gaps],
        off=[s.store for s in context.settings.sections if s.off and query.covers(s.store)],
        words=list(query.words),
    )
