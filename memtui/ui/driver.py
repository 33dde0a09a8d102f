"""Textual's terminal driver, with an `esc` that is quick and is never lost."""

import os
import re
import select
from codecs import getincrementaldecoder

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

_LOOK_SECONDS = 0.1
# How long an esc waits for the rest of a sequence, such as an arrow key's.
_ESC_SECONDS = 0.015
# A slow link delivers esc together with the next key, which Textual would take for Alt.
# What terminals send for Alt with backspace or an arrow stays whole, or it would close a form.
_LONE_ESC = re.compile(r"\x1b(?![\[O\x7fbf])")
_SPELT_OUT_ESC = "\x1b[27u"


class Driver(LinuxDriver):
    def run_input_thread(self) -> None:
        """Textual's own loop notices a lone esc only at its next look, and dies of a bad byte."""
        parser, decode = XTermParser(), getincrementaldecoder("utf-8")("replace").decode
        while not self.exit_event.is_set():
            typed = decode(data := self._read(_LOOK_SECONDS))
            while data.endswith(b"\x1b"):
                typed += decode(data := self._read(_ESC_SECONDS))
            messages = list(parser.feed(_LONE_ESC.sub(_SPELT_OUT_ESC, typed))) if typed else []
            for message in (*messages, *parser.tick()):
                self.process_message(message)

    def _read(self, patience: float) -> bytes:
        ready = select.select([self.fileno], [], [], patience)[0]
        return os.read(self.fileno, 4096) if ready else b""
