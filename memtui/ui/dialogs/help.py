"""The keys that work in the view below."""

from itertools import groupby

from memtui.core.view import Line, Span
from memtui.ui import keys
from memtui.ui.dialogs.viewer import Viewer
from memtui.ui.widgets.reader import Document

_GROUPS = {"move": "Moving", "app": "Everywhere"}


class Help(Viewer):
    def __init__(self, bindings: list[keys.Bound]) -> None:
        def group(bound: keys.Bound) -> str:
            return _GROUPS.get(bound.action.name.partition(".")[0], "Here")

        lines: list[Line] = []
        ordered = sorted(bindings, key=lambda b: ["Here", *_GROUPS.values()].index(group(b)))
        for heading, members in groupby(ordered, group):
            lines += [""] * bool(lines) + [[Span(heading, "strong")]]
            for bound in members:
                shown = " ".join(map(keys.shown, bound.keys))
                lines.append([Span(f"  {shown:14}", "ref"), bound.action.help])
        super().__init__("Keys", Document(lines))
