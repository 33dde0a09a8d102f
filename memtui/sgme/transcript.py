"""SGME's text format for a conversation: messages under `# <time> <role>` headings."""

import re
from typing import NamedTuple

from memtui.core import text

# As in SGME's own parser, the white space inside a heading may hold line breaks.
_HEADING = r"#{1,2}\s+(\S+)\s+(user|assistant|tool|system)\s*$"
_SPLIT = re.compile(f"^{_HEADING}", re.MULTILINE)
_BEFORE_HEADING = re.compile(f"^(?={_HEADING})", re.MULTILINE)
# What SGME takes for an API key, and does not store.
_SECRET = re.compile(r"(?:sk-|ark-|sgme_admin_|sgme_agent_)[A-Za-z0-9-]{12,}")
_ERASED = "<REDACTED>"


class Message(NamedTuple):
    at: str
    role: str
    text: str


def session_key(session: str) -> str:
    """What SGME calls a Nodecode session."""
    return f"nodecode-{session}"


def parse(content: str) -> list[Message]:
    """The messages of a raw session. Whatever precedes the first, such as front matter, is left."""
    parts = _SPLIT.split(content)
    return [
        Message(at, role, body.strip("\n"))
        for at, role, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    ]


def render(at: str, ask: str, answer: str) -> str:
    """One turn, to append. It parses as exactly two messages, whatever the text holds.

    The configured keys are left out: SGME passes what it stores to its model providers.
    """
    ask, answer = text.redact(ask), text.redact(answer)
    return f"# {at} user\n{_escape(ask)}\n# {at} assistant\n{_escape(answer)}\n"


def _escape(body: str) -> str:
    # SGME reads its files back with CR as a line break, so a heading can start after one too.
    return _BEFORE_HEADING.sub(r"\\", re.sub(r"\r\n?", "\n", body))


def without_secrets(content: str) -> str:
    return _SECRET.sub(_ERASED, content)


def gist(body: str) -> str:
    """What a text and SGME's copy of it have in common."""
    body = without_secrets(text.redact(body).replace(text.MASK, _ERASED))
    return "".join(body.replace("\\", "").split())
