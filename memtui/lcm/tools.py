"""The four tools that the agent has over its transcripts."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field

from memtui.core import text
from memtui.core.context import Context
from memtui.core.files import in_thread, tilde
from memtui.core.findings import Call
from memtui.core.tool import Args, BadArguments, Result, Words, tool
from memtui.core.view import Line, Span, When, excerpt, highlight
from memtui.lcm import survey
from memtui.lcm.blocks import Block, clip, parse_ref
from memtui.lcm.cache import Cache
from memtui.lcm.search import Page, Query, find, search
from memtui.lcm.store import SUFFIX, Problem, Store

MOST_HITS, MOST_AROUND, MOST_RECENT = 50, 5, 100


def needs_store(context: Context) -> object:
    return context.settings.lcm.require()


async def this_session(context: Context) -> str | None:
    """Its label, or None for all sessions, as also in a store that has none."""
    if context.session is None and context.all_sessions:
        return None
    return await in_thread(context.shared(Store).current, context.session)


class Shown(BaseModel, defer_build=True):
    """A block in an answer. In a list, `text` is one line of it."""

    ref: str
    session: str
    seq: int
    at: str
    turn: str
    role: str
    name: str
    failed: bool
    clipped: bool
    text: str

    @classmethod
    def of(cls, block: Block, shown: str) -> Self:
        same = {name: getattr(block, name) for name in cls.model_fields if name != "session"}
        return cls(**same | {"session": block.label, "text": shown})

    def heading(self) -> list[str | Span | When]:
        speaker = text.preview(f"{self.role} {self.name}", 80)
        return [Span(self.ref, "ref"), " ", Span(speaker, "error" if self.failed else "strong")]

    def row(self, words: Sequence[str] = ()) -> Line:
        return [When(self.at), " ", *self.heading(), ": ", *highlight(self.text, words)]


class Listed(Result):
    # Null when all sessions were covered.
    session: str | None
    blocks: list[Shown]
    unsearched: list[str]

    @property
    def where(self) -> str:
        return "all sessions" if self.session is None else f"session {self.session}"

    def cautions(self) -> Iterable[str]:
        return [f"Left out: {problem}" for problem in self.unsearched]


class SearchArgs(Args):
    query: Words = Field(description="Words that must all be in a block, literally, in any case")
    scope: Literal["session", "all"] = Field("session", description="This session, or all of them")
    limit: int = Field(0, description=f"Most hits, up to {MOST_HITS}; 0 is the configured number")


class Hits(Listed):
    words: list[str]
    more: bool

    def lines(self) -> Iterable[Line]:
        if not self.blocks:
            wider = "" if self.session is None else ' Scope "all" searches every session.'
            yield f"No block in {self.where} holds every word.{wider}"
            return
        more = "; there are more" if self.more else ""
        found = text.count(len(self.blocks), "hit")
        yield [Span(f"{found} in {self.where}, newest first{more}", "dim")]
        yield from (block.row(self.words) for block in self.blocks)

    def next_step(self) -> Call | None:
        if self.blocks or self.session is None:
            return None
        wider: dict[str, object] = {"query": " ".join(self.words), "scope": "all"}
        return Call("search all sessions", "lcm search", wider)


@tool(
    "lcm_search",
    "lcm search",
    example="rollback tag --scope all",
    needs=needs_store,
    agent=True,
    session=True,
)
async def lcm_search(context: Context, args: SearchArgs) -> Hits:
    """Search the transcripts for blocks that hold every word.

    Use it to recover what was said, decided or printed earlier. Matching is literal, so use
    words that the text itself would contain; quotes and operators mean nothing. Hits come newest
    first, each with a reference that lcm_expand reads in full.
    """
    if not (words := text.words(args.query)):
        raise BadArguments({"query": "has no words"}, "Give at least one word to look for")
    default = context.settings.lcm.require().search_limit
    limit = min(args.limit, MOST_HITS) if args.limit > 0 else default
    label = await this_session(context) if args.scope == "session" else None
    page = await search(context, Query(words, session=label, limit=limit))
    blocks = await in_thread(lambda: [Shown.of(b, excerpt(b.text, words)) for b in page.blocks])
    return Hits(
        session=label,
        blocks=blocks,
        unsearched=list(map(str, page.unsearched)),
        words=words,
        more=page.cursor is not None,
    )


def _joined(value: object) -> object:
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else value


class ExpandArgs(Args):
    refs: Annotated[Words, BeforeValidator(_joined)] = Field(
        description="References, parted by commas or spaces: lcm:<session>:<seq>, or just <seq>",
        coerce_numbers_to_str=True,
    )
    around: int = Field(0, description=f"Neighbouring blocks on each side, up to {MOST_AROUND}")


class Expanded(Result):
    blocks: list[Shown]
    missing: list[str]
    # For each missing reference, how many blocks come before it.
    places: list[int] = Field(exclude=True)

    def lines(self) -> Iterable[Line]:
        for number in range(len(self.blocks) + 1):
            for place, ref in zip(self.places, self.missing, strict=True):
                if place == number:
                    yield [Span(f"--- {ref}: there is no such block", "warn")]
            for block in self.blocks[number : number + 1]:
                yield ["--- ", *block.heading(), f" (turn {block.turn}, ", When(block.at), ")"]
                yield block.text


@tool(
    "lcm_expand",
    "lcm expand",
    example="lcm:s-K3F9Q2ZA:5 --around 1",
    needs=needs_store,
    agent=True,
    session=True,
)
async def lcm_expand(context: Context, args: ExpandArgs) -> Expanded:
    """Read blocks in full, with their neighbours if you ask.

    Give the references that lcm_search or lcm_recent returned. A bare number is a block of this
    session, or of the one written to last.
    """
    store = context.shared(Store)
    refs = [parse_ref(ref) for ref in re.findall(r"[^, \t\r\n]+", args.refs)]
    if not refs:
        raise BadArguments({"refs": "names no block"}, "Give one such as lcm:<session>:<seq>")
    around = max(0, min(args.around, MOST_AROUND))
    answer = Expanded(blocks=[], missing=[], places=[])

    def read() -> None:
        own = store.current(context.session) if any(name is None for name, _ in refs) else None
        for name, seq in refs:
            label = store.label(name or own or "")
            blocks = _with_neighbours(context, label, seq, around)
            # Keys are hidden before the cut, which could leave half of one.
            limit = store.settings.expand_chars
            answer.blocks += [Shown.of(b, clip(text.redact(b.text), limit)) for b in blocks]
            if not blocks:
                answer.missing.append(f"lcm:{label}:{seq}")
                answer.places.append(len(answer.blocks))

    await in_thread(read)
    return answer


def _with_neighbours(context: Context, label: str, seq: int, around: int) -> list[Block]:
    store = context.shared(Store)
    plan = context.shared(Cache).plan(store.only(label))
    try:
        with store.open(label) as transcript:
            return [
                near
                for block in survey.numbered(transcript, plan, seq)
                for near in (
                    *transcript.before(block.offset, around),
                    block,
                    *transcript.after(block.end, around),
                )
            ]
    except FileNotFoundError:
        return []


class RecentArgs(Args):
    count: int = Field(10, description=f"How many blocks, from 1 to {MOST_RECENT}")
    role: Literal["any", "user", "assistant", "tool"] = Field("any", description="Only this role")


class Recent(Listed):
    def lines(self) -> Iterable[Line]:
        if not self.blocks:
            yield f"No such blocks in {self.where} yet."
        yield from (block.row() for block in self.blocks)


@tool(
    "lcm_recent",
    "lcm recent",
    example="--count 5 --role user",
    needs=needs_store,
    agent=True,
    session=True,
)
async def lcm_recent(context: Context, args: RecentArgs) -> Recent:
    """List the newest blocks of this session, one line each.

    They come oldest first. Use it to see where the work stands; lcm_expand reads one in full.
    """
    store, label = context.shared(Store), await this_session(context)
    count, roles = max(1, min(args.count, MOST_RECENT)), {args.role} - {"any"}

    def read() -> Recent:
        query = Query([], roles, limit=count)
        page = find(context, query) if label is None else _last(store, label, query)
        shown = [Shown.of(block, text.preview(block.text)) for block in reversed(page.blocks)]
        return Recent(session=label, blocks=shown, unsearched=list(map(str, page.unsearched)))

    return await in_thread(read)


def _last(store: Store, label: str, query: Query) -> Page:
    """One session's last blocks, in the order of its file rather than of their times."""
    skipped: dict[int, str] = {}
    try:
        with store.open(label) as transcript:
            transcript.on_skip = skipped.setdefault
            wanted = (b for b in transcript.backward() if not query.roles or b.role in query.roles)
            blocks = list(islice(wanted, query.limit))
    except FileNotFoundError:
        blocks = []
    damaged = Problem(label + SUFFIX, "has damaged lines, which `memtui lcm skipped` lists")
    return Page(blocks, None, [damaged] if skipped else [])


