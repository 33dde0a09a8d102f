import json
import random
import shlex
from pathlib import Path

import pytest

from memtui import registry
from memtui.across.catalogue import arguments
from memtui.cli import reference, syntax
from memtui.cli.commands import ToolCommand
from memtui.core import limits
from memtui.core.tool import Input
from tests.servers import AGENT_KEY
from tests.support import configure, contents
from tests.tool_cases import CASES, prepare

TURN = {"session": "s1", "messages": [{"role": "user", "content": "hello"}]}
# What scripts rely on. `a.b` is the member b of a, or of the first item of a.
JSON_KEYS = {
    "lcm search": "blocks.ref",
    "lcm expand": "blocks.ref blocks.text",
    "lcm recent": "blocks.ref",
    "lcm status": "blocks sessions",
    "index lint": "problems.line problems.code problems.severity",
    "index show": "entries.text entries.resident block",
    "index route": "file line",
    "handoff save": "id",
    "handoff list": "briefs.id briefs.pending",
    "handoff load": "id block",
    "handoff prune": "removed",
    "sgme memory-search": "results.memory_id",
    "sgme health": "version llm.available",
    "sgme stats": "memories.total",
}


def typed(command, values):
    """The words and the stdin that give a tool these arguments."""
    tool = registry.find(command)
    files = {argument.name for argument in arguments(tool) if argument.input is Input.FILE}
    words = shlex.split(syntax.command_line(tool, values | dict.fromkeys(files, "-")))[1:]
    return words, "".join(values[name] for name in files)


def parsed(tool, words):
    return ToolCommand(tool).make_context(tool.command, words).params


def write_block(home, said):
    block = {"seq": 1, "at": "2026-12-01T10:00:00.000Z", "role": "user", "text": said}
    (home / "lcm-x" / "odd.jsonl").write_text(json.dumps(block) + "\n")


def test_every_agent_tool_has_a_case():
    agent = [tool for tool in registry.every() if tool.agent]
    assert {tool.command for tool in agent} == set(CASES)
    assert len({tool.name for tool in agent}) == 23


@pytest.mark.parametrize("command", CASES)
def test_each_tool_runs_as_a_command(shell, home, sgme, command):
    prepare(home)
    case, before = CASES[command], contents(home)
    words, stdin = typed(command, case.arguments(sgme))
    status, out, err = shell(*words, stdin=stdin)
    assert (status, err) == (int(command == "index lint"), "")
    assert case.says in out
    assert "\x1b" not in out
    assert case.effect(home, sgme)
    assert (contents(home) != before) == case.changes_home


def test_each_tool_answers_in_json(shell, home, sgme):
    prepare(home)
    for command, case in CASES.items():
        words, stdin = typed(command, case.arguments(sgme))
        answer = json.loads(shell(*words[:2], "--json", *words[2:], stdin=stdin).out)
        assert answer, command
        for path in JSON_KEYS.get(command, "").split():
            found = answer
            for key in path.split("."):
                found = found[0] if isinstance(found, list) else found
                assert key in found, (command, path)
                found = found[key]


@pytest.mark.parametrize("tool", registry.every(), ids=lambda tool: tool.command)
def test_help_describes_each_argument_and_has_an_example_that_parses(shell, tool):
    status, out, _ = shell(*tool.command.split(), "--help")
    assert status == 0
    assert f"Example:\n  memtui {tool.command}" in out
    for argument in arguments(tool):
        assert argument.description
        assert syntax.spelled(argument) in out
    words = shlex.split(tool.example.partition(" < ")[0])
    if not any(argument.input is Input.FILE for argument in arguments(tool)):
        tool.parse(syntax.values(tool, parsed(tool, words)))


def test_the_reference_is_current():
    page = Path(__file__).parents[2] / "docs" / "tools.md"
    assert page.read_text("utf-8") == reference.page() + "\n", "run `make docs`"


def test_tools_lists_the_23_and_memtuis_own(shell):
    answer = json.loads(shell("tools", "--json").out)
    schemas = {tool["name"]: tool["input_schema"] for tool in answer["tools"]}
    assert len(answer["tools"]) == len(schemas) == 23
    assert schemas["lcm_search"]["required"] == ["query"]
    assert "undo" in {tool["name"] for tool in answer["further"]}
    assert "this_run" not in json.dumps(answer)
    assert "index rewrite" in shell("tools").out


