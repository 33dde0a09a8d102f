"""The command palette: every tool, Nodecode's slash commands, the tabs and the themes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from memtui.across import catalogue, slash
from memtui.core.errors import MemtuiError, NotSetUp, from_os_error
from memtui.core.findings import Call
from memtui.core.tool import AnyTool, Effect
from memtui.ui import preferences, themes
from memtui.ui.app import Dashboard
from memtui.ui.dialogs.picker import Choice, Picker
from memtui.ui.tabs import TABS


class Palette(Picker):
    def __init__(self, tools: Mapping[str, AnyTool], dashboard: Dashboard) -> None:
        # The palette is gone by the time that a choice runs.
        self._host, self._below = dashboard, dashboard.backdrop
        choices = [*map(self._tool_choice, tools.values()), *self._own_choices()]
        super().__init__("Commands", choices)
        self.listing.hint = "a tool's name, plain words, or a /slash command"

    def _tool_choice(self, tool: AnyTool) -> Choice:
        obstacle = tool.obstacle(self._host.live.context)
        why = "not set up" if isinstance(obstacle, NotSetUp) else obstacle and obstacle.cause
        also = f"{tool.name}\n{tool.name} {catalogue.action(tool)} {tool.description}"
        return Choice(tool.command, partial(self._begin, tool), tool.summary, also, why or "")

    def _own_choices(self) -> Iterator[Choice]:
        app = self._host
        for name in TABS:
            yield Choice(f"go to {name}", partial(app.go_to_tab, name), "Open that tab.")
        for name in themes.available(app.live.settings.options):
            about = "The theme in use." if name == app.theme_name else "Switch to these colours."
            yield Choice(f"theme {name}", partial(self._switch_theme, name), about)
        yield Choice("edit config", app.everywhere.edit_config, "Open config.jsonc in $EDITOR.")
        yield Choice("quit", app.exit, "Leave the dashboard.", "q")

    async def _begin(self, tool: AnyTool) -> None:
        runner = self._host.runner
        if not catalogue.arguments(tool) and not tool.session:
            runner.spawn(self._run([Call(tool.command, tool.command)]))
            return
        # From here, `context` is a look at the next turn unless the user says otherwise.
        given: dict[str, object] = {"peek": True} | self._below.selection(tool.command)
        if tool.effect is Effect.READS or tool.command == "lcm export":
            given["session"] = self._session()
        await runner.ask_for(tool.command, given)

    def _session(self) -> str | None:
        views = self._below, self._host.tabs.get("Sessions")
        return next((view.session for view in views if view and view.session), None)

    async def _run(self, calls: list[Call]) -> None:
        runner = self._host.runner
        tools = await runner.tools()
        session = self._session() if tools[calls[0].command].effect is Effect.READS else None
        results = [await runner.call(call, session) for call in calls]
        await runner.present(calls, results, session)

    def _switch_theme(self, name: str) -> None:
        self._host.use_theme(name)
        try:
            preferences.remember_theme(self._host.live.settings.options, name)
        except (MemtuiError, OSError) as error:
            why = from_os_error(error)
            raise MemtuiError(f"The theme will not be remembered: {why.cause}", why.fix) from error

    def matching(self, typed: str) -> Sequence[Choice]:
        typed = typed.strip()
        self.listing.empty = "No command matches."
        if not typed.startswith("/"):
            return super().matching(typed)
        choices = [
            Choice(form.usage, partial(self._complete, form), form.summary)
            for form in slash.FORMS
            if form.words.startswith(typed.lower()) and (form.takes or form.words != typed.lower())
        ]
        try:
            calls = slash.parse(typed)
        except MemtuiError as error:
            self.listing.empty = str(error)
            return choices
        about = ", and ".join(call.label for call in calls)
        return [Choice(typed, lambda: self._host.runner.spawn(self._run(calls)), about), *choices]

    async def _complete(self, form: slash.Form) -> None:
        if form.takes:
            await self._host.runner.ask_for(form.calls[0].command, form.calls[0].args)
        else:
            self._host.runner.spawn(self._run(list(form.calls)))
