"""Session files for tests, and a plain reference that parses every line."""

import json
import re
from datetime import UTC, datetime, timedelta

from memtui.core import text, times
from memtui.lcm import builder
from memtui.lcm.cache import Cache
from memtui.lcm.store import Store
from tests.support import context

START = datetime(2026, 3, 1, tzinfo=UTC)
WORDS = [
    *["deploy", "Deploy", "ROLLBACK", "tag", "a", "Zq", "x9", "c++", "100%", "text", "user"],
    *['"quoted"', 'say"', "back\\slash", "\\u0041", "\\n", "a/b", "/", "\\/", "\\\\", '","'],
    *["Straße", "STRASSE", "ΟΔΟΣ", "οδος", "İstanbul", "istanbul", "Привет", "РЫБА", "Éé"],
    *["Ⱥⱥ", "\u212a", "部署", "数据库回滚", "🚀go", "\x1b[32mok", "\x7f\x85", "a\u2028b", "n\0l"],
    *["\b\f", "\ufffd", "line\nbreak", "t\tab"],
]
IN_KEYS = ["seq", "role", "turn", "assistant", "shell", "2026", '":"', "u001b", "{"]


def stamp(second):
    return times.stamp(START + timedelta(seconds=second), "milliseconds")


def members(seq, said=None, second=None, role="user", **other):
    at = stamp(seq if second is None else second)
    body = f"block {seq}" if said is None else said
    return {"seq": seq, "at": at, "turn": "t", "role": role, "name": "", "text": body} | other


def line(*args, **kwargs):
    return text.json_line(members(*args, **kwargs))


def lines(seqs):
    return b"".join(map(line, seqs))


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def refs(blocks):
    return [block.ref for block in blocks]


def random_line(rng, seq, second):
    """Mostly as Nodecode writes it, and otherwise as other programs and people do."""
    said = rng.choice([" ", ""]).join(rng.choices(WORDS, k=rng.randint(0, 5)))
    value = members(seq, said, second, rng.choice(["user", "assistant", "tool"]), name="shell")
    match rng.randrange(24):
        case 0:
            return json.dumps(value).encode() + b"\r\n"
        case 1:
            return text.json_line(value).replace(b"/", b"\\/")
        case 2:
            units = said.encode("utf-16-be").hex()
            escaped = "".join(f"\\u{unit}" for unit in re.findall("....", units))
            return text.json_line(value | {"text": "@"}).replace(b"@", escaped.encode())
        case 3:
            return text.json_line(dict(reversed(value.items())))
        case 4:
            return text.json_line(value)[: rng.randrange(120)] + b"\n"
        case 5:
            return text.json_line(value | {"text": f"@{said}@deploy"}).replace(b"@", b"\xe9")
        case 6:
            zoned = (START + timedelta(seconds=second, hours=2)).strftime("%Y-%m-%d %H:%M:%S+02:00")
            return text.json_line(value | {"at": rng.choice([zoned, zoned, 5, "yesterday" * 4])})
    return text.json_line(value)


def fill(folder, rng, sessions=6, blocks=80):
    """Sessions that overlap in time, with ties, repeated seqs and clocks that jump."""
    for number in range(sessions):
        second, data = rng.randrange(100), b""
        for seq in range(1, rng.randint(1, 2 * blocks)):
            second += rng.choice([0, 0, 1, 1, 2, 3, 3, rng.randint(-90, 90)])
            data += random_line(rng, seq - (rng.random() < 0.05), second)
        (folder / f"s-{number}.jsonl").write_bytes(data.rstrip() if number % 3 == 0 else data)


def random_words(rng):
    def part(word):
        start = rng.randrange(len(word))
        cut = rng.choice([word, word, word[start:], word[start : start + rng.randint(1, 4)]])
        return rng.choice([cut, cut.upper()])

    picked = [rng.choice(WORDS + IN_KEYS) for _ in range(rng.choice([1, 1, 1, 2, 3]))]
    return text.words(rng.choice([" ", " ", ""]).join(map(part, picked)))


def every_block(folder):
    """Each block as (key, role, text), newest first."""
    found = []
    for path in folder.glob("*.jsonl"):
        offset = 0
        for raw in path.read_bytes().split(b"\n"):
            start, offset = offset, offset + len(raw) + 1
            try:
                value = json.loads(raw.decode("utf-8-sig", "replace"))
            except ValueError:
                continue
            at = value["at"] if isinstance(value["at"], str) else ""
            at = times.stamp(times.parse(at), "milliseconds") if times.parse(at) else at
            found.append(((at, value["seq"], path.stem, start), value["role"], value["text"]))
    return sorted(found, reverse=True)


def build():
    """Build the cache in this process, as another run of memtui would."""
    settings = context().settings
    builder.build(Store(settings), made := Cache(settings))
    return made
