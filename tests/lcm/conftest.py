import pytest

from memtui.lcm import builder, cache
from memtui.lcm.store import Store
from tests.support import configure, context


@pytest.fixture
def folder(scratch):
    """An empty store."""
    configure(scratch / ".nodecode", "lcm-x", dir="lcm-x")
    (path := scratch / ".nodecode" / "lcm-x").mkdir()
    return path


@pytest.fixture
def store(folder):
    return Store(context().settings)


@pytest.fixture
def tiny_cache(monkeypatch):
    """Sizes at which a few hundred blocks fill several segments."""
    for name, value in {"SMALL_STORE": 1, "SEGMENT_BYTES": 20_000, "BATCH": 1}.items():
        monkeypatch.setattr(cache, name, value)
    monkeypatch.setattr(cache, "LEAST_GAP", 1)
    monkeypatch.setattr(builder, "PIECE_BYTES", 500)
    monkeypatch.setattr(builder, "SHARE", 3)
    monkeypatch.setattr(builder, "COARSE_SHARE", 0.5)
