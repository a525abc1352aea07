"""A Dockyard generator that writes an OpenAPI document for the tools that have `x-http`."""

import json
import re
from pathlib import Path
from typing import Any

from dockyard.plugin import (
    Diagnostic,
    File,
    NoOptions,
    Request,
    Response,
    Schema,
    referenced_name,
    render_template,
    walk,
)

from .operations import BadRoute, Operation, operation_of

# JSON is YAML, but for these characters.
_NOT_PRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def generate(request: Request[NoOptions]) -> Response:
    app = request.app
    paths: dict[str, dict[str, Operation]] = {}
    faults = []
    for tool in app.tools:
        if http := tool.extensions.get("x-http"):
            try:
                _add(operation_of(tool, http.value, app), paths)
            except BadRoute as error:
                fault = Diagnostic(code="openapi/route", message=f"`{tool.name}`: {error}")
                faults.append(fault.at(http.source))
    if faults:
        return Response(diagnostics=faults)

    tools = [operation.tool for methods in paths.values() for operation in methods.values()]
    contracts = [contract for tool in tools for contract in (tool.input, tool.output) if contract]
    document = render_template(
        Path(__file__).with_name("openapi.yaml.jinja"),
        app=app,
        paths=paths,
        types=app.types_reached_from(contract.name for contract in contracts),
        literal=_literal,
        schema=_schema,
    )
    return Response([File("openapi.yaml", document)])


def _add(operation: Operation, paths: dict[str, dict[str, Operation]]) -> None:
    methods = paths.setdefault(operation.path, {})
    if (first := methods.setdefault(operation.method, operation)) is not operation:
        raise BadRoute(f"`{first.tool.name}` has this method and path already")


def _literal(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _NOT_PRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _schema(schema: Schema) -> str:
    """A copy of the schema on one line, whose references lead to `components`."""
    copy = json.loads(json.dumps(schema))
    for part in walk(copy):
        if name := referenced_name(part):
            part["$ref"] = f"#/components/schemas/{name}"
    return _literal(copy)
