import pytest

from memtui.core import limits
from memtui.lcm.blocks import MOST_TOKENS, clip, label_of, parse
from tests.lcm.samples import line, stamp
from tests.support import vectors

CLEAN = line(3, "hello")


@pytest.mark.parametrize("case", vectors("session-labels"))
def test_labels_match_the_vectors(case):
    assert label_of(case["session"]) == case["label"]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.rstrip(),
        b"  " + CLEAN.replace(b'":', b'" : '),
        CLEAN.replace(b'"user"', b'"User "'),
        CLEAN.replace(b'"text"', b'"Text"'),
        CLEAN.replace(b"T00:00:03.000Z", b" 02:00:03+02:00"),
        CLEAN.replace(b"T00:00:03.000Z", b"t00:00:03z"),
    ],
)
def test_a_line_as_people_save_it_reads_like_a_clean_one(saved):
    block = parse(saved, "s", 10)
    assert (block.ref, block.at, block.role, block.text) == ("lcm:s:3", stamp(3), "user", "hello")
    assert (block.offset, block.end) == (10, 10 + len(saved))


@pytest.mark.parametrize("damage", [b"\xff", b"\\ud800"])
def test_a_damaged_character_is_replaced(damage):
    assert parse(CLEAN.replace(b"ell", damage)).text == "h\ufffdo"


def test_missing_and_mistyped_members_are_empty():
    block = parse(b'{"seq":true,"at":5,"role":null,"text":["a"]}')
    assert (block.seq, block.at, block.turn, block.role, block.text) == (0, "", "", "", "")


@pytest.mark.parametrize(
    "bad", [b"", b"[1]", b'"a"', CLEAN[:-9], CLEAN.rstrip() + CLEAN, b'{"a":' + b"[" * 100_000]
)
def test_what_is_no_object_is_no_block(bad):
    assert parse(bad) is None


def test_failed_and_clipped_blocks_are_marked():
    cut = parse(line(1, clip("[failed] " + "x" * 2167, 200), role="tool"))
    assert cut.text.endswith("x\n... [truncated 1,976 chars]")
    assert cut.failed and cut.clipped
    quoted = parse(line(1, "[failed] ... [truncated 5 chars] is what it said"))
    assert not quoted.failed and not quoted.clipped
    assert parse(line(1, "[failed]", role="tool")).failed  # it printed nothing


@pytest.mark.parametrize("member", [b"more", b"name"])
def test_nesting_is_read_up_to_the_limit(member):
    def nested(depth):
        return CLEAN[:-2] + b',"%b":%b}' % (member, b"[" * (depth - 1) + b"]" * (depth - 1))

    assert parse(nested(limits.NESTING)).text == "hello"
    assert parse(nested(limits.NESTING + 1)) is None


def test_a_line_with_countless_values_is_refused_but_brackets_in_text_are_text():
    assert parse(line(1, more=[[]] * MOST_TOKENS)) is None
    said = '\\"[{,' * MOST_TOKENS
    assert parse(line(1, said, more=[[]] * 100)).text == said
