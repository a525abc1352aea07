"""Parse TypeScript, and read its tokens: names, strings, numbers and positions."""

import re
from bisect import bisect_right
from functools import cached_property

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from dockyard.checks.crosscheck.shapes import Unreadable

# The grammar trips on these as bare property names, and formatters strip needless quotes.
# So the parser sees a stand-in of the same length, and text is taken from the real source.
_AWKWARD_NAME = re.compile(rb"abstract(?!\s+class\b)|in(?:stanceof)?(?=\s*[?:])")
# It also takes the `?:` of a mapped type for one token, which TypeScript does not.
_GAP = rb"(?>\s|/\*.*?\*/|//[^\n]*)"
_SPLIT_OPTIONAL = re.compile(rb"(\]%b*+\?)(%b++):" % (_GAP, _GAP), re.DOTALL)
_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL
)
_ESCAPED = dict(zip("0bfnrtv", "\0\b\f\n\r\t\v", strict=True)) | dict.fromkeys(
    ("\n", "\r", "\r\n", "\u2028", "\u2029"), ""
)


class Source:
    """The bytes of one TypeScript file."""

    def __init__(self, content: bytes) -> None:
        self.content = content.removeprefix(b"\xef\xbb\xbf")

    def parse(self) -> Node:
        try:
            self.content.decode()
        except UnicodeDecodeError as error:
            raise Unreadable("it is not UTF-8", error.start) from None
        parser = Parser(Language(tree_sitter_typescript.language_typescript()))
        masked = _AWKWARD_NAME.sub(lambda name: b"_" * len(name[0]), self.content)
        root = parser.parse(_SPLIT_OPTIONAL.sub(rb"\1:\2", masked)).root_node
        if root.has_error:
            raise Unreadable("it has a syntax error", _first_error(root).start_byte)
        return root

    def text(self, node: Node) -> str:
        return self.content[node.start_byte : node.end_byte].decode()

    def string(self, node: Node) -> str:
        try:
            unescaped = _ESCAPE.sub(_unescape, self.text(node)[1:-1])
        except (ValueError, OverflowError):
            raise self.cannot_read(node) from None
        # Escapes spell a character past U+FFFF as two halves, which this joins.
        return unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def number(self, node: Node) -> float:
        if node.type == "unary_expression":
            sign = -1 if node.children[0].type == "-" else 1
            return sign * self.number(field(node, "argument"))
        text = self.text(node)
        try:
            return float(int(text, 0) if text[:2].lower() in ("0b", "0o", "0x") else text)
        except (ValueError, OverflowError):
            raise self.cannot_read(node) from None

    def cannot_read(self, node: Node) -> Unreadable:
        excerpt = " ".join(self.text(node)[:60].split())
        return Unreadable(f"`{excerpt}` is not a plain JSON type", node.start_byte)

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of a byte, counted from 1."""
        line = bisect_right(self._line_starts, offset)
        before = self.content[self._line_starts[line - 1] : offset]
        return line, len(before.decode(errors="replace")) + 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(rb"\r\n?|\n", self.content))]


def parts(node: Node) -> list[Node]:
    """The named children of `node`, without comments."""
    return [child for child in node.named_children if not child.is_extra]


def field(node: Node, name: str) -> Node:
    if (child := node.child_by_field_name(name)) is None:
        raise Unreadable(f"a {node.type.replace('_', ' ')} has no {name}", node.start_byte)
    return child


def _first_error(node: Node) -> Node:
    while broken := [child for child in node.children if child.has_error]:
        node = broken[0]
    return node


def _unescape(escape: re.Match[str]) -> str:
    if escape[4] is not None:
        return _ESCAPED.get(escape[4], escape[4])
    return chr(int(escape[1] or escape[2] or escape[3], 16))
