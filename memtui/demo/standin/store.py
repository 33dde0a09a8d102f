"""What the stand-in remembers, and the methods that seed it."""

import hashlib
import random
import re
import threading
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from memtui.core import times
from memtui.sgme.transcript import Message

Json = dict[str, Any]


def stamp(hours_ago: float = 0) -> str:
    return times.stamp(times.now() - timedelta(hours=hours_ago))


@dataclass
class Session:
    file_id: str
    session_key: str
    agent_id: str | None
    started_at: str
    messages: list[Message]
    status: str = "new"
    refined_at: str | None = None
    refined_messages: int = 0

    @property
    def path(self) -> str:
        return f"raw/sessions/{self.file_id}.md"

    @property
    def body(self) -> str:
        blocks = "".join(f"## {at} {role}\n{text}\n\n" for at, role, text in self.messages)
        return re.sub(r"\r\n?", "\n", blocks[1:])

    @property
    def content(self) -> str:
        return (
            f"---\nformat_version: 1\nfile_id: {self.file_id}\nsession_key: {self.session_key}\n"
            f"agent_id: {self.agent_id}\nsource_type: session\nstarted_at: '{self.started_at}'\n"
            f"---\n{self.body}"
        )

    def fields(self, *names: str) -> Json:
        return {name: getattr(self, name) for name in ("file_id", "session_key", *names)}


class Store:
    """Each `add_` method answers the new item's id. Hold `lock` to seed while it is served."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.memories: dict[str, Json] = {}
        self.pages: dict[str, Json] = {}
        self.scenes: dict[str, Json] = {}
        self.skills: dict[str, Json] = {}
        self.sessions: dict[str, Session] = {}
        self.events: dict[str, Json] = {}
        self.receipts: list[Json] = []
        self.cursors: dict[str, tuple[str, str]] = {}
        self.role: Json | None = None
        self.summary: str | None = None  # opens the profile in every mode
        self.model_up = True
        self.embeddings_up = True
        self._chance = random.Random(0)

    def new_id(self) -> str:
        """The same ids in each run, so that one demo command can use what another printed."""
        return str(uuid.UUID(int=self._chance.getrandbits(128), version=4))

    def add_memory(
        self,
        content: str,
        dimensions: Sequence[str] = ("focus",),
        *,
        status: str = "active",
        file_id: str | None = None,
        priority: int = 70,
        hours_ago: float = 0,
    ) -> str:
        memory_id, at = self.new_id(), stamp(hours_ago)
        self.memories[memory_id] = {
            "memory_id": memory_id,
            "content": content,
            "memory_type": "episodic",
            "priority": priority,
            "status": status,
            "dimensions": list(dimensions),
            "source_ref": file_id and f"{file_id}:1",
            **dict.fromkeys(("created_at", "updated_at", "occurred_at"), at),
            **dict.fromkeys(("notes", "custom_flag", "rejected_at", "reject_reason")),
        }
        return memory_id

    def add_page(
        self, title: str, content: str, category: str = "notes", tags: Sequence[str] = ()
    ) -> str:
        digest = hashlib.sha256(content.encode()).hexdigest()
        page_id = "-".join([*re.findall(r"\w+", title.lower()), digest[:8]])
        self.pages[page_id] = {
            "page_id": page_id,
            "title": title,
            "category": category,
            "tags": list(tags),
            "source_type": "text",
            "status": "active",
            **dict.fromkeys(("content", "content_seg"), content),
            **dict.fromkeys(("description", "description_seg"), title),
            **dict.fromkeys(("ingested_at", "updated_at"), stamp()),
            **dict.fromkeys(("source_url", "source_file", "author", "supersedes")),
        }
        return page_id

    def add_scene(self, title: str, content: str) -> str:
        scene_id = self.new_id()
        scene = {"scene_id": scene_id, "title": title, "content": content}
        self.scenes[scene_id] = scene | {"heat": 1, "updated_at": stamp()}
        return scene_id

    def add_skill(self, name: str, description: str, content: str, category: str = "work") -> str:
        skill = {"name": name, "description": description, "content": content, "category": category}
        self.skills[name] = skill | {"tags": [category], "source": "git", "version": "1.0.0"}
        return name

    def add_session(
        self,
        session_key: str,
        turns: Iterable[tuple[str, str]],
        *,
        status: str = "refined",
        hours_ago: float = 0,
        agent_id: str = "nodecode",
    ) -> str:
        """`turns` are pairs of ask and answer; `status` is new, refined or error."""
        at = stamp(hours_ago)
        messages = [
            Message(at, role, text)
            for turn in turns
            for role, text in zip(("user", "assistant"), turn, strict=True)
        ]
        session = Session(self.new_id(), session_key, agent_id, at, messages, status)
        if status == "refined":
            session.refined_at, session.refined_messages = at, len(messages)
        self.sessions[session.file_id] = session
        return session.file_id

    def add_signal(
        self, kind: str, payload: Json, *, source: str = "care", hours_ago: float = 0
    ) -> str:
        """Any event. Those whose kind starts with `care_` are the care signals."""
        event_id = self.new_id()
        event = {"event_id": event_id, "type": kind, "source": source, "payload": payload}
        self.events[event_id] = event | {"ts": stamp(hours_ago)}
        return event_id

    def set_role(self, name: str, system_prompt: str) -> None:
        self.role = {"role_id": name.lower(), "role_name": name, "system_prompt": system_prompt}

    def session(self, session_key: str) -> Session | None:
        return next((s for s in self.sessions.values() if s.session_key == session_key), None)

    def with_status(self, status: str) -> list[Session]:
        return [session for session in self.sessions.values() if session.status == status]

    def refine(self, file_id: str | None = None, limit: int = 50) -> None:
        """Make a memory of each ask not yet refined, in one session or in those that wait."""
        with self.lock:
            named = [session for session in self.sessions.values() if session.file_id == file_id]
            for session in named if file_id else self.with_status("new")[:limit]:
                if self.model_up:
                    self._distil(session)
                else:
                    session.status = "error"

    def _distil(self, session: Session) -> None:
        asks = [m.text for m in session.messages[session.refined_messages :] if m.role == "user"]
        for ask in asks:
            self.add_memory(ask, file_id=session.file_id)
        session.status, session.refined_at = "refined", stamp()
        session.refined_messages = len(session.messages)
        payload = {"file_id": session.file_id, "memories_count": len(asks)}
        self.add_signal("memory_updated", payload, source="refine")