@pytest.mark.parametrize(
    "words",
    [["-rf"], ["-5"], ["- they said"], ["->", "-hy"], ["--", "--force"], ["--- a/b"], ["404"]],
    ids=str,
)
def test_text_may_start_with_a_dash(shell, home, words):
    write_block(home, " ".join(words))
    answer = json.loads(shell("lcm", "search", "--json", "--session", "odd", *words).out)
    assert [block["ref"] for block in answer["blocks"]] == ["lcm:odd:1"]


def test_a_printed_command_gives_back_its_arguments():
    tool, rng = registry.find("handoff save"), random.Random(7)
    pieces = ["-", "--", "--json", "-h", " ", "'", '"', "$x", "\\", "=", "a", "记", "\n", "*"]

    def word():
        return "".join(rng.choices(pieces, k=rng.randint(1, 3)))

    for _ in range(300):
        given = {"topic": word(), "next_step": word(), "dead_ends": [word(), word()]}
        words = shlex.split(syntax.command_line(tool, given))[3:]
        assert syntax.values(tool, parsed(tool, words)) == given


def test_the_next_step_can_be_pasted_and_stays_in_the_same_home(shell, home, tmp_path):
    elsewhere = home.rename(tmp_path / "it's here")
    said = "Steep green sencha briefly, using cooler water."
    out = shell("--home", elsewhere, "index", "route", said, "--topic", "tea").out
    assert shell(*shlex.split(out.splitlines()[-1])[1:]).status == 0
    assert (elsewhere / "memory/index.md").read_text("utf-8").endswith("→ tea.md\n")


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("handoff sve x", "Try 'save'."),
        ("nonsense", "No such command 'nonsense'. See `memtui --help`."),
        ("index add", "Missing argument"),
        ("index route text --replcae", "Try '--replace'."),
        ("lcm search --force", "put -- before it"),
        ("lcm search a --limit", "requires an argument"),
        ("lcm search a --limit many", "--limit: should be a valid integer"),
        ("lcm recent --role robot", "'any', 'user', 'assistant', 'tool'"),
        ("lcm status --home x", "--home goes before the command"),
        ("--json status", "--json goes after the command"),
        ("--home /no/such lcm status", "`memtui --home /no/such init`"),
        ("-p work lcm status", "`memtui --profile work init`"),
        ("-p ../x lcm status", "is not a profile name"),
        ("-p work --home . lcm status", "each name a home"),
        ("--demo --lcm-dir . lcm status", "cannot go with --lcm-dir"),
        ("--lcm-dir= lcm status", "--lcm-dir is blank"),
        ("index rewrite /no/such.md", "/no/such.md: No such file"),
        ("index add a\udcffb", "LINE is not UTF-8"),
        ("sgme stats", "sgme is not set up"),
        ("", "Run `memtui status`"),
    ],
)
def test_a_refusal_is_one_line_with_the_fix(shell, home, words, says):
    prepare(home)
    before = contents(home)
    status, out, err = shell(*words.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert says in err
    assert contents(home) == before


def test_overrides_work_without_a_config(shell, home, tmp_path):
    (home / "config.jsonc").unlink()
    assert "64 blocks" in shell("--lcm-dir", home / "lcm-x", "lcm", "status").out
    assert "deploy.md" in shell("--index-file=~/.nodecode/memory/index.md", "index", "show").out
    briefs = home / "long-conversations"
    assert "release-1.5" in shell("--briefs-dir", briefs, "handoff", "list").out


def test_a_file_argument_is_a_file_or_stdin(shell, home, tmp_path, monkeypatch):
    (file := tmp_path / "turn.json").write_bytes(b"\xef\xbb\xbf" + json.dumps(TURN).encode())
    assert "lcm:s1:1" in shell("capture", file).out
    assert "lcm:s1:2" in shell("capture", stdin=json.dumps(TURN)).out
    assert "lcm:s1:3" in shell("capture", "-", stdin=json.dumps(TURN)).out
    assert "stdin is not UTF-8 on line 2" in shell("capture", stdin=b"{\n\xff").err
    monkeypatch.setattr(limits, "TURN", 1000)
    assert "/dev/zero is over the limit of 1.0 kB" in shell("capture", "/dev/zero").err


def test_cautions_go_to_stderr(shell, home):
    (home / "long-conversations" / "torn.json").write_text("{")
    status, out, err = shell("handoff", "list", "--json")
    assert (status, len(json.loads(out)["briefs"])) == (0, 4)
    assert err.startswith("warning: ") and "torn.json" in err


def test_codes_and_keys_never_reach_the_output(shell, home, sgme):
    key, codes = 'quo"ted\\key-123', "\x1b]0;x\x07\x9b\x7f\u202e\u2028\U000e0041"
    configure(home, "sgme", admin_key=key)
    write_block(home, f"[/b] {codes} {AGENT_KEY} {key} 记")
    as_json = shell("lcm", "expand", "odd:1", "--json").out
    assert json.loads(as_json)["blocks"][0]["text"] == f"[/b] {codes} [hidden key] [hidden key] 记"
    assert "记" in as_json
    as_text = shell("lcm", "expand", "odd:1").out
    refusals = shell("handoff", "load", codes + AGENT_KEY).err + shell(f"x{codes}").err
    for shown in (as_json, as_text, refusals):
        assert not set(codes[:-1]) - set("]0;x") & set(shown)
        assert AGENT_KEY not in shown and "key-123" not in shown


def test_damaged_characters_still_give_valid_json(shell, home):
    write_block(home, "lone \ud800 half")
    (home / "long-conversations" / "odd.json").write_text('{"id":"odd","topic":"lone \\ud800"}')
    for name in ("memory/lone\udcff.md", "lcm-x/lone\udcff.jsonl"):
        (home / name).write_text('{"seq":1,"text":"lone"}\n')
    for line in ("search lone", "why lone", "status", "index lint", "handoff list", "lcm sessions"):
        for flags in ([], ["--json"]):
            status, out, err = shell(*line.split(), *flags)
            assert status != 2, (line, err)
        assert json.dumps(json.loads(out), ensure_ascii=False).encode()


def test_a_crash_report_holds_no_key(shell, home, sgme, monkeypatch):
    def crash(*_):
        raise RuntimeError(f"\x1b]0;x\x07 {AGENT_KEY}")

    monkeypatch.setattr(syntax, "values", crash)
    status, _, err = shell("lcm", "status")
    assert status == 2
    assert "RuntimeError" in err and "[hidden key]" in err and "\x1b" not in err


def test_completion_offers_commands_options_and_choices(shell, monkeypatch, capsys):
    def offered(line):
        monkeypatch.setenv("_MEMTUI_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", f"memtui {line}")
        monkeypatch.setenv("COMP_CWORD", str(line.count(" ") + 1))
        with pytest.raises(SystemExit):
            shell()
        return [row.partition(",")[2] for row in capsys.readouterr().out.split()]

    assert "_MEMTUI_COMPLETE=zsh_complete" in shell("completion", "zsh").out
    assert offered("ha") == ["handoff"]
    assert offered("--demo sgme wiki-s") == ["wiki-search"]
    assert offered("lcm search x --sc") == ["--scope"]
    assert offered("lcm recent --role a") == ["any", "assistant"]


def test_the_main_help_lists_every_command(shell):
    out = shell("--help").out
    assert all(f"\n  {word} " in out for word in [*registry.MODULES, "mcp", "tools"])
    assert shell("--version").out.startswith("memtui 0.")


@pytest.mark.parametrize(
    ("command", "ref"),
    [
        ("handoff load {}", "brief:ship"),
        ("handoff delete {}", "brief:ship"),
        ("index topic {}", "topic:ship.md"),
        ("index route again --topic {}", "topic:ship.md"),
        ("index remove {}", "index:1"),
        ("lcm recent --session {}", "lcm:s1"),
        ("search hello session:{}", "lcm:s1"),
    ],
)
def test_a_printed_reference_stands_for_its_id(shell, command, ref):
    shell("init")
    shell("capture", stdin=json.dumps(TURN))
    shell("index", "remember", "Ship on Mondays, canary first.", "--topic", "ship")
    shell("handoff", "save", "Ship", "--id", "ship")
    by_id = shell(*command.format(ref.partition(":")[2]).split())
    if command.split()[1] in ("delete", "route", "remove"):
        shell("undo")
    assert by_id.status == 0
    assert shell(*command.format(ref).split()) == by_id


def test_a_session_is_the_same_with_spaces_around_it_and_a_blank_is_none(shell, home):
    shell("handoff", "save", "Ship it", "--session", "s1 ")
    assert "Ship it" not in shell("context", "--session", "s1 ").out
    assert shell("lcm", "recent", "--session", "") == shell("lcm", "recent")
