import random

import pytest

from memtui.core import limits
from memtui.lcm import transcript
from memtui.lcm.transcript import Transcript
from tests.lcm.samples import every_block, fill, line, lines


@pytest.fixture
def bytes_read(monkeypatch):
    sizes, read = [], Transcript.read

    def counted(*args):
        sizes.append(len(data := read(*args)))
        return data

    monkeypatch.setattr(Transcript, "read", counted)
    return sizes


@pytest.mark.parametrize("seed", range(4))
def test_any_offset_splits_the_blocks_in_two(seed, folder, store, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(transcript, "_FIRST_READ", rng.choice([7, 200]))
    monkeypatch.setattr(transcript, "CHUNK", 500)
    fill(folder, rng, sessions=1)
    offsets = sorted(key[3] for key, _, _ in every_block(folder))
    with store.open("s-0") as file:
        for at in [0, file.size, file.size + 9, *offsets[:9], *rng.sample(range(file.size), 20)]:
            assert [b.offset for b in file.before(at, 999)] == [n for n in offsets if n < at]
            assert [b.offset for b in file.after(at, 5)] == [n for n in offsets if n >= at][:5]


def test_a_large_file_is_hardly_read(folder, store, bytes_read):
    (folder / "s.jsonl").write_bytes(b"".join(line(n, "x" * 4000) for n in range(1, 4001)))
    with store.open("s") as file:
        assert (file.opening().seq, file.last().seq) == (1, 4000)
        assert [block.seq for block in file.before(None, 3)] == [3998, 3999, 4000]
        assert sum(bytes_read) < 200_000
        for seq in (1, 2, 2345, 4000):
            bytes_read.clear()
            assert [block.seq for block in file.find(seq)] == [seq]
            assert sum(bytes_read) < file.size / 5


@pytest.mark.parametrize(
    "seqs",
    [
        [*range(1, 400), *range(1, 400)],
        [*range(1, 300), 298, 299, *range(300, 700)],
        [*range(1, 300), 5000, 0, *range(300, 700)],
        random.Random(1).sample(range(1, 800), 799),
    ],
)
def test_a_seq_is_found_among_repeats_and_disorder(seqs, folder, store, monkeypatch):
    monkeypatch.setattr(transcript, "_NEAR", 2000)
    (folder / "s.jsonl").write_bytes(b"".join(line(n, f'"seq":5 {n}') for n in seqs))
    with store.open("s") as file:
        for seq in (0, 1, 5, 298, 299, 300, 399, 699, 5000, 9999):
            assert [block.seq for block in file.find(seq)] == [seq] * seqs.count(seq)


def test_the_opening_is_the_first_question(folder, store):
    (folder / "a.jsonl").write_bytes(b"junk\n" + line(1, role="tool") + line(2) + line(3))
    (folder / "b.jsonl").write_bytes(line(1, role="tool"))
    with store.open("a") as asked, store.open("b") as silent:
        assert (asked.opening().seq, silent.opening().seq) == (2, 1)


def test_a_line_over_the_limit_is_skipped_and_counted(folder, store, monkeypatch):
    monkeypatch.setattr(limits, "LINE", 400_000)
    long = line(2, "x" * 300_000) + line(3, "x" * 500_000)
    (folder / "s.jsonl").write_bytes(line(1) + long + lines([4]))
    with store.open("s") as file:
        assert [block.seq for block in file.forward()] == [1, 2, 4]
        assert [block.seq for block in file.backward()] == [4, 2, 1]
    assert [found.message for found in store.findings()] == ["At least 1 damaged line skipped in s"]


@pytest.mark.parametrize(
    "opening", [b'{"seq":7,', b'{"seq": 7,', b'{"seq":\t7 ,', b' {"Seq":7,', b'{"a":1,"seq":7,']
)
@pytest.mark.parametrize("before", [[], [70, 71]])
def test_a_seq_is_found_however_its_line_opens(opening, before, folder, store):
    odd = line(7).replace(b'{"seq":7,', opening)
    (folder / "s.jsonl").write_bytes(lines(before) + odd + line(72))
    with store.open("s") as file:
        assert [block.text for block in file.find(7)] == ["block 7"]


def test_looking_for_an_absent_seq_parses_nothing(folder, store, monkeypatch):
    (folder / "s.jsonl").write_bytes(lines(range(10, 200)))
    monkeypatch.delattr(Transcript, "block")
    with store.open("s") as file:
        assert file.find(1) == file.find(999) == []
