"""The stand-in answers the recorded requests as the real server did."""

import json

import pytest

from memtui.demo.standin import LATER, RECORDED, Request, StandIn
from tests.servers import ADMIN_KEY, AGENT_KEY, seed
from tests.support import DATA

# Endpoints and parameters that memtui never uses, and states that need a set-up of their own.
LEFT_OUT = [
    "admin-keys",
    "capabilities",
    "events-stream",
    "refine-runs",
    "scenes-list",
    "stats-detail",
    "session-raw-admin",
    "inject-custom-filter",
    "wrong-base-path",
    "error-422-refine-trigger",
    "answer-500",
    "error-429",
    "error-401",
    "error-404",
    "skill-get-404",
    "signal-consume-again",
    "append-appended",
    "append-repeated",
    "append-same",
    "signal-consume-unknown",
]
LATER_ONLY = {"onboarding", "credentials_ok", "cached"}  # of which only placeholders are known
SOMETIMES = {"note", "sources", "matched_in", "relative_time", "memory_id"}
FILES = {f"{path.parent.name}/{path.stem}": path for path in sorted(DATA.glob("sgme/*/*.json"))}


@pytest.fixture
def standin():
    made = StandIn(RECORDED, AGENT_KEY, ADMIN_KEY)
    made.ids = seed(made)
    return made


def replay(standin, name, path=None):
    """The stand-in's response to a recorded request, and the recorded response."""
    recording = json.loads(FILES[name].read_text("utf-8"))
    asked = recording["request"]
    keys = {"agent": AGENT_KEY, "admin": ADMIN_KEY, "dev-admin": ADMIN_KEY}
    key = (keys | ({} if "error" in name else {"dev-agent": AGENT_KEY})).get(asked["key"], "")
    query = {key: json.dumps(value).strip('"') for key, value in asked["query"].items()}
    request = Request(
        asked["method"], path or asked["path"], query, {"x-api-key": key}, asked.get("body")
    )
    return standin.handle(request), recording["response"]


def own_path(standin, name):
    """The recorded path, with the stand-in's id in place of the real server's."""
    parts = json.loads(FILES[name].read_text("utf-8"))["request"]["path"].split("/")
    ids = {"memory": "goal", "sessions": "session", "pages": "page", "signals": "todo"}
    pairs = zip(["", *parts], parts, strict=False)
    return "/".join(standin.ids[ids[before]] if before in ids else part for before, part in pairs)


def assert_alike(ours, real, where):
    if ours is None or real is None:
        return
    assert type(ours) is type(real) or {type(ours), type(real)} == {int, float}, where
    if isinstance(real, dict) and not where.endswith("payload"):
        assert ours.keys() ^ real.keys() <= LATER_ONLY | SOMETIMES, where
        for key in ours.keys() & real.keys():
            assert_alike(ours[key], real[key], f"{where}.{key}")
    elif isinstance(real, list):
        for mine in ours:
            for theirs in real:
                if not isinstance(mine, dict) or mine.get("source") == theirs.get("source"):
                    assert_alike(mine, theirs, where)


@pytest.mark.parametrize(
    "name", [name for name in FILES if not name.partition("/")[2].startswith(tuple(LEFT_OUT))]
)
def test_status_and_shape(standin, name):
    standin.version = RECORDED if name.startswith("recorded") else LATER
    standin.console, standin.model_up = "console" in name, "llm-down" not in name
    ours, real = replay(standin, name, own_path(standin, name))
    assert ours.status == real["status"]
    assert_alike(ours.body, real["body"], "body")


@pytest.mark.parametrize("name", [name for name in FILES if "404" in name or "unknown-id" in name])
def test_an_unknown_id(standin, name):
    standin.version = LATER
    ours, real = replay(standin, name)
    assert ours.status == real["status"]
    assert_alike(ours.body, real["body"], "body")


def test_appends_give_the_recorded_file(standin):
    for name in ("new", "repeated", "same-started-at-new-text-dropped", "appended"):
        ours, real = replay(standin, f"recorded/append-{name}")
        assert ours.body.keys() == real["body"].keys()
    file_id = ours.body["file_id"]
    ours, real = replay(standin, "recorded/session-raw", f"/v1/sessions/{file_id}")
    assert ours.body["content"].replace(file_id, real["body"]["file_id"]) == real["body"]["content"]


def test_search_quirks(standin):
    def found(name):
        return replay(standin, f"recorded/search-{name}")[0].body["results"]

    assert found("memory-returns-rejected")[0]["memory_id"] == standin.ids["rejected"]
    assert found("memory-nonsense-still-hits")[0]["sources"] == ["vector"]
    assert found("sessions-empty-body-text-not-searched") == []
    assert found("skills-ignored-by-old-server") == []
    assert len(found("sessions-as-list-with-agent-key")) == 1


def test_an_unhealthy_probe_and_a_claim_store_warnings(standin):
    standin.model_up = standin.embeddings_up = False
    replay(standin, "recorded/health-ok")
    path = own_path(standin, "recorded/signal-consume")
    assert [replay(standin, "recorded/signal-consume", path)[0].status for _ in "12"] == [200, 409]
    sources = [event["source"] for event in standin.events.values()]
    assert sources[2:] == ["health", "vector", "care_consume"]


def test_the_cursor_skips_events_of_its_second(standin):
    pulled = []
    for _ in range(40):
        standin.events[standin.add_signal("care_mood", {})]["ts"] = "2999-01-01T00:00:00Z"
        pulled += replay(standin, "recorded/events-pull")[0].body["events"]
    assert 2 < len(pulled) < 30


def test_the_rate_limit_and_the_bearer_token(standin):
    standin.rate_limit = 1
    replay(standin, "recorded/stats")
    for name in ("error-429-rate-limited", "error-401-bearer-missing"):
        ours, real = replay(standin, f"recorded/{name}")
        assert (ours.status, ours.body["error"]["code"]) == (
            real["status"],
            real["body"]["error"]["code"],
        )
        standin.bearer = "token"
