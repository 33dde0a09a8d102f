import json
import os
import time
from contextlib import nullcontext

import pytest

from memtui.core import limits, times, view
from memtui.core.errors import Changed, MemtuiError
from memtui.core.journal import Journal
from memtui.core.jsonc import read_object
from memtui.core.tool import BadArguments
from memtui.handoff import repair_tools as repair
from memtui.handoff import shelf, tools
from memtui.handoff.brief import clean_id
from memtui.handoff.delivery import take_pending
from memtui.handoff.shelf import DAY, Shelf
from tests.support import configure, contents, context, vectors

PENDING = "brief-2026-11-11t023320z"


@pytest.fixture
def folder(home):
    return home / "long-conversations"


def cases(kind):
    return [case for case in vectors("handoff") if case["kind"] == kind]


def write(folder, id, /, saved_days=0, file_days=0, **members):
    saved = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - saved_days * DAY))
    path = folder / f"{id}.json"
    path.write_text(json.dumps({"format": 1, "id": id, "topic": id, "savedAt": saved} | members))
    os.utime(path, (time.time() - file_days * DAY,) * 2)
    return path


def read(**options):
    return Shelf(context().settings).read(**options)


def undo():
    journal = Journal(context().settings)
    journal.take_back(journal.entries()[0])


def after_preview(meanwhile):
    async def ask(preview):
        assert "copy is kept" in view.plain(preview.lines)
        meanwhile()
        return True

    return context(ask=ask)


async def test_ids_and_blocks_match_the_vectors(folder):
    assert [clean_id(c["id"]) for c in cases("id")] == [c["cleaned"] for c in cases("id")]
    for case in cases("load"):
        assert (await tools.load(context(), id=case["id"])).block == case["block"]
    for case in cases("render"):
        (folder / "x.json").write_text(case["content"])
        assert (await tools.load(context(), id="x")).block == case["block"]


@pytest.mark.parametrize("case", cases("save"), ids=range(len(cases("save"))))
async def test_save_writes_what_the_cell_writes(folder, monkeypatch, case):
    monkeypatch.setattr(times, "now", lambda: times.parse(case["now"]))
    for id in case.get("existing", ()):
        write(folder, id)
    saving = tools.save(context(session=case["session"]), **case["args"])
    if "error" in case:
        with pytest.raises(BadArguments) as refused:
            await saving
        assert list(refused.value.problems) == [case["field"]]
        return
    await saving
    content = case["content"]
    if isinstance(item := case["args"].get("dead_ends"), str):  # the cell drops it
        content = content.replace('"deadEnds":[]', f'"deadEnds":["{item}"]')
    assert (folder / case["file"]).read_text() == content
    assert (folder / "pending.json").read_text() == case["pending"]
    assert (folder / case["file"]).stat().st_mode & 0o777 == 0o600
    assert (folder.parent / ".locks" / "long-conversations.lock").exists()


async def test_save_refuses_what_would_lose_data(folder):
    (folder / "torn.json").write_text('{"topic": "half')
    (folder / "package.json").write_text('{"name": "x"}')
    before = contents(folder)
    for id in ["pending", " Latest", "newest", "../up", "torn", "package"]:
        with pytest.raises(MemtuiError):
            await tools.save(context(), topic="t", id=id)
    with pytest.raises(BadArguments, match="41 items"):
        await tools.save(context(), topic="t", dead_ends=[""] * 41)
    assert contents(folder) == before
    await tools.save(context(), topic="t", id="release-1.5", dead_ends=[" a ", 2, None, ""])
    assert read().pending.brief.dead_ends == ("a", "2")
    undo()
    assert contents(folder) == before


async def test_with_pending_off_nothing_is_marked_or_delivered(home, folder):
    configure(home, "long-conversations", pending=False)
    await tools.save(context(), topic="t")
    assert read().marker.id == PENDING
    assert take_pending(context().settings, "s-NEW").brief is None
    assert "pending is off" in read().findings[0].message


async def test_the_list_is_in_order_of_time_however_that_is_spelt(folder):
    write(folder, "a", savedAt="2026-11-11 04:00:00+02:00")
    write(folder, "b", savedAt="2026/11/12")
    write(folder, "c", savedAt="yesterday")
    listed = await tools.list_briefs(context())
    ids = [row.id for row in listed.briefs]
    assert (ids[0], ids[1], ids[3], ids[-1]) == ("b", PENDING, "a", "c")
    assert [row.id for row in listed.briefs if row.pending] == [PENDING]
    assert len((await tools.list_briefs(context(), limit=2)).briefs) == 2


async def test_a_brief_as_people_save_it_reads_the_same(folder):
    path = folder / "release-1.5.json"
    block = (await tools.load(context(), id="release-1.5")).block
    pretty = json.dumps(json.loads(path.read_text()), indent=2).replace("\n", "\r\n")
    path.unlink()
    (folder / "Release-1.5.json").write_bytes(f"\ufeff\r\n {pretty}".encode())
    assert (await tools.load(context(), id="release-1.5")).block == block
    write(folder, "typed", next_step="lost", deadEnds="not a list")
    assert '"next_step" in typed' in read().findings[0].message


def test_odd_files_are_skipped_and_listed(folder):
    odd = {"a": b"{", "b": b"[]", "c": b'{"name":1}', "d": b"\xff", "e": b"[" * 100_000}
    for name, data in (odd | {"f": b" " * (limits.BRIEF + 1)}).items():
        (folder / f"{name}.json").write_bytes(data)
    os.mkfifo(folder / "g.json")
    (folder / "h.json").mkdir()
    (folder / "i.json").symlink_to("nowhere")
    (folder / "pending.json").write_text("{}")
    listing = read()
    assert [skip.file[:-5] for skip in listing.skipped] == [*"abcdefghi", "pending"]
    assert listing.total == 4 and "and 9 more" in listing.findings[0].message


