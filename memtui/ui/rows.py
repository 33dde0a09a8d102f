"""Rows of styled text: measuring, cutting and wrapping them by terminal cells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, takewhile

from rich.cells import cell_len, chop_cells, set_cell_size

from memtui.core import text, view

Bit = tuple[str, str]  # text, and the name of its meaning in `Ink`
Row = Sequence[Bit]

_HANGING = re.compile(r" *(?:[-*•] |\d+\. )?")
# A longer line is split when it is loaded, so that wrapping never costs more than a screen.
_LONGEST_LINE = 4000
_LONGEST_LABEL = 16
_LONGEST_HIDDEN = 1024
_PIECE = 1 << 16


def width_of(row: Row) -> int:
    return sum(cell_len(part) for part, _ in row)


def fit(row: Row, width: int) -> list[Bit]:
    """Exactly `width` cells, safe to send. All that is drawn passes through here."""
    fitted: list[Bit] = []
    left = width
    parts = [(_flat(part), style) for part, style in row if part]
    for number, (part, style) in enumerate(parts, 1):
        cells = cell_len(part[: left * 4 + 4])
        if cells > left or (cells == left and number < len(parts)):
            if left > 0:
                fitted.append((set_cell_size(part[: left * 4], left - 1) + "…", style))
            return fitted
        fitted.append((part, style))
        left -= cells
    return [*fitted, (" " * left, "")] if left > 0 else fitted


def _flat(part: str) -> str:
    return text.clean(part).replace("\n", " ").replace("\t", " ")


def column(part: str, width: int, style: str = "") -> Bit:
    """A padded column, with a space after it."""
    return "".join(bit for bit, _ in fit([(part, style)], width)) + " ", style


def spread(left: Row, right: Row, width: int) -> list[Bit]:
    """One part at each end. The left one is cut if there is no room for both."""
    room = width - width_of(right) - 1
    if not right or room < width // 3:
        return list(left)
    return [*fit(left, room), (" ", ""), *right]


def lit_up(row: Row, words: Sequence[str]) -> Row:
    """A clean row, with the words of a search marked."""
    return [(bit, own or style) for part, style in row for bit, own in view.highlight(part, words)]


def wrap(row: Row, width: int) -> list[Row]:
    """Break a clean row at spaces. Later lines hang under an indent, bullet or label."""
    plain = "".join(part for part, _ in row)
    if width < 4 or cell_len(plain) <= width:
        return [row]
    indent = min(_hanging(row, plain), width // 2)
    lines: list[Row] = []
    start = 0
    while start < len(plain):
        margin = indent if lines else 0
        room = width - margin
        end = start + max(1, len(chop_cells(plain[start : start + room * 2], room)[0]))
        if end < len(plain) and (space := plain.rfind(" ", start, end + 1)) > max(start, indent):
            word = plain[space + 1 : space + width + 1].partition(" ")[0]
            if space > (start + end) // 2 or (word.isascii() and len(word) <= width - indent):
                end = space
        lines.append([(" " * margin, ""), *_between(row, start, end)])
        start = end + (plain[end : end + 1] == " ")
    return lines


def _hanging(row: Row, plain: str) -> int:
    starts = accumulate(part for part, _ in takewhile(lambda bit: bit[1], row))
    if labels := [label for label in starts if label[-1:] == " " and len(label) <= _LONGEST_LABEL]:
        return cell_len(labels[-1])
    bullet = _HANGING.match(plain)
    return bullet.end() if bullet else 0


def _between(row: Row, start: int, end: int) -> Iterator[Bit]:
    for part, style in row:
        if start < len(part) and end > 0:
            yield part[max(0, start) : end], style
        start, end = start - len(part), end - len(part)


def split_lines(bits: Iterable[Bit]) -> list[Row]:
    """Clean bits as one row a line."""
    rows: list[list[Bit]] = [[]]
    for part, style in bits:
        for number, line in enumerate(part.split("\n")):
            if number:
                rows.append([])
            line = line.expandtabs(4)
            rows[-1].append((line[:_LONGEST_LINE], style))
            for start in range(_LONGEST_LINE, len(line), _LONGEST_LINE):
                rows.append([(line[start : start + _LONGEST_LINE], style)])
    return list(rows)


def safe_cut(stored: str, place: int, step: int) -> int:
    """The nearest place that is not inside what `clean` hides: half a key would show."""
    while 0 < place < len(stored):
        left = stored[max(0, place - _LONGEST_HIDDEN) : place]
        right = stored[place : place + _LONGEST_HIDDEN]
        if text.clean(left) + text.clean(right) == text.clean(left + right):
            break
        place += step
    return max(0, place)


def clean_pieces(stored: str) -> Iterator[Bit]:
    """A long text in steps so short that a thread which takes them holds up no key."""
    start = 0
    while start < len(stored):
        end = safe_cut(stored, start + _PIECE, 1)
        yield text.clean(stored[start:end]), ""
        start = end


def from_lines(lines: Iterable[view.Line]) -> list[Row]:
    return [row for line in lines for row in split_lines(view.spans(line))]


def paragraph(stored: str, width: int, style: str = "") -> list[Row]:
    lines = split_lines([(text.clean(stored), style)])
    return [row for line in lines for row in wrap(line, width)]


def gauge(used: int, budget: int, width: int) -> list[Bit]:
    """A bar of the budget, with what is over it past a mark."""
    scale = (width - 1) / max(used, budget, 1)
    within, edge = round(min(used, budget) * scale), round(budget * scale)
    return [
        ("█" * within, "accent"),
        ("░" * (edge - within), "frame"),
        ("▏", "dim"),
        ("▒" * (width - 1 - edge), "warn"),
    ]


def sparkline(values: Sequence[float], width: int) -> list[Bit]:
    """The newest values, on the right. Steady ones sit halfway up."""
    recent = list(values)[-width:]
    top = max([*recent, 2 * sum(recent) / (len(recent) or 1)]) or 1
    bars = "".join("▁▂▃▄▅▆▇█"[round(value / top * 7)] for value in recent)
    return [("▁" * (width - len(bars)), "frame"), (bars, "accent")]
