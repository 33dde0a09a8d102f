"""Textual's terminal driver, with a quicker `esc`."""

import os
import select
from codecs import getincrementaldecoder

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

_LOOK_SECONDS = 0.1
_LOOK_AFTER_ESC = 0.005


class Driver(LinuxDriver):
    def run_input_thread(self) -> None:
        """Textual's own loop notices a lone esc only at its next look, and dies of a bad byte."""
        parser, decode = XTermParser(), getincrementaldecoder("utf-8")("replace").decode
        undecided = False
        while not self.exit_event.is_set():
            messages = []
            pause = _LOOK_AFTER_ESC if undecided else _LOOK_SECONDS
            if select.select([self.fileno], [], [], pause)[0]:
                if typed := decode(os.read(self.fileno, 4096)):
                    messages += parser.feed(typed)
                undecided = typed.endswith("\x1b")
            if late := list(parser.tick()):
                undecided = False
            for message in messages + late:
                self.process_message(message)
