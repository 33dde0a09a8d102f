"""The Sessions tab: sessions by last activity, beside the transcript."""

import asyncio
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

from memtui.core import text, times
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.view import Span, When
from memtui.lcm.blocks import Block, parse_ref
from memtui.lcm.store import UNREADABLE, Store
from memtui.lcm.transcript import Session
from memtui.ui.dialogs.picker import Choice
from memtui.ui.dialogs.prompt import Prompt
from memtui.ui.dialogs.viewer import Viewer
from memtui.ui.keys import action
from memtui.ui.rows import Row, spread
from memtui.ui.tabs import TAB_OF_REF
from memtui.ui.tabs.transcript import Blocks
from memtui.ui.tabs.window import Scan
from memtui.ui.widgets.listing import Listing
from memtui.ui.widgets.reader import Document
from memtui.ui.widgets.split import Split

_ROLES = ("", "user", "assistant", "tool")
_REORDER_SECONDS = 0.5
_REMEMBERED = 500


class About(NamedTuple):
    session: Session
    opening: str
    last_at: str


class SessionList(Listing[Session]):
    def __init__(self) -> None:
        super().__init__("Sessions")
        self.known: dict[str, About] = {}

    def identity(self, item: Session) -> Hashable:
        return item.label

    def rows(self, item: Session, width: int) -> Sequence[Row]:
        about = self.known.get(item.label)
        age = [(times.age(about.last_at), "dim")] if about and about.last_at else []
        return [
            spread([(about.opening or "(empty)", "") if about else ("…", "dim")], age, width),
            spread([(f"  {item.label}", "dim")], [(text.size(item.size), "dim")], width),
        ]

    async def describe(self, store: Store) -> None:
        """Read the opening questions of the rows around the selection."""
        reach = self.app.size.height // 2
        near = self.items[max(0, self.cursor - reach) : self.cursor + reach]
        stale = [s for s in near if s.label not in self.known or self.known[s.label].session != s]
        if stale:
            found = await in_thread(lambda: {s.label: _about(store, s) for s in stale})
            self.known = dict(list(self.known.items())[-_REMEMBERED:]) | found
            self.redraw()


def _about(store: Store, session: Session) -> About:
    opening = None
    with suppress(*UNREADABLE), store.open(session.label) as transcript:
        opening = transcript.opening()
    last = store.last(session)
    return About(session, text.preview(opening.text) if opening else "", last.at if last else "")


