import json
import random
import sys
import time

import pytest

from memtui.core import text, times, view

KEY = "sk-0123456789abcdefghij"


def test_lower_follows_nodecodes_rule_for_every_character():
    def rule(char):
        low = char.lower()
        return low if char.isalpha() and len(low) == 1 and low.upper() == char else char

    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    assert text.lower(everything) == "".join(map(rule, everything))
    assert text.lower("ΟΔΟΣ İ ß ς") == "οδοσ İ ß ς"


def test_json_line_spells_escapes_as_nodecode_does():
    value = {"t": "\x1b\x7f\x9f\u2028/记\\u001b\ud800"}
    assert text.json_line(value) == (
        '{"t":"\\u001B\\u007F\\u009F\u2028/记\\\\u001b\ufffd"}\n'.encode()
    )


def test_json_line_reads_back():
    rng = random.Random(1)
    for _ in range(300):
        value = "".join(rng.choices('\\u001bf"\x1b\x7f\n记', k=12))
        assert json.loads(text.json_line(value)) == value


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("\x1b[32mok\x1b[0m", "ok"),
        ("a\r\nb\tc", "a\nb\tc"),
        ("\x1b]0;title\x07", "\ufffd]0;title\ufffd"),
        ("a\u202eb\u2028c\ud800\x9b", "a\ufffdb c\ufffd\ufffd"),
        ("[/b] 👩‍💻", "[/b] 👩‍💻"),
    ],
)
def test_clean_leaves_nothing_for_a_terminal_to_act_on(stored, shown):
    assert text.clean(stored) == shown


def test_no_cut_leaves_part_of_a_key():
    text.hide(KEY)
    for padding in range(0, 2200, 7):
        for filler in ("x", " "):
            stored = f"a{filler * padding}{KEY} needle {filler * padding}{KEY}"
            for shown in (
                text.preview(stored),
                view.excerpt(stored, ["needle"]),
                text.head(stored, 99),
            ):
                assert KEY[:6] not in shown
                assert KEY[-6:] not in shown


def test_excerpt_shows_the_match_in_context():
    shown = view.excerpt("word " * 500 + "The NEEDLE is here" + " word" * 500, ["needle"], 60)
    assert len(shown) <= 60
    assert [span.text for span in view.highlight(shown, ["needle"]) if span.style] == ["NEEDLE"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-11-09T14:03:07Z",
        "2026-11-09t14:03:07z",
        " 2026-11-09 14:03:07 ",
        "2026/11/09 14:03:07",
        "2026-11-09T15:03:07+01:00",
        "20261109T140307Z",
    ],
)
def test_times_are_read_in_any_iso_spelling(spelling):
    assert times.stamp(times.parse(spelling)) == "2026-11-09T14:03:07Z"


@pytest.mark.parametrize("spelling", ["01/02/2026", "", None, "0001-01-01T00:00:00+05:00"])
def test_an_ambiguous_or_impossible_time_is_not_guessed(spelling):
    assert times.parse(spelling) is None


def test_times_are_local_for_a_person_and_stored_for_a_model(monkeypatch):
    monkeypatch.setenv("TZ", "CST-8")
    time.tzset()
    line = [view.When("2026-11-09T14:03:07Z")]
    assert view.plain([line]) == "2026-11-09 22:03"
    assert view.plain([line], utc=True) == "2026-11-09T14:03:07Z"
