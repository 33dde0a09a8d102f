"""What the four systems hold right now, kept fresh for the panes."""

from __future__ import annotations

import asyncio
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from memtui.core import text
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import Version, in_thread, version
from memtui.core.findings import Finding, Store
from memtui.core.settings import Section, Settings, load
from memtui.handoff.shelf import Listing, Shelf
from memtui.lcm import store
from memtui.lcm.feed import Feed
from memtui.lcm.transcript import Session
from memtui.sgme.reading import Reading, before_polling
from memtui.shaper.index import read_index

if TYPE_CHECKING:
    from memtui.sgme.watch import Watcher

NEWEST_BLOCKS = 60
FIRST_BRIEFS = 12
# Behind the notices, everything is polled: this often at most, and so rarely that each
# poll takes a thousandth of the time.
POLL_SECONDS = 5.0
_SLOWEST_POLL = 60.0
_REST = 0.02  # after a look, so that a burst of changes is taken in one
_CLOCK_SECONDS = 30


class Live:
    """`on_change` gets what changed: a store, "settings", or "clock" as ages move on."""

    def __init__(self, settings: Settings, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change
        self._generations = Counter[str]()
        self._changed_files: set[str] = set()
        self._due = {topic: asyncio.Event() for topic in ("settings", "lcm", "index", "briefs")}
        self._topic_versions: dict[str, Version] = {}
        # Looks take turns, so that a slow one never puts an older state over a newer one.
        self._looking = {topic: threading.Lock() for topic in ("index", "briefs")}
        self._adopt(_First(settings))

    def _adopt(self, first: _First) -> None:
        self.settings, self.context = first.context.settings, first.context
        self.feed, self.index, self.briefs = first.feed, first.index, first.briefs
        self.lcm_fault = first.lcm_fault
        self.reading = before_polling(self.settings)
        self._watcher: Watcher | None = None

    @property
    def sessions(self) -> Mapping[str, Session]:
        return self.feed.listing.sessions if self.feed else {}

    @property
    def store_size(self) -> str:
        size = self.feed.listing.size if self.feed else 0
        return f"{text.count(len(self.sessions), 'session')} · {text.size(size)}"

    def generation(self, label: str) -> int:
        """Goes up whenever a session's file does anything but grow."""
        return self._generations[label]

    def section(self, name: Store) -> Section[Any]:
        return next(section for section in self.settings.sections if section.store == name)

    def obstacle(self, name: Store) -> str:
        """Why a system has nothing to show, or ""."""
        try:
            self.section(name).require()
        except MemtuiError as error:
            return str(error)
        faults = {
            "lcm": self.lcm_fault,
            "index": self.index and self.index.fault,
            "briefs": self.briefs and self.briefs.fault,
        }
        return str(faults.get(name) or "")

    @property
    def findings(self) -> list[Finding]:
        found = [finding for section in self.settings.sections for finding in section.findings]
        found += self.reading.findings
        if self.lcm_fault:
            found.append(Finding("lcm", "error", self.lcm_fault.cause, self.lcm_fault.fix))
        found += self.feed.store.findings() if self.feed else ()
        found += self.index.findings if self.index else ()
        found += self.briefs.findings if self.briefs else ()
        # A config that cannot be read is the same finding four times.
        return sorted({f.message: f for f in found}.values(), key=lambda f: f.severity)

    def refresh(self) -> None:
        for due in self._due.values():
            due.set()
        if self._watcher:
            self._watcher.refresh()

    async def look_at_files(self, *, index: bool, briefs: bool) -> None:
        """Look at once after a write, so that the next key acts on what is there now."""
        self._due["settings"].set()
        if index:
            await in_thread(self._look_at_index)
            self._on_change("index")
        if briefs:
            await in_thread(self._look_at_briefs)
            self._on_change("briefs")

    async def look_at_server(self) -> None:
        if self._watcher:
            await self._watcher.poll(asked=True)
            self._read(await self._watcher.reading())

    def _read(self, reading: Reading) -> None:
        self.reading = reading
        self._on_change("sgme")

    async def run(self) -> None:
        loop = asyncio.get_running_loop()

        def noticed(path: str) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._noticed, path)

        await in_thread(import_module, "memtui.ui.notices")
        from memtui.ui.notices import Notices

        self._notices = Notices(noticed)
        try:
            while True:
                async with asyncio.TaskGroup() as group:
                    jobs = (
                        self._follow_lcm(),
                        self._follow("index", lambda _: self._look_at_index()),
                        self._follow("briefs", lambda _: self._look_at_briefs()),
                        self._follow_sgme(),
                        self._keep_time(),
                    )
                    tasks = [group.create_task(job) for job in jobs]
                    first = await self._next_settings()
                    for task in tasks:
                        task.cancel()
                before = self.context
                self._adopt(first)
                self._on_change("settings")
                await before.aclose()
        finally:
            self._notices.close()
            await self.context.aclose()

    def _folders(self) -> dict[str, set[str]]:
        lcm, index, briefs = (s.value for s in self.settings.sections[1:])
        folders = {
            "settings": [str(self.settings.home)],
            "lcm": [lcm.dir] if lcm else [],
            "index": [os.path.dirname(index.index_file), index.topics_dir] if index else [],
            "briefs": [briefs.data_dir] if briefs else [],
        }
        return {topic: set(map(os.path.normpath, paths)) for topic, paths in folders.items()}

    def _noticed(self, path: str) -> None:
        for topic, folders in self._folders().items():
            if path in folders:  # the folder itself came or went
                self._due["settings"].set()
            if path in folders or os.path.dirname(path) in folders:
                self._due[topic].set()
                if topic == "lcm":
                    self._changed_files.add(path)

    async def _wait(self, topic: str, until: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(until - time.monotonic()):
                await self._due[topic].wait()
        self._due[topic].clear()

    async def _next_settings(self) -> _First:
        """Keep the notices on the right folders until the settings change."""

        def look() -> _First | None:
            self._notices.cover(set().union(*self._folders().values()))
            with suppress(MemtuiError):
                if (settings := load(self.settings.options)) != self.settings:
                    return _First(settings)
            return None

        while (first := await in_thread(look)) is None:
            await self._wait("settings", time.monotonic() + POLL_SECONDS)
            await asyncio.sleep(_REST * 3)  # an editor may empty the file before it writes
        return first

    async def _follow(self, topic: str, look: Callable[[set[str] | None], bool]) -> None:
        """Call `look` with the files that changed, or with None when it is time for all."""
        all_at = 0.0

        def timed(files: set[str] | None) -> tuple[bool, float]:
            start = time.thread_time()
            return look(files), time.thread_time() - start

        while True:
            files = None
            if topic == "lcm":
                files, self._changed_files = self._changed_files or None, set()
            files = files if time.monotonic() < all_at else None
            changed, cost = await in_thread(timed, files)
            if files is None:
                pause = min(cost * 1000, _SLOWEST_POLL if all_at else 0)
                all_at = time.monotonic() + max(POLL_SECONDS, pause)
            if changed:
                self._on_change(topic)
            await asyncio.sleep(_REST)
            await self._wait(topic, all_at)

    def _look_at_index(self) -> bool:
        """An edit inside a topic file changes no entry, yet it is news to a pane that shows it."""
        with self._looking["index"]:
            before = self.index, self._topic_versions
            if (settings := self.settings.index.value) is None:
                return False
            index, versions = read_index(settings), {}
            for name in {*index.topics, *(entry.target for entry in index.entries)} - {""}:
                with suppress(OSError):
                    versions[name] = version(os.stat(f"{settings.topics_dir}/{name}"))
            if (index, versions) == before or settings is not self.settings.index.value:
                return False
            self.index, self._topic_versions = index, versions
            return True

    def _look_at_briefs(self) -> bool:
        with self._looking["briefs"]:
            context, before = self.context, self.briefs
            briefs = context.shared(Shelf).read() if before else None
            if briefs == before or context is not self.context:
                return False
            self.briefs = briefs
            return True

    async def _follow_lcm(self) -> None:
        if (feed := self.feed) is None:
            return

        def look(files: set[str] | None) -> bool:
            before = feed.listing, feed.newest, str(self.lcm_fault)
            try:
                self._generations.update(feed.poll(files).invalidated)
                fault = None
            except MemtuiError as error:
                fault = error
            if feed is self.feed:
                self.lcm_fault = fault
            return before != (feed.listing, feed.newest, str(self.lcm_fault))

        async with asyncio.TaskGroup() as group:
            group.create_task(self._follow("lcm", look))
            with suppress(MemtuiError):  # the poll reports it
                await in_thread(feed.verify)
            self._on_change("lcm")
            await in_thread(import_module, "memtui.lcm.upkeep")
            from memtui.lcm.upkeep import keep_fresh

            await keep_fresh(self.context, feed)

    async def _follow_sgme(self) -> None:
        if self.settings.sgme.value is None:
            return
        await in_thread(import_module, "memtui.sgme.watch")
        from memtui.sgme.client import Client
        from memtui.sgme.watch import Watcher

        self._watcher = Watcher(self.context.shared(Client))
        await self._watcher.run(self._read)

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(_CLOCK_SECONDS)
            self._on_change("clock")


class _First:
    """The little that the first screen needs, whatever the size of the stores."""

    def __init__(self, settings: Settings) -> None:
        self.context = context = Context(settings)
        self.index = read_index(settings.index.value) if settings.index.value else None
        self.briefs: Listing | None = None
        self.feed: Feed | None = None
        self.lcm_fault: MemtuiError | None = None
        if settings.briefs.value:
            self.briefs = context.shared(Shelf).read(newest=FIRST_BRIEFS)
        if settings.lcm.value:
            self.feed = Feed(context.shared(store.Store))
            try:
                self.feed.start(NEWEST_BLOCKS)
            except MemtuiError as error:
                self.lcm_fault = error
