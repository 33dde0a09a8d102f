import re
import stat

import pytest

from memtui.across.init import init
from memtui.core import settings
from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.home import Options
from memtui.core.view import plain
from tests.support import contents, context, memtui


@pytest.mark.parametrize("folder", ["user/.nodecode", 'else"where/记忆 // home'])
async def test_a_new_home_has_the_three_local_systems_and_no_findings(tmp_path, folder):
    options = Options(home=tmp_path / folder)
    assert (await init(Context(settings.load(options)))).created
    loaded = settings.load(options)
    assert loaded.sgme.off
    assert not any(section.findings for section in loaded.sections)
    named = loaded.lcm.value.dir, loaded.index.value.topics_dir, loaded.briefs.value.data_dir
    made = {str(path): path.stat().st_mode for path in loaded.home.iterdir() if path.is_dir()}
    assert made == dict.fromkeys(named, stat.S_IFDIR | 0o700)


async def test_every_commented_setting_is_valid_once_uncommented(scratch):
    await init(context())
    config = scratch / ".nodecode" / "config.jsonc"
    config.write_text(re.sub(r'// (?= *["}])', "", config.read_text("utf-8")), "utf-8")
    loaded = settings.load(Options())
    assert loaded.sgme.value.base_url == "http://127.0.0.1:9910"
    assert not any(section.findings for section in loaded.sections)


@pytest.mark.parametrize(
    ("written", "missing"),
    [
        (b"", ["lcm-x", "memory-shaper", "long-conversations", "sgme"]),
        (
            b'\xef\xbb\xbf{"lcm-x": {"enabled": false},\r\n"sgme": {}, "memory-shaper": null}',
            ["memory-shaper", "long-conversations"],
        ),
    ],
)
async def test_an_existing_config_is_left_and_what_it_lacks_is_printed(home, written, missing):
    (home / "config.jsonc").write_bytes(written)
    before = contents(home)
    answer = await init(context())
    assert re.findall(r'"([\w-]+)": \{', plain(answer.lines())) == missing
    assert contents(home) == before


async def test_a_misspelt_section_is_explained(home):
    (home / "config.jsonc").write_text('{"LCM-X": {"dir": "lcm-x"}}')
    (caution,) = (await init(context())).cautions()
    assert 'Spell it "lcm-x"' in caution


async def test_a_broken_config_is_named_and_left(home):
    (home / "config.jsonc").write_text('{\n"lcm-x": {')
    with pytest.raises(MemtuiError, match="not valid JSON near line 2"):
        await init(context())
    assert (home / "config.jsonc").read_text() == '{\n"lcm-x": {'


def test_it_makes_a_profile_that_is_not_there_yet(scratch):
    assert memtui("-p", "work", "init").returncode == 0
    briefs = settings.load(Options(profile="work")).briefs.value.data_dir
    assert briefs == str(scratch / ".nodecode/profiles/work/long-conversations")
