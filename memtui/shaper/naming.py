"""From a text, the name of its topic file and an entry that points to it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice

from memtui.core import text
from memtui.core.sections import ShaperSettings
from memtui.shaper.rules import ARROW

# The cell leaves these out of a file name.
_SMALL = re.compile("the|an?|is|of|and|or|to|in|on|for|with|this|that|see|it|as|at|by|be")
# These make poor keywords too.
_FILLER = re.compile(
    "about|after|all|also|always|any|are|been|before|but|can|could|did|do|does|each|every|from|go"
    "|had|has|have|he|her|his|how|i|if|into|its|just|may|me|more|must|my|never|no|not|now|only"
    "|our|out|please|remember|she|should|so|some|than|their|them|then|there|these|they|up|us|use"
    "|was|we|were|what|when|where|which|who|why|will|would|yes|you|your|\\w+['’]\\w+"
)
_NAME_PART = re.compile(r"[^ \t\r\n,:;.()]+")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_KEYWORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\W{_UNSPACED}]+(?:[-.'’][^\W{_UNSPACED}]+)*")
_PARTICLE = re.compile("[的了是在和与就都也再先]")
_SAMPLE = 20_000
_GOOD_COUNT = 7


def default_name(content: str) -> str:
    """The cell's name for a text: its first four words that carry meaning."""
    kept = (
        "".join(char for char in part[0] if char == "-" or text.is_letter_or_digit(char))
        for part in _NAME_PART.finditer(text.lower(text.without_keys(content)))
    )
    words = islice((word for word in kept if word and not _SMALL.fullmatch(word)), 4)
    return ("-".join(words)[:60] or "note") + ".md"


def pointer(content: str, name: str, settings: ShaperSettings, first: Sequence[str] = ()) -> str:
    """An entry for the topic `name`: the words of `first`, then the text's most telling ones.

    A text with too few words gives phrases of them too. Only after that do they repeat, which
    the cell counts, because an invented keyword would lead the agent astray.
    """
    own = [word for word in _words(content) if not _FILLER.fullmatch(word)]
    named = [w for w in _words(name[:-3].replace("-", " ")) if not _FILLER.fullmatch(w)]
    frequent = (word for word, _ in Counter(own).most_common())
    ranked = list(dict.fromkeys([*_words(" ".join(first)), *frequent, *named])) or ["note"]
    if (lacking := settings.min_keywords - len(ranked)) > 0:
        ranked += [phrase for phrase in _phrases(own) if phrase not in ranked][:lacking]
    wanted = max(settings.min_keywords, min(_GOOD_COUNT, settings.max_keywords))

    def line(keywords: Sequence[str]) -> str:
        padded = islice(cycle(keywords), max(len(keywords), settings.min_keywords))
        return f"{','.join(padded)} {ARROW} {name}"

    chosen: list[str] = []
    for word in ranked:
        if len(chosen) < wanted and len(line([*chosen, word])) <= settings.verbose_chars:
            chosen.append(word)
    return line(chosen or [min(ranked, key=len)])


def repeats(entry: str) -> bool:
    keywords = entry.partition(f" {ARROW}")[0].split(",")
    return len(set(keywords)) < len(keywords)


def _phrases(words: Sequence[str]) -> list[str]:
    """Each two words that follow one another, then each three."""
    words = list(dict.fromkeys(words))
    return ["-".join(words[at : at + n]) for n in (2, 3) for at in range(len(words) - n + 1)]


def _words(content: str) -> list[str]:
    """Chinese and Japanese have no spaces, so they give pairs of characters."""
    found = _KEYWORD.findall(_PARTICLE.sub(" ", text.lower(text.without_keys(content)[:_SAMPLE])))
    return [word for word in found if 1 < len(word) <= 24 and not _SMALL.fullmatch(word)]
