"""Read JSON as the wire and the validator take it. Python's own reader takes more."""

import json
import math
import re
from collections import Counter
from typing import Any

from pydantic_core import from_json

_LOCATED = re.compile(r"(.*) at line (\d+) column (\d+)")
_REWORDED = {
    "expected value": "expected a value, which `NaN`, `Infinity` and a comment are not",
    "recursion limit exceeded": "it is nested past the limit of 200 levels",
    "unexpected end of hex escape": "a string holds half of a surrogate pair",
    "lone leading surrogate in hex escape": "a string holds half of a surrogate pair",
    "number out of range": "a number is too large",
}


class NotJson(ValueError):
    def __init__(self, reason: str, line: int = 1, column: int = 1) -> None:
        super().__init__(reason)
        self.line, self.column = line, column


def parse_json(content: bytes) -> Any:
    """Parse UTF-8 JSON, which may start with a byte order mark. Raises `NotJson`."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise NotJson("it is not saved as UTF-8", line) from None
    if not text.strip():
        raise NotJson("it is empty")
    try:
        # The first finds the faults that have a place; only the second sees a repeated key.
        from_json(text, allow_inf_nan=False)
        return json.loads(text, parse_float=_finite, object_pairs_hook=distinct_keys)
    except ValueError as error:
        if not (said := _LOCATED.fullmatch(str(error))):
            raise NotJson(str(error)) from None
        raise NotJson(_REWORDED.get(said[1], said[1]), int(said[2]), int(said[3]) or 1) from None


def distinct_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """An `object_pairs_hook` that refuses a key given twice."""
    if len(found := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the key `{name}` is given twice")
    return found


def _finite(text: str) -> float:
    if math.isinf(number := float(text)):
        raise ValueError(f"the number `{text:.40}` is too large")
    return number
