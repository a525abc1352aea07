import pytest

from dockyard_schema.client_validation import all_problems, client_problems
from dockyard_schema.validation import Checker

NODE = {"$ref": "#/$defs/Node"}
ARMS = [{"type": "object", "properties": {"of": NODE, "op": {"const": op}}} for op in "abc"]
RECURSIVE = NODE | {"$defs": {"Node": {"anyOf": [*ARMS, {"type": "integer"}]}}}


def nested(depth, leaf):
    for _ in range(depth):
        leaf = {"of": leaf, "op": "c"}
    return leaf


@pytest.mark.parametrize(
    ("schema", "value", "said"),
    [
        ({"items": {"minimum": 1}}, [1, 0], "`[1]` must be at least 1"),
        ({"multipleOf": 0.01}, 0.075, "the value must be a multiple of 0.01"),
        ({"pattern": "^a"}, "b", "the value must be a string that matches ^a"),
        ({"properties": {"a": False}}, {"a": 1}, "must be left out"),
        (
            {"items": {"$ref": "#/$defs/A"}, "$defs": {"A": {"items": {"maximum": 1}}}},
            [[0, 2]] * 2,
            "`[1][1]` must be at most 1",
        ),
    ],
)
def test_a_misfit_is_found_at_its_place(schema, value, said):
    assert said in str(client_problems(schema, value)[-1])


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"multipleOf": 0.01}, 0.07),
        ({"multipleOf": 0.01}, 1e308),
        ({"pattern": r"^\p{L}+$"}, "é"),
        ({"patternProperties": {r"^\p{L}+$": {}}}, {"é": 1}),
        (RECURSIVE, nested(40, 1)),
    ],
)
def test_a_sound_value_is_not_refused_for_a_limit_of_python(schema, value):
    assert all_problems(schema, value) == []


def test_a_deep_misfit_in_a_recursive_union_is_found():
    assert client_problems(RECURSIVE, nested(40, "one"))


def test_either_judge_may_refuse():
    # To Python, but not to ECMAScript, this Arabic digit is a `\d`.
    only_client = {"pattern": r"^\D$"}, "\u0663"
    assert Checker(only_client[0]).accepts(only_client[1])
    assert all_problems(*only_client)

    only_server = {"format": "date"}, "soon"
    assert client_problems(*only_server) == []
    assert all_problems(*only_server)
