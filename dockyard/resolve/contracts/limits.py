"""State, as `x-` keys, the limits on an input that JSON Schema has no word for."""

from typing import Any

from pydantic_core import to_jsonable_python

from dockyard_schema.basics import Schema

_BOUNDS = {
    "ge": "x-minimum",
    "gt": "x-exclusiveMinimum",
    "le": "x-maximum",
    "lt": "x-exclusiveMaximum",
    "now_op": "x-when",
}


def time_limits(schema: Any) -> Schema:
    return {ours: to_jsonable_python(schema[key]) for key, ours in _BOUNDS.items() if key in schema}


def digit_limits(schema: Any) -> Schema:
    digits, places = schema.get("max_digits"), schema.get("decimal_places")
    whole = None if digits is None or places is None else max(0, digits - places)
    limits = {"x-maxDigits": digits, "x-decimalPlaces": places, "x-wholeDigits": whole}
    return {keyword: limit for keyword, limit in limits.items() if limit is not None}


def url_limits(schema: Any) -> Schema:
    schemes = schema.get("allowed_schemes")
    return {"x-schemes": sorted(schemes)} if schemes else {}


def other_names(field: Any) -> Schema:
    """The names of an `AliasChoices` after the first, which the server takes too."""
    alias = field.get("validation_alias")
    paths = alias if isinstance(alias, list) and isinstance(alias[0], list) else []
    others = [path[0] for path in paths if len(path) == 1][1:]
    return {"x-aliases": others} if others else {}
