"""Compare the limits that only pydantic enforces, which an input's schema states as `x-` keys."""

import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

from pydantic_core import SchemaValidator, ValidationError

from dockyard_schema.ir import Schema
from dockyard_schema.walk import map_children

_BOUNDS = (("x-minimum", "x-exclusiveMinimum", 1), ("x-maximum", "x-exclusiveMaximum", -1))
_DIGITS = {"x-decimalPlaces": "decimal places", "x-wholeDigits": "digits before the point"}
_DIGITS |= {"x-maxDigits": "digits"}

NUMBER_LIMITS = tuple(_DIGITS)
TEXT_LIMITS = (
    *("x-minimum", "x-exclusiveMinimum", "x-maximum", "x-exclusiveMaximum", "x-when"),
    *("x-schemes", *_DIGITS),
)
LIMITS = frozenset({*TEXT_LIMITS, "x-aliases"})


def without_limits(schema: Schema) -> Schema:
    """The schema as a server that does not state these limits would publish it."""
    return map_children({k: v for k, v in schema.items() if k not in LIMITS}, without_limits)


def beyond_limits(given: Schema, allowed: Schema) -> Iterator[str]:
    """Each sort of value that the limits of `given` let through and those of `allowed` do not."""
    for keyword, words in _DIGITS.items():
        if keyword in allowed and not _is_at_most(given.get(keyword, math.inf), allowed[keyword]):
            yield f"a number with more than {allowed[keyword]} {words}"
    if (when := allowed.get("x-when")) and when != given.get("x-when"):
        yield f"a time that is not in the {when}"
    if schemes := allowed.get("x-schemes"):
        ours = given.get("x-schemes")
        if not (isinstance(ours, list) and all(scheme in schemes for scheme in ours)):
            yield f"a URL whose scheme is not {' or '.join(f'`{each}`' for each in schemes)}"
    for closed, opened, sign in _BOUNDS:
        for keyword in filter(allowed.__contains__, (closed, opened)):
            limit = allowed[keyword]
            implied = (
                _is_within(given[ours], limit, sign, ours == opened or keyword == closed)
                for ours in (closed, opened)
                if ours in given
            )
            if not any(implied):
                beyond = "under" if sign > 0 else "over"
                yield f"a value {beyond} {limit}" if keyword == closed else f"{limit} or {beyond}"


def _is_within(bound: Any, limit: Any, sign: int, may_equal: bool) -> bool:
    if bound == limit:
        return may_equal
    low, high = (_moment(limit), _moment(bound))[::sign]
    return _is_at_most(low, high) and (may_equal or low != high)


def _is_at_most(low: Any, high: Any) -> bool:
    """False for values that have no order, such as times with and without an offset."""
    try:
        return bool(low <= high)
    except TypeError:
        return False


def _moment(text: Any) -> date | datetime | time | timedelta | None:
    for kind in ("datetime", "timedelta") if "P" in str(text) else ("datetime", "time"):
        with suppress(ValidationError):
            moment: datetime = SchemaValidator({"type": kind}).validate_python(text)
            return moment
    return None
