"""Where a command works: the home that the options name, or the demo's."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from memtui.core.errors import MemtuiError
from memtui.core.files import tilde
from memtui.core.home import Options, find_home


@dataclass(frozen=True)
class Place:
    options: Options
    demo: bool = False

    @property
    def words(self) -> list[str]:
        """The options as they would be typed again."""
        words = ["--demo"] if self.demo else []
        for name, value in vars(self.options).items():
            if value is not None:
                words += [f"--{name.replace('_', '-')}", str(value)]
        return words

    @contextmanager
    def opened(
        self, *, live: bool = False, may_be_new: bool = False
    ) -> Iterator[tuple[Options, Callable[[], None]]]:
        """The options to work with, and what cleans up after them if the process has to leave."""
        if not self.demo:
            self._check(may_be_new)
            yield self.options, lambda: None
            return
        if self.options != Options():
            raise MemtuiError(
                f"--demo uses none of your files, so it cannot go with {self.words[1]}",
                "Leave one of them out",
            )
        from memtui import demo

        with ExitStack() as stack:
            # These signals wait until there is a handler that knows the folder.
            signals = {signal.SIGTERM, signal.SIGHUP}
            held = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
            try:
                started = stack.enter_context(closing(demo.start(live=live)))
                for number in signals:
                    die_on(number, started.close)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, held)
            yield started.options, started.close

    def _check(self, may_be_new: bool) -> None:
        options = self.options
        if options.home and options.profile is not None:
            raise MemtuiError("--home and --profile each name a home", "Leave one of them out")
        if may_be_new or not (options.home or options.profile not in (None, "default")):
            return
        if not os.path.isdir(home := find_home(options)):
            named = f"--home {tilde(home)}" if options.home else f"--profile {options.profile}"
            raise MemtuiError(
                f"There is no home at {tilde(home)}",
                f"Check the name, or make it with `memtui {named} init`",
            )


def die_on(number: int, clean_up: Callable[[], None]) -> None:
    """Let the signal end the process at once, without waiting for threads or a traceback.

    Every write is atomic, so nothing is lost. A signal that is ignored or handled stays so.
    """

    def die(*_: object) -> None:
        clean_up()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
        signal.signal(number, die)
