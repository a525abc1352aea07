"""Build a named type's graph from its schema, and from what only its Python class could tell."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from dockyard.resolve.contracts.records import PythonFacts
from dockyard_schema import graph
from dockyard_schema.basics import Position, Schema
from dockyard_schema.problems import options_of, types_of
from dockyard_schema.validation import Checker
from dockyard_schema.walk import referenced_name, union_arms, walk

ANY, NEVER, STRING = graph.Scalar("any"), graph.Scalar("never"), graph.Scalar("string")

_SCALAR_KINDS: tuple[graph.ScalarKind, ...] = ("string", "integer", "number", "boolean", "null")
_PLAIN_SCALARS = {kind: graph.Scalar(kind) for kind in _SCALAR_KINDS}
# These describe a field or a named type, and say nothing of which values it takes.
_ANNOTATIONS = frozenset({"title", "description", "default", "deprecated"})
_OF_A_PLAIN_SCALAR = _ANNOTATIONS | {"type"}
_OF_A_PLAIN_REFERENCE = _ANNOTATIONS | {"$ref"}
_OF_A_PLAIN_UNION = _ANNOTATIONS | {"anyOf"}
_NOT_CONSTRAINTS = _OF_A_PLAIN_SCALAR | {"examples"}
_COMBINING = frozenset({"$ref", "not", "enum", "const", "anyOf", "oneOf", "allOf"})
_OF_COLLECTIONS = {"items", "prefixItems", "properties", "additionalProperties", "propertyNames"}
_STRUCTURAL = _COMBINING - {"$ref", "not"} | _OF_COLLECTIONS | {"type", "required"}


class GraphBuilder:
    """Builds one named type. `schema_of` gives the schema of any other, by its name."""

    def __init__(self, schema_of: Callable[[str], Schema], facts: PythonFacts) -> None:
        self._schema_of, self._facts = schema_of, facts

    def build(self, schema: Schema, field_sources: Mapping[str, Position]) -> graph.Type:
        self._own, self._field_sources = schema, field_sources
        subschemas = [*walk(schema)] if self._facts.borrowed else []
        self._members: dict[int, Mapping[str, tuple[Any, ...]]] = {id(schema): self._facts.members}
        self._members |= {id(subschemas[at]): held for at, held in self._facts.borrowed.items()}
        return self._node(schema)

    def _node(self, schema: Schema) -> graph.Type:
        kind = schema.get("type")
        if kind in _SCALAR_KINDS and _OF_A_PLAIN_SCALAR.issuperset(schema):
            return _PLAIN_SCALARS[kind]
        if "$ref" in schema and _OF_A_PLAIN_REFERENCE.issuperset(schema):
            return _plain_reference(schema["$ref"])
        if schema.get("anyOf") and _OF_A_PLAIN_UNION.issuperset(schema):
            return self._union(union_arms(schema))
        if isinstance(kind, str) and _COMBINING.isdisjoint(schema):
            node = self._of_kind(kind, schema)
        else:
            node = self._combined(schema)
        if "examples" in schema:
            return replace(node, examples=self._fitting_examples(schema))
        return node

    def _combined(self, schema: Schema) -> graph.Type:
        if (name := referenced_name(schema)) is not None:
            if _STRUCTURAL.isdisjoint(schema):
                return graph.Reference(name, constraints=_constraints(schema, "$ref"))
            return self._node(self._schema_of(name) | _without(schema, "$ref"))
        if schema.get("not") == {} or schema.get("enum") == []:
            return NEVER
        if options := options_of(schema):
            return self._enum(options, schema)

        parts = {"allOf": [self._node(part) for part in schema.get("allOf", ())]}
        if arms := union_arms(schema):
            parts["anyOf" if schema.get("anyOf") else "oneOf"] = [self._union(arms)]
        kinds = types_of(schema) or ["object"] * ("properties" in schema)
        if kinds:
            # Beside a `type`, parts with no type of their own only constrain it.
            parts = {key: held for key, held in parts.items() if not all(map(_is_untyped, held))}
        nodes = [node for held in parts.values() for node in held]
        # That at most one arm of a `oneOf` may fit stays a constraint.
        own = _without(schema, *parts.keys() - {"oneOf"})
        if not nodes or "properties" in schema:
            typed = [self._of_kind(kind, own) for kind in kinds or ["any"]]
            first = typed[0] if len(typed) == 1 else graph.Union(tuple(typed))
            return graph.Intersection((first, *nodes)) if nodes else first
        node = nodes[0] if len(nodes) == 1 else graph.Intersection(tuple(nodes))
        constraints = _constraints(own)
        return replace(node, constraints=node.constraints | constraints) if constraints else node

    def _of_kind(self, kind: Any, schema: Schema) -> graph.Type:
        if kind == "object":
            return self._object(schema)
        if kind == "array":
            return self._array(schema)
        content = self._node(schema["contentSchema"]) if "contentSchema" in schema else None
        constraints = _constraints(schema, "format", "contentSchema")
        return graph.Scalar(kind, schema.get("format"), content, constraints=constraints)

    def _enum(self, values: Sequence[Any], schema: Schema) -> graph.Enum:
        declared = self._members.get(id(schema), {})
        # By their text, since a list is not hashable, and to Python `1` equals `True`.
        members = {repr(v): graph.Member(v, *declared.get(repr(v), ())) for v in values}
        constraints = _constraints(schema, "enum", "const")
        return graph.Enum(tuple(members.values()), constraints=constraints)

    def _array(self, schema: Schema) -> graph.List | graph.Tuple:
        items = tuple(map(self._node, schema.get("prefixItems", ())))
        rest = self._node(schema["items"]) if "items" in schema else ANY
        is_closed = schema.get("maxItems") == len(items) or rest is NEVER
        constraints = _constraints(schema, "items", "prefixItems")
        if not items and not is_closed:
            return graph.List(rest, constraints=constraints)
        least = int(schema.get("minItems", 0))
        if least <= len(items):
            constraints.pop("minItems", None)
        if schema.get("maxItems") == len(items):
            del constraints["maxItems"]
        required = min(least, len(items))
        defaults = tuple(item.get("default") for item in schema.get("prefixItems", ())[required:])
        further = None if is_closed else rest
        return graph.Tuple(items, required, further, defaults, constraints=constraints)

    def _object(self, schema: Schema) -> graph.Object | graph.Map:
        properties, others = schema.get("properties", {}), schema.get("additionalProperties")
        extras = [self._node(held) for held in schema.get("patternProperties", {}).values()]
        if isinstance(others, dict):
            extras.append(self._node(others))
        extra = graph.Union(tuple(extras)) if len(extras) > 1 else next(iter(extras), None)
        required = set(schema.get("required", ()))
        constraints = _constraints(schema, "properties", "additionalProperties")
        if required <= properties.keys():
            constraints.pop("required", None)

        if extra:
            is_map = not properties and ("properties" not in schema or "propertyNames" in schema)
        else:
            is_map = "properties" not in schema and others is not False
        if is_map:
            keys = constraints.pop("propertyNames", None)
            key = self._node(_as_text(keys)) if keys else STRING
            return graph.Map(key, extra or ANY, constraints=constraints)

        is_own = schema is self._own
        python_names = self._facts.python_names if is_own else {}
        sources = self._field_sources if is_own else {}
        fields = [
            graph.Field(
                name,
                python_names.get(name, name),
                self._node(held),
                name in required,
                "default" in held,
                held.get("default"),
                held.get("description"),
                bool(held.get("deprecated")),
                sources.get(name),
            )
            for name, held in properties.items()
        ]
        return graph.Object(tuple(fields), extra, others is False, constraints=constraints)

    def _union(self, arms: Sequence[Schema]) -> graph.Union:
        nodes = tuple(map(self._node, arms))
        return graph.Union(nodes, self._tag(nodes) if self._facts.tags else None)

    def _tag(self, nodes: Sequence[graph.Type]) -> graph.Tag | None:
        """The tag of a union that was declared with a discriminator."""
        arms = [node for node in nodes if isinstance(node, graph.Reference)]
        declared = self._facts.tags.get(tuple(sorted(arm.name for arm in arms)))
        if not declared or len(arms) < sum(node.kind != "null" for node in nodes):
            return None
        # With a serialization alias, none of the declared names is the one in the JSON.
        others = next(self._leaves(self._schema_of(arms[0].name))).get("properties", ())
        for name in (*declared, *others):
            values = [self._tag_values(arm.name, name) for arm in arms]
            if all(values) and (name in declared or len(set(map(repr, values))) > 1):
                return graph.Tag(name, self._cases(arms, values))
        return None

    def _tag_values(self, arm: str, tag: str) -> list[Any]:
        """The values that an arm allows for a field. Empty unless they are a fixed set."""
        objects = self._leaves(self._schema_of(arm))
        fields = (held.get("properties", {}).get(tag, {}) for held in objects)
        options = [options_of(leaf) for field in fields for leaf in self._leaves(field)]
        return [value for values in options for value in values] if all(options) else []

    def _cases(
        self, arms: Sequence[graph.Reference], values: Sequence[list[Any]]
    ) -> tuple[graph.Case, ...]:
        """Arms that share a value form a union of their own, with a second tag."""
        selected: dict[str, tuple[Any, dict[str, graph.Reference]]] = {}
        for arm, own in zip(arms, values, strict=True):
            for value in own:
                selected.setdefault(repr(value), (value, {}))[1][arm.name] = arm
        cases = []
        for value, by_name in selected.values():
            shared = tuple(by_name.values())
            inner = self._tag(shared) if 1 < len(shared) < len(arms) else None
            cases.append(graph.Case(value, graph.Union(shared, inner) if shared[1:] else shared[0]))
        return tuple(cases)

    def _leaves(self, schema: Schema) -> Iterator[Schema]:
        """What a schema may be, with references followed and unions flattened."""
        if (name := referenced_name(schema)) is not None:
            yield from self._leaves(self._schema_of(name))
        elif arms := union_arms(schema):
            yield from (leaf for arm in arms for leaf in self._leaves(arm))
        else:
            yield schema

    def _fitting_examples(self, schema: Schema) -> tuple[Any, ...]:
        definitions: dict[str, Schema] = {}
        pending = [schema]
        while pending:
            for name in filter(None, map(referenced_name, walk(pending.pop()))):
                if name not in definitions:
                    definitions[name] = self._schema_of(name)
                    pending.append(definitions[name])
        return tuple(filter(Checker(schema | {"$defs": definitions}).accepts, schema["examples"]))


@cache
def _plain_reference(pointer: str) -> graph.Reference:
    return graph.Reference(str(referenced_name({"$ref": pointer})))


def _constraints(schema: Schema, *expressed: str) -> Schema:
    return {k: schema[k] for k in schema if k not in _NOT_CONSTRAINTS and k not in expressed}


def _without(schema: Schema, *keywords: str) -> Schema:
    return {keyword: value for keyword, value in schema.items() if keyword not in keywords}


def _is_untyped(node: graph.Type) -> bool:
    return node.kind == "any" or (
        isinstance(node, graph.Union) and any(map(_is_untyped, node.arms))
    )


def _as_text(keys: Schema) -> Schema:
    """A key's schema does not say that it is a string, since it can be nothing else."""
    if "$ref" in keys or options_of(keys):
        return keys
    if arms := keys.get("anyOf"):
        return keys | {"anyOf": [*map(_as_text, arms)]}
    return {"type": "string"} | keys
