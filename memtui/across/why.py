"""`memtui why`: follow a fact along its whole path, and say where it stops."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress

from pydantic import Field

from memtui.across import exchanges
from memtui.across.hits import asking_sgme
from memtui.across.notes import Gap, Notes
from memtui.across.query import plain_query
from memtui.across.search import any_store
from memtui.across.sgme_trail import SgmeTrail
from memtui.across.trail import Fact, Link, Said, Verdict, written_links
from memtui.core import times
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.findings import STORE_NAMES, Call, Store
from memtui.core.tool import Args, Effect, Result, Words, tool
from memtui.core.view import Line, Span, Style, highlight
from memtui.lcm import search as lcm
from memtui.lcm.blocks import Block
from memtui.lcm.store import UNREADABLE
from memtui.lcm.store import Store as Transcripts
from memtui.sgme.client import Client

SGME_PATIENCE = 10.0

_SESSIONS_FOLLOWED = 2
_TALK = frozenset(("user", "assistant"))
_MEANINGS: dict[Verdict, tuple[Style, str]] = {
    "in-context": ("ok", "the next turn opens with it, or with an entry that points to it"),
    "searchable": ("ok", "the agent finds it if it searches SGME, and not otherwise"),
    "stranded": ("warn", "it is written down, but nothing leads the agent there"),
    "said-only": ("warn", "it was found only in a transcript"),
    "not-found": ("error", "no store that answered holds it"),
}
_MARKS = {"yes": Span("✓", "ok"), "no": Span("✗", "error"), "maybe": Span("?", "warn")}


class WhyArgs(Args):
    query: Words = Field(description="A few words that the fact itself contains")


class Trail(Result):
    verdict: Verdict
    evidence: list[Link]
    # The stores that did not answer, wholly or in part, and why.
    unchecked: list[Store]
    gaps: list[Gap]
    step: Call | None
    words: list[str] = Field(exclude=True)

    def lines(self) -> Iterable[Line]:
        style, meaning = _MEANINGS[self.verdict]
        yield [Span(self.verdict, style), f": {meaning}."]
        yield ""
        for link in self.evidence:
            head = [_MARKS[link.answer], Span(f" {STORE_NAMES[link.store]:<9}", "strong")]
            yield [*head, link.finding, "  " if link.ref else "", Span(link.ref, "ref")]
            if link.excerpt:
                yield [" " * 11, *highlight(link.excerpt, self.words)]
        for gap in self.gaps:
            name = Span(f" {STORE_NAMES[gap.store]:<9}", "strong")
            yield [_MARKS["maybe"], name, Span("unchecked: ", "warn"), gap.reason]

    def next_step(self) -> Call | None:
        return self.step


@tool("why", "why", Effect.COUNTS, example="sandbox certificate", needs=any_store)
async def why(context: Context, args: WhyArgs) -> Trail:
    """Find out why the agent forgot something, and what would make it remember.

    It answers "why did it forget?". The verdict is the furthest that the fact got: in-context,
    searchable, stranded, said-only or not-found.
    """
    fact, gaps = Fact(plain_query(args.query), context.settings), list[Gap]()

    def written() -> tuple[list[Link], Sequence[Gap]]:
        snapshot = context.shared(Notes).read()
        return list(written_links(fact, snapshot)), snapshot.gaps

    (said, spoken), (noted, unread) = await asyncio.gather(
        _said(context, fact, gaps), in_thread(written)
    )
    server = SgmeTrail(context.shared(Client), fact)
    if not context.settings.sgme.off:
        async with asking_sgme(gaps, SGME_PATIENCE):
            await server.follow(said)
    links, gaps = [*spoken, *server.copies, *server.stored, *noted], [*gaps, *unread]
    best = max(links, key=lambda link: link.height, default=None)
    verdict = best.reach if best else "not-found"
    # A step that mends the path where it broke comes before one that goes around it.
    # What the index has already is brought in from there, rather than written again.
    ahead = [link for link in links if link.reach == verdict or link.store == "index"]
    mending = sorted(ahead, key=lambda link: link.answer != "no")
    step = next((link.step for link in mending if link.step), None)
    if verdict == "in-context":
        step = Call("see the next turn", "context", {"peek": True})
    elif verdict == "not-found":
        step = _after_nothing(fact, gaps)
    return Trail(
        verdict=verdict,
        evidence=links,
        unchecked=list(dict.fromkeys(gap.store for gap in gaps)),
        gaps=gaps,
        step=step,
        words=list(fact.query.words),
    )


async def _said(context: Context, fact: Fact, gaps: list[Gap]) -> tuple[list[Said], list[Link]]:
    """Was it said? One block from each of the newest few sessions, and talk before tool output."""
    if context.settings.lcm.off:
        return [], []
    try:
        page = await lcm.search(context, lcm.Query(fact.query.words))
        blocks = [block for block in page.blocks if block.role in _TALK]
        if page.cursor and not blocks:
            blocks = (await lcm.search(context, lcm.Query(fact.query.words, _TALK))).blocks
    except MemtuiError as error:
        gaps.append(Gap("lcm", error.cause))
        return [], []
    gaps += (Gap("lcm", str(problem)) for problem in page.unsearched)
    newest: dict[str, Block] = {}
    for block in blocks or page.blocks:
        newest.setdefault(block.label, block)
    blocks = list(newest.values())[:_SESSIONS_FOLLOWED]
    store = context.shared(Transcripts)
    said = await in_thread(lambda: [_with_exchange(store, block) for block in blocks])
    links = await in_thread(lambda: [_said_link(fact, block) for block in blocks])
    if page.cursor or len(newest) > len(blocks):
        links.append(Link("lcm", "maybe", "Older blocks hold the words too, and were not followed"))
    return said, links or [Link("lcm", "no", "No transcript holds the words")]


def _with_exchange(store: Transcripts, block: Block) -> Said:
    with suppress(*UNREADABLE), store.open(block.label) as file:
        return Said(block, exchanges.around(file, block))
    return Said(block, None)


def _said_link(fact: Fact, block: Block) -> Link:
    when = f", {times.age(block.at)} ago" if times.parse(block.at) else ""
    shown, step = fact.shown_in(block.text), fact.keep(block.text)
    return Link("lcm", "yes", f"Said by {block.speaker}{when}", block.ref, shown, "said-only", step)


def _after_nothing(fact: Fact, gaps: Sequence[Gap]) -> Call:
    if gaps:
        return Call("see what is wrong with the unchecked stores", "status")
    return Call(
        "search more widely", "search", {"query": max(fact.query.typed.split(" "), key=len)}
    )
