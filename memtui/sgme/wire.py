"""One request to SGME: its key, its bounds in time and size, and what a failure means."""

import asyncio
import re
import socket
import threading
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Literal, TypeVar
from urllib.parse import quote, urlencode

import pyjson5
from pydantic import BaseModel, ValidationError

from memtui.core import limits, text
from memtui.core.files import in_thread
from memtui.core.sections import SgmeServer
from memtui.sgme import errors
from memtui.sgme.allowance import Allowance
from memtui.sgme.errors import Foreign, SgmeError, Unreachable

if TYPE_CHECKING:
    import httpx

R = TypeVar("R", bound=BaseModel)
Key = Literal["agent", "admin"] | None

_CHECK_ADDRESS = "Check that sgme.base_url is the server's own address"
_SEE_LOG = "See the server's log, and try again"
_CHECK_LOAD = "Check the server's load"
# The group takes what is to be kept: an escaped backslash, or a whole pair.
_LONE_SURROGATE = re.compile(r"\\(?:(\\|ud[89ab]..\\ud[c-f]..)|ud[89a-f]..)", re.IGNORECASE)
_FAULTS = {
    "ERR_LLM_UNAVAILABLE": ("SGME's model is down", "Check the model provider on the server"),
    "ERR_DISABLED": ("That is switched off on this SGME", "Switch it on in its sgme.yaml"),
}


def segment(item_id: str) -> str:
    """An id as one part of a path. SGME decodes `%2F` before routing, so a `/` cannot be sent."""
    if item_id in ("", ".", "..") or "/" in item_id:
        raise errors.NotFound(
            f'"{text.preview(item_id, 60)}" cannot be an id in SGME',
            "Copy the id from a list or a search",
        )
    return quote(item_id, safe="", errors="replace")


class Wire:
    def __init__(self, server: SgmeServer) -> None:
        self.server = server
        self._allowances: defaultdict[str, Allowance] = defaultdict(Allowance)
        self._http: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def open(self) -> "httpx.AsyncClient":
        asyncio.get_running_loop().getaddrinfo = _look_up  # type: ignore[method-assign]
        async with self._opening:
            self._http = self._http or await in_thread(_make_http, self.server)
            return self._http

    async def aclose(self) -> None:
        if http := self._http:
            self._http = None
            await http.aclose()

    async def request(
        self,
        reply: type[R],
        method: Literal["GET", "POST"],
        path: str,
        values: Mapping[str, object],
        key: Key,
        polled: bool,
    ) -> R:
        """`values` is a GET's query or a POST's body; those that are None are left out."""
        server, http = self.server, await self.open()
        secret = {"agent": server.agent_key, "admin": server.admin_key, None: ""}[key]
        headers = {"X-API-Key": secret} if secret else {}
        values = {name: value for name, value in values.items() if value is not None}
        url, content = server.base_url + path, None
        if method == "POST":
            content, headers["Content-Type"] = text.json_line(values), "application/json"
        elif values:
            url += "?" + urlencode(values, errors="replace")
        self._allowances[secret].spend(polled=polled)
        body = bytearray()
        try:
            response = await self._exchange(http, method, url, headers, content, into=body)
            if response.status_code == 429:
                raise self._allowances[secret].pause(response.headers.get("Retry-After", ""))
            if response.status_code != 200:
                raise self._failure(response.status_code, await in_thread(_decode, body), path, key)
            return await in_thread(self._validate, reply, body)
        finally:
            body.clear()  # an error is kept for display, and with it this frame

    async def _exchange(
        self,
        http: "httpx.AsyncClient",
        method: str,
        url: str,
        headers: dict[str, str],
        content: bytes | None,
        into: bytearray,
    ) -> "httpx.Response":
        import httpx

        address, patience = self.server.base_url, self.server.timeout_seconds
        try:
            async with (
                asyncio.timeout(patience),
                http.stream(method, url, headers=headers, content=content) as response,
            ):
                declared = int(response.headers.get("Content-Length", 0))
                async for chunk in response.aiter_raw():
                    into.extend(chunk)
                    if max(declared, len(into)) > limits.REPLY:
                        raise Unreachable(
                            f"{address} sent a reply over the limit of {text.size(limits.REPLY)}",
                            "Ask for fewer items, or check sgme.base_url",
                        )
        except TimeoutError:
            raise errors.Late(
                f"{address} did not answer within {patience:g} s",
                f"{_CHECK_LOAD}, or raise sgme.timeout_seconds",
            ) from None
        except httpx.ConnectError as error:
            why = " (its TLS certificate or handshake failed)" if "SSL" in str(error) else ""
            raise Unreachable(
                f"Cannot connect to {address}{why}", "Start SGME, or correct sgme.base_url"
            ) from None
        except httpx.HTTPError:
            raise Unreachable(f"{address} broke off its answer", _SEE_LOG) from None
        except (httpx.InvalidURL, UnicodeError):
            raise errors.Invalid(
                "The request does not fit in a URL", "Shorten it, or correct sgme.base_url"
            ) from None
        return response

    def _validate(self, reply: type[R], body: bytearray) -> R:
        value = _decode(body)
        if not isinstance(value, dict):
            raise Foreign(f"{self.server.base_url} did not answer SGME's JSON", _CHECK_ADDRESS)
        try:
            return reply.model_validate(value)
        except ValidationError as invalid:
            where = ".".join(map(str, invalid.errors()[0]["loc"]))
            raise Foreign(
                f"{self.server.base_url} answered in an unknown shape, at {where}",
                f"{_CHECK_ADDRESS}, or upgrade memtui",
            ) from None

    def _failure(self, status: int, body: Any, path: str, key: Key) -> SgmeError:
        server = self.server
        match status, body:
            case 401, dict():
                problem = "rejects the" if server.bearer else "asks for a"
                return errors.Refused(
                    f"SGME {problem} bearer token", "Set SGME_BEARER_TOKEN as on the server"
                )
            case 403, dict() if key == "admin":
                return errors.NoAdmin("SGME rejects the admin key", key_fix(server, "admin"))
            case 403, dict():
                return errors.Refused("SGME rejects the agent key", key_fix(server, "agent"))
            case 404, {"error": {"code": str()}}:
                return errors.NotFound("SGME has no such item", "Check its id")
            case 404 | 405, {"detail": _}:
                return errors.lacking(path)
            case 409, {"error": _}:
                return errors.Conflict("SGME reports a conflict", "Refresh, and try again")
            case 413, _:
                return errors.Invalid("The request is too large for SGME", "Send less at once")
            case 422, {"error": {"details": {"errors": [{"loc": name, "msg": str(why)}, *_]}}}:
                detail = text.preview(f"{name}: {why}")
                return errors.Invalid(f"SGME refused the request ({detail})", "Correct that value")
            case 400 | 422, {"error": _}:
                return errors.Invalid("SGME refused a value as invalid", "Check the arguments")
            case 504, _:
                return errors.Late(f"{server.base_url} timed out behind its proxy", _CHECK_LOAD)
            case _, {"error": {"code": str(code)}}:
                usual = (f"SGME failed with HTTP {status}", _SEE_LOG)
                return errors.ServerFault(*_FAULTS.get(code, usual))
        how = (
            "redirects, which memtui never follows"
            if 300 <= status < 400
            else f"gave HTTP {status}"
        )
        return Foreign(f"{server.base_url} {how}", _SEE_LOG if status >= 500 else _CHECK_ADDRESS)


