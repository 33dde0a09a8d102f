"""The Signals tab: care signals to claim and acknowledge, and the server's warnings."""

from memtui.core.view import Line, Span, When
from memtui.sgme import signal_tools
from memtui.sgme.replies.signals import Event
from memtui.ui.keys import action
from memtui.ui.tabs.shelves import PAGE, Item, Shelves
from memtui.ui.widgets.reader import Document


def _item(event: Event) -> Item:
    kind, summary, details = event.describe()
    status = "claimed" if event.consumed_at else "open" if event.type.startswith("care_") else ""
    lines: list[Line] = [[Span(kind, "strong"), "  ", When(event.ts)], "", summary, ""]
    if event.consumed_at:
        lines.append([Span(f"claimed by {event.consumed_by}  ", "ok"), When(event.consumed_at)])
    lines += ([Span(f"{label:14} ", "dim"), value] for label, value in details)
    memory = dict(details).get("memory id")
    tag = (f"✓ {kind}", "dim") if event.consumed_at else (kind, "warn")
    source = f"memory:{memory}" if memory else ""
    return Item(event.ref, summary, Document(lines), tag, event.ts, status, source)


class Signals(Shelves):
    SCOPE = "signals"
    SHELVES = ("Open", "All", "Warnings")

    def __init__(self) -> None:
        super().__init__("Signals")
        self._open: list[str] = []

    def update(self, topic: str = "") -> None:
        now_open = [signal.event_id for signal in self.dashboard.live.reading.signals]
        if now_open != self._open and self.listing.shelf != "Warnings":
            self._open, self._stale = now_open, True
        super().update(topic)

    async def fetch(self, page: int) -> tuple[list[Item], bool]:
        context, shelf = self.dashboard.live.context, self.listing.shelf
        if shelf == "Warnings":
            warned = await signal_tools.warnings(context, page=page, limit=PAGE)
            return list(map(_item, warned.events)), warned.more
        found = await signal_tools.signals(context, page=page, limit=PAGE, past=shelf == "All")
        return list(map(_item, found.signals)), found.more

    async def fetch_one(self, ref: str) -> Item:
        known = (signal for signal in self.dashboard.live.reading.signals if signal.ref == ref)
        return _item(found) if (found := next(known, None)) else await super().fetch_one(ref)

    def nothing(self) -> str:
        return {
            "Open": "No open care signals. SGME raises one when a goal is due or a mood is low.",
            "All": "SGME has raised no care signals.",
            "Warnings": "The server has no warnings.",
        }[self.listing.shelf]

    def reveal(self, kind: str, item: str) -> None:
        self.start_over("All", f"{kind}:{item}")

    def selection(self, command: str) -> dict[str, object]:
        return {"event_id": self.item.id} if self.item else {}

    @action("c", "claim", when=lambda tab: tab.item and tab.item.status == "open")
    def claim(self) -> None:
        """Claim the signal for good, so that no agent acts on it"""
        self.act("sgme signal-claim")

    @action("a", "acknowledge", when=lambda tab: tab.item and tab.item.status)
    async def acknowledge(self) -> None:
        """Store a receipt for the signal"""
        await self.dashboard.runner.ask_for("sgme signal-ack", self.selection(""), editing=True)

    @action("m", "its memory", when=lambda tab: tab.item and tab.item.source)
    async def to_memory(self) -> None:
        """Go to the memory that raised it"""
        if self.item:
            await self.dashboard.go_to(self.item.source)
