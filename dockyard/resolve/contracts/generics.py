"""Read a generic type's arguments from its label, such as `harbour.Page[list[harbour.Berth]]`.

Pydantic keeps the arguments themselves only for a model, but labels every generic type alike.
"""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from dockyard.resolve.contracts.graph_builder import ANY, STRING
from dockyard_schema import graph

_SCALARS = {
    "None": graph.Scalar("null"),
    "NoneType": graph.Scalar("null"),
    "bool": graph.Scalar("boolean"),
    "int": graph.Scalar("integer"),
    "float": graph.Scalar("number"),
    "str": STRING,
    "date": graph.Scalar("string", "date"),
    "datetime": graph.Scalar("string", "date-time"),
    "UUID": graph.Scalar("string", "uuid"),
}
_QUALIFIER = re.compile(r"\w+\.")
_LOCALS = ".<locals>"
# The `repr` of a member of an enum: `<Colour.RED: 'red'>`.
_MEMBER = re.compile(r"""<(\w+)\.(\w+): (?:'[^']*'|"[^"]*"|[^>'"])*>""")


def generic_of(
    label: str, names: Mapping[str, str], type_of: Callable[[str], graph.Type]
) -> graph.Generic | None:
    """`names` has the name of each type that it reaches, by that type's label."""
    origin, bracket, rest = label.partition("[")
    if not bracket:
        return None
    written = _MEMBER.sub(r"\1.\2", rest.replace(_LOCALS, ""))
    try:
        arguments = _items(ast.parse(f"_[{written}", mode="eval").body)
    except SyntaxError:
        return graph.Generic(origin, ())
    # An argument's label is not always qualified by its module.
    by_label = {_unqualified(other): name for other, name in names.items()}
    by_label |= {other.replace(_LOCALS, ""): name for other, name in names.items()}
    members = {
        f"{enum}.{member.name}": replace(member, enum=by_label[enum])
        for enum, _ in _MEMBER.findall(rest)
        if enum in by_label and isinstance(node := type_of(by_label[enum]), graph.Enum)
        for member in node.members
    }
    return graph.Generic(origin, tuple(_node(each, by_label, members) for each in arguments))


def _node(
    written: ast.expr, names: Mapping[str, str], members: Mapping[str, graph.Member]
) -> graph.Type:
    label = ast.unparse(written)
    if name := names.get(label) or names.get(_unqualified(label)):
        return graph.Reference(name)
    if isinstance(written, ast.BinOp):
        return _union([_node(side, names, members) for side in (written.left, written.right)])
    head, items = _unqualified(label.partition("[")[0]), _items(written)
    if head == "Literal":
        try:
            values = [
                members.get(ast.unparse(item)) or graph.Member(ast.literal_eval(item))
                for item in items
            ]
        except ValueError:
            return ANY
        return graph.Enum(tuple(values))
    nodes = [_node(item, names, members) for item in items]
    match head.lower(), nodes:
        case "annotated", [annotated, *_]:
            return annotated
        case "optional", [present]:
            return _union([present, _SCALARS["None"]])
        case "union", _:
            return _union(nodes)
        case "list" | "sequence" | "set" | "frozenset", [item]:
            return graph.List(item)
        case "dict" | "mapping", [keys, held]:
            return graph.Map(keys if keys.kind in ("reference", "enum") else STRING, held)
        case "tuple", [item, _] if label.endswith("...]"):
            return graph.List(item)
        case "tuple", [_, *_]:
            return graph.Tuple(tuple(nodes), len(nodes))
    return _SCALARS.get(head, ANY)


def _union(nodes: list[graph.Type]) -> graph.Union:
    nested = (node.arms if isinstance(node, graph.Union) else [node] for node in nodes)
    return graph.Union(tuple(arm for arms in nested for arm in arms))


def _items(written: ast.expr) -> list[ast.expr]:
    """What stands between an expression's square brackets."""
    if not isinstance(written, ast.Subscript):
        return []
    return written.slice.elts if isinstance(written.slice, ast.Tuple) else [written.slice]


def _unqualified(label: str) -> str:
    return _QUALIFIER.sub("", label.replace(_LOCALS, "")).replace(" ", "")
