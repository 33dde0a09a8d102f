"""What every widget of the dashboard is."""

from typing import TYPE_CHECKING, cast

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

if TYPE_CHECKING:
    from memtui.ui.app import Dashboard


class Ground(Widget):
    """By itself, a container in the theme's background colour."""

    ALLOW_SELECT = False

    @property
    def dashboard(self) -> "Dashboard":
        return cast("Dashboard", self.app)

    def render_lines(self, crop: Region) -> list[Strip]:
        return [Strip.blank(crop.width, self.dashboard.ink[""])] * crop.height
