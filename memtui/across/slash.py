"""Nodecode's four slash commands, as calls of the tools."""

from dataclasses import dataclass

from memtui.core import text
from memtui.core.errors import MemtuiError
from memtui.core.findings import Call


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
