"""Read TypeScript declarations as shapes, whichever generator or formatter wrote them."""

from tree_sitter import Node

from dockyard.checks.crosscheck.shapes import (
    BOOLEAN,
    NEVER,
    NUMBER,
    REST,
    STRING,
    UNDEFINED,
    UNKNOWN,
    Intersections,
    Shape,
    Slot,
    Slots,
    Structure,
    Unreadable,
    atoms,
    literal,
    property_names,
    union,
)
from dockyard.checks.crosscheck.syntax import Source, field, parts

_PREDEFINED = {
    "any": UNKNOWN,
    "boolean": BOOLEAN,
    "never": NEVER,
    "number": NUMBER,
    "string": STRING,
    "unknown": UNKNOWN,
    "void": UNDEFINED,
}
_TRANSPARENT = frozenset(
    {"opting_type_annotation", "parenthesized_type", "readonly_type", "type_annotation"}
)


class Declarations:
    """The types that one file declares. Each is read when something first refers to it."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._declared: dict[str, list[Node]] = {}
        self._exported: dict[str, str] = {}
        self._shapes: dict[str, Shape] = {}
        self._being_read: set[str] = set()
        self._plain_members: dict[bytes, tuple[str, Shape, bool]] = {}
        self._intersections = Intersections()
        for statement in source.parse().named_children:
            self._declare(statement, is_exported=False)

    def exported_object(self, name: str) -> Structure:
        if name not in self._exported:
            raise Unreadable(f"it exports no type called `{name}`")
        shape = self._named(self._exported[name], 0)
        if shape.atoms or len(shape.arms) != 1 or shape.arms[0].is_array:
            offset = self._declared[self._exported[name]][0].start_byte
            raise Unreadable(f"`{name}` is not an object type", offset)
        return shape.arms[0]

    def _declare(self, node: Node, is_exported: bool) -> None:
        match node.type:
            case "interface_declaration" | "type_alias_declaration":
                name = self._source.text(field(node, "name"))
                self._declared.setdefault(name, []).append(node)
                if is_exported:
                    self._exported[name] = name
            case "export_statement" | "export_clause" | "ambient_declaration":
                for child in node.named_children:
                    self._declare(child, is_exported or node.type == "export_statement")
            case "export_specifier":
                names = [self._source.text(part) for part in parts(node)]
                self._exported[names[-1]] = names[0]

    def _named(self, name: str, offset: int) -> Shape:
        if name in self._shapes:
            return self._shapes[name]
        if name not in self._declared:
            raise Unreadable(f"`{name}` is not an interface or a type alias of this file", offset)
        if name in self._being_read:
            raise Unreadable(f"`{name}` is defined as itself", offset)
        nodes = self._declared[name]
        self._being_read.add(name)
        try:
            if all(node.type == "interface_declaration" for node in nodes):
                self._shapes[name] = self._interface(nodes)
            elif len(nodes) == 1:
                self._shapes[name] = self._read(field(nodes[0], "value"))
            else:
                raise Unreadable(f"`{name}` is declared twice", nodes[1].start_byte)
        finally:
            self._being_read.remove(name)
        return self._shapes[name]

    def _interface(self, declarations: list[Node]) -> Shape:
        bases: list[Structure] = []
        for declaration in declarations:
            for clause in declaration.named_children:
                if clause.type == "extends_type_clause":
                    for base in parts(clause):
                        bases.append(self._only_object(self._read(base), base))

        def read() -> Slots:
            members: Slots = {}
            for base in bases:
                members |= base.slots
            for declaration in declarations:
                members |= self._members(field(declaration, "body"))
            return members

        return Structure(read, offset=declarations[0].start_byte).shape

    def _read(self, node: Node) -> Shape:
        while (kind := node.type) in _TRANSPARENT:
            node = parts(node)[0]
        offset = node.start_byte
        match kind:
            case "predefined_type" if (name := self._source.text(node)) in _PREDEFINED:
                return _PREDEFINED[name]
            case "type_identifier":
                return self._named(self._source.text(node), offset)
            case "literal_type":
                return atoms(self._literal(parts(node)[0]))
            case "template_literal_type" if all(p.type != "template_type" for p in parts(node)):
                return atoms(literal(self._source.string(node)))
            case "union_type":
                return union([self._read(operand) for operand in _operands(node)])
            case "intersection_type":
                return self._intersections.of([self._read(operand) for operand in _operands(node)])
            case "object_type":
                return Structure(lambda: self._members(node), offset=offset).shape
            case "array_type":
                return self._array_of(parts(node)[0])
            case "tuple_type":
                return Structure(lambda: self._positions(node), is_array=True, offset=offset).shape
            case "generic_type":
                return self._generic(node)
        raise self._source.cannot_read(node)

    def _literal(self, node: Node) -> str:
        if node.type == "string":
            return literal(self._source.string(node))
        if node.type in ("number", "unary_expression"):
            return literal(self._source.number(node))
        return node.type

    def _array_of(self, item: Node) -> Shape:
        return Structure(lambda: {REST: Slot(self._read(item), True)}, is_array=True).shape

    def _generic(self, node: Node) -> Shape:
        name = self._source.text(field(node, "name"))
        if name in self._declared:
            raise Unreadable(f"`{name}` takes type arguments, which are not read", node.start_byte)
        match name, parts(field(node, "type_arguments")):
            case "Array" | "ReadonlyArray", [item]:
                return self._array_of(item)
            case "Readonly", [inner]:
                return self._read(inner)
            case "Record", [keys, values]:
                return Structure(lambda: self._mapped(keys, values, optional=False)).shape
            case "Partial", [inner]:
                whole = self._only_object(self._read(inner), inner)
                return Structure(
                    lambda: {k: _slot(s.shape, True, s.offset) for k, s in whole.slots.items()},
                    offset=whole.offset,
                ).shape
        raise self._source.cannot_read(node)

    def _members(self, body: Node) -> Slots:
        members: Slots = {}
        for node in body.named_children:
            kind = node.type
            if kind == "property_signature":
                start = node.start_byte
                text = self._source.content[start : node.end_byte]
                if (member := self._plain_members.get(text)) is None:
                    member = self._property(node)
                    # An inline object has positions of its own, which its twin must not borrow.
                    if b"{" not in text:
                        self._plain_members[text] = member
                name, shape, optional = member
                if name in members:
                    raise Unreadable(f"the member `{name}` is declared twice", start)
                members[name] = Slot(shape, optional, start)
            elif kind == "index_signature":
                members |= self._index_signature(node)
            elif not node.is_extra:
                raise self._source.cannot_read(node)
        return members

    def _property(self, node: Node) -> tuple[str, Shape, bool]:
        key = field(node, "name")
        if key.type == "computed_property_name":
            key = parts(key)[0]
        match key.type:
            case "property_identifier":
                name = self._source.text(key)
            case "string":
                name = self._source.string(key)
            case "number":
                name = literal(self._source.number(key))
            case _:
                raise self._source.cannot_read(node)
        optional = any(child.type == "?" for child in node.children)
        return name, _slot(self._read(field(node, "type")), optional).shape, optional

    def _index_signature(self, node: Node) -> Slots:
        values = field(node, "type")
        clause = parts(node)[0]
        if clause.type != "mapped_type_clause":
            return self._mapped(field(node, "index_type"), values, optional=False)
        if clause.child_by_field_name("alias"):
            raise self._source.cannot_read(node)
        optional = values.type == "opting_type_annotation"
        return self._mapped(field(clause, "type"), values, optional=optional)

    def _mapped(self, keys: Node, values: Node, *, optional: bool) -> Slots:
        key_shape, shape = self._read(keys), self._read(values)
        if "string" in key_shape.atoms:
            return {REST: _slot(shape, True, keys.start_byte)}
        if (names := property_names(key_shape)) is None:
            found = self._source.text(keys)
            raise Unreadable(f"JSON keys are strings, not `{found:.60}`", keys.start_byte)
        return dict.fromkeys(names, _slot(shape, optional, keys.start_byte))

    def _positions(self, node: Node) -> Slots:
        positions: Slots = {}
        for element in parts(node):
            if REST in positions:
                raise self._source.cannot_read(node)
            kind = element.type
            is_labelled = kind in ("optional_parameter", "required_parameter")
            is_wrapped = is_labelled or kind in ("optional_type", "rest_type")
            shape = self._read(parts(element)[-1] if is_wrapped else element)
            if kind == "rest_type" or (is_labelled and parts(element)[0].type == "rest_pattern"):
                positions[REST] = Slot(self._spread_items(shape, element), True)
            else:
                positions[len(positions)] = _slot(shape, kind.startswith("optional"))
        return positions

    def _spread_items(self, shape: Shape, node: Node) -> Shape:
        match shape:
            case Shape(others, (array,)) if not others and array.is_array:
                if array.slots.keys() <= {REST}:
                    return array.slots[REST].shape if array.slots else NEVER
        raise self._source.cannot_read(node)

    def _only_object(self, shape: Shape, node: Node) -> Structure:
        if shape.atoms or len(shape.arms) != 1 or shape.arms[0].is_array:
            raise Unreadable(f"`{self._source.text(node):.60}` is not an object", node.start_byte)
        return shape.arms[0]


def _slot(shape: Shape, optional: bool, offset: int | None = None) -> Slot:
    """Read a member of an object type.

    JSON has no `undefined`, so `a?: T | undefined` says no more than `a?: T`.
    """
    if optional and "undefined" in shape.atoms:
        shape = Shape(shape.atoms - UNDEFINED.atoms, shape.arms)
    return Slot(shape, optional, offset)


def _operands(node: Node) -> list[Node]:
    """The operands of `A | B | C`, which the parser nests one level for each."""
    operands, pending = [], [node]
    while pending:
        current = pending.pop()
        if current.type == node.type:
            pending += reversed(parts(current))
        else:
            operands.append(current)
    return operands
