"""Edit a TOML file, keeping all of it but the one key."""

import re
import tomllib
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

_BEFORE_EACH_HEADER = re.compile(r"(?m)^(?=[ \t]*\[.*\][ \t]*(?:#.*)?\r?$)")
_CLOSING_COMMENTS = re.compile(r"(?m)(^[ \t]*#.*(\n\s*|\Z))+\Z")


def read(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, path: list[str], value: Any) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for key in path[:-1]:
        if key not in table:
            is_inline = isinstance(table, InlineTable)
            table[key] = tomlkit.inline_table() if is_inline else tomlkit.table(key != path[-2])
        table = table[key]
    table[path[-1]] = value
    edited = tomlkit.dumps(document)
    return re.sub(r"\r?\n", "\r\n", edited) if "\r\n" in text else edited


def remove(text: str, path: list[str]) -> str:
    """The comments that close a table are about the next one, and tomlkit would drop them."""
    sections = _BEFORE_EACH_HEADER.split(text)
    kept = (_closing_comments(part) if _is_under(part, path) else part for part in sections)
    if (edited := "".join(kept)) != text:
        return edited
    document: Any = tomlkit.parse(text)
    del reduce(getitem, path[:-1], document)[path[-1]]
    return tomlkit.dumps(document)


def _is_under(section: str, path: list[str]) -> bool:
    header = section.partition("\n")[0].strip()
    with suppress(ValueError, KeyError, TypeError):
        return header.startswith("[") and reduce(getitem, path, read(header)) is not None
    return False


def _closing_comments(section: str) -> str:
    return match[0] if (match := _CLOSING_COMMENTS.search(section)) else ""
