import json
import os
import shutil
from pathlib import Path

import pytest

from memtui.core import limits, text
from memtui.core.errors import MemtuiError, NotSetUp
from memtui.core.home import Options, find_home
from memtui.core.server_settings import DEV_ADMIN_KEY, DEV_AGENT_KEY
from memtui.core.settings import load
from tests.support import DATA, configure


def test_the_home_is_found_in_nodecodes_order(scratch, monkeypatch):
    root = scratch / ".nodecode"
    assert find_home(Options()) == root
    root.mkdir()
    (root / "active-profile").write_text("work\r\n")
    assert find_home(Options()) == root
    (root / "profiles/work").mkdir(parents=True)
    monkeypatch.setenv("NODECODE_HOME", " ")
    assert find_home(Options()) == root / "profiles/work"
    monkeypatch.setenv("NODECODE_HOME", "~/elsewhere")
    assert find_home(Options()) == Path.cwd() / "~/elsewhere"
    assert find_home(Options(profile="a")) == root / "profiles/a"
    assert find_home(Options(profile="default")) == root
    with pytest.raises(MemtuiError, match="not a profile name"):
        find_home(Options(profile="../up"))


def test_the_sample_config_gets_the_defaults(home):
    settings = load(Options())
    assert settings.sgme.off
    assert settings.lcm.require().dir == str(home / "lcm-x")
    assert settings.lcm.require().expand_chars == 20000
    assert settings.index.require(write=True).topics_dir == str(home / "memory")
    assert settings.briefs.require(write=True).data_dir == str(home / "long-conversations")
    assert not [finding for section in settings.sections for finding in section.findings]


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n\n" + data.replace(b"\n", b"  \n\n").rstrip(),
        lambda data: data.replace(b'"dir": "lcm-x"', b'"dir": " lcm-x ", "search_limit": null'),
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(home, resave):
    clean = load(Options())
    (home / "config.jsonc").write_bytes(resave((home / "config.jsonc").read_bytes()))
    assert load(Options()) == clean


def test_another_letter_case_is_read_and_named(home):
    (home / "config.jsonc").write_text('{"LCM-X": {"Dir": "lcm-x", "maxChars": 300}}')
    section = load(Options()).lcm
    assert section.require().max_chars == 300
    assert [finding.fix for finding in section.findings] == [
        'Spell it "lcm-x"',
        'Spell it "dir"',
        'Spell it "max_chars"',
    ]


def test_a_mistyped_member_is_named_and_an_unknown_one_is_not(home):
    configure(home, "lcm-x", serch_limit=3, compression="on")
    assert [finding.fix for finding in load(Options()).lcm.findings] == ['Spell it "search_limit"']


def test_a_disabled_section_is_off_until_an_option_names_it(home):
    configure(home, "lcm-x", enabled=False, max_chars=300)
    with pytest.raises(NotSetUp):
        load(Options()).lcm.require()
    value = load(Options(lcm_dir=home / "other")).lcm.require()
    assert (value.dir, value.max_chars) == (str(home / "other"), 300)


@pytest.mark.parametrize(
    ("members", "says"),
    [
        ({"dir": " "}, "lcm-x.dir is missing"),
        ({"max_chars": 199}, "lcm-x.max_chars should be greater than or equal to 200"),
        ({"max_chars": "8000"}, "lcm-x.max_chars should be a valid integer"),
        ({"enabled": "no"}, "lcm-x.enabled is not true or false"),
    ],
)
def test_a_broken_section_names_its_member_and_spares_the_others(home, members, says):
    configure(home, "lcm-x", **members)
    settings = load(Options())
    assert (settings.lcm.error.message, settings.lcm.off) == (says, False)
    assert settings.lcm.error.fix
    assert settings.index.require(write=True)


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (b'{\n"sgme": {"agent_key": "secret-key"\n"a": 1}}', "near line 3"),
        (b"[]", "does not hold an object"),
        (b'{\n"a": "caf\xe9"}', "not UTF-8 on line 2"),
        (b"[" * 100_000, "nests over 64"),
        (b" " * (limits.CONFIG + 1), "over the limit"),
    ],
    ids=range(5),
)
def test_an_unreadable_config_says_why_and_an_option_still_works(home, data, says):
    (home / "config.jsonc").write_bytes(data)
    settings = load(Options(lcm_dir=home / "lcm-x"))
    assert says in settings.index.error.message
    assert "secret" not in settings.sgme.error.message
    assert settings.lcm.require(write=True)


