"""Changes to real pydantic types. Pydantic and the published schema judge what is refused."""

import json
import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

import pytest
from jsonschema import Draft202012Validator
from pydantic import (
    UUID4,
    AliasChoices,
    AnyHttpUrl,
    AnyUrl,
    Field,
    FutureDate,
    Json,
    PastDate,
    SecretStr,
    ValidationError,
    create_model,
)

from dockyard.breaking.compatibility import schema_gaps
from dockyard.resolve.contracts.inlining import publish
from dockyard.resolve.contracts.sharing import ModuleBuilder


def limited(kind, **limits):
    return Annotated[kind, Field(**limits)]


def bounded(kind, *values):
    bounds = ("ge", "gt", "le", "lt")
    return [kind, *(limited(kind, **{bound: value}) for bound in bounds for value in values)]


DIGITS = [(None, 1), (None, 2), (3, None), (4, 2), (4, 3), (5, 2)]
# Each family is some related types, and values that tell them apart.
FAMILIES = [
    (bounded(int, 1, 5) + bounded(float, 1.5), [0, 1, 1.5, 2, 5, 6]),
    (
        [*bounded(date, date(2027, 1, 1), date(2028, 1, 1)), PastDate, FutureDate],
        ["1999-01-01", "2027-01-01", "2027-06-01", "2028-01-01", "2999-01-01"],
    ),
    (
        bounded(datetime, *map(datetime.fromisoformat, ["2027-01-01T12Z", "2027-01-01T13+02"])),
        [f"2027-01-01T{clock}:00Z" for clock in ("10:00", "11:00", "11:30", "12:00", "14:00")],
    ),
    (
        bounded(time, time(9), time(17)),
        ["08:00:00", "09:00:00", "12:00:00", "17:00:00", "18:00:00"],
    ),
    (
        bounded(timedelta, timedelta(hours=9), timedelta(hours=10)),
        ["PT1H", "PT9H", "PT9H30M", "PT10H", "P2D"],
    ),
    (
        [limited(Decimal, max_digits=digits, decimal_places=places) for digits, places in DIGITS]
        + bounded(Decimal, 10, 100),
        ["1.5", "1.25", "1.125", "10", "12.25", "100", "123.25", 1.25, "12345"],
    ),
    (
        [str, AnyUrl, AnyHttpUrl, Json[int], Json[list[int]], UUID, UUID4, Literal["1", "[1]"]],
        [
            *("1", "[1]", "words", "ftp://example.com/", "https://example.com/"),
            *("a8098c1a-f86e-11da-bd1a-00112444be1e", "16fd2706-8baf-433b-82eb-8c7fada847da"),
        ],
    ),
]
HOLDERS = [
    (lambda kind: kind, lambda value: value),
    (lambda kind: kind | None, lambda value: value),
    (lambda kind: list[kind], lambda value: [value]),
    (lambda kind: dict[str, kind], lambda value: {"key": value}),
    (lambda kind: create_model("Inner", inner=kind), lambda value: {"inner": value}),
]


class NoDeclarations:
    def of(self, *_):
        return None

    of_field = of


def published(model, side):
    built = ModuleBuilder(side, NoDeclarations()).define(model, "harbour.Model")
    return publish(built.root, built.types)


def blockers(old, new, side):
    gaps = schema_gaps(published(old, side), published(new, side), side)
    return [gap.change for gap in gaps if gap.rule.severity == "blocker"]


def taken(model, arguments):
    """The model's value for a call, or None if the server would refuse it."""
    try:
        value = model.model_validate_json(json.dumps(arguments))
    except ValidationError:
        return None
    return value if Draft202012Validator(published(model, "input")).is_valid(arguments) else None


@pytest.mark.parametrize("seed", range(3))
def test_a_refused_call_or_a_result_that_no_longer_fits_is_a_blocker(seed):
    rng = random.Random(seed)
    refused = misfits = safe = 0
    for _ in range(120):
        (kinds, values), (hold, wrap) = rng.choice(FAMILIES), rng.choice(HOLDERS)
        before, after = rng.sample(kinds, 2)
        old, new = (create_model("Model", field=hold(kind)) for kind in (before, after))
        old_output = Draft202012Validator(published(old, "output"))
        stops_calls, stops_readers = blockers(old, new, "input"), blockers(old, new, "output")
        safe += not stops_calls
        for arguments in ({"field": wrap(value)} for value in values):
            if (result := taken(new, arguments)) is None:
                if taken(old, arguments):
                    refused += 1
                    assert stops_calls, (before, after, arguments)
            elif not old_output.is_valid(result.model_dump(mode="json")):
                misfits += 1
                assert stops_readers, (before, after, arguments)
    assert refused > 50
    assert misfits > 5
    assert safe > 15


@pytest.mark.parametrize(
    ("side", "before", "after", "said"),
    [
        ("input", date, limited(date, ge=date(2027, 1, 1)), "a value under 2027-01-01"),
        ("input", AnyUrl, AnyHttpUrl, "scheme is not `http` or `https`"),
        ("input", str, Json[int], "is not `application/json`"),
        ("input", UUID, UUID4, "is not a `uuid4`"),
        ("output", str, SecretStr, "is now a masked secret"),
        ("output", str | None, bytes | None, "is now base64"),
        ("input", UUID4, UUID, None),
        ("output", UUID, UUID4, None),
        ("input", str, SecretStr, None),
        ("input", AnyHttpUrl, AnyUrl, None),
        ("input", *(limited(timedelta, le=timedelta(hours=hours)) for hours in (9, 10)), None),
    ],
)
def test_what_is_said(side, before, after, said):
    found = blockers(*(create_model("Model", field=kind) for kind in (before, after)), side)
    assert said in found[0] if said else found == []


def test_a_dropped_alias():
    old, new = (
        create_model("Model", field=(int, Field(validation_alias=AliasChoices(*names))))
        for names in (["depth", "draught"], ["depth"])
    )
    assert blockers(old, new, "input") == ["is no longer read from `draught`"]
    assert blockers(new, old, "input") == []


def test_a_rename_that_keeps_the_old_name_as_an_alias():
    def renamed(kind):
        alias = AliasChoices("draught", "depth")
        return create_model("Model", draught=(kind, Field(validation_alias=alias)))

    old = create_model("Model", depth=int)
    assert blockers(old, renamed(int), "input") == []
    assert blockers(old, renamed(limited(int, le=5)), "input") == [
        "no longer accepts a number over 5"
    ]
    other = create_model("Other", depth=str, unit=str)
    unions = (create_model("Call", field=arm | other) for arm in (old, renamed(int)))
    assert blockers(*unions, "input")
