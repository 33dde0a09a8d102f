"""The stand-in's memories, raw sessions, wiki pages and skills."""

import hashlib
import re

from memtui.demo.standin.routing import Call, Failure, Route, pick, without
from memtui.demo.standin.store import Json, Session, stamp
from memtui.sgme import transcript


def memories(call: Call) -> Json:
    statuses = call.values.get("status", "active").split(",")
    dimensions = set(filter(None, call.values.get("dimensions", "").split(",")))
    found = [
        without(memory, "rejected_at reject_reason")
        for memory in reversed(call.store.memories.values())
        if memory["status"] in statuses and dimensions <= set(memory["dimensions"])
    ]
    return call.page(sorted(found, key=lambda memory: memory["updated_at"], reverse=True))


def memory(call: Call) -> Json:
    stored = call.item(call.store.memories)
    ref = stored["source_ref"]
    sources = [{"source_ref": ref, "source_type": "session"}] if ref else []
    whole = without(stored, "source_ref") | dict.fromkeys(("ttl_days", "agent_tag"))
    whole |= {"tags": stored["dimensions"], "content_seg": stored["content"], "sources": sources}
    whole |= {"time_velocity": "static", "prompt_version": "stand-in"}
    return {"memory": whole, "sources": sources, "archive_chain": []}


def reject(call: Call) -> Json:
    stored = call.item(call.store.memories)
    reason = call.values.get("reason") or "用户纠错"
    stored.update(status="rejected", rejected_at=stamp(), reject_reason=reason)
    return pick(stored, "memory_id status reject_reason")


def unreject(call: Call) -> Json:
    stored = call.item(call.store.memories)
    stored.update(status="active", rejected_at=None, reject_reason=None)
    return pick(stored, "memory_id status")


def sessions(call: Call) -> Json:
    values = call.values
    if values.get("status") not in (None, "new", "refined", "archived"):
        raise Failure(400)
    found: list[Json] = [
        session.fields("agent_id", "status", "started_at", "refined_at")
        | {"size": len(session.content.encode()), "ended_at": None}
        for session in reversed(call.store.sessions.values())
        if values.get("session_key", "") in session.session_key
        and values.get("status") in (None, session.status)
        and values.get("agent_id") in (None, session.agent_id)
        and session.started_at <= values.get("until", session.started_at)
    ]
    return call.page(sorted(found, key=lambda session: session["started_at"], reverse=True))


def session(call: Call) -> Json:
    return call.item(call.store.sessions).fields("agent_id", "content")


def append(call: Call) -> Json:
    """An append that repeats the session's first `started_at` is dropped, whatever its text."""
    key, started_at = call.required("session_key"), call.required("started_at")
    messages = transcript.parse(transcript.without_secrets(call.required("content")))
    if not messages:
        raise Failure(400)
    stored, outcome = call.store.session(key), {}
    if stored is None:
        stored = Session(
            call.store.new_id(), key, call.values.get("agent_id"), started_at, messages
        )
        call.store.sessions[stored.file_id] = stored
    elif stored.started_at == started_at:
        outcome = {"idempotent": True}
    else:
        stored.messages += messages
        stored.status, outcome = "new", {"appended": True}
    return without(stored.fields("path", "status"), "session_key") | outcome


def pages(call: Call) -> Json:
    """`total` ignores the category, as on the real server."""
    limit, offset = call.limit(50, 200), int(call.values.get("offset", 0))
    every, category = call.store.pages.values(), call.values.get("category")
    found = [page for page in reversed(every) if category in (None, page["category"])]
    return {"pages": found[offset:][:limit], "total": len(every), "limit": limit, "offset": offset}


def page(call: Call) -> Json:
    return call.item(call.store.pages) | {"links": []}


def skills(call: Call) -> Json:
    every, offset = call.store.skills, int(call.values.get("offset", 0))
    shown = [without(every[name], "content") for name in sorted(every)]
    shown = shown[offset:][: call.limit(50, 500)]
    counts = {"total": len(every), "returned": len(shown), "offset": offset, "budget": 40}
    return {"skills": shown, **counts}


def skill(call: Call) -> Json:
    content, section = call.item(call.store.skills)["content"], call.values.get("section")
    whole = {"name": call.id, "sha256": hashlib.sha256(content.encode()).hexdigest()}
    if section:
        part = re.search(rf"(?ms)^#+ {re.escape(section)}$.*?(?=^#|\Z)", content)
        if part is None:
            raise Failure(404)
        content = part[0].strip()
    cut = {"section": section, "truncated_by_section": bool(section)}
    return whole | {"content": content, **cut, "source": "git"}


ROUTES = [
    Route("GET", "/v1/admin/memories", memories, "admin"),
    Route("GET", "/v1/memory/{id}", memory),
    Route("POST", "/v1/memory/{id}/reject", reject),
    Route("POST", "/v1/memory/{id}/unreject", unreject),
    Route("GET", "/v1/admin/sessions", sessions, "admin"),
    Route("GET", "/v1/sessions/{id}", session),
    Route("POST", "/v1/append", append),
    Route("GET", "/v1/wiki/pages", pages),
    Route("GET", "/v1/wiki/pages/{id}", page),
    Route("GET", "/v1/skills", skills, later=True),
    Route("GET", "/v1/skills/{id}", skill, later=True),
]
