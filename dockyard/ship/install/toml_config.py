"""Edit a TOML file, keeping all of it but the one key."""

import re
import tomllib
from contextlib import suppress
from functools import reduce
from itertools import dropwhile, takewhile
from operator import getitem
from typing import Any

import tomlkit

_BEFORE_EACH_HEADER = re.compile(r"(?m)^(?=[ \t]*\[.*\][ \t]*(?:#.*)?\r?$)")


def read(text: str) -> Any:
    """Parse TOML. Fractions stay text, so that `nan` equals itself."""
    return tomllib.loads(text, parse_float=str)


def put(text: str, path: list[str], value: Any) -> str:
    edited = _appended(text, path, value) or _assigned(text, path, value)
    return re.sub(r"\r?\n", "\r\n", edited) if "\r\n" in text else edited


def _appended(text: str, path: list[str], value: Any) -> str | None:
    """Add a table at the end, where it comes between no comment and its subject."""
    if not isinstance(value, dict):
        return None
    gap = "" if not text or re.search(r"\n\r?\n\Z", text) else "\n" if text[-1] == "\n" else "\n\n"
    edited = text + gap + tomlkit.dumps(reduce(lambda inner, key: {key: inner}, path[::-1], value))
    try:
        read(edited)
    except ValueError:
        # An inline table cannot be added to from outside.
        return None
    return edited


def _assigned(text: str, path: list[str], value: Any) -> str:
    document: Any = tomlkit.parse(text)
    if isinstance(value, dict):
        (members := tomlkit.inline_table()).update(value)
        value = members
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return tomlkit.dumps(document)


def remove(text: str, path: list[str]) -> str:
    document: Any = tomlkit.parse(text)
    del reduce(getitem, path[:-1], document)[path[-1]]
    removed = tomlkit.dumps(document)
    # The comments that close a table are about the next one, and tomlkit drops them.
    sections = _BEFORE_EACH_HEADER.split(text)
    cut = "".join(_closing_comments(part) if _is_under(part, path) else part for part in sections)
    with suppress(ValueError):
        if {path[0]: {}} | read(cut) == {path[0]: {}} | read(removed):
            return cut
    return removed


def _is_under(section: str, path: list[str]) -> bool:
    header = section.partition("\n")[0].strip()
    with suppress(ValueError, KeyError, TypeError):
        return header.startswith("[") and reduce(getitem, path, read(header)) is not None
    return False


def _closing_comments(section: str) -> str:
    lines = section.splitlines(keepends=True)
    closing = takewhile(lambda line: line.lstrip()[:1] in ("", "#"), reversed(lines))
    return "".join(dropwhile(str.isspace, reversed(list(closing))))
