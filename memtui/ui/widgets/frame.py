"""Gathers the panes that changed, so that one cause gives one frame."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from memtui.ui.widgets.pane import Pane


class Frame:
    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._panes: dict[Pane, None] = {}
        self._held = False

    def add(self, pane: Pane) -> None:
        if not self._panes:
            asyncio.get_running_loop().call_soon(self._paint)
        self._panes[pane] = None

    @contextmanager
    def held(self) -> Iterator[None]:
        """Paint nothing until the end. A second frame would wait for Textual's next tick."""
        self._held = True
        try:
            yield
        finally:
            self._held = False
            self._paint()

    def _paint(self) -> None:
        if self._held:
            return
        panes, self._panes = self._panes, {}
        try:
            for pane in panes:
                pane.repaint()
        except Exception as error:  # outside Textual's handlers, which would report it
            self._on_error(error)
