"""The table of schema changes, for inputs and outputs, at the top and at depth."""

import pytest

from dockyard.breaking.compatibility import schema_gaps
from dockyard.breaking.fields import name_field

STRING, INTEGER, NUMBER, NULL = ({"type": t} for t in ("string", "integer", "number", "null"))


def either(*arms):
    return {"anyOf": list(arms)}


def array(items, **more):
    return {"type": "array", "items": items, **more}


def mapping(values, **more):
    return {"type": "object", "additionalProperties": values, **more}


def record(optional=(), **properties):
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required}


def closed(optional=(), **properties):
    return record(optional, **properties) | {"additionalProperties": False}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def said(old, new, side):
    gaps = schema_gaps(old, new, side)
    return [f"{name_field(side, gap.path)} {gap.change}" for gap in gaps]


def rules(old, new, side):
    return sorted({gap.rule.code.removeprefix("breaking/") for gap in schema_gaps(old, new, side)})


# The wide schema, the narrow one, and what only the wide one allows.
NARROWINGS = [
    (either(STRING, NULL), STRING, "`null`"),
    ({"type": ["string", "integer"]}, STRING, "an integer"),
    ({"enum": ["a", "b", 1]}, {"const": "a"}, '`1` or `"b"`'),
    ({"enum": [1, True]}, {"enum": [1.0]}, "`true`"),
    ({"enum": ["a", "abc"]}, {"enum": ["a", "abc"], "maxLength": 2}, '`"abc"`'),
    ({"type": "boolean"}, {"const": True}, "`false`"),
    (STRING, {"enum": ["a", "b"]}, 'a string other than `"a"`, `"b"`'),
    (NUMBER, INTEGER, "a number with a fraction"),
    (NUMBER | {"minimum": 0}, NUMBER | {"exclusiveMinimum": 0}, "a number of 0 or under"),
    (INTEGER | {"maximum": 10}, INTEGER | {"maximum": 9}, "a number over 9"),
    (
        NUMBER | {"multipleOf": 0.1},
        NUMBER | {"multipleOf": 0.3},
        "a number that is not a multiple of 0.3",
    ),
    (STRING, STRING | {"minLength": 1}, "a string of length under 1"),
    (STRING, STRING | {"x-pattern": "(?i)a"}, "a string that does not match `(?i)a`"),
    (STRING, STRING | {"pattern": "^a"}, "a string that does not match `^a`"),
    (STRING, STRING | {"format": "date"}, "a string that is not a `date`"),
    (array(STRING), array(STRING, maxItems=3), "a list of length over 3"),
    (array(STRING), array(STRING, uniqueItems=True), "a list with duplicates"),
    (record(), closed(), "an object with undeclared properties"),
    (
        either(record(kind={"const": "cat"}), record(kind={"const": "dog"})),
        record(kind={"const": "dog"}),
        'an object whose `kind` is `"cat"`',
    ),
    (either(record(a=STRING), record(b=STRING)), record(a=STRING), "an object with `b`"),
]
PLACES = {
    ".x": lambda schema: record(x=schema),
    ".x[]": lambda schema: record(x=either(array(schema), NULL)),
    ".x[key]": lambda schema: record(x=mapping(schema)),
    ".x[1]": lambda schema: record(x={"type": "array", "prefixItems": [STRING, schema]}),
    ".x.y": lambda schema: record(x=ref("X")) | {"$defs": {"X": record(y=schema, up=ref("X"))}},
}


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.parametrize(("wide", "narrow", "what"), NARROWINGS)
def test_narrowing_breaks_inputs_and_widening_breaks_outputs(wide, narrow, what, path):
    wide, narrow = PLACES[path](wide), PLACES[path](narrow)
    assert said(wide, narrow, "input") == [f"`input{path}` no longer accepts {what}"]
    assert said(narrow, wide, "output") == [f"`output{path}` may now be {what}"]
    assert said(narrow, wide, "input") == said(wide, narrow, "output") == []


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.parametrize(
    ("old", "new", "as_input", "as_output"),
    [
        ({}, {"a": STRING}, ["input-added"], []),
        ({}, {"a": STRING, "optional": "a"}, [], []),
        ({"a": STRING, "optional": "a"}, {}, ["input-removed"], ["output-removed"]),
        ({"a": STRING}, {"b": STRING}, ["input-added", "input-removed"], ["output-removed"]),
        ({"a": STRING, "optional": "a"}, {"a": STRING}, ["input-required"], []),
        ({"a": STRING}, {"a": STRING, "optional": "a"}, [], ["output-optional"]),
        ({"a": STRING}, {"a": INTEGER}, ["input-retyped"], ["output-retyped"]),
        ({"a": STRING}, {"a": {"not": STRING}}, ["unproven"], ["output-widened"]),
        (
            {"a": INTEGER | {"default": 1}, "optional": "a"},
            {"a": INTEGER | {"default": 2}, "optional": "a"},
            ["default-changed"],
            [],
        ),
    ],
)
def test_changes_to_properties(old, new, as_input, as_output, path):
    place = PLACES[path]
    assert rules(place(closed(**old)), place(closed(**new)), "input") == as_input
    assert rules(place(record(**old)), place(record(**new)), "output") == as_output