def test_a_fifo_is_never_waited_on(home):
    (home / "config.jsonc").unlink()
    os.mkfifo(home / "config.jsonc")
    assert "not a regular file" in load(Options()).lcm.error.message


def test_ambiguous_paths_are_read_but_block_writes(home):
    configure(home, "long-conversations", data_dir="long-conversations")
    configure(home, "memory-shaper", topics_dir="memory/topics")
    settings = load(Options())
    assert settings.briefs.require().data_dir == str(home / "long-conversations")
    assert settings.index.require().topics_dir == str(home / "memory")
    for section in settings.briefs, settings.index:
        with pytest.raises(MemtuiError, match="writes are blocked"):
            section.require(write=True)


def test_capture_off_is_a_warning(home):
    configure(home, "lcm-x", capture=False)
    [finding] = load(Options()).lcm.findings
    assert (finding.severity, "capture is off" in finding.message) == ("warning", True)


@pytest.mark.parametrize("host", ["127.0.0.2", "localhost", "[::1]", "LOCALHOST"])
def test_loopback_gets_the_development_keys(host):
    server = load(Options(sgme_url=f"http://{host}:1/")).sgme.require()
    assert (server.agent_key, server.admin_key) == (DEV_AGENT_KEY, DEV_ADMIN_KEY)


@pytest.mark.parametrize("host", ["localhost.example.invalid", "127.0.0.1.example.invalid"])
def test_another_host_needs_an_agent_key(host):
    assert "needs an agent key" in load(Options(sgme_url=f"http://{host}")).sgme.error.message


@pytest.mark.parametrize(
    "url", ["127.0.0.1:1", "ftp://a", "http://u:p@a", "http://a:x", "http://["]
)
def test_an_address_must_be_plain_http(url):
    assert "not a plain http" in load(Options(sgme_url=url)).sgme.error.message


def test_a_key_of_the_config_goes_only_to_its_host(home, monkeypatch):
    monkeypatch.setenv("MY_ADMIN", "admin-secret")
    members = {"agent_key": "agent-secret", "admin_key_env": "MY_ADMIN"}
    configure(home, "sgme", base_url="https://a.invalid", **members)
    assert load(Options(sgme_url="https://a.invalid:8")).sgme.require().admin_key == "admin-secret"
    for url in "https://b.invalid", "http://a.invalid":
        assert load(Options(sgme_url=url)).sgme.value is None
    assert load(Options(sgme_url="http://127.0.0.1:1")).sgme.require().agent_key == DEV_AGENT_KEY


def test_keys_are_hidden_even_when_their_section_is_off(home, monkeypatch):
    monkeypatch.setenv("SGME_BEARER_TOKEN", "bearer-secret")
    configure(home, "sgme", enabled=False, agent_key="agent-secret")
    assert load(Options()).sgme.off
    assert "secret" not in text.clean("agent-secret bearer-secret")


def test_a_key_that_would_break_a_header_is_refused_unseen(home):
    configure(home, "sgme", agent_key="secret\r\nX-Other: 1")
    error = load(Options()).sgme.error
    assert error.message == "sgme.agent_key holds characters that a header cannot carry"


def test_install_json_turns_sgme_on_but_not_in_the_demo(scratch, home):
    install = json.loads((DATA / "sgme/install.json").read_text())
    install["http"] = {"host": "0.0.0.0", "port": 1}
    (scratch / ".sgme").mkdir()
    (scratch / ".sgme/install.json").write_text(json.dumps(install))
    server = load(Options()).sgme.require()
    assert (server.base_url, server.discovered) == ("http://127.0.0.1:1", True)
    assert load(Options(home=home, demo=scratch)).sgme.off
    shutil.copy(home / "memory/cache.md", scratch / ".sgme/install.json")
    assert "install.json" in load(Options()).sgme.error.message


def test_the_keys_of_a_config_that_does_not_parse_stay_hidden(home, monkeypatch):
    monkeypatch.setenv("MY_ADMIN", "admin-secret")
    members = '"agent_key": "agent-secret" "admin_key_env": "MY_ADMIN"'
    (home / "config.jsonc").write_text(f'{{"sgme": {{{members}}}}}')
    assert load(Options(lcm_dir=home / "lcm-x")).lcm.value
    assert text.clean("agent-secret admin-secret") == f"{text.MASK} {text.MASK}"


def test_numbers_that_cannot_work_are_findings(home):
    configure(home, "memory-shaper", min_keywords=30)
    configure(home, "long-conversations", keep_days=10**400)
    settings = load(Options())
    assert "min_keywords is above max_keywords" in settings.index.error.message
    assert "keep_days" in settings.briefs.error.message
