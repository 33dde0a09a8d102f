"""The seven tabs. Each is imported and mounted on its first visit."""

from collections.abc import Callable
from importlib import import_module

from memtui.ui.widgets.view import Tab

# A tab's name, and its module and class.
TABS = {
    "Overview": ("overview", "Overview"),
    "Sessions": ("sessions", "Sessions"),
    "Memory": ("memory", "Memory"),
    "Signals": ("signals", "Signals"),
    "Index": ("index", "IndexTab"),
    "Briefs": ("briefs", "Briefs"),
    "Next turn": ("next_turn", "NextTurn"),
}
# The kind of a reference, and the tab that opens it.
TAB_OF_REF = {"lcm": "Sessions", "signal": "Signals", "brief": "Briefs"}
TAB_OF_REF |= dict.fromkeys(("memory", "wiki", "skill", "raw"), "Memory")
TAB_OF_REF |= dict.fromkeys(("index", "topic"), "Index")


def tab_class(name: str) -> Callable[[], Tab]:
    module, member = TABS[name]
    found: Callable[[], Tab] = getattr(import_module(f"{__name__}.{module}"), member)
    return found
