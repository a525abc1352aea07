import math
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, Literal

import pytest
from mcp_types.methods import parse_server_request, serialize_server_result
from pydantic import BaseModel, Field, Secret, SecretBytes, SecretStr, create_model

from dockyard import Declined, Unsupported
from dockyard.runtime.core.forms import Form
from dockyard.runtime.wire.results import question_for
from dockyard_schema.patterns import DECIMAL
from tests.runtime.servers import MODERN, accept


class Side(Enum):
    PORT = "port"
    STARBOARD = "starboard"


class Inner(BaseModel):
    depth: int


Titled = (
    Annotated[Literal["s"], Field(title="Sail")] | Annotated[Literal["m"], Field(title="Motor")]
)
TITLES = [{"const": "s", "title": "Sail"}, {"const": "m", "title": "Motor"}]
SIDES = {"type": "string", "enum": ["port", "starboard"]}


def form_of(annotation):
    return Form(create_model("Answer", field=(annotation, ...)))


@pytest.mark.parametrize(
    ("annotation", "expected", "sent", "read"),
    [
        (
            Annotated[str, Field(max_length=3, pattern="^a")],
            {"type": "string", "maxLength": 3},
            "ab",
            "ab",
        ),
        (Annotated[int, Field(gt=0, le=9)], {"type": "integer", "minimum": 1, "maximum": 9}, 1, 1),
        (Annotated[float, Field(lt=2)], {"type": "number", "maximum": 2}, 1.5, 1.5),
        (date, {"type": "string", "format": "date"}, "2027-01-02", date(2027, 1, 2)),
        (Decimal, {"type": "string"}, "1.10", Decimal("1.10")),
        (Literal[True], {"type": "boolean"}, True, True),
        (Side, SIDES, "port", Side.PORT),
        (Side | None, SIDES, "port", Side.PORT),
        (Titled, {"type": "string", "oneOf": TITLES}, "m", "m"),
        (set[Side], {"type": "array", "items": SIDES}, ["port"], {Side.PORT}),
        (list[Titled], {"type": "array", "items": {"anyOf": TITLES}}, ["s"], ["s"]),
    ],
)
def test_a_field_becomes_what_the_specification_allows(annotation, expected, sent, read):
    form = form_of(annotation)
    field = form.schema["properties"]["field"]
    assert {key: value for key, value in field.items() if key != "title"} == expected
    assert form.read("key", accept(field=sent)).field == read

    params = {"mode": "form", "message": "", "requestedSchema": form.schema}
    asked = {"key": {"method": "elicitation/create", "params": params}}
    result = {"resultType": "input_required", "inputRequests": asked}
    assert serialize_server_result("tools/call", MODERN, result) == result


def test_an_optional_field_is_not_required_and_may_be_left_blank():
    form = Form(
        create_model("Answer", ok=(bool, ...), why=(str | None, ...), note=(str | None, None))
    )
    assert form.schema["required"] == ["ok"]
    assert "default" not in form.schema["properties"]["note"]
    assert dict(form.read("key", accept(ok=True))) == {"ok": True, "why": None, "note": None}


def test_a_number_that_json_lacks_is_left_out_of_the_form_but_not_of_the_model():
    form = Form(create_model("Limit", ok=(bool, ...), most=(float, Field(math.inf, le=math.inf))))
    assert form.schema["properties"]["most"] == {"type": "number", "title": "Most"}
    assert form.read("key", accept(ok=True)).most == math.inf


def test_a_form_without_fields_is_answered_by_accepting_it():
    form = Form(create_model("Sure"))
    assert dict(form.read("key", {"action": "accept"})) == {}
    with pytest.raises(Declined):
        form.read("key", {"action": "decline"})


def test_the_model_still_enforces_what_a_form_cannot_say():
    with pytest.raises(Declined) as raised:
        form_of(Annotated[str, Field(pattern="^a")]).read("key", accept(field="b"))
    assert raised.value.reason == "invalid"
    assert "`field`: String should match pattern '^a'" in str(raised.value)


@pytest.mark.parametrize(
    ("annotation", "rules"),
    [
        (Annotated[str, Field(pattern=r"\Aa")], {"pattern": "^a"}),
        (Annotated[int, Field(gt=0, multiple_of=5)], {"exclusiveMinimum": 0, "multipleOf": 5}),
        (Annotated[Decimal | None, Field(le=9)], {"maximum": 9, "pattern": DECIMAL}),
    ],
)
def test_the_rules_that_a_form_lacks_are_sent_beside_it(annotation, rules):
    form = form_of(annotation)
    plain = form.schema["properties"]["field"]
    assert form.schema_with_rules["properties"]["field"] == plain | rules


@pytest.mark.parametrize("annotation", [SecretStr, SecretBytes, SecretStr | None, Secret[int]])
def test_a_secret_is_never_asked_for_in_a_form(annotation):
    with pytest.raises(TypeError, match=r"`field` is a secret.*`ctx\.visit`"):
        form_of(annotation)


@pytest.mark.parametrize(
    ("annotation", "reason"),
    [
        (Inner, "a nested object"),
        (Inner | None, "a nested object"),
        (dict[str, int], "a nested object"),
        (list[str], "a list of something other than choices"),
        (int | bool, "a union of types"),
        (Literal[1, 2], "a choice among numbers"),
        (Any, "of no single type"),
    ],
)
def test_what_is_not_flat_is_refused_with_the_reason(annotation, reason):
    with pytest.raises(TypeError, match=f"Cannot ask for Answer: `field` is {reason}"):
        form_of(annotation)


def test_a_form_takes_the_shape_of_the_first_version_that_had_forms():
    def asked(annotation):
        params = {"message": "", "requestedSchema": form_of(annotation).schema}
        return question_for("2025-06-18", {"method": "elicitation/create", "params": params})

    params = asked(Titled)["params"]
    assert parse_server_request("elicitation/create", "2025-06-18", params)
    field = params["requestedSchema"]["properties"]["field"]
    assert (field["enum"], field["enumNames"], "oneOf" in field) == (
        ["s", "m"],
        ["Sail", "Motor"],
        False,
    )
    with pytest.raises(Unsupported):
        asked(set[Side])
