"""The stand-in's health, statistics and refinement."""

from collections import Counter

from memtui.core import times
from memtui.demo.standin.routing import Call, Route, pick
from memtui.demo.standin.store import Json, Store, stamp


def _refinement(store: Store) -> Json:
    last = max((s.refined_at for s in store.sessions.values() if s.refined_at), default=None)
    moment = times.parse(last)
    return {
        "watermark_age_sec": moment and int((times.now() - moment).total_seconds()),
        "last_refined_at": last,
        "queue_depth": len(store.with_status("new")),
    }


def _provider(up: bool, name: str, model: str) -> Json:
    return {"available": up, "provider": name, "model": model, "error": None if up else "HTTP 503"}


def health(call: Call) -> Json:
    """Like the real one, it stores a warning for the agent each time that it finds a fault."""
    store, refinement = call.store, _refinement(call.store)
    age = refinement["watermark_age_sec"]
    stalled = not call.later if age is None else age > 86400
    refinement |= {"stalled": stalled, "stalled_hours": None if age is None else age / 3600}
    refinement["heartbeat_ok"] = store.model_up and not stalled
    model = _provider(store.model_up, "stand-in", "demo-chat")
    embeddings = _provider(store.embeddings_up, "stand-in", "demo-embed")
    if not refinement["heartbeat_ok"]:
        payload = pick(refinement, "stalled stalled_hours queue_depth last_refined_at")
        payload |= {"llm_available": store.model_up, "llm_error": model["error"]}
        store.add_signal("anomaly_warn", payload, source="health")
    if not store.embeddings_up:
        store.add_signal("anomaly_warn", pick(embeddings, "provider model error"), source="vector")
    answer = {
        "status": "ok",
        "version": call.version,
        "llm": model,
        "refinement": refinement,
        "vector": {
            "available": True,
            "engine": "sqlite-vec",
            "memory_vectors": len(store.memories),
            "scene_vectors": len(store.scenes),
            "reason": None,
            "connectivity": embeddings | {"latency_ms": 1},
        },
        "model_config": {"missing_keys": [], "notice": ""},
        "update_available": False,
        "latest_version": call.version,
        "update_checked_at": stamp(),
        "update_error": None,
    }
    if call.later:
        refinement["state"] = "never_refined" if age is None else "stalled" if stalled else "ok"
    return answer


def stats(call: Call) -> Json:
    store = call.store
    used = Counter(name for memory in store.memories.values() for name in memory["dimensions"])
    statuses = ("new", "refined", "error", "archived")
    return {
        "memories": {"total": len(store.memories), "archived": 0},
        "raw_files": {"total": len(store.sessions)}
        | {status: len(store.with_status(status)) for status in statuses},
        "dimension_distribution": [
            {"id": name, "display_name": name, "count": count} for name, count in used.most_common()
        ],
        "refinement": _refinement(store),
        "agents": [{"agent_id": "default", "role": "agent"}],
    }


def refine(call: Call) -> Json:
    file_id = call.values.get("file_id")
    call.store.refine(file_id, call.values.get("limit", 50))
    return {"triggered": "async", "file_id": file_id or "batch", "status": "queued", "note": "后台"}


ROUTES = [
    Route("GET", "/v1/health", health, None),
    Route("GET", "/v1/admin/stats", stats, "admin"),
    Route("POST", "/v1/admin/refine/trigger_async", refine, "admin"),
]
