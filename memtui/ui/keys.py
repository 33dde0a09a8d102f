"""An action declares its key once. Dispatch, the footer, `?` and the reference all read that."""

from collections.abc import Callable, Coroutine, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from textual.keys import Keys

F = TypeVar("F", bound=Callable[..., object])

_EDITING = {"space", "home", "end", "left", "right", "backspace", "delete"}
_SHOWN = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup"}
_SHOWN |= {"up": "↑", "down": "↓", "left": "←", "right": "→"}


@dataclass(frozen=True)
class Action:
    name: str  # `scope.method`, as the settings file names it
    keys: tuple[str, ...]
    label: str
    help: str
    when: Callable[[Any], object] | None
    method: str


def action(
    keys: str, label: str = "", when: Callable[[Any], object] | None = None
) -> Callable[[F], F]:
    """Bind a method to space-separated keys, while `when(self)` holds.

    The docstring is the help. With a `label` the key is in the footer too. The class names its
    scope in `SCOPE`, and a subclass may override the method without binding it again.
    """

    def bind(method: F) -> F:
        method.__dict__["binding"] = (tuple(keys.split()), label, method.__doc__ or "", when)
        return method

    return bind


def declared(owner: type) -> Iterator[Action]:
    """The actions that this very class declares."""
    for name, member in vars(owner).items():
        if binding := getattr(member, "__dict__", {}).get("binding"):
            keys, label, help_text, when = binding
            scope = owner.SCOPE  # type: ignore[attr-defined]
            yield Action(f"{scope}.{name}", keys, label, help_text, when, name)


@cache
def _inherited(owner: type) -> list[Action]:
    ours = (base for base in owner.__mro__ if base.__module__.startswith("memtui."))
    return [found for base in ours for found in declared(base)]


async def finish(outcome: object) -> None:
    """Wait for what an action answered, if it is one that has to be waited for."""
    if isinstance(outcome, Coroutine):
        await outcome


def exists(key: str) -> bool:
    """Whether a terminal could send a key of this name."""
    base = key.rpartition("+")[2]
    if "alt+" in key:  # most send it as esc and a key
        return False
    return len(key) == 1 or len(base) == 1 or base in {known.value for known in Keys}


def shown(key: str) -> str:
    return _SHOWN.get(key, key)


@dataclass(frozen=True)
class Bound:
    action: Action
    keys: tuple[str, ...]
    run: Callable[[], object]


class Keymap:
    def __init__(self, rebound: Mapping[str, tuple[str, ...]]) -> None:
        typed = {"esc": "escape", " ": "space", "return": "enter"}
        self.rebound = {
            name: tuple(typed.get(key, key) for key in keys) for name, keys in rebound.items()
        }

    def active(self, *owners: tuple[object, bool]) -> Iterator[Bound]:
        """What works now. A key goes to the first owner that wants it.

        Each owner comes with whether the user is typing, so that characters are no keys to it.
        """
        taken: set[str] = set()
        for owner, typing in owners:
            for found in _inherited(type(owner)):  # type: ignore[arg-type]
                keys = tuple(
                    key
                    for key in self.rebound.get(found.name, found.keys)
                    if key not in taken and not (typing and (len(key) == 1 or key in _EDITING))
                )
                if keys and (found.when is None or found.when(owner)):
                    taken.update(keys)
                    yield Bound(found, keys, getattr(owner, found.method))

    def key(self, name: str, default: str) -> str:
        """The first key of an action, for a hint inside a pane."""
        return shown(self.rebound.get(name, (default,))[0])
