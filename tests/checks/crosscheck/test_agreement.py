"""The built-in generator and the cross-check share no code, yet read any schema the same way."""

import random

from dockyard.checks.crosscheck import ToolSchemas, cross_check
from dockyard_generators.typescript.types import TypeWriter
from tests.breaking.random_schemas import random_document
from tests.support.graphs import app_of

TOOLS = "export interface Tools { t: { input: Root; output: Root } }"


def test_what_the_generator_writes_for_a_random_schema_passes():
    rng = random.Random(4)
    for _ in range(2000):
        document = random_document(rng)
        named = document["$defs"] | {"Root": {k: v for k, v in document.items() if k != "$defs"}}
        app = app_of(named)
        source = "\n".join([*map(TypeWriter(app).declaration, app.types), TOOLS])
        found = cross_check(source.encode(), "c.ts", {"t": ToolSchemas(document, document)})
        assert found == [], source
