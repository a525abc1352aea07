"""Where the members of a JSON document stand in its text, for pointing at them or editing them."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

_SEPARATORS = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def skip_separators(text: str, offset: int) -> int:
    return match.end() if (match := _SEPARATORS.match(text, offset)) else offset


def members(text: str, start: int) -> Iterator[Member]:
    """The members of the value at `start` in valid JSON; none if it is a scalar."""
    decode = json.JSONDecoder().raw_decode
    cursor = skip_separators(text, start + 1)
    for index in count():
        if text[start] not in "[{" or text[cursor] in "]}":
            return
        key, key_end = decode(text, cursor) if text[start] == "{" else (index, cursor)
        value_start = skip_separators(text, key_end)
        end = decode(text, value_start)[1]
        yield Member(key, cursor, value_start, end)
        cursor = skip_separators(text, end)
