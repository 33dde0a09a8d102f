"""The Textual app: a stack of views, and the keys that go to the top one."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module

from textual import events
from textual.app import App, ComposeResult
from textual.screen import Screen

from memtui.core import text
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.settings import Settings
from memtui.ui import preferences, themes
from memtui.ui.chrome import Footer, TabBar
from memtui.ui.driver import Driver
from memtui.ui.everywhere import Everywhere
from memtui.ui.keys import Bound, Keymap, finish
from memtui.ui.live import Live
from memtui.ui.runner import Runner
from memtui.ui.tabs import TAB_OF_REF, tab_class
from memtui.ui.widgets.frame import Frame
from memtui.ui.widgets.ground import Ground
from memtui.ui.widgets.pane import Pane
from memtui.ui.widgets.view import Tab, View

# What is imported in the background once the first screen is up, so that no key waits for it.
_WARM = ("dialogs.palette", "search", "dialogs.help", "tabs.sessions", "colouring")
# By then the tools and the stores are loaded. A full collection over them would delay a key.
_LOADED_SECONDS = 4
# Characters. Terminals drop a longer copy, and sending it would hold up a slow link.
_MOST_COPIED = 500_000


class Stage(Ground, Screen[None]):
    """The one screen."""


class Dashboard(App[None], inherit_bindings=False):
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    ALLOW_SELECT = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(Driver, ansi_color=True)
        self.live = Live(settings, self._changed)
        self.runner, self.frame = Runner(self), Frame(self.crash)
        self.everywhere = Everywhere(self)
        self.tab_bar, self.footer = TabBar(), Footer()
        self.keymap, self.ink, self.theme_name = Keymap({}), themes.Ink(), ""
        self.tabs = {"Overview": tab_class("Overview")()}
        self.stack: list[View] = [self.tabs["Overview"]]
        self._complaints: list[MemtuiError] = []
        self._window_title = ""
        self.wants_demo = False

    def get_default_screen(self) -> Stage:
        return Stage()

    def compose(self) -> ComposeResult:
        self._load_preferences()
        yield from (self.tab_bar, self.top, self.footer)

    def _load_preferences(self) -> None:
        options = self.live.settings.options
        usual = (
            themes.SIXTEEN_COLOURS if self.console.color_system == "standard" else themes.DEFAULT
        )
        try:
            self.use_theme(preferences.remembered_theme(options) or usual)
        except MemtuiError as error:
            self._complaints.append(error)
            with suppress(MemtuiError):
                self.use_theme(usual)
        try:
            self.keymap = Keymap(preferences.rebound_keys(options))
        except MemtuiError as error:
            self._complaints.append(error)

    def use_theme(self, name: str) -> None:
        ink = themes.load(self.live.settings.options, name)
        self.ink, self.theme_name = themes.Ink() if self.no_color else ink, name
        for pane in self.screen.query(Pane) if self.screen_stack else ():
            pane.redraw(everything=True)

    def on_mount(self) -> None:
        self.top.update()
        self.call_after_refresh(self._after_first_paint)

    def _after_first_paint(self) -> None:
        gc.freeze()
        gc.enable()
        self.set_timer(_LOADED_SECONDS, gc.freeze)
        self._show_title()
        self.run_worker(self.live.run(), group="watch")
        self.runner.spawn(self._warm_up())

    async def _warm_up(self) -> None:
        for name in _WARM:
            await in_thread(import_module, f"memtui.ui.{name}")
        await self.runner.tools()
        for complaint in self._complaints:
            await self.runner.complain(complaint)
        if self.keymap.rebound:
            from memtui.ui.reference import check

            await in_thread(check, self.keymap)

    # The stack

    @property
    def top(self) -> View:
        return self.stack[-1]

    @property
    def backdrop(self) -> View:
        """The view that fills the screen, under any dialog."""
        return next(view for view in reversed(self.stack) if not view.DIALOG)

    @property
    def sought(self) -> Sequence[str]:
        return next((view.sought for view in self.stack if view.sought), ())

    @property
    def tab_name(self) -> str:
        return next((name for name, tab in self.tabs.items() if tab is self.backdrop), "")

    async def open(self, view: View) -> None:
        """A view that is further down stays there too, so that `esc` retraces every step."""
        await self._restack(self.stack + [view] * (view is not self.top))

    async def close(self, view: View) -> None:
        rest = [other for other in self.stack if other is not view]
        await self._restack(self.stack[:-1] if view is self.top else rest)

    async def back_to(self, view: View) -> None:
        await self._restack(self.stack[: self.stack.index(view) + 1])

    async def go_to_tab(self, name: str) -> None:
        await self._restack([self._tab(name)])

    async def go_to(self, ref: str) -> None:
        """Open the item behind a reference in its own tab, from which `esc` comes back."""
        kind, _, item = ref.partition(":")
        if kind not in TAB_OF_REF:
            raise MemtuiError(f"No tab shows {ref}")
        (await self.visit(TAB_OF_REF[kind])).reveal(kind, item)

    async def visit(self, name: str) -> Tab:
        await self.open(tab := self._tab(name))
        return tab

    def _tab(self, name: str) -> Tab:
        if name not in self.tabs:
            self.tabs[name] = tab_class(name)()
        return self.tabs[name]

    async def _restack(self, stack: list[View]) -> None:
        before, shown = self.stack, {self.backdrop, self.top}
        self.stack = stack
        with self.batch_update():
            for view in {*before, *stack}:
                view.display = view in (self.backdrop, self.top)
                if view not in stack:
                    view.closed()
                    if view.DIALOG:
                        view.remove()
            if not self.top.is_attached:
                await self.screen.mount(self.top, before=self.footer)
            for view in {self.backdrop, self.top} - shown:
                view.update()
            self.backdrop.redraw()
            self.top.redraw()
            self.tab_bar.redraw()
            self.footer.redraw()

    def _changed(self, topic: str) -> None:
        if self.is_running:
            for tab in self.tabs.values() if topic == "settings" else ():
                tab.reset()
            self.backdrop.update(topic)
            self.footer.redraw()
            if topic in ("sgme", "settings"):
                self._show_title()

    def _show_title(self) -> None:
        """Put SGME's state in the terminal's title, and raise a notice when it changes."""
        reading = self.live.reading
        title = "memtui demo" if self.live.settings.options.demo else "memtui"
        known = reading.state not in ("off", "connecting")
        title += f" · SGME {reading.state}" * known
        if title != self._window_title and self._driver:
            if known and "SGME" in self._window_title:
                well = reading.state in ("idle", "working")
                self.footer.say(
                    f"SGME is {reading.state}: {reading.reason}", "ok" if well else "warn"
                )
            self._window_title = title
            self._driver.write(f"\x1b]2;{text.preview(title)}\x07")

    # Keys

    def bindings(self) -> Iterator[Bound]:
        view, typing = self.top, self.top.field is not None
        return self.keymap.active(
            (view.pane, typing), (view, typing), (self.everywhere, typing or view.absorbs)
        )

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, one at a time, so that those typed ahead reach the right view."""
        if isinstance(event, events.Key):
            typed = event.character if event.is_printable and event.key != "space" else None
            await self.runner.catch_up()
            with self.frame.held():
                await self.press(typed or event.key)
        elif isinstance(event, events.Paste):
            if field := self.top.field:
                field.insert(event.text)
                await self.top.edited()
        elif isinstance(event, Driver.SignalResume):  # Textual would leave the screen blank
            self.refresh(layout=True)
        else:
            await super().on_event(event)

    async def press(self, key: str) -> None:
        self.footer.say()
        view = self.top
        try:
            if bound := next((bound for bound in self.bindings() if key in bound.keys), None):
                await finish(bound.run())
            elif view.field and view.field.press(key):
                await view.edited()
        except (MemtuiError, OSError) as error:
            await self.runner.complain(error, at_once=True)
        await self.runner.linger()
        self.footer.redraw()

    def copy(self, stored: str) -> None:
        if not stored:
            self.footer.say("There is nothing to copy here", "dim")
            return
        plain = self.keymap.key("view.plain_view", "v")
        if len(stored) > _MOST_COPIED:
            self.footer.say(f"That is too long for a terminal to copy. Press {plain}", "warn")
            return
        self.copy_to_clipboard(clean := text.clean(stored))
        copied = text.count(len(clean), "character")
        self.footer.say(f"Copied {copied}. If your terminal ignores that, press {plain}", "ok")

    # Crashes

    def crash(self, error: Exception) -> None:
        self._handle_exception(error)

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own report shows local variables, and has no setting to leave them out."""
        from rich.text import Text

        from memtui.core.crash import report

        cause = getattr(error, "error", error)  # what a worker raised
        self._return_code, self._exception = 2, self._exception or cause
        self._exception_event.set()
        self.panic(Text(report(cause)))
