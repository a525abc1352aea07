"""Edit a JSON file that may have comments, keeping all of it but the one member."""

import json
import re
from typing import Any

from dockyard.base.json_spans import Member, members, skip_separators
from dockyard.base.strict_json import distinct_keys

# A string or a comment that is never closed matches too, or it would be scanned again and again.
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_BLANK = " \t\r\n"


def read(text: str) -> Any:
    """Parse JSON with comments.

    As lenient as JavaScript, which writes these files and may split a surrogate pair.
    """
    plain = _without_trailing_commas(_without_comments(text))
    return json.loads(plain, object_pairs_hook=distinct_keys) if plain.strip(_BLANK) else {}


def put(text: str, path: list[str], value: Any) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _without_comments(text).strip(_BLANK):
        text = f"{text}{newline * bool(text.rpartition(newline)[2])}{{}}{newline}"
    bare = _without_comments(text)
    plain = _without_trailing_commas(bare)
    start = skip_separators(plain, 0)
    unit = _indent_at(text, first.start) if (first := next(members(plain, start), None)) else ""

    def written(value: Any, indent: str) -> str:
        lines = json.dumps(value, indent=unit or "  ", ensure_ascii=False).split("\n")
        return (newline + indent).join(lines)

    for depth, key in enumerate(path, 1):
        siblings = list(members(plain, start))
        if (found := next((member for member in siblings if member.key == key), None)) is None:
            break
        if depth == len(path):
            new = written(value, _indent_at(text, found.start))
            return text[: found.value_start] + new + text[found.end :]
        start = found.value_start
    for inner in reversed(path[depth:]):
        value = {inner: value}

    outer = _indent_at(text, start)
    last = siblings[-1] if siblings else None
    indent = (last and _indent_at(text, last.start, must_lead=True)) or outer + (unit or "  ")
    closing = skip_separators(plain, last.end if last else start + 1)
    # After any comments, which belong to what comes before them.
    place = len(text[:closing].rstrip(_BLANK))
    has_comma = last is not None and "," in bare[last.end : closing]
    added = f"{newline}{indent}{json.dumps(key)}: {written(value, indent)}{',' * has_comma}"
    added += "" if "\n" in text[place:closing] else newline + outer
    text = text[:place] + added + text[place:]
    return f"{text[: last.end]},{text[last.end :]}" if last and not has_comma else text


def remove(text: str, path: list[str]) -> str:
    bare = _without_comments(text)
    plain = _without_trailing_commas(bare)
    found = Member("", 0, skip_separators(plain, 0), 0)
    for key in path:
        siblings = list(members(plain, found.value_start))
        found = next(member for member in siblings if member.key == key)
    cuts = [(found.start, found.end)]
    if (comma := bare.find(",", found.end, skip_separators(plain, found.end))) >= 0:
        cuts.append((comma, comma + 1))
    elif len(siblings) > 1:
        comma = bare.index(",", siblings[-2].end)
        cuts.insert(0, (comma, comma + 1))
    for start, end in reversed(cuts):
        if start == found.start and re.match(r"[ \t]*\r?\n", text[end:]):
            # The member had its lines to itself, so they go too.
            start -= len(match[0]) if (match := re.search(r"\r?\n[ \t]*\Z", text[:start])) else 0
        text = text[:start] + text[end:]
    return text


def _indent_at(text: str, offset: int, *, must_lead: bool = False) -> str:
    before = text[text.rfind("\n", 0, offset) + 1 : offset]
    indent = before[: len(before) - len(before.lstrip(" \t"))]
    return "" if must_lead and indent != before else indent


def _without_comments(text: str) -> str:
    """Replace comments with spaces, so that every offset still holds."""
    return _COMMENT.sub(_as_spaces, text)


def _without_trailing_commas(text: str) -> str:
    return _TRAILING_COMMA.sub(_as_spaces, text)


def _as_spaces(match: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0]
