"""A JSON number reaches a `Decimal` or an `int` with every digit, or is refused."""

import json
from decimal import Decimal

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.runtime.servers import StdioServer, call, text_of
from tests.support.projects import dockyard

numbers = st.from_regex(
    r"-?(0|[1-9][0-9]{0,19})(\.[0-9]{1,20})?([eE][+-]?[0-9]{1,2})?", fullmatch=True
)


@pytest.fixture(scope="module")
def pay(ferry):
    with StdioServer(ferry, "-m", "ferry") as server:
        frame = json.dumps(call("pay", {"here": 0}))
        yield lambda members: text_of(server.ask(frame.replace('"here": 0', members).encode()))


@given(numbers)
@example("1234567890123456.78")
@example("0.10000000000000000001")
@example("1e-400")
def test_a_decimal_is_exact_or_refused(pay, number):
    said = pay(f'"amounts": [{number}]')
    if said.startswith("Invalid"):
        assert "`amounts[0]`" in said
        assert "as a string" in said
        assert Decimal(repr(float(number))) != Decimal(number)
    else:
        assert Decimal(said.split()[0]) == Decimal(number)


def test_only_the_field_that_would_lose_digits_is_refused(pay):
    assert "`count`" in pay('"count": 9007199254740993.0')
    assert "`amounts[0]`" in pay('"amounts": "[1234567890123456.78]"')
    said = pay(
        '"amounts": ["1234567890123456.78", 0.5], "count": 2, "rate": 3.14159265358979323846'
    )
    assert said == "1234567890123456.78 0.5 2 3.141592653589793"


def test_the_call_command_rounds_nothing_either(ferry):
    refused = dockyard("call", "pay", '{"amounts": [1234567890123456.78]}', cwd=ferry)
    assert (refused.returncode, "would lose digits" in refused.stderr) == (2, True)
