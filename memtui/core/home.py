"""Where Nodecode's files are, and where memtui keeps its own."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memtui.core import limits
from memtui.core.errors import MemtuiError
from memtui.core.files import decode, read_bytes

_PROFILE = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


@dataclass(frozen=True)
class Options:
    """What the command line said about where things are."""

    home: Path | None = None
    profile: str | None = None
    sgme_url: str | None = None
    lcm_dir: Path | None = None
    index_file: Path | None = None
    briefs_dir: Path | None = None
    # The demo's temporary folder. With it, none of the user's files or variables are used.
    demo: Path | None = None

    @property
    def environ(self) -> Mapping[str, str]:
        return {} if self.demo else os.environ

    def own_folder(self, kind: Literal["config", "cache", "state"]) -> Path:
        """One of memtui's own folders. It may not exist yet; see `make_private`."""
        if self.demo:
            return self.demo / kind
        import platformdirs

        return Path(getattr(platformdirs.PlatformDirs("memtui"), f"user_{kind}_dir"))


def make_private(folder: Path) -> Path:
    """Make the folder, and each missing one above it, for this user alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def find_home(options: Options) -> Path:
    root = Path.home() / ".nodecode"
    if options.home:
        return options.home.expanduser().absolute()
    if options.profile is not None:
        if not _PROFILE.fullmatch(options.profile):
            raise MemtuiError(
                f"{options.profile!r} is not a profile name",
                "Use up to 64 lower-case letters, digits, - and _",
            )
        return root if options.profile == "default" else root / "profiles" / options.profile
    if (named := options.environ.get("NODECODE_HOME", "")).strip():
        return Path(named).absolute()
    marker = root / "active-profile"
    active = decode(read_bytes(marker, limits.CONFIG) or b"", marker).strip()
    if active != "default" and _PROFILE.fullmatch(active) and (root / "profiles" / active).is_dir():
        return root / "profiles" / active
    return root
