"""Text for a person, with meanings instead of colours. Each front end paints it its own way."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from memtui.core import text, times

Style = Literal["", "dim", "strong", "ok", "warn", "error", "ref", "match"]


class Span(NamedTuple):
    """A span in the style `ref` holds a reference that the dashboard can open."""

    text: str
    style: Style = ""


class When(NamedTuple):
    """A stored time: local for a person, as stored for a model."""

    stamp: str | None


# A line may hold LF. A bare string is a whole line with no style.
Line = str | Sequence[str | Span | When]


def spans(line: Line, *, utc: bool = False) -> list[Span]:
    """The line as it is safe to show."""
    shown = []
    for part in [line] if isinstance(line, str | Span | When) else line:
        if isinstance(part, When):
            part = Span(part.stamp or "" if utc else times.local(part.stamp), "dim")
        elif isinstance(part, str):
            part = Span(part)
        shown.append(Span(text.clean(part.text), part.style))
    return shown


def plain(lines: Iterable[Line], *, utc: bool = False) -> str:
    return "\n".join("".join(span.text for span in spans(line, utc=utc)) for line in lines)


def excerpt(stored: str, words: Sequence[str], width: int = 160) -> str:
    """One clean line of `stored` that shows the first of the lower-cased `words` in context."""
    stored = text.redact(stored)  # before any cut, which could leave half of a key behind
    start = text.lower(stored).find(words[0]) if words else 0
    if start <= width // 4:
        return text.preview(stored, width)
    before = " ".join(text.clean(stored[max(0, start - 1024) : start + width * 4 + 512]).split())
    found = text.lower(before).find(words[0])
    return "…" + text.preview(before[max(0, found - width // 8) :], width - 1)


def highlight(shown: str, words: Sequence[str]) -> Iterator[Span]:
    """Split clean text so that each of the lower-cased `words` is a span in the style `match`."""
    end = 0
    if words:
        pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
        for match in re.finditer(pattern, text.lower(shown)):
            yield Span(shown[end : match.start()])
            yield Span(shown[match.start() : match.end()], "match")
            end = match.end()
    yield Span(shown[end:])
