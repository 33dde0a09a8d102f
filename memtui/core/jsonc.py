"""Reading JSON, with comments or without, under the one limit on nesting."""

import json
import re
from pathlib import Path
from typing import Any

import pyjson5

from memtui.core import limits
from memtui.core.errors import MemtuiError
from memtui.core.files import decode, read_bytes, tilde


def read_object(path: Path) -> dict[str, Any] | None:
    """The file's top-level object, or None if there is no file.

    An error gives the line and never the text, which may be a key.
    """
    data = read_bytes(path, limits.CONFIG)
    if data is None:
        return None
    source, name = decode(data, tilde(path)), tilde(path)
    try:
        value = pyjson5.decode(source, maxdepth=limits.NESTING)
    except pyjson5.Json5NestingTooDeep:
        raise _too_deep(name) from None
    except pyjson5.Json5Exception as error:
        if "No JSON data" in str(error.message):
            return {}
        near = re.search(r"near (\d+)", str(error.message))
        raise _invalid(name, source, int(near[1]) - 1 if near else len(source)) from None
    if not isinstance(value, dict):
        raise MemtuiError(f"{name} does not hold an object", "Put its sections inside { }")
    return value


def parse_strict(source: str, name: str) -> Any:
    """JSON without comments. `name` is what an error calls it."""
    try:
        value = json.loads(source)
    except RecursionError:
        raise _too_deep(name) from None
    except json.JSONDecodeError as error:
        raise _invalid(name, source, error.pos) from None
    except ValueError:
        raise MemtuiError(f"{name} holds a number that is too long", "Put it in quotes") from None
    if source.count("[") + source.count("{") > limits.NESTING and _depth(value) > limits.NESTING:
        raise _too_deep(name)
    return value


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while nests := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [x for nest in nests for x in (nest.values() if isinstance(nest, dict) else nest)]
    return depth


def _too_deep(name: str) -> MemtuiError:
    return MemtuiError(f"{name} nests over {limits.NESTING} deep", "Flatten it")


def _invalid(name: str, source: str, position: int) -> MemtuiError:
    line = source.count("\n", 0, position) + 1
    return MemtuiError(
        f"{name} is not valid JSON near line {line}",
        "Look there for a missing or stray comma, quote or bracket",
    )
