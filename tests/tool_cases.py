"""One call of each of the agent's tools, with what it must answer and do.

Each front end runs the whole table, on the `home` and `sgme` fixtures after `prepare`: each case
by itself, or all in order.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

from tests.support import configure

ENTRY = "tea,green,sencha,kettle,steep → tea.md"


class Case(NamedTuple):
    # `{name}` in a text stands for `sgme.ids[name]`.
    args: dict
    # Part of the answer as text, in every front end.
    says: str
    # Whether the home and the server are as the call must leave them.
    effect: Callable = lambda home, sgme: True
    changes_home: bool = False

    def arguments(self, sgme):
        return {k: v.format(**sgme.ids) if isinstance(v, str) else v for k, v in self.args.items()}


def prepare(home):
    configure(home, "memory-shaper", allow_rewrite=True)


def _asked(path, **values):
    """The server's last request on this path carried these values."""

    def effect(home, sgme):
        request = sgme.calls(path)[-1]
        sent = request.body or request.query
        return {name: sent.get(name) for name in values} == values

    return effect


def _read(home, path):
    return (home / path).read_text("utf-8")


def _saved(home, sgme):
    brief = json.loads(_read(home, "long-conversations/tea.json"))
    marker = json.loads(_read(home, "long-conversations/pending.json"))
    found = brief["topic"], brief["deadEnds"], brief["nextStep"], marker["id"]
    return found == ("Brew tea", ["Boiling water"], "Buy a kettle", "tea")


def _pruned(home, sgme):
    pending = json.loads(_read(home, "long-conversations/pending.json"))["id"]
    return {path.stem for path in (home / "long-conversations").iterdir()} == {"pending", pending}


CASES = {
    "lcm search": Case({"query": "canary rollback", "scope": "all"}, "lcm:s-K3F9Q2ZA:8"),
    "lcm expand": Case({"refs": "lcm:s-K3F9Q2ZA:4", "around": 1}, "missing file: config/staging"),
    "lcm recent": Case({"count": 2, "role": "user"}, " user: "),
    "lcm status": Case({}, "64 blocks in 4 sessions"),
    "index lint": Case({}, "use the Unicode arrow →"),
    "index show": Case({}, "记忆,引擎,部署,缓存,回滚 → 记忆引擎.md"),
    "index add": Case(
        {"line": ENTRY},
        "Added",
        lambda home, sgme: _read(home, "memory/index.md").endswith(f"deploy.md\n{ENTRY}\n"),
        changes_home=True,
    ),
    "index route": Case(
        {"text": "Steep green sencha for one minute, never longer.", "topic": "tea"},
        "→ tea.md",
        lambda home, sgme: _read(home, "memory/tea.md").startswith("Steep green sencha"),
        changes_home=True,
    ),
    "index rewrite": Case(
        {"text": ENTRY},
        "1 entry",
        lambda home, sgme: _read(home, "memory/index.md") == f"{ENTRY}\n",
        changes_home=True,
    ),
    "handoff save": Case(
        {
            "topic": "Brew tea",
            "id": "tea",
            "dead_ends": ["Boiling water"],
            "next_step": "Buy a kettle",
        },
        "brief:tea",
        _saved,
        changes_home=True,
    ),
    "handoff list": Case({"limit": 10}, "Ship lantern 1.5"),
    "handoff load": Case({"id": "release-1.5"}, "Finish the changelog."),
    "handoff prune": Case({"older_than_days": 0}, "release-1.5", _pruned, changes_home=True),
    "sgme memory-search": Case(
        {"query": "Lighthouse", "limit": 3, "scopes": ["memory"]},
        "runs on PostgreSQL 17",
        _asked("/v1/search", query="Lighthouse", limit=3, scopes=["memory"]),
    ),
    "sgme conversation-search": Case(
        {"query": "billing tables"},
        "billing-migration",
        _asked("/v1/search", query="billing tables", scopes=["sessions"]),
    ),
    "sgme answer": Case(
        {"query": "Lighthouse", "question_type": "generic"},
        "PostgreSQL 17",
        _asked("/v1/answer", query="Lighthouse", question_type="generic"),
    ),
    "sgme inject": Case({"mode": "coding"}, "绿茶", _asked("/v1/inject", mode="coding")),
    "sgme wiki-search": Case(
        {"query": "snapshot"}, "Billing migration runbook", _asked("/v1/wiki/search", q="snapshot")
    ),
    "sgme wiki-pages": Case(
        {"category": "runbook"},
        "Billing migration runbook",
        _asked("/v1/wiki/pages", category="runbook"),
    ),
    "sgme skill-search": Case(
        {"query": "schema"}, "safe-migration", _asked("/v1/search", scopes=["skills"])
    ),
    "sgme skill-get": Case(
        {"name": "safe-migration", "section": "Rollback"},
        "Switch back.",
        _asked("/v1/skills/safe-migration", section="Rollback"),
    ),
    "sgme skill-list": Case({"limit": 7}, "Change a live schema.", _asked("/v1/skills", limit="7")),
    "sgme signal-pull": Case(
        {"limit": 5},
        "Renew the TLS certificate.",
        lambda home, sgme: sgme.cursors and all(name.startswith("memtui") for name in sgme.cursors),
    ),
    "sgme signal-claim": Case(
        {"event_id": "{todo}"},
        "laimed",
        lambda home, sgme: "consumed_at" in sgme.events[sgme.ids["todo"]],
    ),
    "sgme signal-ack": Case(
        {"event_id": "{todo}", "status": "failed", "result": "No access"},
        "failed",
        lambda home, sgme: (
            [(r["event_id"], r["status"], r["result"]) for r in sgme.receipts]
            == [(sgme.ids["todo"], "failed", "No access")]
        ),
    ),
    "sgme health": Case({}, "2.0.7", lambda home, sgme: len(sgme.calls("/v1/health")) == 1),
    "sgme stats": Case({}, "tech_stack", lambda home, sgme: sgme.calls("/v1/admin/stats")),
}
