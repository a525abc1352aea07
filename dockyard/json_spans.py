"""Where the members of a JSON document stand in its text, for pointing at them or editing them."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Comments become spaces, so that every offset still holds."""
    return _COMMENT.sub(_blank, text)


def without_trailing_commas(text: str) -> str:
    return _TRAILING_COMMA.sub(_blank, text)


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0]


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
