"""Colours Markdown and code. The text stays as it is stored, but for the marks around bold."""

import re
from collections.abc import Iterator
from itertools import groupby

from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from memtui.ui.rows import Bit

_MEANINGS = {
    Token.Generic.Heading: "heading",
    Token.Generic.Subheading: "heading",
    Token.Generic.Strong: "strong",
    Token.Generic.Emph: "italic",
    Token.Generic.Inserted: "ok",
    Token.Generic.Deleted: "error",
    Token.Comment: "dim",
    Token.Keyword: "accent",
    Token.Literal.String: "ok",
    Token.Literal.Number: "warn",
    Token.Name.Function: "strong",
    Token.Name.Class: "strong",
    Token.Name.Builtin: "accent",
    Token.Name.Tag: "accent",
}
_LOOKS_LIKE = {
    "markdown": re.compile(r"^```", re.MULTILINE),
    "diff": re.compile(r"^@@ -\d", re.MULTILINE),
    "json": re.compile(r'\A\[?\s*\{\s*"'),
    "python": re.compile(r"^ *(?:(?:async )?def \w+\(|class \w+[(:]|import \w+$)", re.MULTILINE),
}


def language_of(output: str) -> str:
    """What a tool's output is written in, where that is plain to see."""
    return next((name for name, look in _LOOKS_LIKE.items() if look.search(output[:4000])), "")


def colour(clean: str, language: str) -> Iterator[Bit]:
    """Neighbours of one meaning are joined: prose is a token a word, and each costs to draw."""
    for meaning, run in groupby(_tokens(clean, language), key=lambda bit: bit[1]):
        yield "".join(part for part, _ in run), meaning


def _tokens(clean: str, language: str) -> Iterator[Bit]:
    for kind, part in get_lexer_by_name(language, stripnl=False).get_tokens(clean):
        while kind and kind not in _MEANINGS and kind.parent is not None:
            kind = kind.parent
        if kind is Token.Generic.Strong and part.startswith("**"):
            part = part[2:-2]
        yield part, _MEANINGS.get(kind, "")
