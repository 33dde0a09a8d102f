"""The stand-in's search, answers and profile."""

import json
from collections.abc import Iterable, Iterator

from memtui.core import text
from memtui.demo.standin.routing import Call, Failure, Route, pick
from memtui.demo.standin.store import Json, Store

# The blocks of each mode's profile, and the dimensions that fill them.
_PROFILES = {
    "daily": {
        "👤 基本信息": "identity family",
        "📅 近期节奏": "habits",
        "🔥 当前状态": "status focus",
    },
    "coding": {"🧩 技术栈与踩坑": "tech_stack skills", "⚙️ 工作方式": "style preferences"},
    "work": {"🎯 目标": "goals", "👥 关键关系": "social"},
    "full": {
        "👤 用户画像": "identity family values",
        "🧩 能力与技术栈": "skills tech_stack",
        "⚙️ 偏好与风格": "preferences style",
        "🔥 当前状态": "status focus",
    },
}


def _matching(items: Iterable[Json], query: str, names: str) -> list[Json]:
    """Those that hold any word of the query in the named fields, most words first."""
    words = text.words(query)

    def score(item: Json) -> int:
        return sum(text.holds(" ".join(pick(item, names).values()), [word]) for word in words)

    return sorted(filter(score, items), key=score, reverse=True)


def _active(store: Store) -> list[Json]:
    return [memory for memory in store.memories.values() if memory["status"] == "active"]


def _memories(store: Store, query: str) -> Iterator[Json]:
    """Several words reach rejected memories too, and embeddings find something for any query."""
    pool = store.memories.values() if len(query.split()) > 1 else _active(store)
    found = _matching(pool, query, "content")
    nearest = _active(store)[:1] if store.embeddings_up and query.strip() and not found else []
    for memory in found or nearest:
        hit = pick(memory, "memory_id content priority updated_at dimensions")
        hit |= {"source": "memory", "score": -1.4, "routes": ["bm25"], "trace": []}
        if store.embeddings_up:
            hit |= {"score": 0.03, "routes": ["bm25", "vector", "rrf"]}
            hit["sources"] = ["bm25", "vector"] if found else ["vector"]
        if ref := memory["source_ref"]:
            file_id = ref.partition(":")[0]
            trace = {"type": "raw", "file_id": file_id, "path": f"raw/sessions/{file_id}.md"}
            hit["trace"] = [trace | {"msg_id": "1", "source_ref": ref, "source_type": "session"}]
        yield hit


def _sessions(call: Call, query: str) -> Iterator[Json]:
    phrase = [text.lower(query.strip())]
    for session in sorted(call.store.sessions.values(), key=lambda s: s.started_at, reverse=True):
        hit = session.fields("agent_id", "started_at", "status") | {"source": "sessions"}
        hit |= {"content": " ".join(session.body.split())[:200], "routes": ["l0_like"]}
        if text.holds(f"{session.session_key}\n{session.agent_id}\n{session.path}", phrase):
            yield hit
        elif call.later and text.holds(session.body, text.words(query)):
            yield hit | {"matched_in": "body", "routes": ["l0_fts"]}


def _scope(call: Call, scope: str, query: str) -> Iterator[Json]:
    store = call.store
    if scope == "memory":
        yield from _memories(store, query)
    elif scope == "sessions" and query.strip():
        yield from _sessions(call, query)
    elif scope == "wiki_pages" or (scope == "wiki" and call.later):
        for page in _matching(store.pages.values(), query, "title content"):
            hit = pick(page, "page_id title content category tags")
            yield hit | {"source": "wiki_pages", "routes": ["wiki_fts"]}
    elif scope == "wiki":
        for scene in _matching(store.scenes.values(), query, "title content"):
            yield scene | {"source": "wiki_scene", "routes": ["wiki_bm25"]}
    elif scope == "skills" and call.later:
        for skill in _matching(store.skills.values(), query, "name description content"):
            hit = pick(skill, "name description category")
            yield hit | {"source": "skills", "score": 0.6, "routes": ["skills_bm25"]}


def search(call: Call) -> Json:
    query, limit = call.required("query"), call.values.get("limit", 10)
    scopes = call.values.get("scopes") or ["memory", "skills"]
    results = [
        hit | {"rank": rank}
        for scope in ("memory", "skills", "wiki", "wiki_pages", "sessions")
        if scope in scopes
        for rank, hit in zip(range(1, limit + 1), _scope(call, scope, query), strict=False)
    ]
    return {"results": results, "meta": {"routes": ["bm25"], "rrf_k": 60}}


def wiki_search(call: Call) -> Json:
    pages = _matching(call.store.pages.values(), call.required("q"), "title content")
    return {
        "results": [
            pick(page, "page_id title category")
            | {"snippet": page["content"][:200], "tags": json.dumps(page["tags"])}
            for page in pages[: call.limit(10, 50)]
        ]
    }


def answer(call: Call) -> Json:
    """With no model, the answer is the best memory, word for word."""
    kind = call.values.get("question_type") or "generic"
    if kind not in ("temporal", "aggregate", "generic"):
        raise Failure(400)
    if not call.store.model_up:
        raise Failure(503)
    found = _matching(_active(call.store), call.required("query"), "content")
    found = found[: min(call.values.get("limit", 8), 20)]
    return {
        "answer": found[0]["content"] if found else "Nothing on record answers this.",
        "question_type": kind,
        "evidence": [
            pick(memory, "memory_id occurred_at") | {"rank": rank, "facts_used": []}
            for rank, memory in enumerate(found, 1)
        ],
        "provider": "stand-in",
        "usage": dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), 0),
        "prompt_meta": {"stage": f"answer_{kind}", "version": "stand-in"},
        "candidates_used": len(found),
    }


def inject(call: Call) -> Json:
    """`max_tokens` is ignored, as on the real server."""
    store, mode = call.store, call.values.get("mode", "daily")
    if mode not in _PROFILES:
        raise Failure(400)
    filled = {"画像摘要": [{"content": store.summary}]} if store.summary else {}
    for title, dimensions in _PROFILES[mode].items():
        filled[title] = [
            pick(memory, "content memory_id") | {"relative_time": "刚刚"}
            for memory in _active(store)
            if set(dimensions.split()) & set(memory["dimensions"])
        ][-10:]
    counts = {"queries": len(_PROFILES[mode]), "tokens_est": 30 * sum(map(len, filled.values()))}
    return {
        "blocks": [{"title": t, "items": i, "present": bool(i)} for t, i in filled.items()],
        "stats": {"mode": mode, **counts, "tier0_present": bool(store.summary)},
        "tier0": {"present": bool(store.summary), "content": store.summary},
    }


ROUTES = [
    Route("POST", "/v1/search", search),
    Route("GET", "/v1/wiki/search", wiki_search),
    Route("POST", "/v1/answer", answer, later=True),
    Route("POST", "/v1/inject", inject),
]