def key_fix(server: SgmeServer, key: Literal["agent", "admin"]) -> str:
    variable = server.agent_key_env if key == "agent" else server.admin_key_env
    return f"Set {variable} or sgme.{key}_key to the server's {key} key"


def _decode(body: bytearray) -> Any:
    """None for what is not JSON, or nests too deep."""
    source = _LONE_SURROGATE.sub(
        lambda match: match[0] if match[1] else "\ufffd", body.decode(errors="replace")
    )
    try:
        return pyjson5.decode(source, maxdepth=limits.NESTING)
    except pyjson5.Json5Exception:
        return None


async def _look_up(*args: Any, **options: Any) -> Any:
    """The loop's `getaddrinfo`, in a thread for which the process does not wait when it ends.

    With the loop's own, a silent name server holds a command long past its time limit.
    """
    found: Future[Any] = Future()
    found.set_running_or_notify_cancel()

    def work() -> None:
        try:
            found.set_result(socket.getaddrinfo(*args, **options))
        except Exception as error:
            found.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(found)


def _make_http(server: SgmeServer) -> "httpx.AsyncClient":
    """Takes tens of milliseconds, so it runs off the event loop."""
    import ssl

    import anyio
    import httpx

    anyio.run(anyio.sleep, 0)  # loads what httpx would load on the loop, in its first request
    # The size limit counts the bytes on the wire, so nothing may be compressed.
    headers = {"Accept-Encoding": "identity"}
    if server.bearer:
        headers["Authorization"] = f"Bearer {server.bearer}"
    # SGME closes an idle connection after 5 s, just when the next poll would use it.
    pool = httpx.Limits(max_connections=8, keepalive_expiry=2)
    # Plain HTTP needs no certificates, which are slow to load.
    verify = server.base_url.startswith("https") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        # With a transport of its own, httpx takes no proxy from the environment.
        direct = httpx.AsyncHTTPTransport(verify=verify, limits=pool) if server.loopback else None
        return httpx.AsyncClient(
            headers=headers, verify=verify, limits=pool, transport=direct, timeout=None
        )
    except (ImportError, ValueError, OSError, httpx.InvalidURL):
        raise Unreachable(
            "The proxy or certificate variables of this shell cannot be used",
            "Correct or unset ALL_PROXY, HTTP_PROXY, HTTPS_PROXY and SSL_CERT_FILE",
        ) from None
