"""Running tools from the dashboard: their previews, answers and errors."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Coroutine, Mapping
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

from memtui.core import view
from memtui.core.context import Preview
from memtui.core.errors import Declined, MemtuiError, from_os_error
from memtui.core.files import in_thread
from memtui.core.findings import Call

if TYPE_CHECKING:
    from memtui.core.tool import AnyTool, Result
    from memtui.ui.app import Dashboard


class Runner:
    def __init__(self, dashboard: Dashboard) -> None:
        self.dashboard = dashboard
        self._tools: dict[str, AnyTool] = {}
        self._named: dict[str, asyncio.Task[None]] = {}
        self._quick: set[asyncio.Task[None]] = set()
        self.running: set[asyncio.Task[None]] = set()

    async def tools(self) -> dict[str, AnyTool]:
        """Every tool by its command."""
        if not self._tools:
            self._tools = await in_thread(_import_tools)
        return self._tools

    def spawn(
        self, work: Coroutine[Any, Any, object], replaces: str = "", *, quick: bool = False
    ) -> asyncio.Task[None]:
        """Do work without holding up the keys. It cancels earlier work of the name `replaces`.

        `quick` work changes what the next key acts on, so that key gives it a moment.
        """
        task = asyncio.create_task(self._guarded(work))
        for tasks in (self.running, self._quick)[: 1 + quick]:
            tasks.add(task)
            task.add_done_callback(tasks.discard)
        task.add_done_callback(lambda _: work.close())  # if cancelled before it began
        if replaces:
            self.cancel(replaces)
            self._named[replaces] = task
        return task

    async def catch_up(self, patience: float = 0.025) -> None:
        """Wait for quick work, but once only, and not for long."""
        if self._quick:
            waited = set(self._quick)
            await asyncio.wait(waited, timeout=patience)
            self._quick -= waited

    async def linger(self) -> None:
        """Give what a key began the chance to be drawn with it."""
        if self._quick:
            await asyncio.wait(self._quick, timeout=0.004)

    def cancel(self, name: str) -> None:
        if task := self._named.pop(name, None):
            task.cancel()

    async def _guarded(self, work: Awaitable[object]) -> None:
        try:
            try:
                await work
            except (MemtuiError, OSError) as error:
                await self.complain(error)
            self.dashboard.footer.redraw()
        except Exception as error:
            self.dashboard.crash(error)

    async def complain(self, error: MemtuiError | OSError) -> None:
        from memtui.ui.dialogs.viewer import Viewer, explained

        if isinstance(error, Declined):
            self.dashboard.footer.say(error.cause, "dim")
        else:
            error = from_os_error(error) if isinstance(error, OSError) else error
            await self.dashboard.open(Viewer("That did not work", explained(error)))

    async def _ask(self, preview: Preview) -> bool:
        from memtui.ui.dialogs.confirm import Confirm

        await self.dashboard.open(dialog := Confirm(preview))
        return await dialog.answer

    async def call(self, call: Call, session: str | None = None) -> Result:
        """Run a tool. After one that writes, the panes look again at once."""
        tool = (await self.tools())[call.command]
        # A certain fix is described where its key is offered, so it takes that one key.
        ask = None if call.command == "index fix" else self._ask
        context = replace(self.dashboard.live.context, session=session, ask=ask)
        result: Result = await tool(context, **call.args)
        if tool.effect.writes:
            live = self.dashboard.live
            group = call.command.split()[0]
            anywhere = group not in ("index", "handoff", "sgme", "lcm")
            await live.look_at_files(
                index=anywhere or group == "index", briefs=anywhere or group == "handoff"
            )
            if anywhere or group == "sgme":
                self.spawn(live.look_at_server(), "server")
                for tab in self.dashboard.tabs.values():
                    tab.reload()
        return result

    def act(self, call: Call) -> None:
        """Run a tool for a key. A short answer is a notice, and a longer one opens."""
        self.spawn(self.perform(call), quick=True)

    async def ask_for(
        self, command: str, given: Mapping[str, object], *, editing: bool = False
    ) -> None:
        """Open a tool's form, or say why the tool cannot run."""
        from memtui.ui.dialogs.form import Form

        tool = (await self.tools())[command]
        if obstacle := tool.obstacle(self.dashboard.live.context):
            raise obstacle
        await self.dashboard.open(Form(tool, given, editing=editing))

    async def perform(self, call: Call) -> None:
        """The panes show what a write did, so its first line is enough."""
        result = await self.call(call)
        said = view.plain(islice(result.lines(), 1)).partition("\n")[0]
        short = cell_len(said) < self.dashboard.size.width - 2 and not list(result.cautions())
        if short and self._tools[call.command].effect.writes:
            self.dashboard.footer.say(said, "ok")
        else:
            await self.present([call], [result])

    async def present(
        self, calls: list[Call], results: list[Result], session: str | None = None
    ) -> None:
        from memtui.ui.dialogs.answer import Answer

        answer = Answer(calls, session)
        await answer.take(results)
        await self.dashboard.open(answer)


def _import_tools() -> dict[str, AnyTool]:
    from memtui import registry

    return {tool.command: tool for tool in registry.every()}
