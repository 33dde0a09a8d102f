"""Asking for one line of text."""

from collections.abc import Callable, Sequence

from memtui.core.errors import MemtuiError
from memtui.ui.dialogs.picker import Choice, Picker


class Prompt(Picker):
    """`interpret` says what enter would do with the text, or raises why it cannot be used."""

    def __init__(self, heading: str, hint: str, interpret: Callable[[str], Choice]) -> None:
        super().__init__(heading, [])
        self._interpret = interpret
        self.listing.hint, self.listing.empty = hint, ""

    def rows_wanted(self) -> int:
        return 4

    def matching(self, typed: str) -> Sequence[Choice]:
        self.listing.empty = ""
        try:
            return [self._interpret(typed.strip())] if typed.strip() else []
        except MemtuiError as error:
            self.listing.empty = f"{error.fix}."
            return []
