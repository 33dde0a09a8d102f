"""Themes: one TOML file of ten colours each, shipped in `themes/` or written by the user."""

from pathlib import Path

from rich.color import Color, ColorParseError
from rich.style import Style

from memtui.core.errors import MemtuiError
from memtui.core.files import tilde
from memtui.core.home import Options
from memtui.ui.preferences import read_toml

DEFAULT = "dusk"
SIXTEEN_COLOURS = "terminal"
COLOURS = (
    "background",
    "text",
    "dim",
    "frame",
    "accent",
    "selection",
    "ok",
    "warn",
    "error",
    "ref",
)


def available(options: Options) -> dict[str, Path]:
    """Theme files by name. A user's file replaces a shipped one of the same name."""
    folders = Path(__file__).parent.parent / "themes", options.own_folder("config") / "themes"
    files = (path for folder in folders for path in sorted(folder.glob("*")))
    return {path.stem: path for path in files if path.suffix.lower() == ".toml"}


def load(options: Options, name: str) -> "Ink":
    files = available(options)
    if name not in files:
        raise MemtuiError(f"There is no theme {name!r}", f"Choose one of {', '.join(files)}")
    colours, where = read_toml(files[name]), tilde(files[name])
    if unknown := sorted(colours.keys() - set(COLOURS)):
        raise MemtuiError(f"{where}: {unknown[0]} is no colour", f"Use {', '.join(COLOURS)}")
    for role in COLOURS:
        if role not in colours:
            raise MemtuiError(f"{where} lacks {role}", f'Add a line such as {role} = "#808080"')
    return Ink({role: _colour(role, colours[role], where) for role in COLOURS})


def _colour(role: str, written: object, where: str) -> str:
    colour = str(written).strip().lower().replace("-", "_")
    if len(colour) == 4 and colour[0] == "#":  # as in CSS
        colour = "#" + "".join(digit * 2 for digit in colour[1:])
    try:
        if (role, colour) != ("selection", "reverse"):
            Color.parse(colour)
    except (ColorParseError, ValueError):
        raise MemtuiError(
            f"{where}: {role} = {written!r} is no colour",
            'Write "#rrggbb", a name such as "bright_blue", or "default"',
        ) from None
    return colour


class Ink:
    """Turns the name of a meaning into a style. With no colours, weight alone carries it."""

    def __init__(self, colours: dict[str, str] | None = None) -> None:
        colour = (colours or {}).get
        self._base = Style(color=colour("text"), bgcolor=colour("background"))
        selection = colour("selection", "reverse")
        self._selected = None if selection == "reverse" else Style(bgcolor=selection)
        self._styles = {
            "": Style(),
            "strong": Style(bold=True),
            "italic": Style(italic=True),
            "heading": Style(color=colour("accent"), bold=True),
            "match": Style(color=colour("warn"), bold=True, underline=True),
            "cursor": Style(reverse=True),
            "chosen": Style(color=colour("accent"), bold=True, reverse=True),
            "badge": Style(color=colour("warn"), bold=True, reverse=True),
            "error": Style(color=colour("error"), bold=not colours),
        } | {
            role: Style(color=colour(role))
            for role in ("dim", "frame", "accent", "ok", "warn", "ref")
        }
        self._mixed: dict[str, Style] = {}

    def __getitem__(self, name: str) -> Style:
        """A name that starts with `*` is that meaning on the selected row."""
        if name not in self._mixed:
            style = self._base + self._styles[name.removeprefix("*")]
            if name.startswith("*") and self._selected:
                style += self._selected
            elif name.startswith("*"):  # one colour, or the row would turn into patches
                style = self._base + Style(reverse=True, bold=style.bold, underline=style.underline)
            self._mixed[name] = style
        return self._mixed[name]
