import json
import os
import random
import time

import pytest

from memtui.across.hits import search_local, search_sgme
from memtui.across.notes import Notes
from memtui.across.query import parse_query
from memtui.across.search import search
from memtui.core import text, view
from memtui.core.errors import MemtuiError
from tests.support import configure, contents, context

PIECES = ['"hi"', "a\\b", "Émile", "ΣΟΦΊΑ", "记忆引擎", "Deploy", "topic", "\t", "x\ny", "🚀", "İ"]
ASKED = [
    '"hi"',
    "a\\b",
    "éMILE",
    "σοφία",
    "忆引",
    "deploy 🚀",
    "topic",
    "savedat",
    "seq",
    "İ",
    "\\u",
]


async def refs(typed, **fields):
    return [hit.ref for hit in (await search(context(**fields), query=typed, limit=500)).hits]


def scatter(home, rng):
    """Fill every local store, and answer each item as (time, reference, text), newest first."""
    items, seconds = [], iter(rng.sample(range(1_700_000_000, 1_700_001_000), 200))

    def item():
        second = next(seconds)
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(second))
        return second, stamp, " ".join(rng.sample(PIECES, 3))

    for path in [path for path in home.glob("*/*") if path.is_file()]:
        path.unlink()
    for seq in range(1, 61):
        (second, at, said), label = item(), rng.choice("abc")
        block = {"seq": seq, "at": at, "turn": "t", "role": "user", "name": "", "text": said}
        with (home / "lcm-x" / f"{label}.jsonl").open("a") as file:
            print(json.dumps(block, ensure_ascii=rng.random() < 0.5), file=file)
        items.append((second, f"lcm:{label}:{seq}", said))
    for number in range(15):
        second, at, said = item()
        brief = json.dumps({"topic": "", "deadEnds": [f"<{said}>"], "savedAt": at})
        (home / "long-conversations" / f"b{number}.json").write_text(brief)
        items.append((second, f"brief:b{number}", said))
        second, _, said = item()
        (path := home / "memory" / f"t{number}.md").write_text(said)
        os.utime(path, (second, second))
        items.append((second, f"topic:t{number}.md", said))
    second, lines = item()[0], [item()[2].replace("\n", " ") for _ in range(15)]
    (path := home / "memory" / "index.md").write_text("\n".join(lines))
    os.utime(path, (second, second))
    items += [(second, f"index:{number}", line) for number, line in enumerate(lines, 1)]
    return sorted(items, key=lambda item: -item[0])


@pytest.mark.parametrize("seed", range(3))
async def test_pages_give_exactly_the_hits_of_a_plain_reference(home, seed):
    rng = random.Random(seed)
    items, shared, total = scatter(home, rng), context(), 0
    for typed in ASKED:
        expected = [ref for _, ref, said in items if text.holds(said, text.words(typed))]
        found, cursor = [], None
        while True:
            page = await search_local(shared, parse_query(typed), rng.randint(1, 9), cursor)
            found += [hit.ref for hit in page.hits]
            if (cursor := page.cursor) is None:
                break
        assert found == expected, typed
        total += len(found)
    assert total > 100


async def test_one_search_covers_every_store_and_changes_nothing(home, sgme):
    before = contents(home)
    found = await search(context(), query="MIGRATION", limit=100)
    assert {hit.kind for hit in found.hits} >= {"lcm", "index", "brief", "memory", "wiki", "skill"}
    assert not found.unsearched and contents(home) == before


async def test_filters_narrow_the_search(home):
    assert await refs("canary in:topic") == ["topic:deploy.md"]
    assert set(await refs("canary IN:briefs,index")) == {
        "topic:deploy.md",
        "index:2",
        "brief:release-1.5",
    }
    assert await refs("canary in:briefs until:2026-11-09") == ["brief:release-1.5"]
    assert await refs("canary in:briefs since:2026/11/10") == []
    hits = (await search(context(), query="the role:User session:s-K3F9Q2ZA")).hits
    assert {(hit.ref.split(":")[1], hit.label) for hit in hits} == {("s-K3F9Q2ZA", "user")}
    at = hits[0].at
    assert await refs(f"the in:lcm since:{at} until:{at}") == [hits[0].ref]


def test_a_day_is_the_users_own_and_other_colons_are_words(monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    time.tzset()
    query = parse_query("https://x.test/a Error: since:2026-11-09 until:2026-11-09")
    assert query.words == ("https://x.test/a", "error:")
    assert (query.since, query.until) == ("2026-11-08T15:00:00.000Z", "2026-11-09T14:59:59.999Z")
    assert parse_query("x since:yesterday").since < parse_query("x since:2h").since


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("x in:mail", 'in: does not know "mail"'),
        ("x role:boss", "user, assistant, tool"),
        ("x since:01/02/2026", "2026-11-09"),
        ("x until:0001-01-01", "cannot read"),
        ("x since:1d until:2d", "later than"),
        ("x role:user role:tool", "twice"),
        ("x role:user in:briefs", "only to transcripts"),
        ("x session:", "names no session"),
        ("role:user", "no words"),
    ],
)
def test_a_bad_query_says_what_is_wrong(typed, cause):
    with pytest.raises(MemtuiError, match=cause):
        parse_query(typed)


async def test_sgme_hits_are_marked(sgme):
    async def marks(typed):
        return [hit.marks for hit in (await search_sgme(context(), parse_query(typed))).hits]

    assert await marks("pull requests in:memory") == [["rejected"]]
    assert await marks("zyzzyva") == [["by meaning"]]
    assert await marks("绿茶") == [[]]


async def test_what_could_not_be_searched_is_named(home, sgme):
    sgme.version = "1.0.0"
    assert "skills" in (await search(context(), query="x")).unsearched[0].reason
    sgme.down()
    (home / "memory" / "latin.md").write_bytes(b"caf\xe9")
    (home / "long-conversations" / "torn.json").write_text("{")
    configure(home, "lcm-x", max_chars="many")
    found = await search(context(), query="zyzzyva")
    assert [gap.store for gap in found.unsearched] == ["index", "briefs", "lcm", "sgme"]
    assert view.plain(found.lines()) == "No hits in what could be searched."
    assert [gap.store for gap in (await search(context(), query="x in:brief")).unsearched] == [
        "briefs"
    ]


async def test_a_changed_file_is_searched_as_it_is_now(home):
    shared, query = context(), parse_query("zebra")
    topic = home / "memory" / "cache.md"
    topic.write_text("horse")
    assert not (await search_local(shared, query)).hits
    topic.write_text("zebra")
    assert not (await search_local(shared, query, reuse=True)).hits
    shared.shared(Notes).read()
    assert (await search_local(shared, query, reuse=True)).hits[0].ref == "topic:cache.md"
    topic.unlink()
    assert not (await search_local(shared, query)).hits
