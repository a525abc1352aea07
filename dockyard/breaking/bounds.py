"""Compare the limits that two alternatives of one type put on numbers, text and sizes."""

import math
from collections.abc import Iterator
from fractions import Fraction

from dockyard.breaking.alternatives import Alternative
from dockyard.breaking.limits import LIMITS, beyond_limits

_SIZES = (
    ("minLength", "maxLength", "a string of length"),
    ("minItems", "maxItems", "a list of length"),
    ("minProperties", "maxProperties", "an object of size"),
)
_LABELS = {
    "pattern": "does not match `{}`",
    "x-pattern": "does not match `{}`",
    "format": "is not a `{}`",
    "contentEncoding": "is not {}",
    "contentMediaType": "is not `{}`",
}
# pydantic declares these for secrets and paths, and every string satisfies them.
_HINTS = (("format", "password"), ("format", "path"))
_UNCHECKED = LIMITS | {"x-pattern", "contentMediaType"}
_CHECKED_FORMATS = {"date", "date-time", "email", "ipv4", "ipv6", "uri", "uuid", "password", "path"}


def excess(given: Alternative, allowed: Alternative) -> Iterator[str]:
    """Each sort of value that `given` lets through and `allowed` does not."""
    ours, theirs = given.keywords, allowed.keywords
    if given.kind == "number":
        yield from _excess_numbers(given, allowed)
    for least, most, words in _SIZES:
        if ours.get(least, 0) < theirs.get(least, 0):
            yield f"{words} under {theirs[least]}"
        if ours.get(most, math.inf) > theirs.get(most, math.inf):
            yield f"{words} over {theirs[most]}"
    for keyword, words in _LABELS.items():
        wanted = theirs.get(keyword)
        if wanted and not _implies(keyword, ours.get(keyword), wanted):
            yield f"a string that {words.format(wanted)}"
    yield from beyond_limits(ours, theirs)
    if theirs.get("uniqueItems") and not ours.get("uniqueItems"):
        yield "a list with duplicates"


def _implies(keyword: str, given: str | None, wanted: str) -> bool:
    is_one_version = (keyword, wanted) == ("format", "uuid") and str(given).startswith("uuid")
    return wanted == given or is_one_version or (keyword, wanted) in _HINTS


def has_unchecked_demands(allowed: Alternative, given: Alternative) -> bool:
    """Whether `allowed` asks more than `given` in a way that only pydantic would check."""
    return any(
        wanted != given.keywords.get(keyword)
        for keyword, wanted in allowed.keywords.items()
        if keyword in _UNCHECKED or (keyword == "format" and wanted not in _CHECKED_FORMATS)
    )


def text_form(text: Alternative) -> str:
    """How a string that is sent stands for its value."""
    keywords = text.keywords
    if keywords.get("format") == "password":
        return "a masked secret"
    return str(keywords.get("contentEncoding") or keywords.get("contentMediaType") or "plain text")


def _excess_numbers(given: Alternative, allowed: Alternative) -> Iterator[str]:
    steps = [Fraction(1)] if given.is_integer else []
    if "multipleOf" in given.keywords:
        steps.append(Fraction(str(given.keywords["multipleOf"])))
    if allowed.is_integer and all(step % 1 for step in steps):
        yield "a number with a fraction"
    wanted = allowed.keywords.get("multipleOf")
    if wanted and all(step % Fraction(str(wanted)) for step in steps):
        yield f"a number that is not a multiple of {wanted}"

    for sign, closed, opened, beyond in (
        (1, "minimum", "exclusiveMinimum", "under"),
        (-1, "maximum", "exclusiveMaximum", "over"),
    ):
        limit = _lower_limit(allowed, sign, closed, opened)
        ours, is_open = _lower_limit(given, sign, closed, opened)
        if given.is_integer and ours != -math.inf:
            ours, is_open = math.floor(ours) + 1 if is_open else math.ceil(ours), False
        if (ours, is_open) < limit:
            bound = sign * limit[0]
            yield f"a number of {bound} or {beyond}" if limit[1] else f"a number {beyond} {bound}"


def _lower_limit(numbers: Alternative, sign: int, closed: str, opened: str) -> tuple[float, bool]:
    """The tightest bound and whether it is exclusive. An upper bound is negated."""
    keywords = numbers.keywords
    bounds = [(sign * keywords[key], key == opened) for key in (closed, opened) if key in keywords]
    return max(bounds, default=(-math.inf, False))
