"""Parse the manifest: YAML, then the published schema, then the rules between keys."""

import json
import re
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked, Diagnostic
from dockyard.base.project import MANIFEST
from dockyard.manifest.model import Manifest
from dockyard.manifest.nodes import compose
from dockyard.manifest.rules import broken_rules
from dockyard.manifest.values import ValueReader
from dockyard_schema import published_schema
from dockyard_schema.basics import Position
from dockyard_schema.problems import Problem, format_path
from dockyard_schema.validation import Checker

_LONGEST_QUOTE = 80
# What copying and merging leave behind. YAML's own complaints about these mislead.
_MISHAPS = {
    rb"^<{7} ": "a merge conflict is unresolved",
    rb"^```": "a Markdown fence was copied along with the YAML",
    rb"^[ -]*(\w+:)?\xc2\xa0": "a no-break space stands where YAML needs a plain one",
}


# An edit is read back, and the commands that serve ask for the same bytes again and again.
@lru_cache(maxsize=2)
def parse_manifest(source: bytes) -> Manifest:
    """Raises `Blocked`, with every fault that can be found in one pass."""
    try:
        return _parse(source)
    except Blocked:
        for pattern, cause in _MISHAPS.items():
            if match := re.search(pattern, source, re.MULTILINE):
                where = Position(MANIFEST, source.count(b"\n", 0, match.start()) + 1)
                raise Blocked(report("manifest/syntax", cause, where)) from None
        raise


def _parse(source: bytes) -> Manifest:
    checker = _checker()
    reader = ValueReader(checker.schema)
    data = reader.read(compose(source), checker.schema)
    manifest = Manifest(source, data, reader.keys, reader.nodes)
    problems = checker.problems(data)
    diagnostics = reader.diagnostics + [
        _describe(problem, manifest) for problem in _without_echoes(problems)
    ]
    if isinstance(data, dict):
        diagnostics += broken_rules(_without_faulty_values(manifest, problems))
    if diagnostics:
        raise Blocked(*diagnostics)
    return manifest


@cache
def _checker() -> Checker:
    return Checker(json.loads(published_schema("manifest")))


def _without_echoes(problems: list[Problem]) -> list[Problem]:
    """One report a place, and none for a key that is missing only because it is misspelt."""
    meant = {(*p.path[:-1], p.suggestion) for p in problems if p.kind == "unknown"}
    kept = (p for p in problems if not (p.kind == "missing" and p.path in meant))
    return list({problem.path: problem for problem in kept}.values())


def _without_faulty_values(manifest: Manifest, problems: list[Problem]) -> Manifest:
    """Blank what is already reported, so that the rules can still judge the rest."""
    faulty = {problem.path for problem in problems}

    def keep(value: Any, path: tuple[str | int, ...]) -> Any:
        if isinstance(value, dict):
            sound = (key for key in value if (*path, key) not in faulty)
            return {key: keep(value[key], (*path, key)) for key in sound}
        if isinstance(value, list):
            places = ((item, (*path, index)) for index, item in enumerate(value))
            return [{} if place in faulty else keep(item, place) for item, place in places]
        return value

    return replace(manifest, data=keep(manifest.data, ())) if faulty else manifest


def _describe(problem: Problem, manifest: Manifest) -> Diagnostic:
    path = problem.path
    hint = problem.suggestion and f"Did you mean `{problem.suggestion}`?"
    inside = f" in `{format_path(path[:-1])}`" if len(path) > 1 else ""
    if problem.kind == "unknown":
        message = f"unknown key `{path[-1]}`{inside}"
        return report("manifest/unknown-key", message, manifest.at_key(*path), hint)
    if problem.kind == "missing":
        message = f"`{path[-1]}` is required{inside}"
        return report("manifest/missing-key", message, manifest.at_key(*path))
    subject = f"`{format_path(path)}`" if path else "the manifest"
    expected = problem.expected.replace("an object", "a mapping")
    message = f"{subject} must be {expected}"
    if (typed := manifest.nodes[path].text) is not None:
        message += f", not `{typed[:_LONGEST_QUOTE].strip()}`" if typed else ", not empty"
        if typed and problem.kind == "type" and manifest.nodes[path].start.style in ("'", '"'):
            hint = "The quotes make it text."
    elif expected == "a string":
        hint = "If this is meant as text, put it in quotes."
    return report("manifest/invalid-value", message, manifest.at(*path), hint)
