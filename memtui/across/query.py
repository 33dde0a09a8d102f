"""A search as it is typed: words, and filters that narrow where they are looked for."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal, get_args

from memtui.core import text, times
from memtui.core.errors import MemtuiError
from memtui.core.findings import Store

# What a hit is. Each kind is also the first part of its reference.
Kind = Literal["lcm", "index", "topic", "brief", "memory", "wiki", "scene", "skill"]

STORES: dict[Kind, Store] = {
    "lcm": "lcm",
    "index": "index",
    "topic": "index",
    "brief": "briefs",
    "memory": "sgme",
    "wiki": "sgme",
    "scene": "sgme",
    "skill": "sgme",
}
ROLES = ("user", "assistant", "tool")
# What `in:` takes. Each may also be written without its final s, or with one.
PLACES: dict[str, set[Kind]] = {
    "lcm": {"lcm"},
    "sessions": {"lcm"},
    "index": {"index", "topic"},
    "topics": {"topic"},
    "briefs": {"brief"},
    "sgme": {"memory", "wiki", "scene", "skill"},
    "memory": {"memory"},
    "wiki": {"wiki", "scene"},
    "skills": {"skill"},
}

_FILTER = re.compile(r"(in|role|session|since|until):(.*)", re.IGNORECASE | re.ASCII | re.DOTALL)
_AGO = re.compile(r"(\d{1,4})([mhdw])")
_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_DAYS_BACK = {"today": 0, "yesterday": 1}


@dataclass(frozen=True)
class Query:
    # Lower-cased, and as they were typed.
    words: tuple[str, ...]
    typed: str
    kinds: frozenset[Kind] = frozenset(get_args(Kind))
    role: str | None = None
    session: str | None = None
    # In a block's spelling of time, so that they compare as strings. Both ends count.
    since: str | None = None
    until: str | None = None

    def covers(self, store: Store) -> bool:
        return any(STORES[kind] == store for kind in self.kinds)

    def in_time(self, at: str) -> bool:
        """Something with no time lies in no period."""
        if not at:
            return self.since is None and self.until is None
        return (self.since or at) <= at <= (self.until or at)


def plain_query(typed: str) -> Query:
    """A query in which every word is just a word."""
    if not (words := text.words(typed)):
        raise MemtuiError("There are no words to look for", "Type at least one")
    return Query(tuple(words), " ".join(text.split(typed)))


def parse_query(typed: str) -> Query:
    """Raises a MemtuiError for a bad filter, or when there are no words."""
    words, kinds, filters = [], set[Kind](), dict[str, str]()
    for token in text.split(typed):
        if not (match := _FILTER.fullmatch(token)):
            words.append(token)
        elif (name := match[1].lower()) == "in":
            kinds.update(*map(_place, match[2].lower().split(",")))
        elif filters.setdefault(name, match[2]) != match[2]:
            raise MemtuiError(f"{name}: is given twice", "Keep one of them")
    role, session = filters.get("role"), filters.get("session")
    if role is not None and (role := role.lower()) not in ROLES:
        raise MemtuiError(f'role: does not know "{role}"', f"Use one of {', '.join(ROLES)}")
    if session is not None and not (session := session.removeprefix("lcm:")):
        raise MemtuiError("session: names no session", "Write it as session:s-K3F9Q2ZA")
    if role or session:
        if kinds and "lcm" not in kinds:
            raise MemtuiError("role: and session: apply only to transcripts", "Drop them, or in:")
        kinds = {"lcm"}
    since, until = (_moment(name, filters.get(name)) for name in ("since", "until"))
    if since and until and since > until:
        raise MemtuiError("since: is later than until:", "Swap them")
    plain = plain_query(" ".join(words))
    kept = frozenset(kinds) or plain.kinds
    return Query(plain.words, plain.typed, kept, role, session, since, until)


def _place(name: str) -> set[Kind]:
    for place, kinds in PLACES.items():
        if place.removesuffix("s") == name.removesuffix("s"):
            return kinds
    raise MemtuiError(f'in: does not know "{name}"', f"Use one of {', '.join(PLACES)}")


def _moment(name: str, written: str | None) -> str | None:
    """A time in the user's zone unless it names one. `until:` a day includes that day."""
    if written is None:
        return None
    spelt, now = written.lower().replace("/", "-"), times.now().astimezone()
    try:
        if ago := _AGO.fullmatch(spelt):
            moment = now - timedelta(seconds=int(ago[1]) * _SECONDS[ago[2]])
        elif "t" in spelt and spelt not in _DAYS_BACK:
            moment = datetime.fromisoformat(spelt.upper())
        else:
            back = _DAYS_BACK.get(spelt)
            day = date.fromisoformat(spelt) if back is None else now.date() - timedelta(back)
            moment = datetime.combine(day, time.max if name == "until" else time.min)
        return times.stamp(moment, "milliseconds")
    except (ValueError, OverflowError):
        raise MemtuiError(
            f'{name}: cannot read "{written}" as a time',
            "Write 2026-11-09, 2026-11-09T14:30, today, yesterday, or an age such as 3h or 2d",
        ) from None
