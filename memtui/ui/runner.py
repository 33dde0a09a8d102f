"""Running tools from the dashboard: their previews, answers and errors."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from rich.cells import cell_len

from memtui.core import view
from memtui.core.context import Context, Preview
from memtui.core.errors import Declined, MemtuiError, from_os_error
from memtui.core.files import in_thread
from memtui.core.findings import Call
from memtui.ui.jobs import Jobs

if TYPE_CHECKING:
    from memtui.core.tool import AnyTool, Result
    from memtui.ui.app import Dashboard
    from memtui.ui.widgets.view import View

# A certain fix is described where its key is offered, so it takes that one key.
_UNASKED = "index fix"
_SLOW_SECONDS = 0.3  # after which the footer says that a tool is running
_LOOK_SECONDS = 0.1  # how often a dialog that waits looks whether the user is free


class Runner(Jobs):
    def __init__(self, dashboard: Dashboard) -> None:
        super().__init__()
        self.dashboard = dashboard
        self._tools: dict[str, AnyTool] = {}
        self.slow: list[Call] = []
        self._asking: list[Preview] = []

    async def tools(self) -> dict[str, AnyTool]:
        """Every tool by its command."""
        if not self._tools:
            self._tools = await in_thread(_import_tools)
        return self._tools

    async def _guarded(self, work: Awaitable[object]) -> None:
        try:
            try:
                await work
            except (MemtuiError, OSError) as error:
                await self.complain(error)
            self.dashboard.footer.redraw()
        except Exception as error:
            self.dashboard.crash(error)

    async def complain(self, error: MemtuiError | OSError, *, at_once: bool = False) -> None:
        """`at_once` is for the error of the very key that is being handled."""
        from memtui.ui.dialogs.viewer import Viewer, explained

        if isinstance(error, Declined):
            self.dashboard.footer.say(error.cause, "dim")
            return
        error = from_os_error(error)
        show = self.dashboard.open if at_once else self._open_when_free
        await show(Viewer("That did not work", explained(error)))

    async def _open_when_free(self, dialog: View) -> None:
        """What lands late must not take the keys that were meant for a field or a question."""
        if self.dashboard.top.absorbs:
            self.dashboard.footer.say("An answer has come; it opens when you are done here", "dim")
            self._release_keys(asyncio.current_task())
        while self.dashboard.top.absorbs:
            await asyncio.sleep(_LOOK_SECONDS)
        await self.dashboard.open(dialog)

    async def _ask(self, preview: Preview, context: Context) -> bool:
        from memtui.ui.dialogs.confirm import Confirm

        if preview in self._asking:  # the key was pressed twice
            raise asyncio.CancelledError
        self._asking.append(preview)
        try:
            await self._open_when_free(dialog := Confirm(preview))
            self._release_keys(task := asyncio.current_task())
            agreed = await dialog.answer
            self._hold_keys(task)
        finally:
            self._asking.remove(preview)
        if agreed and context is not self.dashboard.live.context:
            raise MemtuiError("The config changed meanwhile, so nothing was done", "Ask again")
        return agreed

    @contextmanager
    def _shown_if_slow(self, call: Call) -> Iterator[None]:
        def show() -> None:
            self.slow.append(call)
            self.dashboard.footer.redraw()

        timer = asyncio.get_running_loop().call_later(_SLOW_SECONDS, show)
        try:
            yield
        finally:
            timer.cancel()
            self.slow = [other for other in self.slow if other is not call]

    async def call(self, call: Call, session: str | None = None) -> Result:
        """Run a tool. After one that writes, the panes look again at once."""
        tool, context = (await self.tools())[call.command], self.dashboard.live.context
        ask = None if call.command == _UNASKED else partial(self._ask, context=context)
        with self._shown_if_slow(call):
            result: Result = await tool(replace(context, session=session, ask=ask), **call.args)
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
        await self.report(call, await self.call(call))

    async def report(self, call: Call, result: Result) -> None:
        """The panes show what a write did, so its first line is enough."""
        said, _, more = view.plain(islice(result.lines(), 2)).partition("\n")
        room = self.dashboard.size.width - 2
        short = cell_len(said) < room and not list(result.cautions())
        if not (short and self._tools[call.command].effect.writes):
            await self.present([call], [result])
            return
        if " " not in said:  # "Saved." does not say what
            said = f"{said} {more}"
        if call.command == _UNASKED:  # no preview has spoken of undo
            said = f"{self.dashboard.keymap.key('app.undo', 'u')} undoes this · {said}"
        self.dashboard.footer.say(said, "ok")

    async def present(
        self, calls: list[Call], results: list[Result], session: str | None = None
    ) -> None:
        from memtui.ui.dialogs.answer import Answer

        answer = Answer(calls, session)
        await answer.take(results)
        await self._open_when_free(answer)


def _import_tools() -> dict[str, AnyTool]:
    from memtui import registry

    return {tool.command: tool for tool in registry.every()}
