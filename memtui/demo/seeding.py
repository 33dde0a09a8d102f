"""Filling the demo's home and its stand-in SGME from the sample."""

import os
from datetime import datetime, timedelta
from pathlib import Path

from memtui.core import text, times
from memtui.demo import story
from memtui.demo.standin import StandIn
from memtui.demo.story import Scribe, Table
from memtui.handoff.brief import PARTS
from memtui.sgme.transcript import session_key

_SECONDS_A_BLOCK = 23


def fill(home: Path, standin: StandIn, url: str) -> Scribe:
    """Write the home and seed the server. Answers the scribe that can go on with the sessions."""
    transcripts, memory, briefs = (home / n for n in ("lcm-x", "memory", "long-conversations"))
    for folder in (transcripts, memory, briefs):
        folder.mkdir(parents=True)
    config = {
        "sgme": {"base_url": url},
        "lcm-x": {"dir": transcripts.name, "max_chars": story.MAX_CHARS},
        "memory-shaper": {"index_file": "memory/index.md", "allow_rewrite": True},
        "long-conversations": {"data_dir": f"{briefs}/"},
    }
    (home / "config.jsonc").write_bytes(text.json_line(config))
    shaper = story.read("memory")
    for name, content in ({"index.md": shaper["index"]} | shaper["topics"]).items():
        (memory / name).write_text(content, "utf-8")
        _date(memory / name, story.moment(shaper))
    for brief in story.read("briefs")["brief"]:
        _write_brief(briefs, brief)
    sessions, scribe = story.read("sessions")["session"], Scribe(transcripts)
    for session in sessions:
        _write_session(scribe, session)
    _seed(standin, sessions)
    return scribe


def _write_session(scribe: Scribe, session: Table) -> None:
    at = story.moment(session)
    for turn in session["turn"]:
        for message in story.messages(turn):
            at += timedelta(seconds=_SECONDS_A_BLOCK)
            scribe.write(session["id"], message, at)
    _date(scribe.folder / f"{session['id']}.jsonl", at)


def _write_brief(folder: Path, brief: Table) -> None:
    at, id = story.moment(brief), brief["id"]
    fields = {part.member: brief.get(part.member, [] if part.is_list else "") for part in PARTS}
    path = folder / f"{id}.json"
    path.write_bytes(text.json_line({"format": 1, "id": id, **fields, "savedAt": times.stamp(at)}))
    _date(path, at)
    if session := brief.get("pending_from"):
        marker = {"id": id, "session": session, "at": times.stamp(at)}
        (folder / "pending.json").write_bytes(text.json_line(marker))


def _date(path: Path, at: datetime) -> None:
    os.utime(path, (at.timestamp(), at.timestamp()))


def _seed(standin: StandIn, sessions: list[Table]) -> None:
    sample, sources = story.read("sgme"), {}
    for session in sessions:
        turns = [(turn["ask"], turn["answer"]) for turn in session["turn"]]
        age = {"hours_ago": session["hours_ago"]}
        kept = turns[: session.get("sgme_turns")]
        file_id = standin.add_session(
            session_key(session["id"]), kept, status=session["sgme"], **age
        )
        sources[session["id"]] = {"file_id": file_id, **age}
    for memory in sample["memory"]:
        source = sources[memory.pop("from")]
        standin.add_memory(**memory, **source)
    for page in sample["page"]:
        standin.add_page(**page)
    for scene in sample["scene"]:
        standin.add_scene(**scene)
    for skill in sample["skill"]:
        standin.add_skill(**skill)
    for signal in sample["signal"]:
        claimed = signal.pop("claimed", False)
        event = standin.events[standin.add_signal(**signal)]
        if claimed:
            event.update(consumed_at=event["ts"], consumed_by="nodecode")
    standin.set_role(**sample["role"])
    standin.summary = sample["summary"]
