"""Reading a file of JSON with comments."""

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
        raise MemtuiError(f"{name} nests over {limits.NESTING} deep", "Flatten it") from None
    except pyjson5.Json5Exception as error:
        if "No JSON data" in str(error.message):
            return {}
        near = re.search(r"near (\d+)", str(error.message))
        line = source.count("\n", 0, int(near[1]) - 1 if near else len(source)) + 1
        raise MemtuiError(
            f"{name} is not valid JSON near line {line}",
            "Look there for a missing comma, quote or bracket",
        ) from None
    if not isinstance(value, dict):
        raise MemtuiError(f"{name} does not hold an object", "Put its sections inside { }")
    return value
