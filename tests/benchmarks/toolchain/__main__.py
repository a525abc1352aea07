"""Run each command in turn for several rounds, then print medians, ratios and targets."""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from statistics import median

from tests.benchmarks.toolchain.runs import Cost, Runs, costs_of_shape
from tests.benchmarks.toolchain.shapes import SHAPES

COLD, EDITED, UNCHANGED = "cold generate", "generate, one module edited", "validate, unchanged"
CUSTOM = "an edit with a custom generator listed"
ROUND = {
    COLD: Runs.cold_generate,
    "pydantic2ts": Runs.pydantic2ts,
    EDITED: Runs.generate_after_edit,
    "protoc": Runs.protoc,
    "validate, after generate": Runs.first_validate,
    UNCHANGED: Runs.unchanged_validate,
    CUSTOM: Runs.edit_with_custom_generator,
    "breaking": Runs.breaking,
    "add tool": Runs.add,
    "--help": Runs.help,
}
# A run, its peer, how many times faster it should be, and at which sizes.
TARGETS = [
    (COLD, "pydantic2ts", 2, (200, 1000)),
    (EDITED, "protoc", 1, (1000,)),
    (UNCHANGED, "protoc", 5, (1000,)),
    (CUSTOM, EDITED, 1 / 1.3, (1000,)),
]
WITHOUT_TARGET = ("breaking", "add tool", "--help")
MOST_GROWTH_PER_TOOL = 1.2


def medians(tools, rounds, names):
    with tempfile.TemporaryDirectory() as folder:
        runs = Runs(Path(folder), tools)
        samples = [{name: ROUND[name](runs) for name in names} for _ in range(rounds)]
        runs.assert_validate_can_fail()
    return {
        name: Cost(*map(median, zip(*(sample[name] for sample in samples), strict=True)))
        for name in names
    }


def cost_rows(results):
    yield "Run", *(f"{tools:,} tools" for tools in results)
    for name in next(iter(results.values())):
        costs = (at_size[name] for at_size in results.values())
        yield name, *(f"{cost.seconds * 1000:,.0f} ms, {cost.megabytes:.0f} MB" for cost in costs)


def ratio_rows(results):
    yield "Run", "Tools", "Peer", "Peer's time / ours", "Target"
    for name, peer, target, sizes in TARGETS:
        for tools, costs in results.items():
            ratio = costs[peer].seconds / costs[name].seconds
            goal = f"at least {target:.2g}: {verdict(ratio >= target)}" if tools in sizes else ""
            yield name, f"{tools:,}", peer, f"{ratio:.2f}", goal


def growth_rows(results):
    yield "Run", "Tools", "Time grows by", "Memory grows by", "Target"

    for small, large in pairwise(results):
        limit = MOST_GROWTH_PER_TOOL * large / small
        for name, *_ in TARGETS:
            pairs = zip(results[small][name], results[large][name], strict=True)
            growth = [after / before for before, after in pairs]
            goal = f"at most {limit:g}: {verdict(max(growth) <= limit)}"
            yield name, f"{small:,} to {large:,}", *(f"{factor:.1f}" for factor in growth), goal


def shape_rows(rounds):
    yield "Shape", COLD, "pydantic2ts", "Peer's time / ours", EDITED
    for name, make in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            samples = [costs_of_shape(Path(folder), *make()) for _ in range(rounds)]
        runs = zip(*samples, strict=True)
        cold, peer, edited = (median(cost.seconds for cost in run) * 1000 for run in runs)
        yield name, f"{cold:,.0f} ms", f"{peer:,.0f} ms", f"{peer / cold:.2f}", f"{edited:,.0f} ms"


def verdict(is_met):
    return "met" if is_met else "MISSED"


def print_table(rows):
    header, *body = rows
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    print()
    for row in (header, ["-" * width for width in widths], *body):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=positive, nargs="+", default=[10, 200, 1000, 5000])
    parser.add_argument("--rounds", type=positive, default=5)
    parser.add_argument("--shape-rounds", type=int, default=3, help="0 skips the other shapes")
    parser.add_argument("--targets", action="store_true", help="only the runs that have a target")
    options = parser.parse_args()
    names = [name for name in ROUND if not (options.targets and name in WITHOUT_TARGET)]

    packages = ("dockyard", "pydantic", "pydantic-to-typescript", "grpcio-tools")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(", ".join(f"{name} {version(name)}" for name in packages))
    print(f"Medians of {options.rounds}: wall time, and peak memory of the largest process.")
    results = {tools: medians(tools, options.rounds, names) for tools in sorted(set(options.tools))}
    print_table(cost_rows(results))
    print_table(ratio_rows(results))
    if len(results) > 1:
        print_table(growth_rows(results))
    if options.shape_rounds and not options.targets:
        print_table(shape_rows(options.shape_rounds))
    # Or writing back what was deleted would slow whatever is measured next.
    os.sync()


if __name__ == "__main__":
    main()
