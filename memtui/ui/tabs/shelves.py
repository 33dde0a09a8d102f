"""A tab of lists that come from SGME a page at a time."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from memtui.core import text, times
from memtui.core.errors import MemtuiError
from memtui.ui.keys import action
from memtui.ui.rows import Bit, Row, paragraph, spread
from memtui.ui.widgets.listing import Listing
from memtui.ui.widgets.reader import Document, Reader
from memtui.ui.widgets.split import Split

PAGE = 50
_AHEAD = 15  # how near the end the selection gets before the next page is asked for
_MOST_RELOADED = 10  # pages


@dataclass(frozen=True)
class Item:
    ref: str
    title: str
    detail: Document
    tag: Bit = ("", "")
    at: str | None = None
    status: str = ""
    # A reference that the item leads on to.
    source: str = ""

    @property
    def kind(self) -> str:
        return self.ref.partition(":")[0]

    @property
    def id(self) -> str:
        return self.ref.partition(":")[2]


class Items(Listing[Item]):
    def __init__(self, heading: str, shelves: Sequence[str]) -> None:
        super().__init__(heading)
        self.shelves, self.shelf = shelves, shelves[0]
        self.fault = ""

    def identity(self, item: Item) -> Hashable:
        return item.ref

    def header(self, width: int) -> Sequence[Row]:
        names = [(f" {name} ", "chosen" if name == self.shelf else "dim") for name in self.shelves]
        return [names, *(paragraph(self.fault, width, "error") if self.fault else ())]

    def rows(self, item: Item, width: int) -> Sequence[Row]:
        age = [(f"{times.age(item.at):>7}", "dim")] * bool(item.at)
        tag = text.preview(item.tag[0], 14), item.tag[1]
        return [spread([(text.preview(item.title, width), "")], [tag, *age], width)]


class Shelves(Split):
    SCOPE = "shelves"
    SHELVES: ClassVar[Sequence[str]]

    def __init__(self, heading: str) -> None:
        self.listing, self.reader = Items(heading, self.SHELVES), Reader("Detail")
        super().__init__(self.listing, self.reader)
        self._pages, self._more, self._loading = 0, False, False
        self._stale = True
        self._wanted = ""  # a reference to select once the list is there
        self._failed_at = ""  # SGME's state when the last page failed

    async def fetch(self, page: int) -> tuple[list[Item], bool]:
        """One page of the shelf, counted from 1, and whether more follow."""
        raise NotImplementedError

    async def fetch_one(self, ref: str) -> Item:
        raise MemtuiError(f"SGME does not list {ref}", "Refresh with r")

    def nothing(self) -> str:
        """What to say of an empty shelf."""
        raise NotImplementedError

    def filters(self) -> str:
        return ""

    @property
    def item(self) -> Item | None:
        return self.listing.selected

    def update(self, topic: str = "") -> None:
        reading = self.dashboard.live.reading
        recovered = topic == "sgme" and self.listing.fault and not reading.stale
        self._stale |= bool(recovered) and self._failed_at != reading.state
        if self._stale:
            self.reload()
        elif topic == "clock":
            self.listing.redraw()

    def reset(self) -> None:
        self.dashboard.runner.cancel(f"page {self.SCOPE}")
        self._stale, self._more, self._wanted = True, False, ""
        self.listing.badge = []
        self.listing.show([])
        self.turn_to(self.listing)

    def reload(self) -> None:
        """Far down a list, only the pages around the selection are fetched again."""
        self._stale = self is not self.dashboard.backdrop
        if not self._stale:
            last = (self.listing.cursor + _AHEAD) // PAGE + 1
            self._load(range(1 if last <= _MOST_RELOADED else last - 1, last + 1))

    def start_over(self, shelf: str, ref: str = "") -> None:
        self.listing.shelf, self._wanted, self._more = shelf, ref, False
        self.listing.show([])
        self.turn_to(self.listing)
        self.reload()

    def _load(self, pages: range) -> None:
        self._loading = True
        self.listing.empty, self.listing.fault = "Asking SGME…", ""
        self.dashboard.runner.spawn(self._take(pages), f"page {self.SCOPE}", quick=True)

    async def _take(self, pages: range) -> None:
        listing, live = self.listing, self.dashboard.live
        items = {item.ref: item for item in listing.items} if pages.start > 1 else {}
        try:
            if not (obstacle := live.obstacle("sgme")):
                for self._pages in pages:
                    found, self._more = await self.fetch(self._pages)
                    items |= {item.ref: item for item in found}
                    if not self._more:
                        break
            if self._wanted and self._wanted not in items:
                items = await self._fetch_wanted() | items
            listing.empty = obstacle or self.nothing()
        except MemtuiError as error:
            items = items or {item.ref: item for item in listing.items}
            listing.empty, self._more = "", False
            self._fail(error)
        self._loading = False
        counted = f"{len(items):,}{'+' * self._more}" * bool(items)
        listing.badge = [(self.filters(), "warn"), (counted, "dim")] * bool(
            counted or self.filters()
        )
        arriving = not listing.items
        listing.show(list(items.values()))
        if arriving and (place := listing.find(self._wanted)) is not None:
            listing.select(place)
            self.open()
            self.arrive()

    async def _fetch_wanted(self) -> dict[str, Item]:
        """An item that cannot be had is reported once, and the list goes on without it."""
        try:
            return {self._wanted: await self.fetch_one(self._wanted)}
        except MemtuiError as error:
            self._wanted = ""
            self._fail(error)
            return {}

    def _fail(self, error: MemtuiError) -> None:
        self.listing.fault, self._failed_at = str(error), self.dashboard.live.reading.state

    def show_detail(self) -> None:
        item = self.item
        self.reader.heading = item.ref if item else "Detail"
        self.reader.show(self.detail_of(item) if item else Document(), item and item.ref)
        near_end = len(self.listing.items) - self.listing.cursor < _AHEAD
        if self._more and near_end and not self._loading:
            self._load(range(self._pages + 1, self._pages + 2))

    def detail_of(self, item: Item) -> Document:
        return item.detail

    def copyable(self) -> str:
        return self.reader.document.plain

    @action("] l", "next list")
    def next_shelf(self) -> None:
        """The next list"""
        self._shift(1)

    @action("[ h")
    def previous_shelf(self) -> None:
        """The list before"""
        self._shift(-1)

    def _shift(self, step: int) -> None:
        place = self.SHELVES.index(self.listing.shelf)
        self.start_over(self.SHELVES[(place + step) % len(self.SHELVES)])
