"""Which SGME to talk to, and which keys it may be sent."""

import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

from memtui.core import limits, text
from memtui.core.errors import MemtuiError
from memtui.core.files import read_bytes
from memtui.core.home import Options
from memtui.core.jsonc import read_object
from memtui.core.sections import SgmeServer, SgmeSettings

DEV_AGENT_KEY = "dev-agent-key-change-me"
DEV_ADMIN_KEY = "dev-admin-key-change-me"
_KEY_VARIABLES = {"agent": "SGME_AGENT_KEY", "admin": "SGME_ADMIN_KEY"}
_BEARER_VARIABLE = "SGME_BEARER_TOKEN"
_KEY_MEMBER = r'((?:agent|admin)_key(?:_env)?)"?[\s:]+"([^"\n]+)'


def hide_keys(members: Mapping[str, Any], environ: Mapping[str, str]) -> None:
    """Hide every key that a section names, whether or not it is valid or turned on."""
    names = [*_KEY_VARIABLES.values(), _BEARER_VARIABLE]
    names += [str(members.get(f"{role}_key_env")).strip() for role in _KEY_VARIABLES]
    keys = [environ.get(name) for name in names]
    for key in keys + [members.get(f"{role}_key") for role in _KEY_VARIABLES]:
        if isinstance(key, str) and key.strip() not in (DEV_AGENT_KEY, DEV_ADMIN_KEY):
            text.hide(key.strip())


def hide_keys_in_text(config: Path, environ: Mapping[str, str]) -> None:
    """Hide the keys of a config that does not parse, as an option may still open a store."""
    with suppress(MemtuiError):
        source = (read_bytes(config, limits.CONFIG) or b"").decode(errors="replace")
        for member, value in re.findall(_KEY_MEMBER, source):
            hide_keys({member: value}, environ)


def discover(options: Options) -> SgmeServer | None:
    """The server that left an `install.json` on this machine."""
    if options.demo:
        return None
    path = Path(options.environ.get("SGME_HOME", "").strip() or Path.home() / ".sgme")
    install = read_object(path / "install.json")
    if install is None:
        return None
    try:
        host, port = str(install["http"]["host"]), int(install["http"]["port"])
        names = {role: str(name) for role, name in (install.get("keys") or {}).items()}
    except (KeyError, TypeError, ValueError, AttributeError):
        raise MemtuiError(
            f"{path / 'install.json'} has no http.host and http.port",
            "Restart SGME, or set sgme.base_url",
        ) from None
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    members = {f"{role}_key_env": names.get(role, usual) for role, usual in _KEY_VARIABLES.items()}
    hide_keys(members, options.environ)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    section = SgmeSettings.model_validate({"base_url": url, **members})
    server = connect(section, None, options.environ, names.get("bearer", _BEARER_VARIABLE))
    return server.model_copy(update={"discovered": True})


def connect(
    section: SgmeSettings,
    other_url: str | None,
    environ: Mapping[str, str],
    bearer_variable: str = _BEARER_VARIABLE,
) -> SgmeServer:
    """The section with its keys looked up. `other_url` is `--sgme-url`."""
    url = (
        _split(other_url, "--sgme-url") if other_url else _split(section.base_url, "sgme.base_url")
    )
    if other_url and not _same_host(url, section.base_url):
        section = section.model_copy(
            update={"agent_key": "", "admin_key": ""}
            | {f"{role}_key_env": name for role, name in _KEY_VARIABLES.items()}
        )
    agent = _key(section.agent_key, "sgme.agent_key", section.agent_key_env, environ)
    admin = _key(section.admin_key, "sgme.admin_key", section.admin_key_env, environ)
    bearer = _key("", "", bearer_variable, environ)
    text.hide(bearer)
    loopback = _is_loopback(url.hostname or "")
    if not agent and not loopback:
        raise MemtuiError(
            f"{url.hostname} is not this machine, so it needs an agent key",
            f"Set {section.agent_key_env}, or sgme.agent_key beside sgme.base_url",
        )
    if not agent and not admin:
        agent, admin = DEV_AGENT_KEY, DEV_ADMIN_KEY
    found: dict[str, Any] = {"agent_key": agent or admin, "admin_key": admin, "bearer": bearer}
    found |= {"base_url": url.geturl().rstrip("/"), "loopback": loopback}
    return SgmeServer.model_construct(**(dict(section) | found))


def _split(url: str, member: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        plain = not (parts.query or parts.fragment or "@" in parts.netloc or " " in parts.netloc)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and plain:
            return parts
    except ValueError:
        pass
    raise MemtuiError(
        f"{member} is not a plain http or https address", "Write it as http://HOST:PORT"
    )


def _same_host(url: SplitResult, configured: str) -> bool:
    """Whether `url` is the configured host, reached no less safely."""
    try:
        own = _split(configured, "")
    except MemtuiError:
        return False
    return url.hostname == own.hostname and url.scheme in (own.scheme, "https")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _key(inline: str, member: str, variable: str, environ: Mapping[str, str]) -> str:
    key = (inline or environ.get(variable, "")).strip()
    if not (key.isascii() and key.isprintable()):
        raise MemtuiError(
            f"{member if inline else variable} holds characters that a header cannot carry",
            "Copy the key again, as one line of ASCII",
        )
    return key
