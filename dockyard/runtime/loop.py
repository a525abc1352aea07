"""Run a server's event loop until a signal asks it to stop."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any

from dockyard.runtime.core.functions import AbandonableThreads
from dockyard.runtime.process import tune_interpreter

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

logger = logging.getLogger("dockyard")


def run_until_stopped(main: Callable[[asyncio.Event], Coroutine[Any, Any, None]]) -> None:
    """`main` is given an event that SIGTERM or Ctrl-C sets."""
    tune_interpreter()
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        loop, stop = runner.get_loop(), asyncio.Event()
        on_stop_signal(lambda: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
        loop.set_default_executor(AbandonableThreads(loop))
        serving = loop.create_task(main(stop))
        serving.add_done_callback(lambda _: loop.stop())
        while not serving.done():
            try:
                loop.run_forever()
            except (SystemExit, KeyboardInterrupt):
                # asyncio lets these two out of any task, and a handler may have started one.
                logger.exception("A task tried to exit the process")
        serving.result()


def on_stop_signal(stop: Callable[[], object]) -> None:
    """The same signal a second time ends the process at once."""

    def handle(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handle)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=_forget_stop_signals)


def _forget_stop_signals() -> None:
    """A process that a handler forks must end when it is terminated."""
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
