"""Care signals and other events in plain English."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memtui.core import text

# The server's own advice, which is Chinese, and its bookkeeping.
_LEFT_OUT = {"suppress_hint", "hint", "note"}


class Description(NamedTuple):
    kind: str  # a word or two: "todo due"
    summary: str  # one clean line
    details: list[tuple[str, str]]  # the payload as labels and values, not yet cleaned


def describe(event_type: str, source: str | None, payload: Mapping[str, Any]) -> Description:
    details = [
        (name.replace("_", " "), _spell(value))
        for name, value in payload.items()
        if name not in _LEFT_OUT and value not in (None, "", [])
    ]
    names = {"anomaly_warn": "warning", "memory_updated": "refined"}
    kind = names.get(event_type) or event_type.removeprefix("care_").replace("_", " ")
    summary = _summary(event_type, source, payload)
    summary = summary or ", ".join(f"{label} {value}" for label, value in details)
    return Description(text.preview(kind, 24), text.preview(summary, 400), details)


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _summary(event_type: str, source: str | None, payload: Mapping[str, Any]) -> str:
    match event_type, source, payload:
        case "care_todo_due", _, {"content": str(content), "stale_days": int(days)}:
            return f"{content} (no progress for {text.count(days, 'day')})"
        case "care_overwork", _, {"focus_count": int(count)}:
            return f"{text.count(count, 'thing')} in focus in one day"
        case "care_daily", _, _:
            return "time for the daily check-in"
        case "memory_updated", _, {"memories_count": int(count)}:
            return f"a session gave {text.count(count, 'memory', 'memories')}"
        case "memory_updated", _, {"created": list(new), "updated": list(changed)}:
            return f"{text.count(len(new), 'scene')} made, {len(changed)} updated"
        case "anomaly_warn", "health", {"llm_available": False}:
            return f"the model is down ({payload.get('llm_error') or 'no reason given'})"
        case "anomaly_warn", "health", {"stalled_hours": float(hours) | int(hours)}:
            return f"nothing has been refined for {hours:.0f} h"
        case "anomaly_warn", "health", _:
            return "nothing has been refined yet"
        case "anomaly_warn", "vector", _:
            return f"embeddings are down ({payload.get('error')}), so search uses keywords only"
        case "anomaly_warn", "care_consume", _:
            return "a signal was claimed with a shared key, so no agent is named for it"
        case "anomaly_warn", "refine_cost", _:
            return f"a refinement fell back on a paid model ({payload.get('provider')})"
        case _, _, {"content": str(words)} | {"message": str(words)} | {"note": str(words)}:
            return words
    return ""
