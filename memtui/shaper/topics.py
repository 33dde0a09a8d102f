"""The topic files: which there are, and reading one without leaving their folder."""

import os

from memtui.core import limits, text
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.files import decode, read_bytes, tilde
from memtui.core.sections import ShaperSettings


def inner_name(target: str) -> str:
    """A target as a name below the topics folder, or "" if it leads anywhere else."""
    if "/" in target:
        target = os.path.normpath(target)
    leaves = target.startswith(("/", "~", "../")) or "\0" in target
    return "" if leaves or target[-3:].lower() != ".md" else target


def topic_names(settings: ShaperSettings) -> list[str]:
    """The Markdown files of the topics folder, sorted, without the index and hidden files."""
    folder, index = os.path.split(os.path.realpath(settings.index_file))
    own = {index, os.path.basename(settings.index_file)}
    homes = {folder, os.path.realpath(os.path.dirname(settings.index_file))}
    if os.path.realpath(settings.topics_dir) not in homes:
        own = set()
    try:
        with os.scandir(settings.topics_dir) as files:
            names = [file.name for file in files if not file.is_dir()]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise from_os_error(error, tilde(settings.topics_dir)) from error
    return sorted(n for n in names if n[-3:].lower() == ".md" and n[0] != "." and n not in own)


def file_name(topic: str) -> str:
    topic = text.trim(topic)
    return topic if topic.lower().endswith(".md") else f"{topic}.md"


def read_topic(settings: ShaperSettings, name: str) -> str | None:
    """A topic's text with LF line ends, or None if there is no such file."""
    if not (inner := inner_name(name)):
        raise MemtuiError(
            f'"{name}" is not a .md file inside the topics folder', "Give a name such as deploy.md"
        )
    data = read_bytes(os.path.join(settings.topics_dir, inner), limits.TOPIC)
    return None if data is None else decode(data, inner).replace("\r\n", "\n")
