"""memtui's own settings file, and the theme that was chosen last."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from memtui.core import limits
from memtui.core.errors import MemtuiError
from memtui.core.files import decode, read_bytes, tilde
from memtui.core.home import Options, make_private


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(read_bytes(path, limits.CONFIG) or b"", tilde(path)))
    except (ValueError, RecursionError) as error:
        raise MemtuiError(f"{tilde(path)} is not valid TOML: {error}", "Correct it") from None


def settings_file(options: Options) -> Path:
    return options.own_folder("config") / "settings.toml"


def rebound_keys(options: Options) -> dict[str, tuple[str, ...]]:
    """The `[keys.SCOPE]` tables, as the keys of each `scope.action`."""
    path = settings_file(options)
    settings, where = read_toml(path), tilde(path)
    scopes = settings.pop("keys", {})
    if settings or not isinstance(scopes, dict):
        raise _not_keys(where, next(iter(settings), "keys"))
    rebound = {}
    for scope, actions in scopes.items():
        if not isinstance(actions, dict):
            raise _not_keys(where, f"keys.{scope}")
        for action, value in actions.items():
            name = f"{scope}.{action}"
            keys = value if isinstance(value, list) else [value]
            if not keys or not all(isinstance(key, str) and key for key in keys):
                raise _not_keys(where, f"keys.{name}")
            rebound[name] = tuple(_key(key, name) for key in keys)
    return rebound


def _not_keys(where: str, member: str) -> MemtuiError:
    return MemtuiError(
        f"{where} holds something other than keys, at {member}",
        'Write a table such as [keys.index] with lines such as fix = "F"',
    )


def _key(written: str, action: str) -> str:
    """A key as the dashboard names it when it is pressed."""
    if len(character := written.strip() or written) == 1:
        return character
    name = re.sub(r"\s*\+\s*", "+", character.lower())
    if re.fullmatch(r"shift\+[a-z]", name):
        return name[-1].upper()
    if not re.fullmatch(r"((ctrl|shift)\+)*(\w+|\S)", name):
        raise MemtuiError(
            f"settings.toml binds {action} to {written!r}, which is no key",
            'Write one character, a name such as ctrl+f or enter, or a list such as ["j", "down"]',
        )
    return name


def remembered_theme(options: Options) -> str:
    with suppress(MemtuiError):
        path = options.own_folder("state") / "theme"
        return decode(read_bytes(path, limits.CONFIG) or b"", path).strip()
    return ""


def remember_theme(options: Options, name: str) -> None:
    from memtui.core.writes import replace

    replace(make_private(options.own_folder("state")) / "theme", f"{name}\n".encode())
