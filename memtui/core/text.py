"""Nodecode's rules for text, and what makes stored text safe to show."""

import json
import re
from collections.abc import Iterable

BLANKS = " \t\r\n"
MASK = "[hidden key]"

_WORD = re.compile(r"[^ \t\r\n]+")
# The characters for which str.lower() departs from Nodecode's rule.
_UNLIKE_LOWER = re.compile(
    "([\u0130\u01c5\u01c8\u01cb\u01f2\u03a3\u03f4\u1e9e\u1f88-\u1f8f\u1f98-\u1f9f\u1fa8-\u1faf"
    "\u1fbc\u1fcc\u1ffc\u2126\u212a\u212b\u2160-\u216f\u24b6-\u24cf])"
)
_COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]|\r(?=\n)")
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_SPACING = "\r\x0b\x0c\x85\u2028\u2029"
_RESPELL = re.compile(r"\\\\|\\u(00..)|([\x7f-\x9f])|[\ud800-\udfff]")
_secrets: list[str] = []


def trim(text: str) -> str:
    return text.strip(BLANKS)


def lower(text: str) -> str:
    """Lower-case one letter at a time, and only a letter that maps back. Keeps the length."""
    if text.isascii() or not _UNLIKE_LOWER.search(text):
        return text.lower()
    parts = _UNLIKE_LOWER.split(text)
    parts[::2] = [part.lower() for part in parts[::2]]
    parts[1::2] = ["σ" if letter == "Σ" else letter for letter in parts[1::2]]
    return "".join(parts)


def is_letter_or_digit(char: str) -> bool:
    return char.isalpha() or char.isdecimal()


def split(query: str) -> list[str]:
    return _WORD.findall(query)


def words(query: str) -> list[str]:
    """The lower-cased words of a query."""
    return split(lower(query))


def holds(text: str, query_words: Iterable[str]) -> bool:
    """Whether every word is in the text, literally and in any case."""
    lowered = lower(text)
    return all(word in lowered for word in query_words)


def json_line(value: object) -> bytes:
    """One line of JSON as Nodecode writes it. A lone surrogate, which it refuses, is replaced."""

    def respell(match: re.Match[str]) -> str:
        if match[1] or match[2]:
            return f"\\u{(match[1] or f'{ord(match[2]):04x}').upper()}"
        return match[0] if match[0] == "\\\\" else "\ufffd"

    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _RESPELL.sub(respell, text).encode() + b"\n"


def hide(secret: str) -> None:
    """Keep `secret` out of all that this process shows from now on."""
    if len(secret) >= 4 and secret not in _secrets:  # anything shorter is part of most words
        _secrets[:] = sorted([*_secrets, secret], key=len, reverse=True)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, MASK)
    return text


def without_keys(text: str) -> str:
    """For text that is about to be lower-cased or split, after which no key could be hidden."""
    return redact(text).replace(MASK, " ")


def clean(text: str) -> str:
    """Text with no keys and no codes that a terminal would act on. Keeps LF and tab."""
    if not text.isprintable():
        text = _COLOUR.sub("", text)
        text = _CONTROL.sub(lambda match: " " if match[0] in _SPACING else "\ufffd", text)
    return redact(text)


def head(text: str, chars: int) -> str:
    """The clean start of a text, at a cost that does not grow with the rest."""
    start = clean(text[:chars])
    if len(text) <= chars:
        return start
    # The cut may have gone through a key, so what is just before it must not show.
    return start[: max(0, len(start) - max(map(len, _secrets), default=0))] + "…"


def preview(text: str, width: int = 160) -> str:
    """One clean line of at most `width` characters."""
    line = " ".join(head(text, width * 8 + 512).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def and_more(number: int) -> str:
    """What follows the first of `number` things."""
    return f" (and {number - 1:,} more)" if number > 1 else ""


def size(bytes_: float) -> str:
    for unit in ("B", "kB", "MB"):
        if bytes_ < 999.5:
            return (
                f"{bytes_:.1f} {unit}" if bytes_ < 9.95 and unit != "B" else f"{bytes_:.0f} {unit}"
            )
        bytes_ /= 1000
    return f"{bytes_:.1f} GB"
