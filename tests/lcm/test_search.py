import json
import os
import random
import sys
import threading
from dataclasses import replace
from datetime import timedelta

import pytest

from memtui.core import limits, text, times
from memtui.lcm import builder, cache, search, segment
from memtui.lcm.cache import Cache
from memtui.lcm.search import Cancelled, Query, find
from memtui.lcm.sieve import Sieve
from memtui.lcm.store import Store
from memtui.lcm.transcript import NOT_UTF_8
from tests.lcm.samples import START, append, build, every_block, fill, line, random_words, refs
from tests.support import context

pytestmark = pytest.mark.usefixtures("tiny_cache")


def random_query(rng):
    query = Query(random_words(rng), limit=rng.choice([1, 3, 50, 999]))
    if rng.random() < 0.7:
        return query
    return replace(
        query,
        words=rng.choice([query.words, []]),
        roles=rng.choice([(), ["user"], ["tool", "assistant"]]),
        session=rng.choice([None, None, "s-1"]),
        since=rng.choice([None, START + timedelta(seconds=rng.randrange(150))]),
        until=rng.choice([None, START + timedelta(seconds=rng.randrange(300))]),
    )


def expected(blocks, query):
    since, until = (m and times.stamp(m, "milliseconds") for m in (query.since, query.until))
    return [
        key
        for key, role, said in blocks
        if text.holds(said, query.words)
        and (not query.roles or role in query.roles)
        and query.session in (None, key[2])
        and (not since or key[0] >= since)
        and (not until or key[0] < until)
    ]


def assert_exact(folder, rng, *contexts, queries=40):
    """The first two pages of random queries, in the given runs of memtui and in a new one."""
    blocks = every_block(folder)
    for _ in range(queries):
        query = random_query(rng)
        wanted = expected(blocks, query)
        for run in (*contexts, context()):
            page = find(run, query)
            assert (page.cursor is not None) == (len(wanted) > query.limit), query
            rest = find(run, replace(query, cursor=page.cursor)).blocks if page.cursor else []
            assert [b.key for b in page.blocks + rest] == wanted[: 2 * query.limit], query


def settle():
    """Wait until the files' times are trusted."""
    while not all(map(cache.settled, Store(context().settings).listing().sessions.values())):
        pass


def segments(made):
    return sorted(made.folder.glob(f"*{segment.SUFFIX}"))


def missing(folder, made, rng):
    made.sweep()


def whole(folder, made, rng):
    assert made.plan(Store(context().settings).listing()).uncovered < 1000


def half_built(folder, made, rng):
    for path in segments(made)[::2]:
        path.unlink()
    (made.folder / ".memtui-1-draft").write_bytes(b"half")


def damaged(folder, made, rng):
    for path in made.folder.iterdir():
        data = path.read_bytes()
        at = rng.randrange(len(data))
        zeroed, swapped = data[:at].ljust(len(data), b"\0"), data[:at] + data[at:][::-1]
        path.write_bytes(rng.choice([zeroed, swapped, data[:at]]))


def stale(folder, made, rng):
    append(folder / "s-1.jsonl", line(900, "deploy 部署", second=5))
    append(folder / "s-0.jsonl", b"\n" + line(901, "ROLLBACK", second=900))
    os.truncate(folder / "s-2.jsonl", (folder / "s-2.jsonl").stat().st_size // 2)
    (folder / "s-3.jsonl").replace(folder / "s-4.jsonl")
    (folder / "s-5.jsonl").rename(folder / "s-9.jsonl")


def edited_in_place(folder, made, rng):
    for path in sorted(folder.iterdir())[1:]:
        before = path.stat()
        with path.open("r+b") as file:
            data = file.read().replace(b"tag", b"a/b").replace(b"T00:01:1", b"T00:09:1")
            file.seek(0)
            file.write(data + rng.choice([b"", b"\n" + line(999, "tag")]))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def built_twice_over(folder, made, rng):
    kept = {path: path.read_bytes() for path in segments(made)}
    made.sweep()
    append(folder / "s-1.jsonl", line(900, "tag"))
    build()
    for path, data in kept.items():
        path.write_bytes(data)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "state", [missing, whole, half_built, damaged, stale, edited_in_place, built_twice_over]
)
def test_hits_equal_the_reference_whatever_the_cache(state, seed, folder, monkeypatch):
    rng = random.Random(f"{state.__name__} {seed}")
    monkeypatch.setattr(search, "SPAN", rng.choice([100, 3000]))
    monkeypatch.setattr(search, "SHARED_SCAN", 10**9 * (seed % 2))
    fill(folder, rng)
    if seed:
        settle()
    made, running = build(), context()
    find(running, Query(["tag"]))
    state(folder, made, rng)
    assert_exact(folder, rng, running)
    build()
    assert_exact(folder, rng, running, queries=10)


