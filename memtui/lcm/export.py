"""A session as a Markdown file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from memtui.core import text
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.files import tilde
from memtui.lcm.blocks import Block
from memtui.lcm.transcript import Transcript

_BACKTICKS = re.compile("`+")
_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})(.*)$", re.MULTILINE)
_MARKUP = re.compile(r"[\\`*\[\]<>&]|(?<![^\W_])_|_(?![^\W_])")


def export(transcript: Transcript, path: Path, *, tool_output: bool) -> int:
    """Write a new private file, block by block, and say how many blocks went in."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise MemtuiError(f"{tilde(path)} exists already", "Name another file") from None
    count, turn = 0, None
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(f"# Session {_literal(transcript.label)}\n")
            for count, block in enumerate(transcript.forward(), 1):  # noqa: B007 (it is returned)
                if block.turn != turn:
                    turn = block.turn
                    file.write(f"\n## Turn at {_literal(block.at) or 'an unknown time'}\n")
                file.writelines(f"\n{part}\n" for part in _paragraphs(block, tool_output))
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise from_os_error(error, tilde(path)) from error
        raise
    return count


def _paragraphs(block: Block, tool_output: bool) -> Iterator[str]:
    marks = ", failed" * block.failed + ", clipped" * block.clipped
    yield f"**{_literal(block.speaker) or 'unknown'}** ({_literal(block.ref)}{marks})"
    if block.role != "tool":
        body = text.clean(block.text)
        yield body + _closing_fence(body)
    elif tool_output:
        body = text.clean(block.text)
        fence = "`" * max(3, 1 + max(map(len, _BACKTICKS.findall(body)), default=0))
        yield f"{fence}\n{body}\n{fence}"


def _closing_fence(body: str) -> str:
    """A message that was clipped inside its code must not swallow the ones after it."""
    opened = ""
    for fence, rest in _FENCE.findall(body):
        if not opened and not (fence[0] == "`" and "`" in rest):
            opened = fence
        elif opened and fence.startswith(opened) and not rest.strip():
            opened = ""
    return opened and f"\n{opened}"


def _literal(stored: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text.preview(stored, 400))
