"""Read a generator's response from JSON."""

import re
from dataclasses import MISSING, fields
from functools import cache
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, from_json
from pydantic_core import core_schema as core

from dockyard.base.diagnostics import Diagnostic
from dockyard.emit.invoke import GeneratorFailure
from dockyard.emit.protocol import File, Output, Response
from dockyard_schema.problems import format_path

_CONTENT = {"files", "diagnostics", "by_tool", "by_type"}
_LONGEST_QUOTE = 60


def read_response(encoded: bytes, stderr: str = "") -> Response:
    """Parse and check a response. Raises `GeneratorFailure`, which quotes `stderr`."""
    try:
        response: Response = _validator().validate_json(encoded)
    except ValidationError as error:
        fault = error.errors()[0]
        inside = f" at `{format_path(fault['loc'])}`" if fault["loc"] else ""
        what = f"gave a malformed response{inside}: {fault['msg']}"
        if fault["type"] == "json_invalid":
            what += _stray_text(encoded, fault["msg"])
        raise GeneratorFailure(what, stderr) from None
    # Taken for "no files", a misspelt key would delete all that the generator wrote before.
    if not response.files and _CONTENT.isdisjoint(from_json(encoded)):
        raise GeneratorFailure("gave a malformed response: it has no `files`", stderr)
    return response


def _stray_text(encoded: bytes, message: str) -> str:
    """Words that quote the output around the place that the parser's message gives."""
    if not encoded.strip():
        return ". It wrote nothing to stdout"
    place = re.search(r"line (\d+) column (\d+)", message)
    line, column = map(int, place.groups()) if place else (1, 1)
    start = max(0, column - _LONGEST_QUOTE // 2)
    text = encoded.split(b"\n", line)[line - 1][start : start + _LONGEST_QUOTE]
    quote = text.decode(errors="replace")
    return f", in {quote!r}. Stdout is for the response alone, so print all else to stderr"


@cache
def _validator() -> SchemaValidator:
    """The validator of a `Response`, built without pydantic, which is slow to load."""
    text, number = core.str_schema(), core.nullable_schema(core.int_schema())
    optional_text = core.nullable_schema(text)
    diagnostic = _dataclass(
        Diagnostic,
        code=text,
        severity=core.literal_schema(["blocker", "warning"]),
        message=text,
        path=optional_text,
        line=number,
        column=number,
        hint=optional_text,
    )
    files = core.list_schema(_dataclass(File, path=text, content=text, section=number))
    diagnostics = core.list_schema(diagnostic)
    output = _dataclass(Output, "forbid", files=files, diagnostics=diagnostics)
    outputs = core.nullable_schema(core.dict_schema(text, output))
    response = _dataclass(
        Response,
        files=files,
        diagnostics=diagnostics,
        protocol=core.literal_schema([1]),
        by_tool=outputs,
        by_type=outputs,
        incremental=core.bool_schema(),
        reads=core.list_schema(text),
    )
    return SchemaValidator(response)


def _dataclass(cls: Any, extra: Any = "ignore", /, **schemas: Any) -> core.CoreSchema:
    """Reads an object into `cls`. `schemas` must have each of its fields."""
    members = {
        field.name: core.typed_dict_field(schemas[field.name], required=field.default is MISSING)
        for field in fields(cls)
    }
    given = core.typed_dict_schema(members, extra_behavior=extra)
    return core.no_info_after_validator_function(lambda values: cls(**values), given)
