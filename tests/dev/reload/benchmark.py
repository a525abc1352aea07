"""From a save to the first call that shows it, beside the cold start of the same server."""

import statistics
import tempfile
import time
from pathlib import Path

from tests.dev.reload.test_dev import HANDLERS, Dev
from tests.runtime.servers import HttpServer, call, eventually
from tests.support.projects import ScratchProject, dockyard

ROUNDS = 7
THINKING_SECONDS = 3
"""Between saves, as a person would leave, in which the next process does its imports."""


def cold_start(project):
    started = time.perf_counter()
    with HttpServer(project.root, "-m", "harbour") as server:
        assert "result" in server.client().ask(call("greet", {"name": "Ada"}))
        return time.perf_counter() - started


def reload(project, edit, is_served):
    time.sleep(THINKING_SECONDS)
    started = time.perf_counter()
    project.replace(*edit)
    eventually(is_served)
    return time.perf_counter() - started


def measure(project, dev, n):
    """One round of each, so that all three meet the same load."""
    word = (HANDLERS, dev.greet().partition(",")[0], f"Hello{n}")
    field = ("harbour/contracts.py", "    name: str", f"    extra{n}: int = 0\n    name: str")
    time.sleep(THINKING_SECONDS)
    return (
        cold_start(project),
        reload(project, word, lambda: dev.greet() == f"Hello{n}, Ada!"),
        reload(project, field, lambda: dev.greet(**{f"extra{n}": 1})),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        dockyard("new", "harbour", cwd=folder).check_returncode()
        project = ScratchProject(Path(folder, "harbour"))
        with Dev(project) as dev:
            rounds = [measure(project, dev, n) for n in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(("cold start", "handler", "contract"), medians, strict=True):
        print(f"{name:<11}{median:5.2f} s {median / medians[0]:5.2f}x")
