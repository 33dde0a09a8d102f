import errno
import os
import random
import stat
import subprocess
import sys

import pytest

from memtui.core import journal as journal_module
from memtui.core import writes
from memtui.core.errors import Changed, MemtuiError
from memtui.core.journal import Journal
from memtui.core.writes import Change
from tests.support import contents, context


@pytest.fixture
def journal(home):
    return context().shared(Journal)


def write(journal, path, data, **flags):
    journal.commit(f"write {path.name}", [Change(path, writes.current(path), data, **flags)])


def test_any_series_of_steps_is_undone_to_the_byte(journal, home):
    rng, before = random.Random(7), contents(home)
    files = [home / "memory" / name for name in ("index.md", "new.md", "deploy.md")]
    for _ in range(25):
        chosen = rng.sample(files, rng.randint(1, 3))
        changes = [
            Change(f, writes.current(f), rng.choice([None, rng.randbytes(9)])) for f in chosen
        ]
        journal.commit("step", changes)
    assert contents(home) != before
    for entry in journal.entries():
        journal.take_back(entry)
    assert (contents(home), journal.entries()) == (before, [])


def test_a_write_keeps_the_mode_and_a_symlink(journal, home):
    real, link = home / "memory/index.md", home / "link.md"
    real.chmod(0o664)
    link.symlink_to(real)
    write(journal, link, b"new")
    assert (link.is_symlink(), real.read_bytes()) == (True, b"new")
    assert stat.S_IMODE(real.stat().st_mode) == 0o664


def test_copies_are_private(journal, home):
    write(journal, home / "memory/index.md", b"new")
    [entry] = journal.entries()
    assert [stat.S_IMODE(p.stat().st_mode) for p in (entry, entry.parent)] == [0o600, 0o700]


def test_a_step_is_all_or_nothing(journal, home):
    before = contents(home)
    changes = [Change(home / "a.md", None, b"a"), Change(home / "memory/index.md", b"stale", b"b")]
    with pytest.raises(Changed):
        journal.commit("two files", changes)
    assert (contents(home), journal.entries()) == (before, [])


def test_undo_refuses_to_erase_a_later_change_but_lets_the_marker_move_on(journal, home):
    index, marker = home / "memory/index.md", home / "long-conversations/pending.json"
    write(journal, index, b"ours")
    write(journal, marker, b"ours", fleeting=True)
    index.write_bytes(b"theirs")
    marker.unlink()
    newest, oldest = journal.entries()
    journal.take_back(newest)
    with pytest.raises(Changed, match="would erase"):
        journal.take_back(oldest)
    assert (index.read_bytes(), marker.exists()) == (b"theirs", False)


def test_steps_expire(journal, home, monkeypatch):
    write(journal, home / "a.md", b"a")
    later = journal_module.time.time_ns() + 31 * 86400 * 10**9
    monkeypatch.setattr(journal_module.time, "time_ns", lambda: later)
    assert (journal.entries(), os.listdir(journal.folder)) == ([], [])


def test_steps_of_a_home_that_is_no_longer_used_expire_too(journal, home):
    (other := journal.folder.with_name("other")).mkdir(parents=True)
    (other / f"{1:020}-run.json").write_text("{}")
    write(journal, home / "a.md", b"a")
    assert os.listdir(other) == []


def test_nothing_is_written_without_a_copy(journal, home):
    journal.folder.parent.mkdir(parents=True)
    journal.folder.write_text("in the way")
    with pytest.raises(MemtuiError, match="Nothing was changed, as no copy"):
        write(journal, home / "a.md", b"a")
    assert not (home / "a.md").exists()


def test_a_full_disk_leaves_the_old_file_and_no_litter(home, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = contents(home)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(MemtuiError, match="Free some space"):
        writes.replace(home / "memory/index.md", b"new")
    assert contents(home) == before


def test_nodecodes_record_lock_is_honoured(home, monkeypatch):
    (home / ".locks").mkdir()
    hold = (
        "import fcntl,sys; f=open(sys.argv[1],'w'); fcntl.lockf(f,fcntl.LOCK_EX); print(); input()"
    )
    lock = home / ".locks/long-conversations.lock"
    monkeypatch.setattr(writes, "NODECODE_PATIENCE", 0.1)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", hold, lock], **pipes) as nodecode:
        nodecode.stdout.readline()
        with (
            pytest.raises(MemtuiError, match="held the lock"),
            writes.locked(home / "long-conversations", nodecode=True),
        ):
            pass
        nodecode.communicate(b"\n")
