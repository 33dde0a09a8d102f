"""Change notices from the operating system. They only ever bring a poll forward."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Without this filter, memtui's own reads would wake it.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
]


class Notices(events.FileSystemEventHandler):
    """Calls `on_change(path)` from a thread of its own."""

    def __init__(self, on_change: Callable[[str], object]) -> None:
        self._on_change = on_change
        self._watches: dict[tuple[str, int], ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def cover(self, folders: Iterable[str]) -> None:
        """Watch just these folders, as they are now. One that cannot be watched is left out."""
        wanted = set()
        for folder in folders:
            with suppress(OSError):
                wanted.add((folder, os.stat(folder).st_ino))
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        for place, watch in list(self._watches.items()):
            if place not in wanted or watch not in alive:
                self._observer.unschedule(self._watches.pop(place))
        for place in wanted - self._watches.keys():
            with suppress(OSError):
                self._watches[place] = self._observer.schedule(
                    self, place[0], event_filter=_CHANGES
                )
                self._on_change(place[0])  # for whatever happened before the watch began

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._on_change(os.fsdecode(path))

    def close(self) -> None:
        self._observer.stop()
