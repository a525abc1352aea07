"""The user's text, and schemas, as Markdown in which nothing can turn into markup."""

import json
import re
from typing import Any

from dockyard.plugin import Schema, options_of, referenced_name, types_of, union_arms

_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]")
_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "length at least {}",
    "maxLength": "length at most {}",
    "minItems": "length at least {}",
    "maxItems": "length at most {}",
}


def line(text: str | None) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join((text or "").split()))


def paragraphs(text: str) -> str:
    return "\n\n".join(map(line, re.split(r"\n\s*\n", text.strip())))


def code(text: str) -> str:
    if re.search(r"[`|\n\r]|^\s|\s$|^$", text):
        return f"<code>{line(text)}</code>"
    return f"`{text}`"


def link(type_name: str) -> str:
    return f"[{type_name}](#type-{type_name})"


def type_of(schema: Schema) -> str:
    if (name := referenced_name(schema)) is not None:
        return link(name)
    if options := options_of(schema):
        return " or ".join(map(_value, options))
    if arms := union_arms(schema):
        return " or ".join(dict.fromkeys(map(type_of, arms)))
    if positions := schema.get("prefixItems"):
        return f"({', '.join(map(type_of, positions))})"
    if schema.get("type") == "array":
        return f"list of {_member(schema.get('items', {}))}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map of {_member(values)}"
    details = [line(schema[key]) for key in ("format", "contentEncoding") if key in schema]
    kind = " or ".join(types_of(schema)) or "any"
    return f"{kind} ({', '.join(details)})" if details else kind


def notes(schema: Schema) -> str:
    """A field's description, limits and default."""
    arms = [schema, *union_arms(schema)]
    limits = [
        wording.format(arm[keyword])
        for arm in arms
        for keyword, wording in _LIMITS.items()
        if keyword in arm and "prefixItems" not in arm
    ]
    sentences = ["Deprecated."] * bool(schema.get("deprecated")) + [line(schema.get("description"))]
    if limits:
        sentences.append(f"{', '.join(limits).capitalize()}.")
    if "default" in schema:
        sentences.append(f"Default: {_value(schema['default'])}.")
    return " ".join(filter(None, sentences))


def _member(schema: Schema) -> str:
    described = type_of(schema)
    return f"({described})" if " or " in described else described


def _value(value: Any) -> str:
    return code(json.dumps(value, ensure_ascii=False))
