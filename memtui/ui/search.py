"""Search as you type: local hits at once, and SGME's in a pane of their own once typing rests."""

import asyncio
from collections.abc import Hashable, Sequence

from memtui.across import hits
from memtui.across.hits import Cursor, Hit
from memtui.across.notes import Gap, Notes
from memtui.across.query import STORES, Query, parse_query
from memtui.core import text, times
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.findings import STORE_NAMES, Call
from memtui.core.view import excerpt, highlight
from memtui.ui.dialogs.viewer import Viewer
from memtui.ui.keys import action
from memtui.ui.rows import Row, paragraph, spread
from memtui.ui.tabs import TAB_OF_REF
from memtui.ui.widgets.field import Field
from memtui.ui.widgets.listing import Listing
from memtui.ui.widgets.pane import Marked, Pane
from memtui.ui.widgets.reader import Document
from memtui.ui.widgets.view import View

PAGE = 24
REST_SECONDS = 0.5  # of typing, before SGME is asked
# How long a key waits for its hits, so that both are drawn in one frame.
_ONE_FRAME = 0.012
_HINT = """\
Type words that must all occur, in any case. Filters narrow the search:

in:       lcm, index, topics, briefs, sgme, memory, wiki or skills
role:     user, assistant or tool
session:  one session, such as s-K3F9Q2ZA
since:    2026-11-09, today, yesterday, or an age such as 3h or 2d
until:    likewise"""


class QueryLine(Pane):
    def __init__(self) -> None:
        super().__init__()
        self.framed, self.field = False, Field()

    def body(self, width: int, height: int) -> Sequence[Marked]:
        return [([("/ ", "heading"), *self.field.row(width - 2, active=self.lit)], "")]


