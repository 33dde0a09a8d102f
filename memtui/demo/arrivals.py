"""The turns that keep arriving while the demo is open."""

import threading
from itertools import cycle

from memtui.core import times
from memtui.demo import story
from memtui.demo.standin import StandIn
from memtui.demo.story import Scribe, Table
from memtui.sgme.transcript import Message, session_key

SECONDS_A_BLOCK = 2.5


def keep_arriving(scribe: Scribe, standin: StandIn, stop: threading.Event) -> None:
    if stop.wait(SECONDS_A_BLOCK / 2):  # leave the first screen to the dashboard
        return
    for number, turn in enumerate(cycle(story.read("arriving")["turn"]), 1):
        for message in story.messages(turn):
            try:
                scribe.write(turn["session"], message, times.now())
            except OSError:  # the folder is gone or its disk is full; the rest of the demo works
                return
            if stop.wait(SECONDS_A_BLOCK):
                return
        with standin.lock:
            if number % 3 == 0:
                _catch_up(standin)
            _capture(standin, turn)
            del standin.log[:-1000]  # or it grows for as long as the demo is open


def _capture(standin: StandIn, turn: Table) -> None:
    key, at = session_key(turn["session"]), times.stamp(times.now())
    session = standin.session(key) or standin.sessions[standin.add_session(key, [], status="new")]
    session.messages += [Message(at, "user", turn["ask"]), Message(at, "assistant", turn["answer"])]
    session.status = "new"


def _catch_up(standin: StandIn) -> None:
    """Empty the queue. These turns repeat, so no memories are made of them."""
    for session in standin.with_status("new"):
        session.status, session.refined_at = "refined", times.stamp(times.now())
        session.refined_messages = len(session.messages)
