"""What needs a person's attention, and what they can do about it."""

from dataclasses import dataclass, field
from typing import Literal

Store = Literal["sgme", "lcm", "index", "briefs"]
Severity = Literal["error", "warning"]

STORE_NAMES: dict[Store, str] = {
    "sgme": "SGME",
    "lcm": "Sessions",
    "index": "Index",
    "briefs": "Briefs",
}


@dataclass(frozen=True)
class Call:
    """A tool with its arguments, ready to run on a key."""

    label: str  # what it does, in a few lower-case words: "refine now"
    command: str  # as the registry knows it: "sgme refine"
    args: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    """`ref` names the item concerned; docs/architecture.md lists the kinds of reference."""

    store: Store
    severity: Severity
    message: str
    fix: str = ""
    ref: str = ""
    step: Call | None = None
