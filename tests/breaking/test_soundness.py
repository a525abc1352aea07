"""What is called safe is safe: a validator that shares no code with the proof is the judge."""

import copy
import random

import pytest
from jsonschema import Draft202012Validator

from dockyard.breaking.compatibility import schema_gaps
from dockyard_schema.walk import walk
from tests.breaking.random_schemas import edited, likely_value, random_document


@pytest.mark.parametrize("side", ["input", "output"])
@pytest.mark.parametrize("seed", range(3))
def test_what_is_called_safe_accepts_every_value(side, seed):
    rng = random.Random(f"{side}{seed}")
    proved = refused = values_checked = 0
    for _ in range(500):
        original = random_document(rng)
        old, new = rng.sample([original, edited(rng, original)], 2)
        if schema_gaps(old, new, side):
            refused += 1
            continue
        proved += old != new
        given, allowed = map(Draft202012Validator, (old, new) if side == "input" else (new, old))
        for source in [old, new] * 15:
            if given.is_valid(value := likely_value(rng, source, source["$defs"])):
                values_checked += 1
                assert allowed.is_valid(value), (old, new, value)
    assert proved > 100
    assert refused > 50
    assert values_checked > 2000


@pytest.mark.parametrize("side", ["input", "output"])
def test_descriptions_never_break(side):
    rng = random.Random(side)
    for _ in range(500):
        old = random_document(rng)
        new = copy.deepcopy(old)
        for part in filter(None, list(walk(new))):
            part |= {"description": "Reworded.", "title": "New", "examples": [1]}
        assert schema_gaps(old, new, side) == [], old
