"""The line of tabs at the top, and the line of keys and notices at the bottom."""

from collections.abc import Sequence

from textual.timer import Timer

from memtui.core import text
from memtui.core.files import tilde
from memtui.ui import keys
from memtui.ui.rows import Bit, spread, width_of
from memtui.ui.tabs import TABS
from memtui.ui.widgets.pane import Marked, Pane

NOTICE_SECONDS = 6
# The ways in and out, which lead the footer however little else fits.
_FIRST = ("view.back", "list.open", "app.next_hit", "shelves.next_shelf")


def _place_in_footer(bound: keys.Bound) -> int:
    return _FIRST.index(bound.action.name) if bound.action.name in _FIRST else len(_FIRST)


class Bar(Pane):
    def __init__(self) -> None:
        super().__init__()
        self.framed = False


class TabBar(Bar):
    _edges: Sequence[int] = ()

    def body(self, width: int, height: int) -> Sequence[Marked]:
        settings, current = self.dashboard.live.settings, self.dashboard.tab_name
        name: Bit = (" DEMO ", "badge") if settings.options.demo else ("memtui", "heading")
        for short in (False, True):
            row, self._edges = [name, (" " * (width >= 90), "")], []
            for number, tab in enumerate(TABS, 1):
                self._edges.append(width_of(row))
                if tab == current:
                    row += [(" " * (width < 90), ""), (f" {number} {tab} ", "chosen")]
                else:
                    row += [(f" {number}", "accent"), ("" if short else f" {tab}", "dim")]
                    row.append((" " * (width >= 90), ""))
            if width_of(row) <= width:
                break
        place = "sample data, stand-in SGME" if settings.options.demo else tilde(settings.home)
        fits = width_of(row) + len(place) < width
        return [(spread(row, [(place, "dim")] if fits else [], width), "")]

    def clicked(self, x: int) -> None:
        top, passed = self.dashboard.top, sum(edge < x for edge in self._edges)
        if passed and not (top.DIALOG and top.absorbs):
            self.dashboard.call_next(self.dashboard.go_to_tab, list(TABS)[passed - 1])


class Footer(Bar):
    _notice: Bit | None = None
    _timer: Timer | None = None

    def say(self, message: str = "", style: str = "") -> None:
        """Show a notice in place of the keys, until the next key or for a few seconds."""
        self._notice = (text.preview(message, 400), style) if message else None
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(NOTICE_SECONDS, self.say) if message else None
        self.redraw()

    def body(self, width: int, height: int) -> Sequence[Marked]:
        if self._notice:
            return [([self._notice], "")]
        hints = {
            bound.action.name: [(keys.shown(bound.keys[0]), "heading"), (f" {label}  ", "dim")]
            for bound in sorted(self.dashboard.bindings(), key=_place_in_footer)
            if (label := bound.action.label) and not bound.keys[0].startswith("ctrl+")
        }
        last = hints.pop("app.help", [])  # whatever else does not fit, the way to it must
        slow = [] if self.dashboard.top.absorbs else self.dashboard.runner.slow[:1]
        row: list[Bit] = [(f"Running {call.command}…  ", "warn") for call in slow]
        for hint in hints.values():
            if width_of([*row, *hint, *last]) - 2 <= width:
                row += hint
        row += last
        return [([*row[:-1], (row[-1][0].rstrip(), "dim")] if row else row, "")]
