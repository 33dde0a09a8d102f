import os

import pytest

from memtui.core.errors import MemtuiError
from tests.lcm.samples import line, lines


def test_odd_files_are_reported_and_never_opened(folder, store):
    (folder / "good.jsonl").write_bytes(line(1))
    (folder / "notes.txt").write_bytes(line(1))
    (folder / "loud.JSONL").write_bytes(line(1))
    (folder / os.fsdecode(b"caf\xe9.jsonl")).write_bytes(line(1))
    (folder / "folder.jsonl").mkdir()
    (folder / "link.jsonl").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.jsonl")
    listing = store.listing()
    assert (list(listing.sessions), listing.size) == (["good"], len(line(1)))
    assert sorted(map(str, listing.problems.values())) == [
        "caf?.jsonl is not read until its name is UTF-8",
        "folder.jsonl is not a regular file",
        "link.jsonl cannot be read: No such file or directory",
        "loud.JSONL is not read until it ends in .jsonl",
        "pipe.jsonl is not a regular file",
    ]
    assert store.findings()[0].message.endswith("(and 4 more)")
    with pytest.raises(MemtuiError, match="not a regular file"):
        store.open("pipe")


def test_an_unreadable_file_is_reported(folder, store, monkeypatch):
    (folder / "s.jsonl").touch(0)
    if os.geteuid() == 0:  # root reads everything
        monkeypatch.setattr(os, "access", lambda *_: False)
    assert str(store.listing().problems["s.jsonl"]) == "s.jsonl cannot be read: Permission denied"


def test_a_session_that_cannot_be_looked_at_is_not_taken_for_absent(folder, store):
    assert not any(store.only("s"))
    folder.rmdir()
    folder.symlink_to(folder)
    assert "cannot be read" in store.only("s").problems["s.jsonl"].reason


def test_a_missing_folder_is_empty_and_a_file_in_its_place_is_an_error(folder, store):
    folder.rmdir()
    assert store.listing().sessions == {}
    folder.touch()
    with pytest.raises(MemtuiError, match="lcm-x: Not a directory"):
        store.listing()


def test_activity_outranks_file_times(folder, store):
    for mtime, (label, data) in enumerate({"new": line(9), "old": line(2), "empty": b""}.items()):
        (path := folder / f"{label}.jsonl").write_bytes(data)
        os.utime(path, (mtime, mtime))
    assert [session.label for session in store.listing().by_mtime()] == ["empty", "old", "new"]
    assert [session.label for session in store.by_activity()] == ["new", "old", "empty"]
    (folder / "old.jsonl").write_bytes(lines([2, 10]))
    assert store.current(None) == "old"


def test_a_session_never_leads_out_of_the_folder(folder, store):
    (folder.parent / "x.jsonl").write_bytes(line(1))
    (folder / "my copy.jsonl").write_bytes(line(1))
    assert [store.label(name) for name in ("../x", "my copy", "a\0")] == ["---x", "my copy", "a-"]
    with pytest.raises(FileNotFoundError):
        store.open("../x")


def test_a_damaged_line_counts_once_and_a_blank_or_unfinished_one_not_at_all(folder, store):
    (folder / "s.jsonl").write_bytes(line(1) + b"\r\n \nbad\n[]\n" + line(2)[:20])
    for _ in range(2):
        with store.open("s") as transcript:
            assert transcript.last().seq == 1
    assert [found.message for found in store.findings()] == [
        "At least 2 damaged lines skipped in s"
    ]
