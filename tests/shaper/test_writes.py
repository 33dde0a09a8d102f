import random

import pytest

from memtui.core import limits, text, view, writes
from memtui.core.errors import Changed, Declined, MemtuiError
from memtui.core.journal import Journal
from memtui.shaper import repair_tools as repair
from memtui.shaper import rules, tools
from memtui.shaper.index import read_index
from tests.support import configure, contents, context, vectors

NEW = "one,two,three,four,five → style.md"
LATE = "added,by,the,agent,meanwhile → style.md"


@pytest.fixture
def index(home):
    return home / "memory" / "index.md"


def entry(name):
    return f"{name},b,c,d,e → cache.md"


def undo():
    journal = Journal(context().settings)
    journal.take_back(journal.entries()[0])


def asking(meanwhile=lambda: None, answer=True):
    """A context whose user answers a preview after something else has happened."""
    previews = []

    async def ask(preview):
        previews.append(view.plain(preview.lines))
        meanwhile()
        return answer

    return context(ask=ask), previews


def append(path, line):
    with path.open("a") as file:
        file.write(f"{line}\n")


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("\ufeff# Index\r\n\r\n  a,b → x.md \r\n", f"{NEW}\r\n"),
        ("# Index\r\nlast", f"\r\n{NEW}\r\n"),
        ("a\u2028b\r\n\n\n", f"{NEW}\n"),
        ("", f"{NEW}\n"),
    ],
)
async def test_add_keeps_every_other_byte_and_the_mode(index, before, added):
    index.write_bytes(before.encode())
    index.chmod(0o640)
    await tools.add(context(), line=f" {NEW}\t")
    await tools.add(context(), line=NEW)
    assert index.read_bytes() == (before + added).encode()
    assert index.stat().st_mode & 0o777 == 0o640
    undo()
    assert index.read_bytes() == before.encode()


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("a,b,c,d,e -> a.md", "Write it as a,b,c,d,e → a.md"),
        ("a,b,c,d,e → ../a.md", "bare .md name"),
        ("#a,b,c,d,e → a.md", "Remove the #"),
        ("a,b,c,d,\udcff → a.md", "UTF-8"),
    ],
)
async def test_a_refused_entry_states_the_fix(home, line, fix):
    before = contents(home)
    with pytest.raises(MemtuiError, match=fix):
        await tools.add(context(), line=line)
    assert contents(home) == before


async def test_add_says_when_the_entry_is_past_the_budget_and_offers_to_move_it(home):
    configure(home, "memory-shaper", index_chars=130)
    added = await tools.add(context(), line=NEW)
    assert not added.resident and "past the budget" in view.plain(added.lines())
    moved = await repair.move(context(), **added.next_step().args)
    assert (moved.line, moved.resident) == (3, True)
    assert "pushes line 4 past the budget" in moved.message


async def test_an_unreadable_index_and_an_ambiguous_setting_block_writes(home, index):
    index.write_bytes(b"caf\xe9\n")
    with pytest.raises(MemtuiError, match="not UTF-8"):
        await tools.add(context(), line=NEW)
    assert index.read_bytes() == b"caf\xe9\n"
    configure(home, "memory-shaper", topics_dir="memory/topics")
    with pytest.raises(MemtuiError, match="no final /"):
        await tools.route(context(), text="A fact.")


async def test_a_line_written_just_before_the_rename_survives(index, monkeypatch):
    replace, pending = writes.replace, [LATE]

    def race(path, *rest):
        if path == index and pending:
            append(index, pending.pop())
        replace(path, *rest)

    monkeypatch.setattr(writes, "replace", race)
    await tools.add(context(), line=NEW)
    assert index.read_text().splitlines()[-2:] == [LATE, NEW]


async def test_route_names_files_as_the_cell_does_and_proposes_a_valid_entry(home):
    for case in vectors("shaper-route"):
        values = {key: case[key] for key in ("text", "topic") if key in case}
        if "error" in case:
            with pytest.raises(MemtuiError, match="bare file name"):
                await tools.route(context(), **values)
            continue
        routed = await tools.route(context(), **values)
        assert routed.file == case["file"]
        assert (home / "memory" / routed.file).read_text() == case["content"]
        assert "kw1" not in routed.line and routed.line.endswith(f" → {routed.file}")
        assert bool(routed.refusal) == (" " in routed.file)
        undo()