class Status(Result):
    blocks: int
    sessions: int
    size: int
    folder: str
    capture: bool
    skipped_lines: int
    unreadable: list[str]

    def lines(self) -> Iterable[Line]:
        held = f"{text.count(self.blocks, 'block')} in {text.count(self.sessions, 'session')}"
        yield [Span(held, "strong"), f", {text.size(self.size)}, in {tilde(self.folder)}"]
        yield ["Capture is ", Span("on", "ok") if self.capture else Span("off", "warn")]
        if self.skipped_lines:
            yield [Span(f"{text.count(self.skipped_lines, 'damaged line')} skipped", "warn")]

    def cautions(self) -> Iterable[str]:
        return [f"Not counted: {problem}" for problem in self.unreadable]

    def next_step(self) -> Call | None:
        return Call("list them", "lcm skipped") if self.skipped_lines or self.unreadable else None


@tool("lcm_status", "lcm status", needs=needs_store, agent=True)
async def lcm_status(context: Context, args: Args) -> Status:
    """Count the blocks and sessions that are kept, and say whether capture is on."""
    store = context.shared(Store)
    listing = await in_thread(store.listing)
    plan = await in_thread(context.shared(Cache).plan, listing)
    found = await in_thread(survey.tally, store, plan)
    return Status(
        blocks=found.blocks,
        sessions=len(listing.sessions),
        size=listing.size,
        folder=store.folder,
        capture=store.settings.capture,
        skipped_lines=found.skipped,
        unreadable=list(map(str, found.problems)),
    )
