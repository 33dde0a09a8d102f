"""Textual's terminal driver, with an `esc` that is quick and is never lost."""

import os
import re
import select
from codecs import getincrementaldecoder

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

# How long a sequence that was begun may wait for its end.
_UNFINISHED_SECONDS = 0.1
# How long an esc waits for the rest of a sequence, such as an arrow key's.
_ESC_SECONDS = 0.015
# A slow link delivers esc together with the next key, which Textual would take for Alt.
# What terminals send for Alt with backspace or an arrow stays whole, or it would close a form.
_LONE_ESC = re.compile(r"\x1b(?![\[O\x7fbf])")
_SPELT_OUT_ESC = "\x1b[27u"


class Driver(LinuxDriver):
    def start_application_mode(self) -> None:
        # Closing the second end wakes the input thread, which therefore need not poll.
        self._stopped, self._stop = (open(end, "rb", 0) for end in os.pipe())  # noqa: SIM115
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def resume_application_mode(self) -> None:
        if not self._stop.closed:  # a SIGCONT that no Ctrl+Z preceded would start a second time
            self.suspend_application_mode()
            self._must_signal_resume = True
        super().resume_application_mode()

    def disable_input(self) -> None:
        self._stop.close()
        super().disable_input()

    def run_input_thread(self) -> None:
        """Textual's own loop notices a lone esc only at its next look, and dies of a bad byte."""
        parser, decode = XTermParser(), getincrementaldecoder("utf-8")("replace").decode
        typed = ""
        with self._stopped:
            while not self._stop.closed:
                typed = decode(data := self._read(_UNFINISHED_SECONDS if typed else None))
                while data.endswith(b"\x1b"):
                    typed += decode(data := self._read(_ESC_SECONDS))
                fed = list(parser.feed(_LONE_ESC.sub(_SPELT_OUT_ESC, typed))) if typed else []
                for message in (*fed, *parser.tick()):
                    self.process_message(message)

    def _read(self, patience: float | None) -> bytes:
        ready = select.select([self.fileno, self._stopped.fileno()], [], [], patience)[0]
        return os.read(self.fileno, 4096) if self.fileno in ready else b""