async def test_any_text_gets_an_entry_that_the_index_accepts(home):
    rng, settings = random.Random(3), context().settings.index.value
    pieces = [
        "the",
        "Deploy",
        "记忆引擎",
        "v1.4",
        "x" * 30,
        "#",
        "→",
        ",",
        "\n",
        " ",
        " ",
        "🚀",
        "it's",
    ]
    for _ in range(60):
        routed = await tools.route(context(), text="!" + "".join(rng.choices(pieces, k=12)))
        assert rules.judge_typed(routed.line, settings) is None, routed.line


@pytest.mark.parametrize(
    ("said", "keywords"),
    [
        ("- the pager rota changes on Monday", "pager,rota,changes,monday,pager-rota"),
        ("Tea is at five daily", "tea,five,daily,tea-five,five-daily"),
        ("The cache is in the cloud", "cache,cloud,cache-cloud,cache,cloud"),
        ("It is as it was", "note,note,note,note,note"),
    ],
)
async def test_a_short_text_gets_phrases_and_says_when_it_must_repeat(home, said, keywords):
    routed = await tools.route(context(), text=said)
    assert routed.line.startswith(f"{keywords} → ")
    assert ("some repeat" in view.plain(routed.lines())) == (len(set(keywords.split(","))) < 5)


async def test_given_keywords_lose_their_small_words_and_any_key(home):
    text.hide("SK_Secret9")
    given = ["the", "rota", "SK_Secret9"]
    placed = await repair.remember(context(), text="Pagers change on Monday", keywords=given)
    assert placed.entry.startswith("rota,pagers,change,monday,pagers-change → ")


async def test_the_preview_of_a_long_index_shows_only_what_changes(index):
    index.write_text("".join(f"{entry(f'k{n}')}\n" for n in range(2000)))
    asked, previews = asking()
    await repair.remove(asked, line=5)
    assert previews[0].splitlines()[1:-1] == [f"- {entry('k4')}"]


async def test_an_index_of_too_many_lines_is_neither_linted_nor_written(index):
    index.write_text("\n" * (limits.INDEX_LINES - 1) + entry("last") + "\n")
    assert not read_index(context().settings.index.value).fault
    for _ in ("would pass the limit", "is past it"):
        before = index.read_bytes()
        with pytest.raises(MemtuiError, match="limit of 100,000 lines"):
            await tools.add(context(), line=NEW)
        assert index.read_bytes() == before
        append(index, "")
    assert read_index(context().settings.index.value).fault


async def test_an_index_with_cr_alone_is_not_shown_as_merely_empty(index):
    index.write_bytes(index.read_bytes().replace(b"\n", b"\r"))
    await tools.add(context(), line=NEW)
    assert "CR alone" in (await tools.show(context())).warnings[0]


async def test_a_key_in_a_text_is_in_neither_its_name_nor_its_keywords(home):
    text.hide("SK_Secret.Value9")
    routed = await tools.route(context(), text="SK_Secret.Value9 opens the staging gateway")
    assert "secret" not in routed.line and "gateway" in routed.line


async def test_route_appends_unless_told_to_replace(home):
    topic = home / "memory" / "cache.md"
    topic.write_bytes(b"Old.\r\nLines.")
    routed = await tools.route(context(), text="New\nfact.", topic="cache")
    assert topic.read_bytes() == b"Old.\r\nLines.\r\n\r\nNew\r\nfact.\r\n"
    assert routed.indexed_at == 10
    refusing, previews = asking(answer=False)
    with pytest.raises(Declined):
        await tools.route(refusing, text="Only this.", topic="cache", replace=True)
    assert "- Old." in previews[0] and "+ Only this." in previews[0] and "copy" in previews[0]
    await tools.route(context(), text="Only this.", topic="cache", replace=True)
    assert topic.read_bytes() == b"Only this.\r\n"


