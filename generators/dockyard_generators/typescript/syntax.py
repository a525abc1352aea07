"""The user's text as TypeScript comments, names and literals, in which it stays text."""

import json
import re
from collections.abc import Sequence
from typing import Any

# tree-sitter's grammar cannot read these as bare property names.
_QUOTED_WORDS = {"abstract"}
_ESCAPES = {0x2028: r"\u2028", 0x2029: r"\u2029", 0x85: r"\u0085"}
_TAG = re.compile(r"(?<![\w`])@(?=\w)")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b]")


def property_name(name: str) -> str:
    is_bare = name.isascii() and name.isidentifier() and name not in _QUOTED_WORDS
    return name if is_bare else literal(name)


def literal(value: Any) -> str:
    """The type of exactly one JSON value."""
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        members = "; ".join(f"{property_name(key)}: {literal(held)}" for key, held in value.items())
        return f"{{ {members} }}" if value else "Record<string, never>"
    return json.dumps(value, ensure_ascii=False).translate(_ESCAPES)


def doc_tag(name: str, text: str) -> str:
    """A JSDoc tag with the user's text, on one line."""
    return f"@{name} " + _TAG.sub(r"\\@", " ".join(_CONTROL.sub(" ", text).split()))


def doc_comment(text: str | None, indent: str = "", tags: Sequence[str] = ()) -> str:
    """A JSDoc comment on lines of its own; empty if there is nothing to say."""
    if not text and not tags:
        return ""
    if text and not tags and text.isprintable() and "@" not in text and "*/" not in text:
        return f"{indent}/** {text.strip()} */\n" if text.strip() else ""
    # An `@` would start a tag, or even a compiler directive.
    prose = _CONTROL.sub(" ", _TAG.sub(r"\\@", (text or "").strip()))
    lines = [line.replace("*/", r"*\/").rstrip() for line in (*prose.splitlines(), *tags)]
    if len(lines) <= 1:
        return "".join(f"{indent}/** {line} */\n" for line in lines)
    body = "".join(f"{indent} * {line}".rstrip() + "\n" for line in lines)
    return f"{indent}/**\n{body}{indent} */\n"
