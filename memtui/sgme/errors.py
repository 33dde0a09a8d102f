"""How a request to SGME fails. The server's own messages are Chinese, so these replace them."""

from memtui.core.errors import MemtuiError


class SgmeError(MemtuiError):
    """Any failed request."""


class Unreachable(SgmeError):
    """No answer, or one that is not SGME's. The request may still have taken effect."""


class Late(Unreachable):
    """No answer in time, so the server may still be working on the request."""


class Foreign(Unreachable):
    """Something answered, but not as SGME does."""


class Refused(SgmeError):
    """The agent key or the bearer token is rejected."""


class NoAdmin(SgmeError):
    """The admin key is missing or rejected."""


class Lacking(SgmeError):
    """The server has no such endpoint."""


class NotFound(SgmeError):
    """The server has no such item."""


class Conflict(SgmeError):
    """The signal is claimed already."""


class Invalid(SgmeError):
    """The server will not take what it was sent."""


class ServerFault(SgmeError):
    """The server answered that it failed."""


class RateLimited(SgmeError):
    """`own` is set when memtui held the request back to leave the agent its share."""

    def __init__(self, seconds: float, *, own: bool = False) -> None:
        cause = (
            "memtui has used its share of SGME's rate limit"
            if own
            else "SGME's rate limit is reached"
        )
        super().__init__(cause, f"Try again in {max(1, round(seconds))} s")
        self.seconds, self.own = seconds, own


def lacking(feature: str, version: str = "") -> Lacking:
    """Without a `version`, the address may not be SGME's at all."""
    fix = "Upgrade the server" if version else "Check sgme.base_url, or upgrade the server"
    return Lacking(
        f"SGME{version and ' '}{version} is too old for {feature}, or has that switched off",
        fix,
    )
