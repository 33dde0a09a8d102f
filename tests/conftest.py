import os
import shutil
import time

import pytest

from memtui.core import text
from tests.support import DATA

pytest_plugins = ["tests.servers"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """An empty HOME, and none of the variables that would lead out of it."""
    for name in list(os.environ):
        if name.startswith(("XDG_", "SGME_", "NODECODE_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("NO_COLOR", "EDITOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    (folder := tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setattr(text, "_secrets", [])
    time.tzset()
    return folder


@pytest.fixture
def home(scratch):
    """The sample Nodecode home, at ~/.nodecode."""
    return shutil.copytree(DATA / "home", scratch / ".nodecode", copy_function=shutil.copyfile)
