import os
import random
import shutil

import pytest

from memtui.lcm import feed as feed_module
from memtui.lcm.feed import Feed
from memtui.lcm.store import Store
from tests.lcm.samples import START, append, every_block, line, lines, refs


@pytest.fixture
def path(folder):
    (path := folder / "a.jsonl").write_bytes(lines([1, 2]))
    return path


@pytest.fixture
def feed(store, path):
    (started := Feed(store)).start(5)
    return started


def seqs(blocks):
    return [block.seq for block in blocks]


def test_the_start_opens_only_the_files_that_matter(folder, store, monkeypatch):
    for n in range(100):
        (path := folder / f"s{n}.jsonl").write_bytes(lines(range(n * 10, n * 10 + 3)))
        os.utime(path, (0, START.timestamp() + n * 10 + 2))
    opened, open_ = [], Store.open
    monkeypatch.setattr(Store, "open", lambda *args: opened.append(args[1]) or open_(*args))
    feed = Feed(store)
    assert seqs(feed.start(5)) == [981, 982, 990, 991, 992]
    assert opened == ["s99", "s98"]
    assert not feed.verify()


def test_the_order_is_put_right_when_file_times_lie(folder, store):
    for n in range(40):
        (path := folder / f"s{n}.jsonl").write_bytes(line(n))
        os.utime(path, (0, 2e9 - n))
    feed = Feed(store)
    feed.start(2)
    assert feed.verify()
    assert seqs(feed.newest) == [38, 39]


def test_a_line_appears_once_when_it_is_whole(feed, path):
    landed = []
    for byte in line(3, "部署") + line(4):
        append(path, bytes([byte]))
        landed += feed.poll([path]).blocks
    assert seqs(landed) == [3, 4]
    assert feed.store.findings() == []


def test_a_line_that_was_half_written_at_the_start_appears(store, path):
    append(path, line(3)[:30])
    feed = Feed(store)
    assert seqs(feed.start(5)) == [1, 2]
    append(path, line(3)[30:])
    assert seqs(feed.poll().blocks) == [3]


@pytest.mark.parametrize("now", [[], [7], [7, 8], [7, 8, 9]])
def test_a_rewrite_of_any_size_invalidates(now, feed, path):
    path.write_bytes(lines(now))
    update = feed.poll([path])
    assert (update.invalidated, seqs(update.blocks), seqs(feed.newest)) == ({"a"}, now, now)


def test_a_renamed_session_is_not_shown_twice(feed, path):
    path.rename(moved := path.with_stem("b"))
    assert feed.poll([path, moved]).invalidated == {"a"}
    assert refs(feed.newest) == ["lcm:b:1", "lcm:b:2"]


def test_the_folder_may_vanish_and_come_back(feed, folder, path):
    shutil.rmtree(folder)
    assert feed.poll([folder]).invalidated == {"a"}
    assert (feed.newest, feed.listing.size) == ([], 0)
    folder.mkdir()
    path.write_bytes(line(5))
    assert seqs(feed.poll().blocks) == [5]
    assert feed.listing.size == len(line(5))


def test_only_the_end_of_a_huge_new_file_is_read(feed, folder, monkeypatch):
    monkeypatch.setattr(feed_module, "CATCH_UP", 1000)
    (folder / "huge.jsonl").write_bytes(lines(range(1, 101)))
    update = feed.poll()
    assert (update.invalidated, seqs(update.blocks)) == ({"huge"}, [96, 97, 98, 99, 100])


def test_a_whole_store_copied_in_is_not_read_and_hides_no_append(feed, folder, path, monkeypatch):
    monkeypatch.setattr(feed_module, "CATCH_UP", 1000)
    for n in range(50):
        (folder / f"copy{n}.jsonl").write_bytes(lines(range(n * 9, n * 9 + 9)))
    append(path, line(3))
    update = feed.poll()
    assert refs(update.blocks)[0] == "lcm:a:3" and len(update.blocks) < 20
    assert seqs(feed.newest) == [445, 446, 447, 448, 449]


def test_a_quiet_poll_replaces_nothing(feed, path):
    listing, newest = feed.listing, feed.newest
    assert feed.poll() == feed.poll([path]) == ([], set())
    assert feed.listing is listing and feed.newest is newest


def test_a_repaired_file_loses_its_finding(feed, path):
    append(path, b"junk\n")
    feed.poll()
    assert feed.store.findings()
    path.write_bytes(lines([1, 2]))
    feed.poll()
    assert not feed.store.findings()


@pytest.mark.parametrize("seed", range(5))
def test_no_block_is_missed_or_doubled(seed, folder, store):
    rng, feed, held, touched = random.Random(seed), Feed(store), [], set()
    feed.start(8)
    for tick in range(0, 1500, 10):
        path, other = (folder / f"{name}.jsonl" for name in rng.sample("abcd", 2))
        fresh = lines(range(tick, tick + rng.randrange(4)))
        touched |= {path, other}
        match rng.randrange(10):
            case 0:
                path.write_bytes(fresh)
            case 1:
                path.unlink(missing_ok=True)
            case 2 if path.exists():
                path.replace(other)
            case _:
                cut = rng.randint(0, len(fresh))
                append(path, fresh[:cut])
                if rng.random() < 0.6:
                    update = feed.poll(rng.choice([None, touched]))
                    held = [b for b in held if b.label not in update.invalidated] + update.blocks
                    keys, touched = [key for key, _, _ in every_block(folder)][::-1], {path}
                    assert sorted(block.key for block in held) == keys
                    assert [block.key for block in feed.newest] == keys[-8:]
                append(path, fresh[cut:])
