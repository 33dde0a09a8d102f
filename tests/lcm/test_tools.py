import os

import pytest

from memtui.core import text
from memtui.core.errors import MemtuiError, NotSetUp
from memtui.core.view import plain
from memtui.lcm import transcript
from memtui.lcm.store_tools import lcm_export, lcm_sessions, lcm_skipped
from memtui.lcm.tools import lcm_expand, lcm_recent, lcm_search, lcm_status
from tests.lcm.samples import append, build, line, lines, refs
from tests.support import configure, context, vectors

KEY = "sk-0123456789abcdef"


@pytest.mark.parametrize("cached", [False, True])
async def test_search_matches_the_vectors(cached, home, tiny_cache):
    if cached:
        assert build().files()
    for case in vectors("lcm-search"):
        values = {name: case[name] for name in ("query", "scope", "limit")}
        call = lcm_search(context(session=case["session"]), **values)
        if "error" in case:
            with pytest.raises(MemtuiError, match="no words"):
                await call
        else:
            assert refs((await call).blocks) == case["refs"], case


@pytest.mark.parametrize("case", vectors("lcm-expand"))
async def test_expand_matches_the_vectors(case, home):
    call = lcm_expand(context(session=case["session"]), refs=case["refs"], around=case["around"])
    if "error" in case:
        with pytest.raises(MemtuiError, match="not a reference"):
            await call
    else:
        answer = await call
        assert (refs(answer.blocks), answer.missing) == (case["blocks"], case.get("missing", []))


async def test_expand_reports_an_unknown_reference_in_place(home):
    answer = await lcm_expand(context(session="s-4ZR6NB1"), refs=[1, "99", 7])
    assert plain(answer.lines(), utc=True).splitlines() == [
        "--- lcm:s-4ZR6NB1:1 user (turn turn-1U7HQCC-QJBJ1B3P44, 2026-11-11T02:17:00.000Z)",
        "Why is the parser test flaky?",
        "--- lcm:s-4ZR6NB1:99: there is no such block",
        "--- lcm:s-4ZR6NB1:7 tool shell (turn turn-1U7HQDZ-FFGJP79807, 2026-11-11T02:18:07.395Z)",
        "42 passed in 1.31s",
    ]


async def test_expand_cuts_long_text_but_never_through_a_key(folder):
    configure(folder.parent, "lcm-x", expand_chars=500)
    text.hide(KEY)
    (folder / "s.jsonl").write_bytes(line(1, "x" * 492 + KEY + "y" * 100))
    (block,) = (await lcm_expand(context(), refs="1")).blocks
    assert block.text == "x" * 492 + "[hidden \n... [truncated 104 chars]"


@pytest.mark.parametrize("cached", [False, True])
async def test_expand_gives_every_block_of_a_repeated_seq(cached, folder, tiny_cache, monkeypatch):
    monkeypatch.setattr(transcript, "_NEAR", 500)
    late = line(7, "again") + line(10**30, second=0)
    (folder / "s.jsonl").write_bytes(lines(range(1, 777)) + late + lines(range(777, 999)))
    if cached:
        build()
    answer = await lcm_expand(context(), refs="7 998")
    assert [block.text for block in answer.blocks] == ["block 7", "again", "block 998"]


async def test_a_repaired_session_loses_its_warning(folder):
    (path := folder / "s.jsonl").write_bytes(line(1) + b'{"a":%b}\n' % (b"[" * 99 + b"]" * 99))
    run = context()
    assert (await lcm_recent(run)).unsearched
    assert "nests over 64 deep" in (await lcm_skipped(run)).skipped[0].reason
    path.write_bytes(line(1))
    assert not (await lcm_recent(run)).unsearched


async def test_bare_cr_line_ends_are_named(folder):
    (folder / "s.jsonl").write_bytes(lines([1, 2]).replace(b"\n", b"\r"))
    assert "has damaged lines" in (await lcm_recent(context())).cautions()[0]
    assert [row.reason for row in (await lcm_skipped(context())).skipped] == [transcript.BARE_CR]


