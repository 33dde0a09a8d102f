"""All that the command line prints, without keys or codes that a terminal would act on."""

import json
import os
import re
import sys
from collections.abc import Iterable
from typing import TextIO

from memtui.core import text
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.view import Line, Span, Style, plain, spans

_SGR: dict[Style, str] = {
    "dim": "2",
    "strong": "1",
    "ok": "32",
    "warn": "33",
    "error": "1;31",
    "ref": "36",
    "match": "1;4;33",
}
_NOT_ASCII = re.compile("[^\n -~]")


def write(stream: TextIO, content: str) -> None:
    """Write whole lines. A reader that has left, as `head` does, is no fault."""
    try:
        stream.write(content if content.endswith("\n") or not content else content + "\n")
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or exit would flush again
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise from_os_error(error, "The output") from error


def show(lines: Iterable[Line], stream: TextIO) -> None:
    if stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        write(stream, "\n".join("".join(map(_painted, spans(line))) for line in lines))
    else:
        write(stream, plain(lines))


def _painted(span: Span) -> str:
    return f"\x1b[{_SGR[span.style]}m{span.text}\x1b[0m" if span.style else span.text


def show_json(value: object) -> None:
    """The value exactly, apart from keys. What a terminal would act on is escaped."""
    indent = 2 if sys.stdout.isatty() else None
    written = json.dumps(_without_keys(value), ensure_ascii=False, indent=indent)
    write(sys.stdout, written if written.isprintable() else _NOT_ASCII.sub(_escaped, written))


def _escaped(match: re.Match[str]) -> str:
    char = match[0]
    if "\ud800" <= char <= "\udfff":  # strict parsers refuse a lone surrogate
        return "\ufffd"
    return char if char.isprintable() else json.dumps(char)[1:-1].replace("\x7f", "\\u007f")


def _without_keys(value: object) -> object:
    if isinstance(value, dict):
        return {text.redact(key): _without_keys(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_keys(item) for item in value]
    return text.redact(value) if isinstance(value, str) else value


def warn(cautions: Iterable[str]) -> None:
    show([[Span("warning: ", "warn"), caution] for caution in cautions], sys.stderr)


def refuse(error: MemtuiError) -> None:
    show([[Span("memtui: ", "error"), str(error)]], sys.stderr)
