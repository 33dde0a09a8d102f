"""The command line, derived from the tools."""

import gc
import os
import sys


def main() -> None:
    gc.disable()  # start-up makes no garbage; whatever runs next turns it on again
    if sys.getfilesystemencoding() != "utf-8":  # Nodecode names files in UTF-8, in any locale
        again = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, again, os.environ | {"PYTHONUTF8": "1"})
    # Looking for plugins reads every installed package's metadata, and one could log a key.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    try:
        from memtui.cli.root import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