async def test_this_session_is_the_named_one_else_the_last_else_all(home):
    async def labels(**fields):
        hits = await lcm_search(context(**fields), query="lighthouse")
        recent = await lcm_recent(context(**fields), count=2)
        return [{block.session for block in answer.blocks} for answer in (hits, recent)]

    assert await labels() == [{"s-Q81LW5TC"}] * 2
    assert await labels(session="s-4ZR6NB1", all_sessions=True) == [{"s-4ZR6NB1"}] * 2
    assert await labels(all_sessions=True) == [{"s-4ZR6NB1", "s-Q81LW5TC"}] * 2
    assert await labels(session="not yet") == [set(), set()]


async def test_recent_lists_one_role_oldest_first(home):
    answer = await lcm_recent(context(session="s-4ZR6NB1"), count=3, role="user")
    assert [block.seq for block in answer.blocks] == [9, 12, 14]
    assert "lcm:s-4ZR6NB1:14 user: Sync point: lighthouse." in plain(answer.lines())


async def test_status_counts_the_sample_home(home):
    assert plain((await lcm_status(context())).lines()).splitlines() == [
        "64 blocks in 4 sessions, 19 kB, in ~/.nodecode/lcm-x",
        "Capture is on",
    ]


async def test_an_empty_store_answers_and_no_store_says_so(folder):
    assert (await lcm_search(context(), query="a")).blocks == []
    assert (await lcm_expand(context(), refs="1")).missing == ["lcm:local:1"]
    assert plain((await lcm_sessions(context())).lines()) == "No sessions yet."
    (folder.parent / "config.jsonc").unlink()
    with pytest.raises(NotSetUp):
        await lcm_status(context())


@pytest.mark.parametrize("cached", [False, True])
async def test_what_is_skipped_is_counted_and_listed(cached, folder, tiny_cache):
    (path := folder / "s.jsonl").write_bytes(lines(range(1, 300)) + b"\nbad\n" + line(300))
    os.mkfifo(folder / "pipe.jsonl")
    if cached:
        build()
    append(path, b"[]\n" + line(301)[:9])
    status = await lcm_status(context())
    assert (status.blocks, status.sessions, status.skipped_lines) == (300, 1, 2)
    assert plain((await lcm_skipped(context())).lines()).splitlines()[1:] == [
        "pipe.jsonl is not a regular file",
        "s.jsonl line 301 is not a JSON object",
        "s.jsonl line 303 is not a JSON object",
        "s.jsonl line 304 is unfinished",
    ]
    few = await lcm_skipped(context(), limit=1)
    assert (len(few.skipped), few.total) == (1, 4)


async def test_sessions_come_by_activity_with_their_opening(home):
    answer = await lcm_sessions(context(), limit=2)
    assert [row.session for row in answer.sessions] == ["s-Q81LW5TC", "s-4ZR6NB1"]
    assert plain(answer.lines()).splitlines()[1:] == [
        "2026-11-11 02:30  lcm:s-4ZR6NB1   2.6 kB  Why is the parser test flaky?",
        "and 2 more",
    ]


async def test_export_writes_a_new_private_file(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text.hide(KEY)
    (folder / "s.jsonl").write_bytes(
        line(1, f"use {KEY}\x1b[2J")
        + line(2, "[failed] ``` output", role="tool", name="<b>")
        + line(3, "```py\ncut", role="assistant", turn="next")
    )
    assert (await lcm_export(context())).blocks == 3
    assert (tmp_path / "s.md").stat().st_mode & 0o777 == 0o600
    assert (written := (tmp_path / "s.md").read_text()).split("\n\n") == [
        "# Session s",
        "## Turn at 2026-03-01T00:00:01.000Z",
        "**user** (lcm:s:1)",
        "use [hidden key]\ufffd[2J",
        "**tool \\<b\\>** (lcm:s:2, failed)",
        "## Turn at 2026-03-01T00:00:03.000Z",
        "**assistant** (lcm:s:3)",
        "```py\ncut\n```\n",
    ]
    with pytest.raises(MemtuiError, match="exists already"):
        await lcm_export(context(), tool_output=True)
    assert (tmp_path / "s.md").read_text() == written
    await lcm_export(context(), file="all.md", tool_output=True)
    assert "````\n[failed] ``` output\n````" in (tmp_path / "all.md").read_text()
    with pytest.raises(MemtuiError, match="no session gone"):
        await lcm_export(context(session="gone"))