@pytest.mark.parametrize("state", [missing, stale, edited_in_place])
def test_hits_equal_the_reference_while_the_words_are_typed(state, folder):
    rng, running = random.Random(state.__name__), context()
    fill(folder, rng)
    settle()
    assert find(running, Query(["a/"], limit=999)) == find(context(), Query(["a/"], limit=999))
    state(folder, Cache(running.settings), rng)
    settle()
    blocks = every_block(folder)
    for typed in ["a/b", *(" ".join(random_words(rng)) for _ in range(15))]:
        for length in [*range(2, len(typed) + 1), 1]:
            query = Query(text.words(typed[:length]), limit=999)
            assert [b.key for b in find(running, query).blocks] == expected(blocks, query), query


def test_typing_on_reads_only_the_files_that_may_still_match(folder, monkeypatch):
    for label, said in {"a": "needless", "b": "needle", "c": "thread"}.items():
        (folder / f"{label}.jsonl").write_bytes(line(1, said))
    (folder / "d.jsonl").write_bytes(line(1, "thread").decode().encode("utf-16"))
    settle()
    running, opened, real = context(), [], Store.open
    monkeypatch.setattr(Store, "open", lambda *args: opened.append(args[1]) or real(*args))
    for word, read in {"need": "abcd", "needles": "abd", "needless": "ad", "ead": "abcd"}.items():
        opened.clear()
        assert find(running, Query([word])).unsearched == [("d.jsonl", NOT_UTF_8)]
        assert "".join(sorted(opened)) == read


@pytest.mark.parametrize("start", ["<", "<\\", "<é", "<a-word-longer-than-a-glance-takes-in-"])
def test_every_escaped_ascii_character_gets_through_the_sieve(start):
    for code in range(0x21, 0x7F):
        data = line(1, f"{start}@>").replace(b"@", b"\\u%04X" % code)
        assert Sieve(text.words(f"{start}{chr(code)}>")).lines(data, len(data), plain=False), code


@pytest.mark.parametrize("plain", [True, False])
def test_every_capital_gets_through_the_sieve(plain):
    capitals = [c for c in map(chr, range(sys.maxunicode)) if c.lower() != c]
    for capital in capitals:
        data = line(1, f"<{capital}>")
        assert Sieve(text.words(f"<{capital}>")).lines(data, len(data), plain), capital
    assert not Sieve(["привет"]).lines(data := line(1, "превед"), len(data), plain)


@pytest.mark.parametrize("letter", "/\x7féſ鳄🐊")
@pytest.mark.parametrize("backslashes", range(4))
def test_an_escaped_letter_gets_through_the_sieve_after_backslashes(letter, backslashes):
    escape = b"\\/" if letter == "/" else json.dumps(letter).encode()[1:-1]
    data = line(1, "\\" * backslashes + "@>").replace(b"@", escape)
    assert Sieve([f"{letter}>"]).lines(data, len(data), plain=False)


def test_the_sieve_takes_many_long_words():
    words = [f"{n}({letter * 300}[" for n, letter in enumerate("aé鳄\\*ж")]
    data = line(1, " ".join(words[1:])) + (wanted := line(2, " ".join(words).upper()))
    [(start, end, _)] = Sieve(words).lines(data, len(data), plain=False)
    assert data[start:end] == wanted


def test_the_cache_spares_most_of_the_reading(folder, monkeypatch):
    (folder / "s.jsonl").write_bytes(b"".join(line(n, f"common w{n}x") for n in range(1, 2001)))
    build()
    read, lines = [], Sieve.lines
    monkeypatch.setattr(Sieve, "lines", lambda *args: read.append(args[2]) or lines(*args))
    for word, first in (("common", ["lcm:s:2000"]), ("w7x", ["lcm:s:7"]), ("zq", [])):
        read.clear()
        assert refs(find(context(), Query([word], limit=1)).blocks) == first
        assert sum(read) < 5000