async def test_another_programs_json_is_never_given_as_a_brief(folder):
    (folder / "package.json").write_text('{"name": "lantern"}')
    (folder / "pending.json").write_text('{"id": "package"}')
    for id in ("package", "Package"):
        with pytest.raises(MemtuiError, match="is not a brief"):
            await tools.load(context(), id=id)
    with pytest.raises(MemtuiError, match="is not a brief"):
        take_pending(context().settings, "s-NEW")


async def test_latest_says_why_it_may_not_be_the_newest(folder):
    assert not (await tools.load(context(), id="latest")).warnings
    write(folder, "undated", savedAt="11/09/2031 2:30 PM")
    assert "undated has a savedAt that is no date" in read().findings[-1].message
    (folder / "torn.json").write_text('{"topic": "Newer",')
    loaded = await tools.load(context(), id="latest")
    torn, undated = loaded.cautions()
    assert loaded.id == PENDING and "torn.json" in torn and "undated" in undated


def test_a_brief_and_the_config_nest_to_the_same_depth(home, folder):
    for depth, fits in ((limits.NESTING, True), (limits.NESTING + 1, False)):
        source = '{"topic": "[[[", "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
        (folder / "deep.json").write_text(source)
        assert (not read().skipped) == fits
        (home / "other.jsonc").write_text(source)
        with nullcontext() if fits else pytest.raises(MemtuiError, match="nests over 64"):
            read_object(home / "other.jsonc")


def test_only_changed_files_are_parsed_again(folder, monkeypatch):
    parsed, read_members = [], shelf.read_members
    monkeypatch.setattr(
        shelf, "read_members", lambda at, name: parsed.append(name[:-5]) or read_members(at, name)
    )
    write(folder, "newest", file_days=-1)
    briefs = Shelf(context().settings)
    first = briefs.read(newest=1)
    assert ({filed.brief.id for filed in first.briefs}, first.total) == ({"newest", PENDING}, 5)
    briefs.read()
    parsed.clear()
    write(folder, "newest", topic="changed")
    (folder / "release-1.5.json").unlink()
    assert briefs.read() == read()
    assert parsed[:3] == ["pending", "newest", "pending"]


async def test_prune_removes_only_real_briefs_that_are_old_twice_over(home, folder):
    for path in folder.iterdir():
        path.unlink()
    old = write(folder, "old", 20, 20)
    write(folder, "copied", 20, 0)
    write(folder, "saved-lately", 0, 20)
    write(folder, "undated", 0, 20, savedAt="")
    write(folder, "waiting", 20, 20)
    (folder / "link.json").symlink_to(write(home, "elsewhere", 20, 20))
    write(folder, "other", 20, 20, topic=None, id=None)
    await repair.hand(context(), id="waiting")
    before = contents(home)
    assert (await tools.prune(context(), dry_run=True)).removed == ["old"]
    assert contents(home) == before
    assert (await tools.prune(context())).removed == ["old"]
    assert before.keys() - contents(home).keys() == {old}
    undo()
    assert contents(home) == before and time.time() - old.stat().st_mtime < DAY
    pruned = await tools.prune(context(), older_than_days=0)
    assert sorted(pruned.removed) == ["copied", "old", "saved-lately"]


async def test_prune_spares_a_brief_that_was_saved_during_the_preview(folder):
    write(folder, "a", 20, 20), write(folder, "b", 20, 20)
    pruned = await tools.prune(after_preview(lambda: write(folder, "a")))
    assert pruned.removed == ["b"] and (folder / "a.json").exists()


async def test_an_edit_changes_only_the_given_fields(folder):
    path = write(folder, "x", 3, extra={"k": [1]}, deadEnds=["gone"], nextStep="old")
    before, marker = json.loads(path.read_text()), (folder / "pending.json").read_bytes()
    agent = after_preview(lambda: path.write_text(json.dumps(before | {"topic": "the agent's"})))
    await repair.edit(agent, id="x", next_step=" new ", dead_ends=[""])
    edited = {"topic": "the agent's", "nextStep": "new", "deadEnds": []}
    assert json.loads(path.read_text()) == before | edited
    assert (folder / "pending.json").read_bytes() == marker
    await repair.edit(context(), id="x", topic="x", next_step="newer", seen={"topic": "x"})
    assert json.loads(path.read_text())["topic"] == "the agent's"
    with pytest.raises(Changed):
        await repair.edit(context(), id="x", topic="mine", seen={"topic": "x"})


async def test_hand_take_back_and_delete(folder):
    before = contents(folder)
    await repair.hand(context(), id="Release-1.5")
    assert read().marker[:2] == ("release-1.5", None)
    await repair.take_back(context())
    assert read().marker is None and read().total == 4
    undo(), undo()
    await repair.delete(context(), id="latest")
    assert (read().marker, read().total) == (None, 3)
    undo()
    assert contents(folder) == before
    for id in ["pending", "../config", "nothing"]:
        with pytest.raises(MemtuiError, match="no brief"):
            await repair.delete(context(), id=id)


def test_the_pending_brief_goes_once_and_not_to_its_author(folder):
    settings = context().settings
    assert take_pending(settings, "s-4ZR6NB1").brief is None
    assert take_pending(settings, "s-NEW").brief.id == PENDING
    assert take_pending(settings, "s-OTHER").brief is None


def test_a_pending_brief_that_will_not_arrive_is_a_finding(folder):
    write(folder, PENDING, file_days=15)
    assert "will prune the pending brief" in read().findings[0].message
    (folder / f"{PENDING}.json").unlink()
    assert read().findings[0].step.command == "handoff take-back"
