"""The command line, derived from the tools."""

import gc
import sys


def main() -> None:
    gc.disable()  # start-up makes no garbage; whatever runs next turns it on again
    try:
        from memtui.cli.root import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
