import pytest

from memtui.core.errors import MemtuiError
from memtui.core.home import Options, make_private
from memtui.ui import preferences, themes


def keys_of(toml):
    (make_private(Options().own_folder("config")) / "settings.toml").write_text(toml)
    return preferences.rebound_keys(Options())


def theme_with(selection, file="mine.toml"):
    dusk = themes.available(Options())["dusk"].read_text()
    folder = make_private(Options().own_folder("config") / "themes")
    (folder / file).write_text(dusk.replace("#2a3350", selection))
    return themes.load(Options(), "mine")


@pytest.mark.parametrize(
    ("written", "key"),
    [("F ", "F"), (" ", " "), ("+", "+"), ("Shift+f", "F"), ("Ctrl + N", "ctrl+n")],
)
def test_a_key_is_read_as_people_write_it(written, key):
    assert keys_of(f'[keys.index]\nfix = "{written}"') == {"index.fix": (key,)}


@pytest.mark.parametrize(
    ("toml", "says"),
    [
        ('[keys.move]\ndown = "j ctrl+n"', "move.down to 'j ctrl+n', which is no key"),
        ('[keys.move]\ndown = "control+n"', "which is no key"),
        ('[keys.move]\ndown = ""', "at keys.move.down"),
        ('[keys]\ndown = "j"', "at keys.down"),
        ('theme = "paper"', "at theme"),
    ],
)
def test_a_binding_that_could_never_work_is_named(toml, says):
    with pytest.raises(MemtuiError) as refusal:
        keys_of(toml)
    assert says in refusal.value.cause


@pytest.mark.parametrize(
    ("written", "usual"),
    [("Reverse", "reverse"), ("#Abc", "#aabbcc"), ("bright-blue", "bright_blue")],
)
def test_a_colour_is_read_as_people_write_it(written, usual):
    assert theme_with(written)["*"] == theme_with(usual)["*"]


def test_a_theme_file_may_end_in_capitals():
    assert theme_with("#102030", "mine.TOML")["*"].bgcolor.name == "#102030"


def test_a_colour_with_a_gap_is_refused_by_name():
    with pytest.raises(MemtuiError, match=r"selection = .* is no colour"):
        theme_with("rgb(1,,2)")
