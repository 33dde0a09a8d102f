"""The list of all tools. A module is imported only when one of its tools is needed."""

from collections.abc import Iterator
from importlib import import_module

from memtui.core.tool import AnyTool, Tool

# The first word of a command, and the modules that define the commands under it.
MODULES = {
    "status": ["across.status"],
    "search": ["across.search"],
    "why": ["across.why"],
    "context": ["across.context"],
    "lcm": ["lcm.tools", "lcm.store_tools"],
    "index": ["shaper.tools", "shaper.repair_tools"],
    "handoff": ["handoff.tools", "handoff.repair_tools"],
    "sgme": [
        "sgme.tools",
        "sgme.signal_tools",
        "sgme.browse_tools",
        "across.resend",
        "sgme.about",
    ],
    "capture": ["across.capture"],
    "init": ["across.init"],
    "undo": ["across.undo"],
}


def under(word: str) -> Iterator[AnyTool]:
    """The tools whose command starts with `word`."""
    for name in MODULES.get(word, ()):
        module = import_module(f"memtui.{name}")
        for value in vars(module).values():
            if isinstance(value, Tool) and value.body.__module__ == module.__name__:
                yield value


def every() -> list[AnyTool]:
    return [tool for word in MODULES for tool in under(word)]


def find(command: str) -> AnyTool:
    """The tool behind a command such as `lcm search`."""
    for tool in under(command.split()[0]):
        if tool.command == command:
            return tool
    raise KeyError(command)
