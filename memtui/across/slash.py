"""Nodecode's four slash commands, as calls of the tools."""

from collections.abc import Iterable
from dataclasses import dataclass

from memtui.core import text
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.findings import Call
from memtui.core.tool import Args, Result, tool
from memtui.core.view import Line, Span


@dataclass(frozen=True)
class Form:
    """One way to type a slash command. The text after `words` becomes the argument `takes`."""

    words: str
    calls: tuple[Call, ...]
    takes: str = ""

    @property
    def usage(self) -> str:
        return f"{self.words} {self.takes.upper()}".rstrip()

    @property
    def summary(self) -> str:
        return ", and ".join(call.label for call in self.calls)


def _form(words: str, label: str, command: str, takes: str = "", **args: object) -> Form:
    return Form(words, (Call(label, command, args),), takes)


FORMS = (
    _form("/sgme", "show the server and its settings", "sgme about"),
    _form("/sgme", "search the memories", "sgme memory-search", "query"),
    _form("/memory-shaper", "lint the index", "index lint"),
    _form("/memory-shaper lint", "lint the index", "index lint"),
    _form("/memory-shaper show", "show the index", "index show"),
    _form("/memory-shaper add", "add an entry", "index add", "line"),
    Form("/lcm", (Call("say what is held", "lcm status"), Call("show the newest", "lcm recent"))),
    _form("/lcm", "search every session", "lcm search", "query", scope="all"),
    _form("/long-conversations", "list the briefs", "handoff list"),
    _form("/long-conversations show", "read a brief", "handoff load", "id"),
    _form("/long-conversations latest", "read the newest brief", "handoff load", id="latest"),
    _form("/long-conversations prune", "delete the old briefs", "handoff prune"),
    _form("/long-conversations save", "start a brief", "handoff save", "topic"),
)


def parse(typed: str) -> list[Call]:
    """The calls that a typed slash command stands for, in order."""
    for form in FORMS:
        wanted = form.words.split()
        words = typed.split(maxsplit=len(wanted))
        head, rest = words[: len(wanted)], "".join(words[len(wanted) :]).strip()
        if [word.lower() for word in head] == wanted and bool(rest) == bool(form.takes):
            given = {form.takes: rest} if rest else {}
            return [Call(call.label, call.command, call.args | given) for call in form.calls]
    name = "".join(typed.lower().split()[:1])
    usages = [form.usage for form in FORMS if form.words.split()[0] == name]
    raise MemtuiError(
        f"{text.preview(typed, 60)!r} is no {f'form of {name}' if usages else 'slash command'}",
        "Type " + _either(usages or list(dict.fromkeys(f.words.split()[0] for f in FORMS))),
    )


def _either(choices: list[str]) -> str:
    return f"{', '.join(choices[:-1])} or {choices[-1]}"


class About(Result):
    base_url: str
    agent_id: str
    capture: bool
    refine_on_end: bool
    admin_key: bool  # whether there is one
    discovered: bool

    def lines(self) -> Iterable[Line]:
        capture = "on" if self.capture else "off"
        if self.discovered:
            capture = 'off: found through install.json; an "sgme" section turns it on'
        refinement = "on" if self.refine_on_end else "off"
        if self.refine_on_end and not self.admin_key:
            refinement = "on, but it needs an admin key"
        for name, value in (
            ("server", self.base_url),
            ("agent tag", self.agent_id),
            ("capture", capture),
            ("refinement", refinement),
        ):
            yield [Span(f"{name:12}", "dim"), value]


@tool("sgme_about", "sgme about", needs=lambda context: context.settings.sgme.require())
async def about(context: Context, args: Args) -> About:
    """Show the server, the agent tag, and whether capture and refinement are on.

    It reads the settings, and sends the server nothing.
    """
    server = context.settings.sgme.require()
    sends = not server.discovered
    return About(
        base_url=server.base_url,
        agent_id=server.agent_id,
        capture=server.capture and sends,
        refine_on_end=server.refine_on_end and sends,
        admin_key=bool(server.admin_key),
        discovered=server.discovered,
    )
