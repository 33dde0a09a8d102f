"""The report of a bug."""

import traceback

from memtui.core import text


def report(error: BaseException) -> str:
    """Where it happened, with no values: one that was cut short could hold part of a key."""
    where = "".join(traceback.format_tb(error.__traceback__))
    what = str(error).partition("\n")[0]
    return text.clean(f"{where}{type(error).__name__}: {what}\nThis is a bug in memtui; report it.")
