"""Print the runtime's table: server CPU a request, beside its peers, measured in turn."""

import argparse
import platform
import tempfile
import time
from contextlib import ExitStack
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from tests.benchmarks.runtime.peers import HttpPeer, StdioPeer
from tests.benchmarks.runtime.tables import header, row
from tests.benchmarks.runtime.tasks import print_tasks
from tests.benchmarks.runtime.workload import TOOLS, write_servers
from tests.runtime.servers import ERAS, MODERN, call, request

ROUNDS = 3
TRANSPORTS = {"HTTP": HttpPeer, "stdio": StdioPeer}


def workloads(transport, era):
    """Each row's name, its request, and its target on 2026-07-28."""
    options = {"era": era, "capabilities": {}}
    small_target = {"HTTP": 2, "stdio": 5}[transport]
    return [
        ("Small call", call("greet", {"name": "Ada"}, **options), small_target),
        ("Small call, sync", call("greet_sync", {"name": "Ada"}, **options), None),
        ("1,000 nested rows", call("rows", **options), 5),
        (f"`tools/list`, {TOOLS} tools", request("tools/list", **options), 10),
    ]


def check_alike(peers, message):
    """A figure counts only if every server did the same work."""
    first, *others = (peer.result(message) for peer in peers)
    for other in others:
        if message["method"] == "tools/list":
            assert len(first["tools"]) == len(other["tools"]) == TOOLS
        else:
            assert first["structuredContent"] == other["structuredContent"]
            assert first["content"][0]["text"] == other["content"][0]["text"]


def measure(peers, message, seconds):
    """For each peer: microseconds of its CPU a request, and requests a second."""
    totals = [[0, 0.0, 0.0] for _ in peers]
    for _ in range(ROUNDS):
        for peer, total in zip(peers, totals, strict=True):
            send, cpu, start = peer.sender(message), peer.cpu_seconds(), time.perf_counter()
            while time.perf_counter() - start < seconds / ROUNDS:
                send()
                total[0] += 1
            total[1] += peer.cpu_seconds() - cpu
            total[2] += time.perf_counter() - start
    return [(cpu / count * 1e6, count / wall) for count, cpu, wall in totals]


def first_answer(root, module):
    start = time.perf_counter()
    with StdioPeer(root, module) as peer:
        assert peer.result(call("greet", {"name": "Ada"}))["structuredContent"]
        return (time.perf_counter() - start) * 1000, peer.megabytes()


def print_requests(root, modules, seconds):
    _, *theirs = modules
    titles = [f"{name} µs" for name in modules] + [f"vs {name}" for name in theirs]
    header("Request", "Over", "Protocol", *titles, "Target", f"Calls/s: {', '.join(modules)}")
    for era in ERAS:
        for transport, start in TRANSPORTS.items():
            with ExitStack() as stack:
                peers = [stack.enter_context(start(root, module)) for module in modules.values()]
                for peer in peers if era != MODERN else ():
                    peer.open_session()
                for name, message, target in workloads(transport, era):
                    check_alike(peers, message)
                    costs, rates = zip(*measure(peers, message, seconds), strict=True)
                    row(
                        *(name, transport, era),
                        *(f"{cost:,.0f}" for cost in costs),
                        *(f"{cost / costs[0]:.1f}x" for cost in costs[1:]),
                        f"{target}x" if target and era == MODERN else "",
                        " / ".join(f"{rate:,.0f}" for rate in rates),
                    )


def print_start(root, modules):
    header(f"Spawn to first answer, {TOOLS} tools", "ms", "MB", "Dockyard is faster by (target 2x)")
    runs = [[first_answer(root, module) for module in modules.values()] for _ in range(1 + ROUNDS)]
    # The first run compiles the bytecode.
    medians = [
        [median(each) for each in zip(*own, strict=True)] for own in zip(*runs[1:], strict=True)
    ]
    for name, (milliseconds, megabytes) in zip(modules, medians, strict=True):
        ratio = "" if name == "Dockyard" else f"{milliseconds / medians[0][0]:.1f}x"
        row(name, f"{milliseconds:,.0f}", f"{megabytes:.0f}", ratio)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.5, help="for each server in each row")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as folder:
        modules = write_servers(Path(folder))
        if not find_spec("fastmcp"):
            del modules["FastMCP"]
        fastmcp = f"FastMCP {version('fastmcp')}" if "FastMCP" in modules else "FastMCP is missing"
        print(f"Python {platform.python_version()}, mcp {version('mcp')}, {fastmcp}")
        print_requests(Path(folder), modules, seconds)
        print_start(Path(folder), modules)
        print_tasks(Path(folder, "tasks"))


if __name__ == "__main__":
    main()
