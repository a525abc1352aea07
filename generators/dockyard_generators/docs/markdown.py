"""The user's text, and types, as Markdown in which nothing can turn into markup."""

import json
import re
from typing import Any

from dockyard.plugin import graph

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


def fields_of(node: graph.Type) -> tuple[graph.Field, ...]:
    """The fields of an object; none for any other type."""
    if isinstance(node, graph.Intersection):
        return tuple(field for part in node.parts for field in fields_of(part))
    return node.fields if isinstance(node, graph.Object) else ()


def type_of(node: graph.Type) -> str:
    match node:
        case graph.Reference():
            return link(node.name)
        case graph.Enum():
            return " or ".join(_value(member.value) for member in node.members)
        case graph.Union():
            return " or ".join(dict.fromkeys(map(type_of, node.arms)))
        case graph.Intersection():
            return " and ".join(map(_member, node.parts))
        case graph.Tuple():
            return f"({', '.join(map(type_of, node.items))})"
        case graph.List():
            return f"list of {_member(node.item)}"
        case graph.Map():
            return f"map of {_member(node.values)}"
        case graph.Object():
            return f"map of {_member(node.extra)}" if node.extra and not node.fields else "object"
        case graph.Scalar():
            forms = filter(None, [node.format, node.constraints.get("contentEncoding")])
            details = ", ".join(map(line, forms))
            return f"{node.kind} ({details})" if details else node.kind


def notes(field: graph.Field) -> str:
    """A field's description, limits and default."""
    arms = field.type.arms if isinstance(field.type, graph.Union) else ()
    limits = [
        wording.format(node.constraints[keyword])
        for node in (field.type, *arms)
        for keyword, wording in _LIMITS.items()
        if keyword in node.constraints
    ]
    sentences = ["Deprecated."] * field.deprecated + [line(field.description)]
    if limits:
        sentences.append(f"{', '.join(dict.fromkeys(limits)).capitalize()}.")
    if field.has_default:
        sentences.append(f"Default: {_value(field.default)}.")
    return " ".join(filter(None, sentences))


def _member(node: graph.Type) -> str:
    described = type_of(node)
    return f"({described})" if " or " in described else described


def _value(value: Any) -> str:
    return code(json.dumps(value, ensure_ascii=False))
