"""Resolve contract references into shapes: from the cache, or else in child processes."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from dockyard.cache.inputs import Inputs
from dockyard.cache.store import Cache
from dockyard.codes import report
from dockyard.contracts.shapes import Shape, Usage
from dockyard.diagnostics import CannotRun, Diagnostic
from dockyard.manifest.model import Manifest
from dockyard.manifest.names import dotted
from dockyard.project.layout import Layout
from dockyard_schema.basics import Position

Use = tuple[str, Usage]
"""A reference, and which way it is used."""

_TIMEOUT_VARIABLE = "DOCKYARD_IMPORT_TIMEOUT"
_DEFAULT_TIMEOUT_SECONDS = 30.0
# Fewer than this are done sooner than another process can import pydantic.
_CONTRACTS_PER_PROCESS = 100
_USAGES: tuple[Usage, ...] = ("input", "output")

_Wanted = dict[str, list[tuple[Usage, str]]]


def resolve_contracts(
    manifest: Manifest, layout: Layout, inputs: Inputs, cache: Cache
) -> tuple[dict[Use, Shape], list[Diagnostic]]:
    """The shape of each contract that has one, and all that is wrong."""
    uses: defaultdict[Use, list[tuple[str, Position]]] = defaultdict(list)
    for path, tool in manifest.entries("tools"):
        for usage in filter(tool.__contains__, _USAGES):
            uses[dotted(tool[usage]), usage].append((tool["name"], manifest.at(*path, usage)))
    wanted: _Wanted = defaultdict(list)
    for reference, usage in sorted(uses):
        module, _, name = reference.rpartition(".")
        wanted[module].append((usage, name))

    answers = {
        module: cache.get(f"module {module}", [names, layout]) for module, names in wanted.items()
    }
    if missing := {module: wanted[module] for module, answer in answers.items() if not answer}:
        answers |= _ask_children(missing, layout, inputs, cache)

    shapes = {}
    diagnostics = [
        Diagnostic(**found)
        for answer in answers.values()
        if answer
        for found in answer["diagnostics"]
    ]
    for (reference, usage), tools in uses.items():
        module, _, name = reference.rpartition(".")
        answer = (answers[module] or {}).get("contracts", {}).get(f"{usage}:{name}", {})
        if answer.get("shape"):
            shapes[reference, usage] = answer["shape"]
        for found in answer.get("diagnostics", ()):
            diagnostics += (_place(Diagnostic(**found), *tool) for tool in tools)
    return shapes, diagnostics


def _place(found: Diagnostic, tool: str, where: Position) -> Diagnostic:
    if found.code == "contract/not-found":
        creating = f"To create what the tool lacks, run `dockyard add tool {tool}`."
        found = replace(found, hint=f"{found.hint} {creating}" if found.hint else creating)
    return found if found.path else found.at(where)


def _ask_children(
    wanted: _Wanted, layout: Layout, inputs: Inputs, cache: Cache
) -> Iterator[tuple[str, Any]]:
    from dockyard.child.jobs import run_jobs

    seconds = _timeout_seconds()
    batches = _batches(wanted)
    payloads = [
        {"modules": batch, "seconds": seconds, "generated": layout.generated_module}
        for batch in batches
    ]
    job = "dockyard.contracts.worker:describe_modules"
    for batch, outcome in zip(
        batches, run_jobs(inputs.root, layout.import_paths, job, payloads), strict=True
    ):
        inputs.facts |= outcome.facts or {}
        shared = cache.share(outcome.facts) if outcome.facts else None
        for module, answer in zip(batch, outcome.results, strict=False):
            facts = answer.pop("facts")
            inputs.facts |= facts
            if shared and all(contract["shape"] for contract in answer["contracts"].values()):
                cache.put(f"module {module}", [batch[module], layout], answer, facts, shared)
            else:
                inputs.is_volatile = True
            yield module, answer
        if death := outcome.death:
            inputs.is_volatile = True
            module = list(batch)[min(len(outcome.results), len(batch) - 1)]
            subject = "this module" if death.where else f"`{module}`"
            if death.timed_out:
                message = f"{subject} was still importing after {seconds:g} s"
                hint = f"Move slow work into a function, or raise {_TIMEOUT_VARIABLE}."
                found = report("contract/import-timeout", message, death.where, hint)
            else:
                message = f"Python {death.how} while importing {subject}"
                found = report("contract/import-failed", message, death.where, death.stderr or None)
            failure = {"diagnostics": [asdict(found)]}
            contracts = {f"{usage}:{name}": failure for usage, name in batch[module]}
            yield module, {"contracts": contracts, "diagnostics": []}


def _batches(wanted: _Wanted) -> list[_Wanted]:
    """Neighbours stay together, since they tend to import the same modules."""
    total = sum(map(len, wanted.values()))
    count = max(1, min(os.cpu_count() or 1, total // _CONTRACTS_PER_PROCESS))
    batches: defaultdict[int, _Wanted] = defaultdict(dict)
    done = 0
    for module, names in wanted.items():
        batches[done * count // total][module] = names
        done += len(names)
    return list(batches.values())


def _timeout_seconds() -> float:
    setting = os.environ.get(_TIMEOUT_VARIABLE, "")
    if setting and not re.fullmatch(r"(?=.*[1-9])[0-9]{1,6}(\.[0-9]+)?", setting):
        message = f"{_TIMEOUT_VARIABLE} must be a number of seconds, not `{setting}`"
        raise CannotRun(report("project/refused", message))
    return float(setting or _DEFAULT_TIMEOUT_SECONDS)
