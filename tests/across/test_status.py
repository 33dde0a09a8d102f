import json

from memtui.across.status import status
from memtui.core import view
from tests.support import configure, contents, context, memtui


def test_the_exit_status_is_1_while_there_is_an_error(home):
    before = contents(home)
    done = memtui("status", "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["sgme"]["state"]) == (1, "off")
    assert [found["severity"] for found in answer["findings"]] == ["error"] * 2 + ["warning"] * 2
    assert contents(home) == before
    (home / "memory" / "index.md").write_text("a,b,c,d,e → cache.md\n")
    assert memtui("status").returncode == 0


async def test_health_is_probed_only_on_request(sgme):
    assert (await status(context())).sgme.state == "idle"
    assert not sgme.calls("/v1/health")
    sgme.model_up = False
    assert (await status(context(), probe=True)).sgme.state == "degraded"


async def test_each_fault_is_reported_for_its_own_store(home, sgme):
    sgme.down()
    configure(home, "lcm-x", capture=False, dir="config.jsonc")
    configure(home, "memory-shaper", index_chars=1)
    found = await status(context())
    states = [store.state for store in (found.sgme, found.lcm, found.index, found.briefs)]
    assert states == ["unreachable", "error", "error", "ok"]
    shown = view.plain(found.lines())
    assert "capture is off" in shown and "index_chars" in shown and "Not a directory" in shown


async def test_with_nothing_set_up_it_says_so():
    found = await status(context())
    assert not found.found_error() and found.next_step().command == "init"
