"""Random input models, and what a person might type into their forms.

Each kind of field says by itself, in Python's terms, what a typed text has to become.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, InvalidOperation

REFUSED = object()
IMPORTS = """
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field
"""


@dataclass
class Kind:
    annotation: str
    type_something: Callable[[], str]
    read: Callable[[str, bool], object]
    """From the typed text, and whether the form is exact, to the handler's value or `REFUSED`."""
    control: str = "text"

    def valid_sample(self, exact):
        while True:
            text = self.type_something()
            if (value := self.read(text, exact)) is not REFUSED:
                return text, value


@dataclass
class Member:
    name: str
    kind: Kind
    shape: str
    """`required`, `default`, `nullable` (with a default too), `list` or `nested`."""
    default: object

    @property
    def label(self):
        return self.name.capitalize()

    def source(self):
        kind = self.kind.annotation
        declared = {
            "required": kind,
            "default": f"{kind} = {self.default!r}",
            "nullable": f"{kind} | None = {self.default!r}",
            "list": f"list[{kind}] = []",
            "nested": f"Holder[{kind}]",
        }[self.shape]
        return f"    {self.name}: {declared.replace('datetime.', '')}"


def random_members(random):
    names = random.sample(["alpha", "bravo", "cargo", "delta", "echo", "ferry", "gale"], 5)
    makers = [_integer, _integer, _float, _decimal, _text, _text, _code, _date, _choice, _boolean]
    members = []
    for name in names:
        kind = random.choice(makers)(random)
        shapes = ["required", "default", "nullable", "nested"] + ["list"] * (kind.control == "text")
        members.append(Member(name, kind, random.choice(shapes), kind.valid_sample(False)[1]))
    return members


def _numeral(random):
    def digits(most):
        return "".join(random.choices("0123456789", k=random.randint(1, most)))

    return random.choice(["", "", "-", "+"]) + random.choice(
        [
            digits(2),
            digits(2),
            f"{digits(2)}.{digits(2)}0",
            f".{digits(2)}",
            f"{digits(1)}.0",
            f"{digits(1)}e{random.randint(-2, 3)}",
            f"12345678901234567{digits(2)}9",
            random.choice(["1,5", "1 000", "12abc", "--1", "1e", ".", "0x10", "1.2.3"]),
        ]
    )


def _numeric(random, name, convert):
    low, high = random.randint(-60, 0), random.randint(20, 90)
    limits, allows = random.choice(
        [
            ("", lambda number: True),
            ("", lambda number: True),
            (f"ge={low}, le={high}", lambda number: low <= number <= high),
            (f"gt={low}, lt={high}", lambda number: low < number < high),
            ("gt=0", lambda number: number > 0),
        ]
    )

    def read(text, exact):
        try:
            number = Decimal(text)
        except InvalidOperation:
            return REFUSED
        return convert(number, exact) if allows(number) else REFUSED

    return Kind(f"Annotated[{name}, Field({limits})]", lambda: _numeral(random), read)


def _integer(random):
    def convert(number, exact):
        is_sendable = number == int(number) and (exact or abs(number) < 2**53)
        return int(number) if is_sendable else REFUSED

    return _numeric(random, "int", convert)


def _float(random):
    def convert(number, exact):
        # `JSON.stringify` writes a double's negative zero as 0.
        value = float(number) if exact else float(number) + 0.0
        return value if exact or Decimal(repr(value)) == number else REFUSED

    return _numeric(random, "float", convert)


def _decimal(random):
    return _numeric(random, "Decimal", lambda number, exact: number)


def _text(random):
    least, most = random.randint(0, 2), random.randint(4, 9)
    return Kind(
        f"Annotated[str, Field(min_length={least}, max_length={most})]",
        lambda: "".join(random.choices('ab7 \n"\\<é😀', k=random.randint(1, 10))),
        lambda text, exact: text if least <= len(text) <= most else REFUSED,
    )


def _code(random):
    return Kind(
        "Annotated[str, Field(pattern='^[A-C]{2}[0-9]?$')]",
        lambda: "".join(random.choices("ABCABCa1", k=random.randint(2, 3))),
        lambda text, exact: text if re.fullmatch("[A-C]{2}[0-9]?", text) else REFUSED,
    )


def _date(random):
    def read(text, exact):
        try:
            return date.fromisoformat(text)
        except ValueError:
            return REFUSED

    def type_something():
        month, day = random.choice(["02", "04", "12", "13", "2"]), random.randint(27, 31)
        return f"{random.randint(2027, 2028)}-{month}-{day}"

    return Kind("date", type_something, read)


def _choice(random):
    options = {"low": "low", "high": "high", "3": 3}
    pick = lambda: random.choice(list(options))  # noqa: E731
    return Kind("Literal['low', 'high', 3]", pick, lambda text, exact: options[text], "select")


def _boolean(random):
    pick = lambda: random.choice(["on", "off"])  # noqa: E731
    return Kind("bool", pick, lambda text, exact: text == "on", "checkbox")