@pytest.mark.parametrize("longest", [0, 1_000_000, 2_000_000])  # for the cache to take in
def test_a_huge_line_is_searched_and_one_over_the_limit_is_named(longest, folder, monkeypatch):
    monkeypatch.setattr(limits, "LINE", 3_000_000)
    monkeypatch.setattr(builder, "LONGEST_LINE", longest)
    huge = line(2, "É" * (search.CHUNK - 3) + "NEEDLE" + "x" * 1_000_000 + "end")
    (folder / "s.jsonl").write_bytes(line(1) + huge + line(3, "y" * 3_000_000) + line(4, "needle"))
    os.mkfifo(folder / "pipe.jsonl")
    build()
    assert refs(find(context(), Query(["needle", "end"])).blocks) == ["lcm:s:2"]
    page = find(context(), Query(["needle"]))
    assert refs(page.blocks) == ["lcm:s:4", "lcm:s:2"]
    assert [problem.name for problem in page.unsearched] == ["pipe.jsonl", "s.jsonl"]


@pytest.mark.parametrize("cached", [False, True])
def test_words_in_a_damaged_line_are_no_hit_but_are_named(cached, folder):
    (folder / "s.jsonl").write_bytes(line(1) + line(2, "Needle")[:-3] + b"\n" + line(3))
    if cached:
        build()
    assert find(context(), Query(["needle"])) == ([], None, [("s.jsonl", search.DAMAGED)])
    assert find(context(), Query(["thread"])) == ([], None, [])


@pytest.mark.parametrize("cached", [False, True])
def test_a_session_saved_as_utf_16_is_named(cached, folder):
    (folder / "s.jsonl").write_bytes((line(1, "needle") * 40).decode().encode("utf-16"))
    if cached:
        build()
    assert find(context(), Query(["needle"])) == ([], None, [("s.jsonl", NOT_UTF_8)])


def test_a_long_file_shows_its_newest_hits_first(folder, monkeypatch):
    (folder / "s.jsonl").write_bytes(b"".join(map(line, range(1, 201))))
    for name, value in {"SPAN": 1000, "FIRST_PROGRESS": -1, "PROGRESS_EVERY": -1}.items():
        monkeypatch.setattr(search, name, value)
    seen = []
    page = find(context(), Query(["block"], limit=3), progress=seen.append)
    assert len(seen) > 10 and all(so_far.blocks == page.blocks for so_far in seen[1:])


def test_the_builder_waits_for_a_search_and_a_search_for_nobody(folder):
    (folder / "s.jsonl").write_bytes(line(1))
    made, waiting = build(), []
    append(folder / "s.jsonl", line(2))
    before, building = made.files(), threading.Thread(target=build)

    def during_the_search():
        building.start()
        building.join(0.2)
        waiting.extend([building.is_alive(), made.files() == before])
        return find(context(), Query(["block"])).blocks

    class Probe(threading.Event):
        def is_set(self):
            if not waiting:
                assert refs(during_the_search()) == ["lcm:s:2", "lcm:s:1"]

    find(context(), Query(["block"]), cancel=Probe())
    building.join()
    assert waiting == [True, True] and made.files() != before


def test_a_search_reports_progress_stops_on_request_and_leaves_nothing_open(folder, monkeypatch):
    fill(folder, random.Random(1), sessions=30, blocks=10)
    monkeypatch.setattr(search, "FIRST_PROGRESS", -1)
    monkeypatch.setattr(search, "PROGRESS_EVERY", -1)
    cancel, seen, descriptors = threading.Event(), [], len(os.listdir("/dev/fd"))

    def progress(so_far):
        seen.append(so_far)
        if so_far.fraction > 0.5:
            cancel.set()

    with pytest.raises(Cancelled):
        find(context(), Query(["a"]), progress=progress, cancel=cancel)
    assert seen[-2].fraction <= 0.5 < seen[-1].fraction < 1
    assert seen[-1].blocks
    assert len(os.listdir("/dev/fd")) <= descriptors


def test_a_listing_that_lags_gives_only_true_hits(folder):
    fill(folder, random.Random(2))
    build()
    run = context()
    run.shared(Cache).plan(listing := run.shared(Store).listing())
    for path in folder.iterdir():
        path.write_bytes(line(1, "new") + path.read_bytes())
    keys = [block.key for block in find(run, Query([], limit=999), listing).blocks]
    assert len(keys) == len(set(keys)) > 0
    assert set(keys) <= {key for key, _, _ in every_block(folder)}
