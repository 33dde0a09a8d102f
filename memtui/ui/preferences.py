"""memtui's own settings file, and the theme that was chosen last."""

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
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MemtuiError(f"{tilde(path)} is not valid TOML: {error}", "Correct it") from None


def settings_file(options: Options) -> Path:
    return options.own_folder("config") / "settings.toml"


def rebound_keys(options: Options) -> dict[str, tuple[str, ...]]:
    """The `[keys.SCOPE]` tables, as the keys of each `scope.action`."""
    path = settings_file(options)
    fault = MemtuiError(
        f"{tilde(path)} holds something other than keys",
        'Write a table such as [keys.index] with lines such as fix = "F"',
    )
    match read_toml(path):
        case {"keys": dict(scopes), **rest} if not rest:
            pass
        case other if other:
            raise fault
        case _:
            return {}
    rebound = {}
    for scope, actions in scopes.items():
        if not isinstance(actions, dict):
            raise fault
        for action, value in actions.items():
            keys = value if isinstance(value, list) else [value]
            if not keys or not all(isinstance(key, str) and key for key in keys):
                raise fault
            named = (key if len(key) == 1 else key.lower() for key in keys)
            rebound[f"{scope}.{action}"] = tuple(named)
    return rebound


def remembered_theme(options: Options) -> str:
    with suppress(MemtuiError):
        path = options.own_folder("state") / "theme"
        return decode(read_bytes(path, limits.CONFIG) or b"", path).strip()
    return ""


def remember_theme(options: Options, name: str) -> None:
    from memtui.core.writes import replace

    replace(make_private(options.own_folder("state")) / "theme", f"{name}\n".encode())
