"""A Dockyard generator that writes a Zod schema for each named type."""

import json
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dockyard.plugin import (
    HEADER,
    Contract,
    Diagnostic,
    File,
    NamedType,
    Request,
    Response,
    graph,
)
from dockyard_zod.expressions import UNCHECKED, ZodWriter, property_key


@dataclass(frozen=True)
class Options:
    file: str = "schemas.ts"
    suffix: str = "Schema"
    """Added to a type's name to name its schema."""


def generate(request: Request[Options]) -> Response:
    app, options = request.app, request.options
    if not f"Type{options.suffix}".isidentifier():
        message = f"the suffix `{options.suffix}` cannot be part of a name"
        return Response(diagnostics=[Diagnostic(code="zod/bad-suffix", message=message)])
    if "typescript" not in app.outputs:
        message = "Zod schemas take their types from the `typescript` generator, which is disabled"
        return Response(diagnostics=[Diagnostic(code="zod/needs-typescript", message=message)])

    writer = ZodWriter(app, options.suffix)
    folder = posixpath.dirname(f"/{request.out}/{options.file}")
    contracts = posixpath.relpath(f"/{app.outputs['typescript']}/contracts.js", folder)
    lines = [
        f"// {HEADER}",
        'import { z } from "zod";',
        f"import type * as types from {json.dumps(f'./{contracts}')};",
        *(f"\n{writer.declaration(named)}" for named in _dependencies_first(app.types)),
        "\nexport const tools = {",
    ]

    def schema_of(contract: Contract | None, otherwise: str) -> str:
        return contract.name + options.suffix if contract else otherwise

    for tool in app.tools:
        takes = schema_of(tool.input, "z.strictObject({})")
        gives = schema_of(tool.output, "z.undefined()")
        lines.append(f"  {property_key(tool.name)}: {{ input: {takes}, output: {gives} }},")
    source = "\n".join([*lines, "};", ""])
    return Response([File(options.file, source)], list(_warnings(app.types)))


def _dependencies_first(types: Sequence[NamedType]) -> Iterator[NamedType]:
    """In this order, only a reference that closes a cycle comes before its declaration."""
    unvisited = {named.name: named for named in types}
    pending = [(named, False) for named in reversed(types)]
    while pending:
        named, is_ready = pending.pop()
        if is_ready:
            yield named
        elif unvisited.pop(named.name, None):
            pending.append((named, True))
            pending += ((unvisited[name], False) for name in named.uses if name in unvisited)


def _warnings(types: Sequence[NamedType]) -> Iterator[Diagnostic]:
    for named in types:
        keywords = {
            key for n in graph.nodes_in(named.type) for key in UNCHECKED if key in n.constraints
        }
        for keyword in sorted(keywords):
            yield Diagnostic(
                code="zod/unchecked",
                severity="warning",
                message=f"the Zod schema of `{named.name}` does not check `{keyword}`",
                path=named.source.path if named.source else None,
                line=named.source.line if named.source else None,
                hint="Zod will accept some values that the server refuses.",
            )