class Hits(Listing[Hit]):
    def __init__(self, heading: str) -> None:
        super().__init__(heading)
        self.words: Sequence[str] = ()
        self.gaps: Sequence[Gap] = ()

    def say(self, message: str, badge: str = "") -> None:
        self.items, self.gaps, self.empty = (), (), message
        self.badge = [(badge, "dim")] * bool(badge)
        self.select(0)

    def take(self, page: hits.Page, earlier: Sequence[Hit] = ()) -> None:
        self.gaps, found = page.gaps, [*earlier, *page.hits]
        self.empty = "No hits in what could be searched." if page.gaps else "No hits."
        more = "+" * (page.cursor is not None)
        self.badge = [(text.count(len(found), "hit").replace(" ", f"{more} "), "dim")]
        self.show(found)

    def identity(self, item: Hit) -> Hashable:
        return item.ref, item.at

    def header(self, width: int) -> Sequence[Row]:
        named = [str(gap) for gap in self.gaps[: max(1, self.page // 4)]]
        said = f"▲ Not searched: {'; '.join(named)}{text.and_more(len(self.gaps) - len(named) + 1)}"
        return paragraph(said, width, "warn") if named else []

    def rows(self, item: Hit, width: int) -> Sequence[Row]:
        where = [(item.ref, "ref"), (f"  {item.label}" * (item.kind == "lcm"), "dim")]
        if item.store == "sgme":
            where = [(item.kind, "ref"), (f"  {item.label}" * (item.label != item.kind), "")]
        marks = [(f"{mark}  ", "warn") for mark in item.marks]
        return [
            spread(where, [*marks, (times.local(item.at), "dim")], width),
            [("  ", ""), *highlight(item.excerpt, self.words)],
        ]


class Search(View):
    SCOPE = "search"

    def __init__(self) -> None:
        self.line, self.local, self.remote = QueryLine(), Hits("Files"), Hits("SGME")
        super().__init__(self.line, self.local, self.remote)
        self.local.on_select = self._load_more
        self.remote.add_class("remote")
        self.remote.quiet = True
        self._asked: Query | None = None
        self._next: Cursor | None = None
        self._notes_fresh = False
        self.opened: View | None = None  # what shows the hit that was opened last

    @property
    def field(self) -> Field | None:
        return self.line.field if self.pane is self.line else None

    @property
    def listing(self) -> Hits:
        """The list that the keys act on. While typing it is the first that has hits."""
        on_remote = self.pane is self.remote or (self.field and not self.local.items)
        return self.remote if on_remote else self.local

    @property
    def sought(self) -> Sequence[str]:
        return self._asked.words if self._asked else ()

    def stops(self) -> Sequence[Pane]:
        return [self.line, *(pane for pane in (self.local, self.remote) if pane.items)]

    async def begin(self) -> None:
        live = self.dashboard.live
        self.remote.display = not live.settings.sgme.off
        self.line.field, self.pane = Field(), self.line
        await self.edited()

    def update(self, topic: str = "") -> None:
        if topic in ("", "index", "briefs", "settings"):
            self._notes_fresh = False
            self.dashboard.runner.spawn(self._read_notes(), "notes")

    async def _read_notes(self) -> None:
        await in_thread(self.dashboard.live.context.shared(Notes).read)
        self._notes_fresh = True

    def closed(self) -> None:
        for name in ("search", "search SGME"):
            self.dashboard.runner.cancel(name)

    async def edited(self) -> None:
        runner, typed = self.dashboard.runner, self.line.field.value
        self.closed()
        self._asked = self._next = None
        try:
            self._asked = query = parse_query(typed)
        except MemtuiError as error:
            self.local.say(str(error) if typed.strip() else _HINT)
            self.remote.say("Its memories, wiki and skills are searched when you stop typing.")
        else:
            search = runner.spawn(self._search(query, None), "search")
            await asyncio.wait([search], timeout=_ONE_FRAME)
            if not search.done():
                self.local.say("Searching…")
            self.remote.say("…")
            runner.spawn(self._ask_sgme(query), "search SGME")
        self.line.redraw()

    async def _search(self, query: Query, cursor: Cursor | None) -> None:
        live, local, loop = self.dashboard.live, self.local, asyncio.get_running_loop()
        if all(STORES[kind] == "sgme" for kind in query.kinds):
            local.say("The filters leave the files out.")
            return
        earlier, running = local.items if cursor else (), True

        def show_progress(fraction: float, so_far: Sequence[Hit]) -> None:
            if running:
                local.words, local.badge = query.words, [(f"searching {fraction:.0%}", "warn")]
                local.show([*earlier, *so_far])

        try:
            page = await hits.search_local(
                live.context,
                query,
                PAGE,
                cursor,
                listing=live.feed.listing if live.feed and not live.lcm_fault else None,
                reuse=self._notes_fresh,
                progress=lambda *so_far: loop.call_soon_threadsafe(show_progress, *so_far),
            )
        except MemtuiError as error:
            local.say(str(error))
            return
        finally:
            running = False
        self._next, local.words = page.cursor, query.words
        if not cursor and not (self.pane is local and local.items):
            local.items, local.cursor, local.first = (), 0, 0
        local.take(page, earlier)
        if off := [STORE_NAMES[s.store] for s in live.settings.sections if s.off]:
            local.empty += f" Not set up: {', '.join(off)}."

    async def _ask_sgme(self, query: Query) -> None:
        if not query.covers("sgme"):
            self.remote.say("The filters leave SGME out.")
            return
        await asyncio.sleep(REST_SECONDS)
        self.remote.say("Asking SGME…")
        self.remote.words = query.words
        self.remote.take(await hits.search_sgme(self.dashboard.live.context, query))

    def _load_more(self) -> None:
        local = self.local
        if self._asked and self._next and len(local.items) - max(local.cursor, local.page // 2) < 6:
            cursor, self._next = self._next, None
            self.dashboard.runner.spawn(self._search(self._asked, cursor), "search", quick=True)

    def copyable(self) -> str:
        return self.listing.selected.ref if self.listing.selected else ""

    async def step(self, step: int) -> None:
        """Open the next hit, or the one before. SGME's follow the local ones."""
        found = [(pane, n) for pane in (self.local, self.remote) for n in range(len(pane.items))]
        place = found.index((self.listing, self.listing.cursor)) + step if found else -1
        if not 0 <= place < len(found):
            self.dashboard.footer.say(
                "That was the last hit" if step > 0 else "That was the first hit", "dim"
            )
            return
        pane, index = found[place]
        self.turn_to(pane)
        pane.select(index)
        await self.open_hit()

    @action("enter", "open", when=lambda search: search.listing.items)
    async def open_hit(self) -> None:
        """Open the hit in its own tab"""
        dashboard, listing = self.dashboard, self.listing
        if (hit := listing.selected) is None:
            return
        self.turn_to(listing)
        with dashboard.batch_update():
            await dashboard.back_to(self)
            if hit.kind in TAB_OF_REF:
                await dashboard.go_to(self._entry_now(hit) if hit.kind == "index" else hit.ref)
            else:  # SGME has no way to fetch one scene
                await dashboard.open(Viewer(hit.label, Document([hit.excerpt])))
        self.opened = dashboard.top

    def _entry_now(self, hit: Hit) -> str:
        """An entry's reference is its line, which shifts as the index is repaired."""
        index, line = self.dashboard.live.index, int(hit.ref.partition(":")[2])
        for entry in sorted(index.entries if index else (), key=lambda e: abs(e.line - line)):
            if excerpt(entry.text, self.local.words) == hit.excerpt:
                return f"index:{entry.line}"
        self.dashboard.footer.say("That entry has changed or gone since the search", "warn")
        return hit.ref

    @action("down n", when=lambda search: search.listing.items)
    def next_hit(self) -> None:
        """The next hit, also while typing"""
        self.listing.down()

    @action("up N", when=lambda search: search.listing.items)
    def previous_hit(self) -> None:
        """The hit before"""
        self.listing.up()

    @action("tab", "hits", when=lambda search: search.field and len(search.stops()) > 1)
    def leave_typing(self) -> None:
        """From the words to the hits"""
        self.next_pane()

    @action("/", "change the words", when=lambda search: not search.field)
    def type_on(self) -> None:
        """Back to the words"""
        self.turn_to(self.line)

    @action("w", "why?", when=lambda search: search._asked)
    def why(self) -> None:
        """Ask why the agent forgot these words"""
        if self._asked:
            self.dashboard.runner.act(Call("why", "why", {"query": self._asked.typed}))
