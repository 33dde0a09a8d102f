"""Choosing from a list that narrows as the user types."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memtui.core import text
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.keys import action, finish
from memtui.ui.rows import Row, column, spread
from memtui.ui.widgets.field import Field
from memtui.ui.widgets.listing import Listing


class Choice(NamedTuple):
    """`run` may answer an awaitable. `also` holds more words that find the choice."""

    name: str
    run: Callable[[], object]
    about: str = ""
    also: str = ""
    obstacle: str = ""


class Choices(Listing[Choice]):
    def __init__(self, heading: str) -> None:
        super().__init__(heading)
        self.field = Field()
        self.hint = ""
        self.empty = "Nothing matches."

    def header(self, width: int) -> Sequence[Row]:
        hint = [("" if self.field.value else self.hint, "dim")]
        return [[("› ", "heading"), *self.field.row(width - 2), *hint], [("─" * width, "frame")]]

    def rows(self, item: Choice, width: int) -> Sequence[Row]:
        if not item.about:
            return [[(item.name, "")]]
        name = column(item.name, max(min(25, width // 4), len(item.name) + 1), "strong")
        if item.obstacle:
            why = text.preview(item.obstacle, width // 2), "warn"
            return [spread([(name[0], "dim"), (item.about, "dim")], [why], width)]
        return [[name, (item.about, "")]]


class Picker(Dialog):
    SCOPE = "picker"
    can_copy = False

    def __init__(self, heading: str, choices: Sequence[Choice], current: str = "") -> None:
        self.listing = Choices(heading)
        super().__init__(self.listing)
        self.choices = self.listing.items = choices
        self.listing.cursor = next((n for n, c in enumerate(choices) if c.name == current), 0)

    @property
    def field(self) -> Field:
        return self.listing.field

    def rows_wanted(self) -> int:
        return min(len(self.choices), 20) + 2

    def matching(self, typed: str) -> Sequence[Choice]:
        """An exact name first, then names that hold the words, then the rest that do."""
        words = text.words(typed)

        def rank(choice: Choice) -> tuple[bool, bool, bool]:
            names = [text.lower(name) for name in (choice.name, *choice.also.split("\n")[:1])]
            named = f"{' '.join(names)} {choice.about}"
            return (
                " ".join(words) not in names,
                not text.holds(" ".join(names), words),
                not text.holds(named, words),
            )

        found = (c for c in self.choices if text.holds(f"{c.name} {c.about} {c.also}", words))
        return sorted(found, key=rank)

    async def edited(self) -> None:
        self.listing.items = self.matching(self.field.value)
        self.listing.select(0)

    @action("enter", "choose", when=lambda picker: picker.listing.items)
    async def choose(self) -> None:
        """Take the selected line"""
        choice, dashboard = self.listing.items[self.listing.cursor], self.dashboard
        await dashboard.close(self)
        await finish(choice.run())
