"""Regular expressions as a published schema may hold them."""

import re
from functools import cache

from dockyard_schema.validation import Checker

DECIMAL = r"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$"

_PATTERN_TOKEN = re.compile(r"\\.|\(\?P?<\w+>", re.DOTALL)
_PATTERN_SPELLINGS = {r"\A": "^", r"\z": "$", r"\Z": "$", r"\-": r"\x2d"}


@cache
def portable_pattern(pattern: str) -> str | None:
    """The same pattern as ECMAScript and Python both read it, or None if there is none."""
    respelled = _PATTERN_TOKEN.sub(lambda token: _respell(token[0]), pattern)
    try:
        re.compile(respelled)
    except re.error:
        return None
    return respelled if Checker({"format": "regex"}).accepts(respelled) else None


def _respell(token: str) -> str:
    if token.startswith("("):
        return "("
    is_needed = token[1].isalnum() or token[1] in r"^$\.*+?()[]{}|/"
    return _PATTERN_SPELLINGS.get(token, token if is_needed else token[1])
