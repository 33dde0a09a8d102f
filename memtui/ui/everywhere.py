"""The keys that work in every view."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memtui.core.errors import MemtuiError
from memtui.core.findings import Call
from memtui.ui.keys import action
from memtui.ui.tabs import TABS
from memtui.ui.widgets.view import Tab

if TYPE_CHECKING:
    from memtui.ui.app import Dashboard
    from memtui.ui.search import Search


class Everywhere:
    SCOPE = "app"

    def __init__(self, dashboard: Dashboard) -> None:
        self.dashboard = dashboard
        self._search: Search | None = None

    @property
    def on_a_hit(self) -> bool:
        """Whether the view on top was opened from the search."""
        search = self._search
        return search is not None and self.dashboard.stack[-2:] == [search, search.opened]

    @action("n", "next hit", when=lambda app: app.on_a_hit)
    async def next_hit(self) -> None:
        """Open the next hit of the search"""
        await self._step_hits(1)

    @action("N", when=lambda app: app.on_a_hit)
    async def previous_hit(self) -> None:
        """Open the hit before"""
        await self._step_hits(-1)

    async def _step_hits(self, step: int) -> None:
        if self._search:
            await self._search.step(step)

    @action("/", "search")
    async def search(self) -> None:
        """Search all four systems as you type"""
        from memtui.ui.search import Search

        self._search = self._search or Search()
        again = self._search in self.dashboard.stack
        await (self.dashboard.back_to if again else self.dashboard.open)(self._search)
        await self._search.begin()

    @action(": ctrl+p", "commands")
    async def palette(self) -> None:
        """The command palette"""
        from memtui.ui.dialogs.palette import Palette

        await self.dashboard.open(Palette(await self.dashboard.runner.tools(), self.dashboard))

    @action("r")
    def refresh(self) -> None:
        """Refresh now, and probe SGME's health"""
        self.dashboard.live.refresh()
        if isinstance(tab := self.dashboard.backdrop, Tab):
            tab.reload()
        self.dashboard.footer.say("Refreshing", "dim")

    @action("u")
    def undo(self) -> None:
        """Take back this dashboard's last write"""
        self.dashboard.runner.act(Call("undo", "undo", {"this_run": True}))

    @action("?", "help")
    async def help(self) -> None:
        """The keys that work here"""
        from memtui.ui.dialogs.help import Help

        if not isinstance(self.dashboard.top, Help):
            await self.dashboard.open(Help(list(self.dashboard.bindings())))

    @action("q ctrl+c", "quit")
    def quit(self) -> None:
        """Quit"""
        self.dashboard.exit()

    @action("ctrl+z")
    def suspend(self) -> None:
        """Suspend to the shell"""
        self.dashboard.action_suspend_process()

    async def edit_config(self) -> None:
        from memtui.ui.terminal import run_editor

        settings = self.dashboard.live.settings
        if not settings.config_file.exists():
            raise MemtuiError("There is no config.jsonc yet", "Run `init` from the palette")
        run_editor(self.dashboard, settings.config_file)


def _bind_tab(number: int, name: str) -> None:
    async def go(self: Everywhere) -> None:
        await self.dashboard.go_to_tab(name)

    go.__doc__ = f"The {name} tab"
    setattr(Everywhere, TABS[name][0], action(str(number))(go))


for _number, _name in enumerate(TABS, 1):
    _bind_tab(_number, _name)
