import math
from datetime import UTC, datetime
from decimal import Decimal

from harbour.contracts import Cat, Fleet, Names, Reading, Side, Vessel


class SecretVessel(Vessel):
    password: str = "hunter2"


def echo(request):
    return request


def show(request):
    return repr(request)


def mutated():
    reading = Reading()
    reading.count = -1
    return reading


def reading(request):
    return {
        "nan": lambda: Reading(value=math.nan),
        "optional-infinity": lambda: Reading(optional=math.inf),
        "nan-in-any": lambda: Reading(anything={"deep": [math.nan]}),
        "nan-in-a-model-in-any": lambda: Reading(anything=Reading(anything=math.nan)),
        "decimal-nan": lambda: Reading.model_construct(price=Decimal("NaN")),
        "naive": lambda: Reading(at=datetime(2027, 1, 2, tzinfo=UTC).replace(tzinfo=None)),
        "mutated": mutated,
        "wrong-field-type": lambda: Reading.model_construct(count="hunter2"),
        "dict-for-a-model": lambda: Reading.model_construct(
            vessel={"name": "a", "side": "port", "password": "hunter2"}
        ),
        "no-json-form": lambda: Reading(anything=object()),
        "surrogate": lambda: Reading(anything="\ud800"),
        "wrong-type": Cat,
        "none": lambda: None,
    }[request.case]()


def fleet():
    vessel = SecretVessel(name="Aurora", side=Side.PORT)
    return Fleet(flagship=vessel, others=[vessel])


def vessel():
    return SecretVessel(name="Aurora", side=Side.PORT)


def vessels():
    return [vessel()]


def side():
    return Side.PORT


def depth():
    return 1.5


def names():
    return Names(["a"])
