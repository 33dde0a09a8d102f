"""Every key of the dashboard. `python -m memtui.ui.reference` prints docs/keys.md."""

from collections.abc import Iterator
from importlib import import_module

from memtui.core.errors import MemtuiError
from memtui.ui import keys

# Where each scope applies, and the class that declares it.
_SCOPES = {
    "Everywhere": "everywhere.Everywhere",
    "In every view": "widgets.view.View",
    "Moving": "widgets.scrolling.Scrolling",
    "A list beside its detail": "widgets.split.Split",
    "Overview": "tabs.overview.Overview",
    "Sessions": "tabs.sessions.Sessions",
    "Memory and Signals": "tabs.shelves.Shelves",
    "Memory": "tabs.memory.Memory",
    "Signals": "tabs.signals.Signals",
    "Index": "tabs.index.IndexTab",
    "Briefs": "tabs.briefs.Briefs",
    "Next turn": "tabs.next_turn.NextTurn",
    "Search": "search.Search",
    "Any dialog": "dialogs.dialog.Dialog",
    "The palette, and other lists to choose from": "dialogs.picker.Picker",
    "A tool's form": "dialogs.form.Form",
    "A tool's answer": "dialogs.answer.Answer",
    "A preview": "dialogs.confirm.Confirm",
}
_INTRODUCTION = """\
# Keys

The footer and `?` show the keys that work where you are. All of them can be typed without Ctrl,
Alt, function keys or a mouse. While you type text, letters are text, and the arrows move.

To rebind a key, put its action into `settings.toml` (see [settings](settings.md)). A value is one
key or a list of them: a character, or a name such as `ctrl+f`, `f2`, `enter` or `space`.
Alt cannot be bound, since a terminal sends it as `esc` and a key.

```toml
[keys.index]
fix = "F"

[keys.move]
down = ["j", "ctrl+n"]
```

`make docs` writes this page."""


def actions() -> Iterator[tuple[str, list[keys.Action]]]:
    for heading, place in _SCOPES.items():
        module, _, name = place.rpartition(".")
        yield heading, list(keys.declared(getattr(import_module(f"memtui.ui.{module}"), name)))


def check(keymap: keys.Keymap) -> None:
    """Refuse a rebinding that could never take effect."""
    known = {action.name for _, declared in actions() for action in declared}
    for name, bound in keymap.rebound.items():
        if name not in known:
            scope = name.partition(".")[0]
            near = sorted(other for other in known if other.startswith(f"{scope}."))
            raise MemtuiError(
                f"settings.toml binds {name}, which is no action",
                f"Use one of {', '.join(near)}" if near else "docs/keys.md lists them",
            )
        if odd := [key for key in bound if not keys.exists(key)]:
            raise MemtuiError(
                f"settings.toml binds {name} to {odd[0]!r}, which is no key",
                "Write one character, or a name such as ctrl+f, f2, enter or space",
            )


def page() -> str:
    lines = [_INTRODUCTION]
    for heading, declared in actions():
        lines += ["", f"## {heading}", "", "| keys | does | action |", "| --- | --- | --- |"]
        for action in declared:
            typed = " ".join(f"`{keys.shown(key)}`" for key in action.keys)
            lines.append(f"| {typed} | {action.help} | `{action.name}` |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
