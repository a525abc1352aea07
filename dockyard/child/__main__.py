"""The child's side: load a job, wait for its order, and write down each thing that it yields."""

import faulthandler
import gc
import marshal
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from dockyard.child import CANNOT_WRITE
from dockyard.child.watch import Watch

Job = Callable[[Any, Watch], Iterator[Any]]

# Kept before the watch wraps it.
_leave = os._exit


def main() -> NoReturn:
    # Building models allocates much and frees little, and this process is short-lived.
    gc.disable()
    # Pydantic takes some thirty frames for each level of nested models.
    sys.setrecursionlimit(20_000)
    warnings.simplefilter("ignore")
    module, _, function = sys.argv[1].partition(":")
    job, scratch = getattr(import_module(module), function), Path(sys.argv[2])
    del sys.argv[1:]
    # The parent closes stdin when the orders are ready, having named those that are ours.
    orders = [scratch / name for name in sys.stdin.read().split()]
    if len(orders) == 1:
        _work(job, orders[0])
    forks = [os.fork() or _work(job, order) for order in orders]
    for order, fork in zip(orders, forks, strict=True):
        if status := os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]):
            Path(f"{order}.status").write_bytes(b"%d" % status)
    _leave(0)


def _work(job: Job, order: Path) -> NoReturn:
    paths, payload = marshal.loads(order.read_bytes())
    # Whatever the user's code prints goes with its errors.
    os.dup2(2, 1)
    with open(f"{order}.out", "wb") as results, open(f"{order}.trace", "wb") as trace:
        faulthandler.enable(trace)
        watch = Watch(Path.cwd(), trace)
        watch.start()
        sys.path[:0] = [os.path.abspath(path) for path in paths]
        for result in job(payload, watch):
            marshal.dump(marshal.dumps(("result", result)), results)
            results.flush()
        marshal.dump(marshal.dumps(("facts", watch.shared_facts())), results)
    # Threads and exit hooks that the user's code left behind are not waited for.
    _leave(0)


try:
    main()
except OSError:
    # Jobs deal with the errors of the user's code, so this one is about our own files.
    _leave(CANNOT_WRITE)
