import os

import pytest

from memtui.core import limits
from memtui.core.errors import MemtuiError
from memtui.core.sections import ShaperSettings
from memtui.shaper import rules, tools
from memtui.shaper.index import read_index
from memtui.shaper.topics import read_topic
from tests.support import contents, context, vectors


@pytest.fixture
def index_of(tmp_path):
    (folder := tmp_path / "memory").mkdir()

    def read(data, *topics, **members):
        (folder / "index.md").write_bytes(data.encode() if isinstance(data, str) else data)
        for name in topics:
            (folder / name).write_text("text\n")
        paths = {"index_file": str(folder / "index.md"), "topics_dir": str(folder)}
        return read_index(ShaperSettings(**paths, **members))

    return read


def codes(index):
    return [(problem.line, problem.code) for problem in index.problems]


def test_lines_are_judged_as_the_cell_judges_them(index_of):
    for case in vectors("shaper-lint"):
        index = index_of(f"#\n{case['line']}\n", **case.get("settings", {}))
        errors = [problem.code for problem in index.problems if problem.severity == "error"]
        verdict = errors[0] if errors else "ok" if index.entries else "ignored"
        assert verdict == case["verdict"], case


def test_typed_lines_are_refused_as_by_the_cell_and_for_a_path():
    for case in vectors("shaper-lint"):
        settings = ShaperSettings(index_file="i.md", **case.get("settings", {}))
        expected = case.get("add", case["verdict"])
        if expected == "ok" and set(case["line"].partition("→")[2]) & set("/\\→"):
            expected = "target-has-path"
        problem = rules.judge_typed(case["line"], settings)
        assert (problem.code if problem else "ok") == expected, case


def test_the_block_is_the_cells_with_indentation_for_the_stray_brace(index_of):
    for case in vectors("shaper-resident"):
        index = index_of(case["index"], index_chars=case["index_chars"])
        assert [entry.text for entry in index.entries if entry.resident] == case["resident"]
        block = case["block"] and case["block"].replace("\n}", "\n").replace("\n", "\n  ")
        assert index.block == block


async def test_lint_of_the_sample_changes_nothing(home):
    before = contents(home)
    result = await tools.lint(context())
    assert [(p.line, p.code, p.severity) for p in result.problems] == [
        (7, "missing-topic", "warning"),
        (10, "ascii-arrow", "error"),
        (11, "too-few-keywords", "error"),
        (None, "orphan-topic", "warning"),
    ]
    assert result.found_error()
    assert contents(home) == before


def test_warnings_and_their_findings(index_of):
    entry = "a,b,c,d,e → a.md\n"
    index = index_of(
        f"{entry}{entry}a,b,c,d,e → ./a.md\nf,g,h,i,j → a.md\n", "a.md", index_chars=40
    )
    assert codes(index) == [
        (2, "duplicate"),
        (3, "target-has-path"),
        (3, "past-budget"),
        (4, "past-budget"),
    ]
    assert index.used == 70
    assert "2 of 4 entries fall past the budget" in index.findings[2].message
    assert index.findings[0].step.args == {"line": 2, "seen": entry.strip()}


@pytest.mark.parametrize(
    ("line", "mended"),
    [
        ("a,b,c,d,e->a.md", "a,b,c,d,e → a.md"),
        ("a,b,c,d,e --> a.md", "a,b,c,d,e → a.md"),
        ("a,b,c,d,e => a.md", "a,b,c,d,e → a.md"),
        ("a,b -> a.md", "a,b → a.md"),
        ("- a,b,c,d,e → a.md", "a,b,c,d,e → a.md"),
        ("甲，乙，丙，丁，戊 → a.md", "甲,乙,丙,丁,戊 → a.md"),
        ("a,b,c,d,e → ./a.md", "a,b,c,d,e → a.md"),
        ("a,b,c,d,e → A.MD", "a,b,c,d,e → a.md"),
        ("a->b,c,d,e,f -> a.md", None),
        ("first build -> then read a.md", None),
        ("a,b → a.md", None),
        ("a,b,c,d,e → notes/a.md", None),
    ],
)
def test_only_a_fix_beyond_doubt_is_certain(index_of, line, mended):
    assert index_of(line, "a.md").entries[0].mended == mended


def test_a_long_rule_is_read_in_linear_time(index_of):
    assert codes(index_of("-" * 2_000_000 + "=" * 2_000_000)) == [(1, "too-long")]


def test_an_index_as_people_save_it_reads_like_a_clean_one(index_of):
    clean = "a,b,c,d,e → a.md\n# note\nf,g -> a.md\n"
    expected = index_of(clean, "a.md")
    for saved in ["\ufeff" + clean, clean.replace("\n", "\r\n"), clean[:-1], clean + "\n \n"]:
        assert index_of(saved) == expected
    assert index_of(clean.replace("\n", " \t\n  ")) == expected
    assert codes(index_of("\ufeff# Index\na,b,c,d,e → a.md")) == [(None, "bom")]
    assert codes(index_of("# Index\ra,b,c,d,e → a.md\r"))[0] == (None, "cr-line-ends")


def test_an_index_that_cannot_be_read_is_an_error_and_not_an_empty_one(index_of):
    assert "not UTF-8 on line 2" in index_of(b"# ok\n\xff\n").findings[0].message
    assert "over the limit" in index_of(b"#" * (limits.INDEX + 1)).fault.cause


def test_a_topic_is_read_only_inside_its_folder_and_never_waited_for(home):
    settings = context().settings.index.value
    (home / "secret.md").write_text("private")
    os.mkfifo(home / "memory" / "pipe.md")
    assert read_topic(settings, "cache.md") == "The cache keeps an entry for five minutes.\n"
    assert read_topic(settings, "oncall.md") is None
    for name in ["../secret.md", "x/../../secret.md", str(home / "secret.md"), "pipe.md", "a\0.md"]:
        with pytest.raises(MemtuiError):
            read_topic(settings, name)