class Sessions(Split):
    SCOPE = "sessions"

    def __init__(self) -> None:
        self.listing, self.blocks = SessionList(), Blocks()
        super().__init__(self.listing, self.blocks)
        self._ordering = self._disordered = self._guessed = False

    @property
    def session(self) -> str | None:
        return self.blocks.label or None

    @property
    def store(self) -> Store:
        return self.dashboard.live.context.shared(Store)

    def reset(self) -> None:
        self.dashboard.runner.cancel("order")
        self._ordering, self.listing.known = False, {}
        self.listing.show([])

    def on_resize(self) -> None:
        self.show_detail()

    def update(self, topic: str = "") -> None:
        if topic not in ("", "lcm", "settings", "clock"):
            return
        live = self.dashboard.live
        self.listing.empty = live.obstacle("lcm") or "No sessions yet. Each turn lands here."
        self.listing.badge = [(live.store_size, "dim")] if live.feed else []
        if live.feed is None or not live.sessions:
            self.listing.show([])
            return
        if not self.listing.items:
            self._guessed = True
            self.listing.show(live.feed.listing.by_mtime())
        self.blocks.sync()
        self._disordered = True
        if not self._ordering:
            self._ordering = True
            self.dashboard.runner.spawn(self._keep_in_order(), "order")

    async def _keep_in_order(self) -> None:
        """File times give the first order, and last blocks the true one."""
        while self._disordered and (feed := self.dashboard.live.feed):
            self._disordered = False
            ordered = await in_thread(feed.store.by_activity, feed.listing)
            if self._guessed and self.listing.cursor == 0 and self.in_list:
                self.listing.items = ()  # the top stays selected, whichever session it is
            self._guessed = False
            self.listing.show(ordered)
            await asyncio.sleep(_REORDER_SECONDS)
        self._ordering = False

    def show_detail(self) -> None:
        if (session := self.listing.selected) is None:
            self.blocks.clear()
            return
        self.dashboard.runner.spawn(self.listing.describe(self.store), "describe")
        if session.label != self.blocks.label:
            self.blocks.open(session.label)

    def reveal(self, kind: str, item: str) -> None:
        label, _, seq = item.rpartition(":")
        if item in self.dashboard.live.sessions or not seq.removeprefix("-").isdecimal():
            label, seq = item, ""
        if (session := self.dashboard.live.sessions.get(label)) is None:
            raise MemtuiError(f"There is no session {label}", "Check the reference")
        if self.listing.find(label) is None:
            self.listing.items = [session, *self.listing.items]
        self.blocks.open(label, int(seq) if seq else None)
        self.listing.select(self.listing.find(label) or 0)
        self.arrive()

    @property
    def block(self) -> Block | None:
        return None if self.in_list else self.blocks.here

    def copyable(self) -> str:
        return self.block.text if self.block else self.session or ""

    def selection(self, command: str) -> dict[str, object]:
        if command == "lcm expand" and (block := self.blocks.here):
            return {"refs": block.ref}
        return {"session": self.session} if command == "sgme resend" else {}

    @action("enter", "read all", when=lambda tab: tab.block)
    async def open_block(self) -> None:
        """Open the block in full"""
        from memtui.ui.colouring import language_of

        if block := self.block:
            head: list[str | Span | When] = [Span(block.speaker, "strong"), "  ", When(block.at)]
            head += [Span("  failed", "error")] * block.failed
            head += [Span("  clipped when it was captured", "warn")] * block.clipped
            language = language_of(block.text) if block.role == "tool" else "markdown"
            document = Document([head, ""], block.text, language, self.dashboard.sought)
            await self.dashboard.open(Viewer(block.ref, document))

    @action("f", "follow", when=lambda tab: tab.session and tab.blocks.display)
    def follow(self) -> None:
        """Follow new blocks, or stop"""
        self.blocks.pause() if self.blocks.following else self.blocks.end()

    @action("]", "next turn", when=lambda tab: tab.block)
    def next_turn(self) -> None:
        """To the next turn"""
        self.blocks.step_turn(Scan.next_turn)

    @action("[", when=lambda tab: tab.block)
    def previous_turn(self) -> None:
        """To the turn before"""
        self.blocks.step_turn(Scan.previous_turn)

    @action("o", "role", when=lambda tab: tab.session and tab.blocks.display)
    def only_role(self) -> None:
        """Show only the user, the assistant, the tools, or all"""
        self.blocks.filter(_ROLES[(_ROLES.index(self.blocks.role) + 1) % len(_ROLES)])

    @action("t", "tool output", when=lambda tab: tab.block)
    def unfold(self) -> None:
        """Unfold tool output, or fold it"""
        self.blocks.unfolded = not self.blocks.unfolded
        self.blocks.redraw()

    @action("#", "go to", when=lambda tab: tab.session)
    async def go_to(self) -> None:
        """Jump to a reference"""

        def interpret(ref: str) -> Choice:
            if ref.partition(":")[0] not in TAB_OF_REF.keys() - {"lcm"}:
                session, seq = parse_ref(ref)
                ref = f"lcm:{session or self.session}:{seq}"
            return Choice(ref, lambda: self.dashboard.go_to(ref))

        hint = "a block's number, or lcm:<session>:<seq>"
        await self.dashboard.open(Prompt("Go to", hint, interpret))

    @action("x", "export", when=lambda tab: tab.session)
    async def export(self) -> None:
        """Export the session as Markdown"""
        await self.dashboard.runner.ask_for("lcm export", {"session": self.session})

    @action("Y", when=lambda tab: tab.block)
    def copy_reference(self) -> None:
        """Copy the block's reference"""
        self.dashboard.copy(self.block.ref if self.block else "")
