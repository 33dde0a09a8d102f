"""What makes one line an entry of the index, by the cell's rules and under its codes."""

import re
from typing import NamedTuple

from memtui.core import text
from memtui.core.findings import Severity
from memtui.core.sections import ShaperSettings

ARROW = "→"
SHAPE = f"k1,k2,k3,k4,k5 {ARROW} topic.md"

_BLANK_RUN = re.compile(r"[ \t\r\n\f]+")
_OTHER_ARROW = re.compile(r"(?<!-)-+>|(?<!=)=+>|[⟶⇒➔➜➝➞]")
_BULLET = re.compile(r"^(?:[-*+•]|\d+[.)]) ")
_WIDE_COMMA = re.compile("[，、]")
_BARE_NAME = "Point to a bare .md name inside the topics folder"


class Problem(NamedTuple):
    code: str
    severity: Severity
    message: str
    fix: str
    # The whole entry once mended, where the fix is certain. "" removes the entry.
    mended: str | None = None
    line: int | None = None
    # The topic file that a problem with no line is about.
    topic: str = ""


def is_ignored(line: str) -> bool:
    line = text.trim(line)
    return line.startswith("#") or not line.strip("§═=")


def collapse(line: str) -> str:
    if line.isprintable() and "  " not in line:
        return line.strip(" ")
    return _BLANK_RUN.sub(" ", line).strip(" ")


def target_of(entry: str) -> str:
    """The file that an entry names, or means to name behind the wrong kind of arrow."""
    if ARROW in entry:
        return entry.partition(ARROW)[2].strip(" ")
    *before, last = _OTHER_ARROW.split(entry)
    return last.strip(" ") if before else ""


def judge(entry: str, settings: ShaperSettings) -> Problem | None:
    """The first thing wrong with a collapsed entry. An error is what the cell would refuse."""
    if refusal := _refusal(entry, settings):
        code, message, fix = refusal
        return Problem(code, "error", message, fix, _mend(entry, code, settings))
    target = target_of(entry)
    if "/" in target or "\\" in target or ARROW in target:
        mended = _mend(entry, "target-has-path", settings)
        return Problem("target-has-path", "warning", "the target has a path", _BARE_NAME, mended)
    return None


def judge_typed(line: str, settings: ShaperSettings) -> Problem | None:
    """Why memtui would refuse to write this line as an entry. It reads no file."""
    entry = collapse(line)
    problem = judge(entry, settings)
    if problem is None and is_ignored(entry):
        message = "a line that starts with # is a comment and would be ignored"
        return Problem("ignored", "error", message, "Remove the #")
    return problem and problem._replace(severity="error")


def _refusal(entry: str, settings: ShaperSettings) -> tuple[str, str, str] | None:
    if not entry:
        return "empty", "the entry is empty", f"Write it as {SHAPE}"
    if len(entry) > settings.verbose_chars:
        message = f"{len(entry):,} characters, over the limit of {settings.verbose_chars:,}"
        return "too-long", message, "Keep the keywords and move the detail to the topic file"
    head, arrow, target = entry.partition(ARROW)
    if arrow:
        return _keywords_refusal(head, settings) or _target_refusal(target.strip(" "))
    if "->" in entry:
        return "ascii-arrow", f"use the Unicode arrow {ARROW}", f"Replace -> with {ARROW}"
    commas, words = entry.count(","), entry.count(" ") + 1
    if commas / words < 0.5:
        message = f"reads as prose, with {text.count(commas, 'comma')} in "
        fix = f"Route the sentence to a topic file, and point to it as {SHAPE}"
        return "prose", message + text.count(words, "word"), fix
    return "no-arrow", f"there is no {ARROW}", f"Write it as {SHAPE}"


def _keywords_refusal(head: str, settings: ShaperSettings) -> tuple[str, str, str] | None:
    keywords = [keyword for part in head.split(",") if (keyword := part.strip(" "))]
    least, most = settings.min_keywords, settings.max_keywords
    if not least <= len(keywords) <= most:
        message = f"{text.count(len(keywords), 'keyword')}; an entry carries {least} to {most}"
        if len(keywords) > most:
            return "too-many-keywords", message, f"Drop {len(keywords) - most}, or split the entry"
        fix = f"Add {least - len(keywords)} before the arrow, separated by ASCII commas"
        return "too-few-keywords" if keywords else "no-keywords", message, fix
    for keyword in keywords:
        if " " in keyword:
            fix = "Separate its words with a comma, or join them with -"
            return "keyword-has-space", f'the keyword "{keyword}" has a space', fix
    return None


def _target_refusal(target: str) -> tuple[str, str, str] | None:
    if not target:
        return "no-target", "nothing follows the arrow", _BARE_NAME
    if target[0] in "/~":
        return "absolute-target", "the target is an absolute path", _BARE_NAME
    if len(target) < 4 or target[-3:].lower() != ".md":
        return "target-not-md", "the target does not end in .md", _BARE_NAME
    if " " in target:
        return "target-has-space", "the target has a space", "Name the topic file without spaces"
    if "//" in target or target.lower().endswith("/.md"):
        return "bad-target", "the target is not a file name", _BARE_NAME
    return None


def _mend(entry: str, code: str, settings: ShaperSettings) -> str | None:
    """The entry without its slips of typing, if that leaves no doubt about what was meant."""
    mended = entry
    if ARROW not in entry:
        parts = _OTHER_ARROW.split(entry)
        if len(parts) != 2:
            return None
        mended = ARROW.join(parts)
    head, _, target = mended.partition(ARROW)
    head = _WIDE_COMMA.sub(",", _BULLET.sub("", head))
    mended = f"{head.strip()} {ARROW} {target.strip().removeprefix('./')}"
    if mended == entry:
        return None
    left = _refusal(mended, settings)
    # A sentence may hold -> too, so only a list of keywords gets its arrow while faults remain.
    is_entry = code == "ascii-arrow" and " " not in head.replace(", ", ",").strip()
    return mended if left is None or (is_entry and mended.lower().endswith(".md")) else None
