"""The home's `config.jsonc` and the command line's options, as one value for each system."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from memtui.core import server_settings
from memtui.core.errors import MemtuiError, NotSetUp
from memtui.core.files import tilde
from memtui.core.findings import Finding, Severity, Store
from memtui.core.home import Options, find_home
from memtui.core.jsonc import read_object
from memtui.core.sections import (
    HandoffSettings,
    LcmSettings,
    Members,
    SgmeServer,
    SgmeSettings,
    ShaperSettings,
)

M = TypeVar("M", bound=Members)

SECTION_NAMES: dict[Store, str] = {
    "sgme": "sgme",
    "lcm": "lcm-x",
    "index": "memory-shaper",
    "briefs": "long-conversations",
}
_OPTION_NAMES: dict[Store, str] = {
    "sgme": "--sgme-url",
    "lcm": "--lcm-dir",
    "index": "--index-file",
    "briefs": "--briefs-dir",
}


@dataclass(frozen=True)
class Section(Generic[M]):
    """One system's settings, with every path absolute.

    `value` is None when the system is off or its section is broken. An error finding beside
    a value marks an ambiguous setting, which allows reading and blocks writing.
    """

    store: Store
    value: M | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def error(self) -> Finding | None:
        return next((found for found in self.findings if found.severity == "error"), None)

    @property
    def off(self) -> bool:
        return self.value is None and self.error is None

    @property
    def how_to_set_up(self) -> str:
        name, option = SECTION_NAMES[self.store], _OPTION_NAMES[self.store]
        return f'Add "{name}" to config.jsonc, or pass {option}'

    def require(self, *, write: bool = False) -> M:
        if self.error and (write or self.value is None):
            raise MemtuiError(self.error.message, self.error.fix)
        if self.value is None:
            raise NotSetUp(
                f"{SECTION_NAMES[self.store]} is not set up",
                f"{self.how_to_set_up}; `memtui init` shows how",
            )
        return self.value


@dataclass(frozen=True)
class Settings:
    options: Options
    home: Path
    sgme: Section[SgmeServer]
    lcm: Section[LcmSettings]
    index: Section[ShaperSettings]
    briefs: Section[HandoffSettings]

    @property
    def config_file(self) -> Path:
        return self.home / "config.jsonc"

    @property
    def sections(self) -> tuple[Section[Any], ...]:
        return self.sgme, self.lcm, self.index, self.briefs


def load(options: Options) -> Settings:
    """Read the settings. A fault in the config becomes a finding of the sections it affects."""
    home = find_home(options)
    config: Mapping[str, Any] | MemtuiError
    try:
        config = read_object(home / "config.jsonc") or {}
    except MemtuiError as error:
        config = error
        server_settings.hide_keys_in_text(home / "config.jsonc", options.environ)

    def section(store: Store, build: Callable[[_Reader], M | None]) -> Section[M]:
        reader = _Reader(store, options, home, config)
        try:
            value = build(reader)
        except MemtuiError as error:
            value = None
            reader.report("error", error.cause, error.fix)
        return Section(store, value, tuple(reader.findings))

    return Settings(
        options,
        home,
        section("sgme", _sgme),
        section("lcm", _lcm),
        section("index", _index),
        section("briefs", _briefs),
    )


class _Reader:
    """Reads one section, and collects what there is to say about it."""

    def __init__(
        self, store: Store, options: Options, home: Path, config: Mapping[str, Any] | MemtuiError
    ) -> None:
        self.store, self.options, self.home, self.config = store, options, home, config
        self.name = SECTION_NAMES[store]
        self.findings: list[Finding] = []

    def report(self, severity: Severity, message: str, fix: str) -> None:
        self.findings.append(Finding(self.store, severity, message, fix, ref="config"))

    def members(self, overridden: bool) -> dict[str, Any] | None:
        """The members that are set, or None if there is no such section."""
        if isinstance(self.config, MemtuiError):
            if not overridden:
                raise self.config
            self.report("warning", self.config.cause, self.config.fix)
            return None
        raw = self._respelled(self.config, {self.name}, "").get(self.name)
        if raw is not None and not isinstance(raw, dict):
            raise MemtuiError(f'"{self.name}" is not an object', "Put its members inside { }")
        if raw is None:
            return None
        known = {"enabled", *_MODELS[self.store].model_fields}
        self._warn_of_typos(raw, known)
        return self._respelled(raw, known, f"{self.name}.")

    def _warn_of_typos(self, raw: Mapping[str, Any], known: set[str]) -> None:
        """Other unknown members may belong to a later version of the cell."""
        spelled = set(map(_letters, known))
        for written in [name for name in raw if _letters(name) not in spelled][:20]:
            from difflib import get_close_matches

            for meant in get_close_matches(written[:80].lower(), known - raw.keys(), 1, 0.85):
                message = f'"{self.name}.{written}" in config.jsonc is no setting'
                self.report("warning", message, f'Spell it "{meant}"')

    def validate(
        self, model: type[M], members: dict[str, Any] | None, **overrides: Path | str | None
    ) -> M | None:
        """The section as a model, or None if it is off. An override turns it on."""
        given = {name: os.path.abspath(path) for name, path in overrides.items() if path}
        enabled = members is not None and members.get("enabled", True)
        if not isinstance(enabled, bool):
            raise MemtuiError(f"{self.name}.enabled is not true or false", "Write it unquoted")
        if not given and not enabled:
            return None
        try:
            value = model.model_validate((members or {}) | given)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            member = str(error["loc"][0])
            if error["type"] == "missing":
                wanted = model.model_fields[member].description
                raise MemtuiError(
                    f"{self.name}.{member} is missing", f"Set it to {wanted}"
                ) from None
            raise MemtuiError(
                f"{self.name}.{member} {error['msg'].removeprefix('Input ')}",
                f"Correct it in {tilde(self.home / 'config.jsonc')}",
            ) from None
        if getattr(value, "capture", True) is False:
            self.report(
                "warning",
                f"{self.name}.capture is off, so new turns are not kept",
                f"Set {self.name}.capture to true",
            )
        return value

    def path(self, written: str) -> str:
        if "\0" in written:
            raise MemtuiError(f"A path in {self.name} holds a NUL character", "Remove it")
        return str(self.home / os.path.expanduser(written))

    def _respelled(self, raw: Mapping[str, Any], known: set[str], prefix: str) -> dict[str, Any]:
        """The known members that are set. One spelled another way is read too, with a warning."""
        spellings = {_letters(name): name for name in known}
        members = {}
        for written, value in raw.items():
            name = spellings.get(_letters(written))
            if name is None or value is None or (isinstance(value, str) and not value.strip()):
                continue
            if name != written:
                self.report(
                    "warning",
                    f'Nodecode does not read "{prefix}{written}" in config.jsonc',
                    f'Spell it "{name}"',
                )
            if name == written or name not in raw:
                members[name] = value.strip() if isinstance(value, str) else value
        return members


_MODELS: dict[Store, type[Members]] = {
    "sgme": SgmeSettings,
    "lcm": LcmSettings,
    "index": ShaperSettings,
    "briefs": HandoffSettings,
}


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _sgme(reader: _Reader) -> SgmeServer | None:
    url, environ = reader.options.sgme_url, reader.options.environ
    server_settings.hide_keys({}, environ)
    members = reader.members(bool(url))
    server_settings.hide_keys(members or {}, environ)
    if url:
        members = (members or {}) | {"enabled": True}
    elif members is None:
        return server_settings.discover(reader.options)
    section = reader.validate(SgmeSettings, members)
    return server_settings.connect(section, url, environ) if section else None


def _lcm(reader: _Reader) -> LcmSettings | None:
    folder = reader.options.lcm_dir
    value = reader.validate(LcmSettings, reader.members(bool(folder)), dir=folder)
    return value.model_copy(update={"dir": reader.path(value.dir)}) if value else None


def _index(reader: _Reader) -> ShaperSettings | None:
    file = reader.options.index_file
    value = reader.validate(ShaperSettings, reader.members(bool(file)), index_file=file)
    if value is None:
        return None
    index_file, written = reader.path(value.index_file), value.topics_dir
    topics_dir = reader.path(os.path.dirname(written) if written else os.path.dirname(index_file))
    if written and not written.endswith("/"):
        reader.report(
            "error",
            f"memory-shaper.topics_dir has no final /, so Nodecode uses {tilde(topics_dir)}",
            f'Write it as "{written}/"; writes are blocked until then',
        )
    if value.min_keywords > value.max_keywords:
        reader.report(
            "error",
            "memory-shaper.min_keywords is above max_keywords, so every entry is refused",
            f"Lower it to {value.max_keywords}, or raise max_keywords",
        )
    return value.model_copy(update={"index_file": index_file, "topics_dir": topics_dir})


def _briefs(reader: _Reader) -> HandoffSettings | None:
    folder = reader.options.briefs_dir
    value = reader.validate(HandoffSettings, reader.members(bool(folder)), data_dir=folder)
    if value is None:
        return None
    data_dir = reader.path(value.data_dir)
    if not os.path.isabs(os.path.expanduser(value.data_dir)):
        reader.report(
            "error",
            "long-conversations.data_dir is relative, so it depends on where Nodecode starts",
            f'Write it as "{tilde(data_dir)}/"; writes are blocked until then',
        )
    return value.model_copy(update={"data_dir": data_dir})