@pytest.mark.parametrize("side", ["input", "output"])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        (either(STRING, NULL), {"type": ["null", "string"]}),
        ({"type": "boolean"}, {"enum": [False, True]}),
        (INTEGER | {"exclusiveMinimum": 0}, INTEGER | {"minimum": 1}),
        (STRING, STRING | {"format": "path"}),
        (record(a=STRING), ref("Größe") | {"$defs": {"Größe": record(a=STRING)}}),
        (
            ref("A") | {"$defs": {"A": record(next=either(ref("A"), NULL))}},
            record(next=either(NULL, ref("B")))
            | {"$defs": {"B": record(next=either(ref("B"), NULL))}},
        ),
    ],
)
def test_another_spelling_is_no_change(one, other, side):
    assert said(one, other, side) == said(other, one, side) == []


def test_a_change_inside_a_tagged_union_names_its_arm():
    def pets(age):
        return either(
            closed(kind={"const": "cat"}, age=age), closed(kind={"const": "dog"}, age=NUMBER)
        )

    assert said(pets(NUMBER), pets(STRING), "input") == [
        '`input.age` (where `kind` is `"cat"`) was a number and is now a string'
    ]


def test_the_keys_of_a_map_are_compared():
    old, new = (mapping(STRING, propertyNames={"enum": list(keys)}) for keys in ("ab", "a"))
    assert said(old, new, "input") == ['a key of `input` no longer accepts `"b"`']
    assert said(new, old, "input") == []


def test_a_new_optional_property_of_an_open_input_may_take_a_name_in_use():
    assert rules(record(), record("a", a=STRING), "input") == ["name-claimed"]
    assert rules(mapping(NUMBER), mapping(NUMBER) | record("a", a=STRING), "input") == [
        "input-retyped"
    ]


def test_an_arm_that_fails_only_through_recursion_is_not_trusted():
    def schema(leaf):
        first = record(pick=either(ref("Outer"), record(z=NULL)))
        return record(a=ref("Outer"), b=ref("First")) | {
            "$defs": {"First": first, "Outer": record(first=ref("First"), leaf=leaf)}
        }

    assert said(schema(STRING), schema(NUMBER), "input") == [
        "`input.a.leaf` was a string and is now a number"
    ]


@pytest.mark.parametrize(
    "odd", [{"$ref": "#"}, {"unevaluatedProperties": False}, ref("Loop"), {"oneOf": [STRING, {}]}]
)
def test_what_cannot_be_proved_breaks(odd):
    definitions = {"$defs": {"Loop": either(ref("Loop"), NULL)}}
    old, new = record(a=STRING) | definitions, record(a=odd) | definitions
    assert rules(old, new, "input") == ["unproven"]
    assert rules(new, new | {"description": "Reworded."}, "input") == []


def test_a_chain_of_2000_shared_types_is_followed_to_its_end():
    def chain(end):
        links = {f"T{n}": record(a=ref(f"T{n + 1}"), b=ref(f"T{n + 1}")) for n in range(2000)}
        return ref("T0") | {"$defs": links | {"T2000": end}}

    [gap] = schema_gaps(chain(NUMBER), chain(INTEGER), "input")
    assert gap.path == ("a",) * 2000
