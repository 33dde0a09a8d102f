"""Giving the pending brief to a session, exactly once."""

from pathlib import Path
from typing import NamedTuple

from memtui.core import writes
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.settings import Settings
from memtui.handoff.brief import Brief
from memtui.handoff.shelf import MARKER, Marker, read_brief, read_marker


class Delivery(NamedTuple):
    """`brief` is what the session gets. With a marker and no brief, `withheld` says why."""

    marker: Marker | None = None
    brief: Brief | None = None
    withheld: str = ""


def peek_pending(settings: Settings, session: str | None) -> Delivery:
    """What `session` would get. None stands for a new session."""
    section = settings.briefs.require()
    folder = Path(section.data_dir)
    marker = read_marker(folder)
    if marker is None:
        return Delivery()
    if not section.pending:
        reason = "long-conversations.pending is off, though Nodecode delivers it all the same"
        return Delivery(marker, withheld=reason)
    if session is not None and session == marker.session:
        return Delivery(marker, withheld="this session saved it, so it waits for another")
    brief = None if f"{marker.id}.json" == MARKER else read_brief(folder, marker.id)
    return Delivery(marker, brief, "" if brief else "its file is gone")


def take_pending(settings: Settings, session: str | None) -> Delivery:
    """Use up the pending brief, if it is for `session`."""
    delivery = peek_pending(settings, session)
    if delivery.brief is None:
        return delivery
    folder = Path(settings.briefs.require(write=True).data_dir)
    try:
        # The lock keeps a new marker from arriving. Nodecode removes one without the lock,
        # so the brief belongs to whoever succeeds in removing it.
        with writes.locked(folder, nodecode=True):
            delivery = peek_pending(settings, session)
            if delivery.brief:
                (folder / MARKER).unlink()
    except FileNotFoundError:
        return Delivery()
    except OSError as error:
        failure = from_os_error(error)
        raise MemtuiError(f"The brief stays pending. {failure.cause}", failure.fix) from error
    return delivery
