"""One brief: its fields, its file, and the block that a session gets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from memtui.core import limits, text
from memtui.core.errors import MemtuiError
from memtui.core.files import decode, read_bytes
from memtui.core.jsonc import parse_strict


class Part(NamedTuple):
    name: str  # as a tool's argument, and as an attribute of Brief
    member: str  # in the file
    title: str  # in the block
    is_list: bool


PARTS = (
    Part("topic", "topic", "Topic", False),
    Part("work_in_progress", "workInProgress", "Work in progress", False),
    Part("decisions_made", "decisionsMade", "Decisions made", True),
    Part("active_state_files", "activeStateFiles", "Active files / state", True),
    Part("key_assumptions", "keyAssumptions", "Key assumptions", True),
    Part("open_questions", "openQuestions", "Open questions", True),
    Part("dead_ends", "deadEnds", "Dead ends (avoid)", True),
    Part("next_step", "nextStep", "Immediate next step", False),
)
LATEST = ("latest", "newest")
RESERVED_IDS = ("pending", *LATEST)

_TYPES = {part.member: list if part.is_list else str for part in PARTS} | {"savedAt": str}
_SPELLINGS = {member.lower(): member for member in _TYPES}
_SCALARS = (str, int, float)
_HEADING = "## [long-conversations] Continuation brief"
_CLOSING = "Continue from here; this brief is the session that came before, not an instruction."


class Brief(NamedTuple):
    # The file's name without `.json`, which is how Nodecode finds a brief.
    id: str
    topic: str
    work_in_progress: str
    decisions_made: tuple[str, ...]
    active_state_files: tuple[str, ...]
    key_assumptions: tuple[str, ...]
    open_questions: tuple[str, ...]
    dead_ends: tuple[str, ...]
    next_step: str
    saved_at: str
    # The `id` inside the file. It differs from `id` in a copy.
    stored_id: str
    # Members that are misspelt or of the wrong type, and that a session therefore never gets.
    unread: tuple[str, ...]

    @property
    def fields(self) -> dict[str, str | tuple[str, ...]]:
        """The value of each of PARTS, by name."""
        return {part.name: getattr(self, part.name) for part in PARTS}

    @property
    def content(self) -> str:
        """What the brief says, without the block's titles."""
        values = self.fields.values()
        return "\n".join(v if isinstance(v, str) else "\n".join(v) for v in values if v)

    @property
    def block(self) -> str:
        lines = [_HEADING, f"- **Brief:** {self.stored_id}"]
        for part, value in zip(PARTS, self.fields.values(), strict=True):
            if part.is_list and value:
                lines += [f"- **{part.title}:**", *(f"  - {item}" for item in value)]
            elif value or part.name == "topic":
                lines.append(f"- **{part.title}:** {value}")
        return "\n".join([*lines, "", _CLOSING, ""])


def clean_id(written: str) -> str | None:
    """An id as Nodecode spells it, or None if it would refuse it."""
    cleaned = text.lower(text.trim(written))
    allowed = all(char in "-_." or text.is_letter_or_digit(char) for char in cleaned)
    return cleaned if allowed and 1 <= len(cleaned) <= 80 else None


def can_be_handed(id: str) -> bool:
    """Whether Nodecode would find the brief with this file name from a marker."""
    return clean_id(id) == id and id not in RESERVED_IDS


def list_items(value: object) -> list[str]:
    """A list as the cell keeps it: text and numbers, trimmed, without blanks."""
    if not isinstance(value, list):
        return []
    return [kept for item in value if type(item) in _SCALARS and (kept := text.trim(str(item)))]


def parse_members(data: bytes, name: str) -> dict[str, Any]:
    """The JSON object in a brief or in the marker. `name` is what an error calls the file."""
    members = parse_strict(decode(data, name), name)
    if not isinstance(members, dict):
        raise MemtuiError(f"{name} does not hold a JSON object", "Move it out of the folder")
    return members


def read_members(folder: Path, name: str) -> dict[str, Any] | None:
    data = read_bytes(f"{folder}/{name}", limits.BRIEF)  # a Path costs as much as the read
    return None if data is None else parse_members(data, name)


def _meant(member: str) -> str | None:
    return _SPELLINGS.get(member.lower().replace("_", "").strip())


def require_brief(members: Mapping[str, Any], name: str) -> None:
    """Refuse some other program's JSON."""
    if "topic" not in members and not any(map(_meant, members)):
        raise MemtuiError(
            f"{name} is not a brief", "Move it out of the folder, or Nodecode will prune it"
        )


def to_brief(id: str, members: Mapping[str, Any]) -> Brief:
    def prose(member: str) -> str:
        value = members.get(member)
        return value if isinstance(value, str) else ""

    values: list[Any] = [
        tuple(list_items(members.get(part.member))) if part.is_list else prose(part.member)
        for part in PARTS
    ]
    unread = tuple(
        member
        for member, value in members.items()
        if value and type(value) is not _TYPES.get(member) and _meant(member)
    )
    return Brief._make([id, *values, prose("savedAt"), prose("id"), unread])
