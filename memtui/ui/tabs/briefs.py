"""The Briefs tab: the list beside the brief."""

from collections.abc import Hashable, Iterator, Sequence

from memtui.core import text
from memtui.core.findings import Call
from memtui.core.view import Line, Span, When
from memtui.handoff import shelf
from memtui.handoff.brief import PARTS
from memtui.handoff.shelf import Filed
from memtui.ui import summaries
from memtui.ui.keys import action
from memtui.ui.rows import Row, paragraph, spread
from memtui.ui.widgets.listing import Listing
from memtui.ui.widgets.reader import Document, Reader
from memtui.ui.widgets.split import Split


class BriefList(Listing[Filed]):
    shelf = shelf.Listing()

    def identity(self, item: Filed) -> Hashable:
        return item.brief.id

    def header(self, width: int) -> Sequence[Row]:
        if not (skipped := self.shelf.skipped):
            return []
        said = f"▲ Skipped: {skipped[0].reason}{text.and_more(len(skipped))}. {skipped[0].fix}."
        return paragraph(said, width, "warn")

    def rows(self, item: Filed, width: int) -> Sequence[Row]:
        pending = [("● pending", "ok")] * self.shelf.is_pending(item)
        about = [(f"  saved {summaries.brief_age(item)} ago", "dim")]
        return [
            spread([(text.preview(item.brief.topic or item.brief.id, width), "")], pending, width),
            spread(about, [summaries.brief_fate(item)], width),
        ]


class Briefs(Split):
    SCOPE = "briefs"

    def __init__(self) -> None:
        self.listing, self.reader = BriefList("Briefs"), Reader("Brief")
        super().__init__(self.listing, self.reader)

    @property
    def filed(self) -> Filed | None:
        return self.listing.selected

    @property
    def is_pending(self) -> bool:
        return self.filed is not None and self.listing.shelf.is_pending(self.filed)

    def update(self, topic: str = "") -> None:
        if topic not in ("", "briefs", "settings", "clock"):
            return
        live, listing = self.dashboard.live, self.listing
        listing.shelf = live.briefs or shelf.Listing()
        listing.badge = summaries.briefs_badge(live.briefs) if live.briefs else []
        add = self.dashboard.keymap.key("briefs.add", "a")
        listing.empty = live.obstacle("briefs") or f"No briefs yet. Press {add} to write one."
        listing.show(listing.shelf.briefs)

    def reveal(self, kind: str, item: str) -> None:
        if (found := self.listing.find(item)) is None:
            self.dashboard.footer.say(f"The brief {item} is gone", "warn")
        else:
            self.listing.select(found)
            self.arrive()

    def answered(self, result: object) -> None:
        from memtui.handoff.tools import Saved

        if isinstance(result, Saved):
            self.listing.select(self.listing.find(result.id) or 0)

    def show_detail(self) -> None:
        filed = self.filed
        self.reader.heading = filed.brief.id if filed else "Brief"
        if filed is None:
            self.reader.show(Document())
        else:
            self.reader.show(Document(list(self._fields(filed)), filed.brief.block), filed.brief.id)

    def _fields(self, filed: Filed) -> Iterator[Line]:
        brief, marker = filed.brief, self.listing.shelf.marker
        yield [Span(brief.topic, "strong")]
        yield [Span("saved ", "dim"), When(brief.saved_at), Span(f" · {filed.fate}", "dim")]
        if marker and self.is_pending:
            yield [Span(f"● pending: it opens {marker.recipient}", "ok")]
        for member in brief.unread:
            yield [summaries.marked("warning", f'Nodecode does not read "{member}"')]
        for part in PARTS[1:]:
            if value := brief.fields[part.name]:
                yield from ("", [Span(part.title, "ref")])
                yield from [value] if isinstance(value, str) else (f"• {item}" for item in value)
        yield from ("", [Span("── The text that the next session would get ──", "dim")], "")

    def copyable(self) -> str:
        return self.reader.document.plain

    def selection(self, command: str) -> dict[str, object]:
        if self.filed is None or not command.startswith("handoff ") or command == "handoff save":
            return {}
        return {"id": self.filed.brief.id}

    @action("a", "new", when=lambda tab: tab.dashboard.live.briefs)
    async def add(self) -> None:
        """Write a new brief"""
        await self.dashboard.runner.ask_for("handoff save", {})

    @action("e", "edit", when=lambda tab: tab.filed)
    async def edit(self) -> None:
        """Edit the brief field by field; the pending marker stays as it is"""
        if self.filed:
            fields = self.filed.brief.fields
            given = {**fields, "id": self.filed.brief.id, "seen": fields}
            await self.dashboard.runner.ask_for("handoff edit", given, editing=True)

    @action("h", "hand over", when=lambda tab: tab.filed and not tab.is_pending)
    def hand(self) -> None:
        """Hand the brief to the next session"""
        self.act("handoff hand")

    @action("h", "take back", when=lambda tab: tab.is_pending)
    def take_back(self) -> None:
        """Take the pending brief back"""
        self.dashboard.runner.act(Call("take back", "handoff take-back"))

    @action("d", "delete", when=lambda tab: tab.filed)
    def delete(self) -> None:
        """Delete the brief"""
        self.act("handoff delete")

    @action("p", "prune", when=lambda tab: tab.filed)
    def prune(self) -> None:
        """Delete the old briefs, after a preview"""
        self.dashboard.runner.act(Call("handoff prune", "handoff prune"))
