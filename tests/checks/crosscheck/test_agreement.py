"""The built-in generator and the cross-check share no code, yet read any schema the same way."""

import random

from dockyard.checks.crosscheck import ToolSchemas, cross_check
from dockyard_generators.typescript.types import TypeWriter
from dockyard_schema.ir import NamedType
from tests.breaking.random_schemas import random_document

TOOLS = "export interface Tools { t: { input: Root; output: Root } }"


def test_what_the_generator_writes_for_a_random_schema_passes():
    rng = random.Random(4)
    for _ in range(2000):
        document = random_document(rng)
        named = document["$defs"] | {"Root": {k: v for k, v in document.items() if k != "$defs"}}
        types = [NamedType(name, name, "both", None, s, None, {}) for name, s in named.items()]
        source = "\n".join([*map(TypeWriter(types).declaration, types), TOOLS])
        found = cross_check(source.encode(), "c.ts", {"t": ToolSchemas(document, document)})
        assert found == [], source
