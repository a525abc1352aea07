"""Check a value with `jsonschema`, which the official client uses.

The server checks with jsonschema-rs, so this is a judge that shares no code with it.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from referencing import Registry

from dockyard_schema.basics import Schema
from dockyard_schema.problems import Problem, describe_constraint, format_path
from dockyard_schema.validation import Checker

_KEYWORDS = Draft202012Validator.VALIDATORS


def schema_fault(schema: Any) -> str | None:
    """Why a schema cannot be used, if it cannot."""
    if not isinstance(schema, dict):
        return "it is not an object"
    try:
        Draft202012Validator.check_schema(schema, format_checker=FormatChecker(()))
        Checker(schema)
    except SchemaError as error:
        return f"at `{format_path(list(error.path))}`, {error.message}"
    except (ValueError, RecursionError) as error:
        return str(error).partition("\n")[0]
    return None


def all_problems(schema: Schema, value: Any) -> list[Problem]:
    """Why the server or a client would refuse a value.

    Where both would, the words are the server's, which name the arm of a union that was meant.
    """
    return Checker(schema).problems(value) or client_problems(schema, value)


def client_problems(schema: Schema, value: Any) -> list[Problem]:
    """Why a client would refuse a value. Like the official one, it takes no format as a rule."""
    failures: dict[tuple[str, int], ValidationError | None] = {}

    def reference(validator: Any, target: str, member: Any, holder: Schema) -> Iterator[Any]:
        # Remembered, since trying every arm of a recursive union takes exponential time.
        if (key := (target, id(member))) not in failures:
            failures[key] = next(_KEYWORDS["$ref"](validator, target, member, holder), None)
        if failure := failures[key]:
            yield ValidationError.create_from(failure)

    keywords = {"$ref": reference, "multipleOf": _multiple_of, "pattern": _pattern}
    judge = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
    try:
        errors = list(judge(schema, registry=Registry()).iter_errors(value))
    except (RecursionError, re.error):
        # The value is too deep for Python, or a key's pattern is one that only ECMAScript has.
        return []
    return [
        Problem(tuple(error.path), "constraint", describe_constraint(error.validator, error.schema))
        for error in errors
        if error.validator
    ] or [Problem(tuple(error.path), "constraint", "left out") for error in errors]


def _multiple_of(validator: Any, step: float, value: Any, _: Schema) -> Iterator[ValidationError]:
    """Divide the decimals as written. In floating point, 0.07 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"not a multiple of {step}")


def _pattern(validator: Any, pattern: str, value: Any, holder: Schema) -> Iterator[ValidationError]:
    """Skip a pattern that only ECMAScript has, such as one with `\\p{L}`."""
    try:
        yield from _KEYWORDS["pattern"](validator, pattern, value, holder)
    except re.error:
        return