async def test_route_never_writes_the_index_or_outside_the_folder(home, index):
    (home / "outside.md").write_text("kept")
    (home / "memory" / "out.md").symlink_to(home / "outside.md")
    (home / "memory" / "alias.md").symlink_to(index)
    before = contents(home)
    for topic in ["index", "index.md", "alias", "out", "..\\x", "a\0b"]:
        with pytest.raises(MemtuiError):
            await tools.route(context(), text="A fact.", topic=topic)
    assert contents(home) == before
    assert (await tools.route(context(), text="The index.")).file == "index-note.md"


async def test_rewrite_needs_its_setting_and_is_all_or_nothing(home, index):
    before = index.read_bytes()
    with pytest.raises(MemtuiError, match="allow_rewrite"):
        await tools.rewrite(context(), text=NEW)
    configure(home, "memory-shaper", allow_rewrite=True)
    for bad, cause in [(f"{NEW}\n\na,b → c.md", "line 3"), ("\n", "blank")]:
        with pytest.raises(MemtuiError, match=cause):
            await tools.rewrite(context(), text=bad)
    assert index.read_bytes() == before
    await tools.rewrite(asking(lambda: append(index, LATE))[0], text=f"\ufeff# New\r\n{NEW}")
    assert index.read_text() == f"# New\n{NEW}\n{LATE}\n"


async def test_repairs_touch_only_their_line(index):
    a, b, c = map(entry, "xyz")
    index.write_bytes(f"\ufeff{a}\r\n\r\n# part\n  {b.replace('→', '->')}\r\n{a}\r\n{c}".encode())
    await repair.fix(context(), line=4)
    await repair.fix(context(), line=5)
    assert index.read_bytes() == f"\ufeff{a}\r\n\r\n# part\n  {b}\r\n{c}".encode()
    assert (await repair.move(context(), line=4, to="up")).line == 1
    assert (await repair.move(context(), line=4, to="down")).line == 5
    assert (await repair.move(context(), line=5, to="down")).line == 5
    assert index.read_bytes() == f"\ufeff  {b}\r\n\r\n# part\n{c}\r\n{a}".encode()
    await repair.move(context(), line=5, to="top")
    await repair.edit(context(), line=5, text=NEW)
    await repair.remove(context(), line=2)
    assert index.read_bytes() == f"\ufeff{a}\r\n\n# part\r\n{NEW}".encode()
    for tool, line, cause in [
        (repair.fix, 1, "no certain fix"),
        (repair.remove, 3, "not an entry"),
    ]:
        with pytest.raises(MemtuiError, match=cause):
            await tool(context(), line=line)


async def test_an_entry_is_found_again_after_the_agent_rewrote_the_file(index):
    a, b = entry("x"), entry("y")
    index.write_text(f"# Index\n\n{a}\n{b}\n")
    shifting, _ = asking(lambda: index.write_text(f"# Index\n{a}\n{b}\n{LATE}\n"))
    await repair.edit(shifting, line=3, text=NEW)
    assert index.read_text() == f"# Index\n{NEW}\n{b}\n{LATE}\n"
    await repair.remove(context(), line=4, seen=b)
    assert index.read_text() == f"# Index\n{NEW}\n{LATE}\n"
    with pytest.raises(Changed):
        await repair.remove(context(), line=2, seen=a)


async def test_a_topic_edit_keeps_what_the_agent_wrote_meanwhile(home):
    seen = (await repair.show_topic(context(), topic="cache")).text
    await tools.route(context(), text="Warm it at boot.", topic="cache")
    saved = await repair.edit_topic(context(), topic="cache.md", text="Ten minutes.", seen=seen)
    assert (home / "memory" / "cache.md").read_text() == "Ten minutes.\n\nWarm it at boot.\n"
    assert "1 line written meanwhile" in saved.message


async def test_remember_is_one_step_that_reaches_the_model(home):
    configure(home, "memory-shaper", index_chars=200)
    before = contents(home)
    placed = await repair.remember(context(), text="Staging is rebuilt nightly.", keywords=["cron"])
    assert placed.resident and not placed.problems
    assert placed.entry.startswith("cron,staging,rebuilt,nightly")
    undo()
    assert contents(home) == before


async def test_an_orphans_finding_offers_the_entry_that_ends_it(home):
    settings = context().settings.index.value
    await repair.link(context(), **read_index(settings).findings[-1].step.args)
    assert read_index(settings).loose == ()
