"""What all dialogs share."""

from memtui.ui.keys import action
from memtui.ui.widgets.view import View


class Dialog(View):
    SCOPE = "dialog"
    DIALOG = True

    @property
    def room(self) -> int:
        """How wide a row can be inside the frame."""
        return self.app.size.width - 4

    def rows_wanted(self) -> int:
        raise NotImplementedError

    def fit_height(self) -> None:
        self.styles.height = self.rows_wanted() + 2

    def on_mount(self) -> None:
        self.fit_height()

    def on_resize(self) -> None:
        self.fit_height()

    @action("q")
    def close(self) -> object:
        """Close"""
        return self.back()
