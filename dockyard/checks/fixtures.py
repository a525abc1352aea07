"""The user's own fixtures belong to a tool, and fit its schemas."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.base.json_spans import members, skip_separators
from dockyard.base.strict_json import NotJson, parse_json
from dockyard.cache.facts import digest
from dockyard.cache.inputs import Inputs
from dockyard.checks.fixture_format import format_problems, runs_handler
from dockyard.resolve.catalog import Catalog
from dockyard.resolve.run import Run
from dockyard_schema.ir import Position, Tool
from dockyard_schema.problems import Problem, ValuePath, closest

_OWN_FIXTURE = re.compile(r"[^.].*(?<!\.generated)\.json")
_MOST_PROBLEMS_A_FILE = 20


def faulty_fixtures(catalog: Catalog, generated: Collection[str], run: Run) -> Iterator[Diagnostic]:
    """`generated` are the files that the drift check answers for."""
    folder, inputs = catalog.outputs.get("fixtures", "fixtures"), run.inputs
    passed_before: set[tuple[str, ...]] = run.cache.get("sound fixtures") or set()
    passed = set()
    for name in inputs.entries(folder):
        for file in () if name.startswith(".") else inputs.entries(f"{folder}/{name}"):
            path = f"{folder}/{name}/{file}"
            if path in generated or not path.endswith(".json") or "/." in path:
                continue
            if name not in catalog.tool_names:
                hint = (meant := closest(name, catalog.tool_names)) and f"Did you mean `{meant}`?"
                message = f"this fixture is for `{name}`, which is not a tool"
                yield report("fixtures/unknown-tool", message, path, hint)
                continue
            content = inputs.read(path) or b""
            case = digest(content), catalog.fingerprints["tool", name]
            faults = (
                []
                if case in passed_before
                else [*fixture_faults(path, content, catalog.tool(name))]
            )
            yield from faults
            if not faults:
                passed.add(case)
    if passed != passed_before:
        run.cache.put("sound fixtures", None, passed, {})


def missing_fixtures(catalog: Catalog, inputs: Inputs) -> Iterator[Diagnostic]:
    for path, tool in catalog.manifest.entries("tools"):
        folder = f"{catalog.outputs.get('fixtures', 'fixtures')}/{tool['name']}"
        if "ui" in tool and not any(map(_OWN_FIXTURE.fullmatch, inputs.entries(folder))):
            message = f"the tool `{tool['name']}` has a UI, but no fixture of your own"
            hint = f"Copy {folder}/happy.generated.json to happy.json, and make it realistic."
            yield report("fixtures/missing", message, catalog.manifest.at(*path), hint)


def fixture_faults(path: str, content: bytes, tool: Tool) -> Iterator[Diagnostic]:
    # Only here, since jsonschema loads slowly and most runs have no new fixture to check.
    from dockyard_schema.client_validation import all_problems

    try:
        fixture = parse_json(content)
    except NotJson as error:
        where = Position(path, error.line, error.column)
        hint = "A fixture is one UTF-8 JSON object, with no comments and no trailing commas."
        yield report("fixtures/invalid", f"this fixture is not valid JSON: {error}", where, hint)
        return
    problems = format_problems(fixture)
    if not problems:
        schemas = {
            "input": tool.input_schema,
            "output_override": tool.output.schema if tool.output else None,
        }
        if runs_handler(fixture):
            # So the input must be whole.
            fixture.setdefault("input", {})
        for key in filter(fixture.__contains__, schemas):
            schema = schemas[key]
            nothing = [Problem((), "constraint", "left out, since the tool has no `output`")]
            found = nothing if schema is None else all_problems(schema, fixture[key])
            problems += (replace(problem, path=(key, *problem.path)) for problem in found)
    for problem in problems[:_MOST_PROBLEMS_A_FILE]:
        message = f"this fixture does not fit `{tool.name}`: {problem}"
        yield report("fixtures/invalid", message, _locate(problem.path, content, path))


def _locate(steps: ValuePath, content: bytes, path: str) -> Position:
    """The place of the deepest member along `steps` that the file has."""
    text = content.decode("utf-8-sig")
    place = cursor = skip_separators(text, 0)
    for step in steps:
        if not (found := next((m for m in members(text, cursor) if m.key == step), None)):
            break
        place, cursor = found.start, found.value_start
    return Position(path, text.count("\n", 0, place) + 1, place - text.rfind("\n", 0, place))
