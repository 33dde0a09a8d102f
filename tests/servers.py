"""Fixtures that serve the stand-in SGME, and the ways in which a server can misbehave."""

import socket
import struct
import threading
from types import SimpleNamespace

import pytest

from memtui.core import limits
from memtui.demo.standin import Response, Server, StandIn
from memtui.demo.standin.routing import Failure
from tests.support import configure, context

AGENT_KEY = "test-agent-key-5f1c"
ADMIN_KEY = "test-admin-key-9b7e"


def hang(served, exchange, request):
    served.released.wait()


def store_then_hang(served, exchange, request):
    served.handle(request)
    served.released.wait()


def drip(served, exchange, request):
    exchange.send(200, b"{", {"Content-Length": "1000000"})
    while not served.released.wait(0.02):
        exchange.wfile.write(b" ")


def reset(served, exchange, request):
    exchange.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    exchange.connection.close()


def redirect(served, exchange, request):
    exchange.send(307, b"", {"Location": f"{served.url}/redirected"})


def html(served, exchange, request):
    exchange.send(200, b"<!doctype html><p>console</p>", {"Content-Type": "text/html"})


def huge(served, exchange, request):
    exchange.send(200, b'{"a":"', {"Content-Length": str(limits.REPLY * 100)})
    served.released.wait()


def endless(served, exchange, request):
    exchange.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"a":"')
    while not served.released.is_set():
        exchange.wfile.write(b"x" * limits.MB)


def nested(served, exchange, request):
    exchange.send(200, b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}", {})


def answers(status, body=None, headers=None):
    """A fault that answers this JSON, by default SGME's own error for the status."""
    response = Response(status, Failure(status).body if body is None else body, headers or {})
    return lambda served, exchange, request: exchange.reply(response)


FAULTS = {
    "hang": hang,
    "store-then-hang": store_then_hang,
    "drip": drip,
    "reset": reset,
    "redirect": redirect,
    "html": html,
    "429": answers(429, headers={"Retry-After": "1"}),
    "500": answers(500),
    "shape": answers(200, {"signals": 7, "results": "none", "memories": []}),
    "huge": huge,
    "endless": endless,
    "nested": nested,
}


class _FaultyServer(Server):
    def respond(self, exchange, request):
        served = self.standin
        served.arrived.append(request)
        fault = served.fault
        if fault and request.path.startswith(served.fault_path):
            fault(served, exchange, request)
        else:
            super().respond(exchange, request)


class Served(StandIn):
    """A stand-in on a port. `log` holds what it handled, and `arrived` all that reached it."""

    def __init__(self):
        super().__init__(agent_key=AGENT_KEY, admin_key=ADMIN_KEY)
        self.rate_limit = 0
        self.arrived = []
        self.fault, self.fault_path = None, ""
        self.released = threading.Event()
        self._server, self.port = None, 0
        self.up()

    def fail(self, fault, path=""):
        """Misbehave on paths that start with `path`: a name in FAULTS, or such a function."""
        self.fault, self.fault_path = FAULTS.get(fault, fault), path

    def recover(self):
        released, self.released, self.fault = self.released, threading.Event(), None
        released.set()

    def down(self):
        """Refuse connections. The port stays ours, so that no other test's server gets it."""
        if self._server:
            self._server.__exit__()
            self._server, self._holder = None, socket.socket()
            self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self._holder.bind(("127.0.0.1", self.port))

    def up(self):
        if not self._server:
            self._server = _FaultyServer(self, self.port).__enter__()
            if self.port:
                self._holder.close()
            self.port, self.url = self._server.port, self._server.url

    def close(self):
        self.fault = None
        self.released.set()
        self.down()
        self._holder.close()


def seed(standin):
    """A little of everything. Answers the ids, by name."""
    turn = ("We must move the billing tables to PostgreSQL.", "I will start with the rollback.")
    session = standin.add_session("nodecode-billing-migration", [turn], hours_ago=1)
    goal = "Goal: finish the billing migration to PostgreSQL before the spring release."
    skill = "# Safe migration\n\n## Steps\n\n1. Add the column.\n\n## Rollback\n\nSwitch back."
    standin.set_role("Guide", "You are {{char}}. Answer {{user}} calmly and briefly.")
    ids = {
        "session": session,
        "goal": standin.add_memory(goal, ["goals"], file_id=session, hours_ago=1),
        "stack": standin.add_memory("The Lighthouse app runs on PostgreSQL 17.", ["tech_stack"]),
        "habit": standin.add_memory("The user plans the week on Mondays.", ["habits"]),
        "tea": standin.add_memory("用户喜欢喝绿茶，下午不喝咖啡。", ["preferences"]),
        "rejected": standin.add_memory(
            "The user reviews open pull requests every morning.", ["habits"], status="rejected"
        ),
        "page": standin.add_page(
            "Billing migration runbook", "1. Take a snapshot.\n2. Run the migration.", "runbook"
        ),
        "scene": standin.add_scene("Billing migration", f"# Billing migration\n- {goal}"),
        "skill": standin.add_skill("safe-migration", "Change a live schema.", skill, "database"),
    }
    todo = {"memory_id": ids["goal"], "content": "Renew the TLS certificate.", "stale_days": 7}
    ids["todo"] = standin.add_signal("care_todo_due", todo, hours_ago=0.5)
    overwork = {"date": "2027-01-04", "focus_count": 6, "threshold": 5}
    ids["overwork"] = standin.add_signal("care_overwork", overwork, hours_ago=0.2)
    return ids


@pytest.fixture
def served():
    """An empty stand-in of the later version, served, and not in any config."""
    server = Served()
    yield server
    server.close()


@pytest.fixture
def sgme(served, home):
    """A seeded stand-in, served, and in the sample home's config with both keys.

    `sgme.ids` names what `seed` added. Set `sgme.version = "1.0.0"` for the older server.
    """
    served.ids = seed(served)
    configure(home, "sgme", base_url=served.url, agent_key=AGENT_KEY, admin_key=ADMIN_KEY)
    return served


@pytest.fixture
async def connect(home):
    """Makes contexts on the home, with members of its sgme section set, and closes them after."""
    made = []

    def make(*, ask=None, subscriber="memtui", **members):
        if members:
            configure(home, "sgme", **members)
        made.append(context(ask=ask, subscriber=subscriber))
        return made[-1]

    yield make
    for one in made:
        await one.aclose()


@pytest.fixture
def clock(monkeypatch):
    """The time by which requests are rationed, which stands still until `clock.now` is raised."""
    frozen = SimpleNamespace(now=1000.0)
    monkeypatch.setattr("memtui.sgme.allowance.clock", lambda: frozen.now)
    return frozen
