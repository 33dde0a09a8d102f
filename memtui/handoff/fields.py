"""A brief's fields as arguments, with the cell's limits. Too much is refused, never cut."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from memtui.core import text
from memtui.core.tool import Input
from memtui.handoff.brief import RESERVED_IDS, clean_id, list_items

_MOST_ITEMS = 40


def _within(value: str, limit: int, subject: str = "is") -> str:
    value = text.trim(value)
    if len(value) > limit:
        raise ValueError(
            f"{subject} {len(value):,} characters long; shorten it to {limit:,}, "
            "and keep the detail in a file that the brief names"
        )
    return value


def _topic(value: str) -> str:
    if not text.trim(value):
        raise ValueError("is blank; say what the work is about")
    return _within(value, 300)


def _items(value: object) -> list[str]:
    """One text where a list belongs is a list of one, which the cell would drop."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    if len(items) > _MOST_ITEMS:
        raise ValueError(f"has {len(items):,} items; keep the {_MOST_ITEMS} that matter most")
    return [_within(item, 500, "has an item that is") for item in list_items(items)]


def _new_id(value: str) -> str:
    if not text.trim(value):
        return ""
    id = clean_id(value)
    if id is None:
        raise ValueError("must be 1 to 80 letters, digits, -, _ or .")
    if id in RESERVED_IDS:
        raise ValueError(f'"{id}" is reserved; choose another, or leave it out')
    return id


Topic = Annotated[str, AfterValidator(_topic)]
Paragraph = Annotated[str, Input.PROSE, AfterValidator(lambda value: _within(value, 4000))]
Items = Annotated[list[str], BeforeValidator(_items)]
NewId = Annotated[str, AfterValidator(_new_id)]

DESCRIPTIONS = {
    "topic": "What the work is about, in one line",
    "work_in_progress": "Where the work stands",
    "decisions_made": "What is settled",
    "active_state_files": "The files in play",
    "key_assumptions": "What is taken for granted",
    "open_questions": "What is still undecided",
    "dead_ends": "What failed, and should not be tried again",
    "next_step": "The first thing that the next session should do",
}
