"""The stand-in's one handler: keys, the rate limit, routing and errors."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from memtui.core.server_settings import DEV_ADMIN_KEY, DEV_AGENT_KEY
from memtui.demo.standin import care, library, search, status
from memtui.demo.standin.routing import Call, Failure, Route
from memtui.demo.standin.store import Json, Store

RECORDED = "1.0.0"
LATER = "2.0.7"  # adds skills and answers, and searches the text of sessions
_ROUTES = [*status.ROUTES, *search.ROUTES, *library.ROUTES, *care.ROUTES]


@dataclass(frozen=True)
class Request:
    """`path` is percent-decoded, as SGME routes it. Header names are in lower case."""

    method: str
    path: str
    query: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None
    at: float = field(default_factory=time.monotonic)

    @property
    def key(self) -> str:
        return self.headers.get("x-api-key", "")


@dataclass(frozen=True)
class Response:
    status: int
    body: Json
    headers: dict[str, str] = field(default_factory=dict)


class StandIn(Store):
    """Every attribute may be changed while it is served. `log` holds each request."""

    def __init__(
        self, version: str = LATER, agent_key: str = DEV_AGENT_KEY, admin_key: str = DEV_ADMIN_KEY
    ) -> None:
        super().__init__()
        self.version, self.agent_key, self.admin_key = version, agent_key, admin_key
        self.bearer = ""
        self.console = False  # with the web console, a missing endpoint answers differently
        self.rate_limit = 120  # for each key and minute; 0 turns it off
        self.log: list[Request] = []

    def calls(self, path: str = "") -> list[Request]:
        """The logged requests whose path starts with `path`."""
        return [request for request in self.log if request.path.startswith(path)]

    def handle(self, request: Request) -> Response:
        with self.lock:
            self.log.append(request)
            try:
                return self._route(request)
            except Failure as failure:
                return Response(failure.status, failure.body, failure.headers)

    def _route(self, request: Request) -> Response:
        later = self.version != RECORDED
        routes = [route for route in _ROUTES if later or not route.later]
        if request.path == "/openapi.json":
            paths: Json = {route.path: {route.method.lower(): {}} for route in routes}
            return Response(200, {"info": {"version": self.version}, "paths": paths})
        wrong_method = self.console and request.method != "GET"
        for route in routes:
            if match := re.fullmatch(route.path.replace("{id}", "([^/]+)"), request.path):
                if route.method == request.method:
                    self._admit(request, route)
                    values = request.query if route.method == "GET" else request.body or {}
                    call = Call(self, self.version, later, values, *match.groups())
                    return Response(200, route.answer(call))
                wrong_method = True
        if wrong_method:
            return Response(405, {"detail": "Method Not Allowed"})
        if self.console:
            raise Failure(404)
        return Response(404, {"detail": "Not Found"})

    def _admit(self, request: Request, route: Route) -> None:
        if self.bearer and request.headers.get("authorization") != f"Bearer {self.bearer}":
            raise Failure(401)
        if route.key is None:
            return
        if self.rate_limit:
            recent = [r for r in self.log[-1000:] if r.at > request.at - 60]
            if sum(r.key == request.key for r in recent) > self.rate_limit:
                raise Failure(429, {"retry_after_sec": 60}, {"Retry-After": "60"})
        if request.key != self.admin_key and (route.key, request.key) != ("agent", self.agent_key):
            raise Failure(403)
