import pytest

from memtui import registry
from memtui.across import slash
from memtui.core.errors import MemtuiError
from memtui.core.view import plain
from memtui.sgme.about import about
from tests.support import configure, context

FORMS = {
    "/sgme": [("sgme about", {})],
    "/sgme where did we  leave it": [("sgme memory-search", {"query": "where did we  leave it"})],
    "/memory-shaper": [("index lint", {})],
    "/memory-shaper lint": [("index lint", {})],
    " /Memory-Shaper  SHOW ": [("index show", {})],
    "/memory-shaper add a,b,c,d,E → A.md": [("index add", {"line": "a,b,c,d,E → A.md"})],
    "/lcm": [("lcm status", {}), ("lcm recent", {})],
    "/lcm it's \"show": [("lcm search", {"query": "it's \"show", "scope": "all"})],
    "/long-conversations": [("handoff list", {})],
    "/long-conversations show release-1.5": [("handoff load", {"id": "release-1.5"})],
    "/long-conversations latest": [("handoff load", {"id": "latest"})],
    "/long-conversations prune": [("handoff prune", {})],
    "/long-conversations save Ship 1.5": [("handoff save", {"topic": "Ship 1.5"})],
}


async def test_every_form_runs(home, sgme):
    here = context()
    for typed, expected in FORMS.items():
        calls = slash.parse(typed)
        assert [(call.command, call.args) for call in calls] == expected
        for call in calls:
            assert plain((await registry.find(call.command)(here, **call.args)).lines())
    await here.aclose()
    assert len(FORMS) == len(slash.FORMS)


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ("/", "/sgme, /memory-shaper, /lcm or /long-conversations"),
        ("/lcmx a", "/sgme, /memory-shaper, /lcm or /long-conversations"),
        ("/memory-shaper add", "/memory-shaper add LINE"),
        ("/long-conversations show", "/long-conversations show ID"),
        ("/long-conversations prune 30", "/long-conversations prune or"),
    ],
)
def test_anything_else_is_refused_with_the_forms(typed, fix):
    with pytest.raises(MemtuiError) as refusal:
        slash.parse(typed)
    assert fix in refusal.value.fix


async def test_sgme_alone_shows_the_settings_and_sends_nothing(home, sgme):
    configure(home, "sgme", agent_id="helm", refine_on_end=False)
    shown = plain((await about(context())).lines())
    assert shown.split() == f"server {sgme.url} agent tag helm capture on refinement off".split()
    assert sgme.arrived == []
