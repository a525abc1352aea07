"""Compose the manifest's YAML into nodes that keep their position and their text as typed."""

from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, NoReturn

import yaml

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard_schema.basics import Position

MAX_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 64

_STANDARD_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_STANDARD_TAG + name for name in ("bool", "float", "int", "map", "null", "seq")}
_TEXT_TAGS = {"!", _STANDARD_TAG + "str"}
_BYTES_PER_NODE = 4
_TOO_DEEP = f"the manifest is nested past the limit of {MAX_DEPTH} levels"


@dataclass(slots=True)
class Node:
    """A scalar, or a collection whose children are items, or keys and values in turn."""

    start: Any
    """The parser's event, which has the marks, the anchor and the style."""
    end: Any
    children: list["Node"] = field(default_factory=list)
    size: int = _BYTES_PER_NODE
    height: int = 0
    is_alias: bool = False

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.start, yaml.MappingStartEvent)

    @property
    def is_sequence(self) -> bool:
        return isinstance(self.start, yaml.SequenceStartEvent)

    @property
    def text(self) -> str | None:
        return self.start.value if isinstance(self.start, yaml.ScalarEvent) else None

    @property
    def is_bare(self) -> bool:
        """Whether it is an unquoted scalar, which might mean a number, a boolean or null."""
        return self.text is not None and not self.start.style and self.start.tag not in _TEXT_TAGS

    @property
    def place(self) -> tuple[str, int, int]:
        return _place((self.end if self.is_alias else self.start).start_mark)

    @property
    def position(self) -> Position:
        return Position(*self.place)

    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))


def compose(file: str, source: bytes) -> Node | None:
    """A file's one document; None if it is empty. Limits apply as it is read."""
    if len(source) > MAX_BYTES:
        _refuse("limit", "this file is over the limit of 8 MiB", Position(file))
    stream = BytesIO(source)
    stream.name = file  # Each of the parser's marks carries it.
    try:
        return _build(stream)
    except yaml.MarkedYAMLError as error:
        _refuse_syntax(error, source)
    except yaml.reader.ReaderError as error:
        line = source.count(b"\n", 0, error.position) + 1
        message = f"this file is not UTF-8 text: {error.reason}"
        _refuse("syntax", message, Position(file, line), "Save it as UTF-8.")


def _build(stream: BytesIO) -> Node | None:
    anchors: dict[str, Node] = {}
    document = Node(None, None)
    open_nodes = [document]
    expanded_size = 0
    for event in yaml.parse(stream, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            node = open_nodes.pop()
            node.end = event
        elif isinstance(event, yaml.NodeEvent):
            node = _open(event, anchors)
            expanded_size += node.size
            if node.end is None or node.is_alias:
                _check_limits(node, len(open_nodes), expanded_size)
            if node.end is None:
                open_nodes.append(node)
                continue
        else:
            if isinstance(event, yaml.DocumentStartEvent) and document.children:
                message = "a second YAML document starts here, but a manifest is one document"
                _refuse("syntax", message, _position(event.start_mark), "Remove this `---`.")
            continue
        if node.start.anchor and not node.is_alias:
            anchors[node.start.anchor] = node
        parent = open_nodes[-1]
        parent.children.append(node)
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
    if not document.children or document.children[0].text == "":
        return None
    return document.children[0]


def _open(event: Any, anchors: dict[str, Node]) -> Node:
    if isinstance(event, yaml.AliasEvent):
        if (target := anchors.get(str(event.anchor))) is None:
            message = f"the alias `*{event.anchor}` refers to no finished anchor before it"
            hint = "If it is meant as text, put it in quotes."
            _refuse("syntax", message, _position(event.start_mark), hint)
        return Node(target.start, event, target.children, target.size, target.height, True)
    if event.tag and event.tag not in _PLAIN_TAGS | _TEXT_TAGS:
        message = f"the tag `{event.tag.replace(_STANDARD_TAG, '!!')}` is not allowed"
        hint = "A manifest is plain data. If this is meant as text, put it in quotes."
        _refuse("syntax", message, _position(event.start_mark), hint)
    if isinstance(event, yaml.ScalarEvent):
        return Node(event, event, size=_BYTES_PER_NODE + len(event.value))
    return Node(event, None, height=1)


def _check_limits(node: Node, depth: int, expanded_size: int) -> None:
    if depth - 1 + node.height > MAX_DEPTH:
        _refuse("limit", _TOO_DEEP, node.position)
    if node.is_alias and expanded_size > MAX_BYTES:
        _refuse("limit", "aliases expand the manifest past the limit of 8 MiB", node.position)


def _refuse_syntax(error: yaml.MarkedYAMLError, source: bytes) -> NoReturn:
    where = _position(error.problem_mark)
    if "nesting depth" in str(error.problem):
        # The parser looks ahead, and may reach its own limit before we reach ours.
        _refuse("limit", _TOO_DEEP, where)
    line = b"".join(source.splitlines()[where.line - 1 : where.line])
    if b"\t" in line[: len(line) - len(line.lstrip(b" \t-"))]:
        _refuse("syntax", "a tab is used as indent", where, "YAML indents with spaces only.")
    message = f"invalid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    hint = "Check the indent, and put quotes round text that holds `: ` or starts with punctuation."
    _refuse("syntax", message, where, hint)


def _position(mark: Any) -> Position:
    return Position(*_place(mark))


def _place(mark: Any) -> tuple[str, int, int]:
    return mark.name, mark.line + 1, mark.column + 1


def _refuse(kind: str, message: str, where: Position, hint: str | None = None) -> NoReturn:
    raise Blocked(report(f"manifest/{kind}", message, where, hint))
