"""Start a set of servers, and measure them in turn so that noise falls on all alike."""

import time
from contextlib import ExitStack, contextmanager
from statistics import median

from tests.benchmarks.runtime.peers import HttpPeer, StdioPeer
from tests.runtime.servers import MODERN, call

ROUNDS = 3
TRANSPORTS = {"HTTP": HttpPeer, "stdio": StdioPeer}


@contextmanager
def started(root, modules, transport, era, env=None, headers=None):
    with ExitStack() as stack:
        peers = [stack.enter_context(TRANSPORTS[transport](root, name, env)) for name in modules]
        for peer in peers:
            peer.headers = headers or {}
            if era != MODERN:
                peer.open_session()
        yield peers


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


def measure_start(root, modules, rounds):
    """For each server: milliseconds from spawn to its first answer, and megabytes then."""

    def first_answer(module):
        start = time.perf_counter()
        with StdioPeer(root, module) as peer:
            assert peer.result(call("greet", {"name": "Ada"}))["structuredContent"]
            return (time.perf_counter() - start) * 1000, peer.megabytes()

    runs = [[first_answer(module) for module in modules] for _ in range(rounds)]
    return [[median(each) for each in zip(*own, strict=True)] for own in zip(*runs, strict=True)]
