"""Helpers that tests share."""

import json
import subprocess
import sys
from pathlib import Path

from memtui.core import settings
from memtui.core.context import Context
from memtui.core.home import Options
from memtui.core.jsonc import read_object

DATA = Path(__file__).parent / "data"
MEMTUI = [sys.executable, "-m", "memtui"]


def vectors(name):
    return json.loads((DATA / "vectors" / f"{name}.json").read_text("utf-8"))


def configure(home, section, **members):
    """Set members of one section of the home's config."""
    path = home / "config.jsonc"
    config = read_object(path) or {}
    config[section] = (config.get(section) or {}) | members
    home.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(config), "utf-8")


def context(**fields):
    """A context on the scratch HOME as it is now."""
    return Context(settings.load(Options()), **fields)


def contents(folder):
    """Every path under the folder with its bytes, to show that nothing changed."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def memtui(*arguments, stdin="", **options):
    """Run the command in a process of its own."""
    return subprocess.run(
        [*MEMTUI, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=60,
        **options,
    )
