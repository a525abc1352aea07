"""The child's side: run one job, and send each thing that it yields as a line of JSON."""

import faulthandler
import gc
import json
import os
import sys
import warnings
from pathlib import Path
from pkgutil import resolve_name
from typing import NoReturn

from dockyard.child.watch import Watch


def main() -> NoReturn:
    order = json.load(sys.stdin.buffer)
    # Building models allocates much and frees little, and this process is short-lived.
    gc.disable()
    # Pydantic takes some thirty frames for each level of nested models.
    sys.setrecursionlimit(20_000)
    warnings.simplefilter("ignore")
    leave = os._exit
    with open(os.dup(1), "w", encoding="ascii", newline="\n") as wire:
        # Whatever the user's code prints must miss the wire.
        os.dup2(2, 1)
        with open(order["trace"], "wb") as trace:
            faulthandler.enable(trace)
            job = resolve_name(order["job"])
            watch = Watch(Path.cwd(), trace)
            watch.start()
            sys.path[:0] = [os.path.abspath(path) for path in order["paths"]]
            for result in job(order["payload"], watch):
                wire.write(json.dumps({"result": result}) + "\n")
                wire.flush()
            wire.write(json.dumps({"facts": watch.shared_facts()}) + "\n")
    # Threads and exit hooks that the user's code left behind are not waited for.
    leave(0)


main()
