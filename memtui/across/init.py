"""`memtui init`: a home for an agent that has none."""

import json
from collections.abc import Iterable
from pathlib import Path
from textwrap import indent

from pydantic import Field

from memtui.core import writes
from memtui.core.context import Context
from memtui.core.files import in_thread, tilde
from memtui.core.home import make_private
from memtui.core.journal import Journal
from memtui.core.jsonc import read_object
from memtui.core.settings import Settings
from memtui.core.tool import Args, Effect, Result, tool
from memtui.core.view import Line, Span

_FOLDERS = ("lcm-x", "memory", "long-conversations")
_SECTIONS = {
    "lcm-x": """\
// Every turn, verbatim, in one file a session.
"lcm-x": {
  "dir": "lcm-x",
  // "max_chars": 8000,  // how much of one message is kept
},""",
    "memory-shaper": """\
// A keyword index that opens each turn. Its topic files sit beside it.
"memory-shaper": {
  "index_file": "memory/index.md",
  // "index_chars": 800,  // how much of the index reaches the model
},""",
    "long-conversations": """\
// Briefs that hand work from one session to the next.
"long-conversations": {
  "data_dir": BRIEFS,
  // "keep_days": 14,  // older briefs are pruned
},""",
    "sgme": """\
// An SGME server, if you run one. Once this is uncommented, captured turns are sent to it.
// "sgme": {
//   "base_url": "http://127.0.0.1:9910",
//   "agent_key_env": "SGME_AGENT_KEY",
//   "admin_key_env": "SGME_ADMIN_KEY",
// },""",
}


class Initialised(Result):
    config: str
    created: bool
    folders: list[str] = Field([])  # those that a new config names
    missing: dict[str, str] = Field({})  # the sections that an existing one lacks, ready to paste
    problems: list[str] = Field([])  # in the sections that it has

    def cautions(self) -> Iterable[str]:
        return self.problems

    def lines(self) -> Iterable[Line]:
        config = Span(tilde(self.config), "strong")
        if self.created:
            yield [Span("Wrote ", "ok"), config, ", and made its folders:"]
            yield from (f"  {tilde(folder)}" for folder in self.folders)
            yield "An agent fills them through `memtui capture` and `memtui mcp`."
        elif self.missing:
            yield [config, " exists, so nothing was changed. It lacks these sections:"]
            yield from ("\n" + indent(section, "  ") for section in self.missing.values())
        else:
            yield [config, " exists and has all four sections. Nothing was changed."]


@tool("init", "init", Effect.ADDS)
async def init(context: Context, args: Args) -> Initialised:
    """Write a commented config.jsonc and make its folders.

    An existing config is left as it is, and the sections that it lacks are printed.
    """
    return await in_thread(_initialise, context.settings, context.shared(Journal))


def _initialise(settings: Settings, journal: Journal) -> Initialised:
    home, path = settings.home, settings.config_file
    sections = _sections(home)
    with writes.locked(home):
        if (config := read_object(path)) is not None:
            missing = {name: text for name, text in sections.items() if config.get(name) is None}
            found = [finding for section in settings.sections for finding in section.findings]
            problems = [f"{finding.message}. {finding.fix}." for finding in found]
            return Initialised(config=str(path), created=False, missing=missing, problems=problems)
        folders = [str(make_private(home / name)) for name in _FOLDERS]
        body = indent("\n\n".join(sections.values()), "  ")
        text = f"// Read by memtui and Nodecode. Relative paths start here.\n{{\n{body}\n}}\n"
        journal.commit("init", [writes.Change(path, None, text.encode())])
    return Initialised(config=str(path), created=True, folders=folders)


def _sections(home: Path) -> dict[str, str]:
    # Nodecode would read a relative data_dir from wherever it was started.
    briefs = json.dumps(f"{tilde(home / 'long-conversations')}/", ensure_ascii=False)
    return {name: text.replace("BRIEFS", briefs) for name, text in _SECTIONS.items()}
