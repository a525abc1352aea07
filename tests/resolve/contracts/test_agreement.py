"""For random models and values, the schema, the TypeScript and the running server agree."""

import json
import os
import random

import jsonschema
import pytest
from hypothesis import Phase, given, settings

from tests.resolve.contracts.random_models import random_module, values_of
from tests.support.programs import tsc
from tests.support.projects import harbour
from tests.support.sdk import over_stdio

Validator = jsonschema.Draft202012Validator
SEEDS = os.environ.get("AGREEMENT_SEEDS", "1 2").split()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_three_agree(tmp_path, seed):
    source, models = random_module(random.Random(seed), 40)
    handlers = f"{' = '.join(models)} = lambda request: request\n"
    project = harbour(tmp_path, {name: (name, name) for name in models}, source, handlers)
    project.succeed("generate")
    assert project.blockers("validate") == []

    typed_values = []
    with over_stdio(project.root) as server:
        for name in models:
            schemas = [
                project.json(f"harbour/generated/schemas/{name}.{usage}.json")
                for usage in ("input", "output")
            ]
            sample = project.json(f"fixtures/{name}/happy.generated.json")["input"]
            for arguments in [sample, *draw(schemas[0])]:
                result = server.call(name, arguments)
                assert not result.is_error, (name, arguments, result.content[0].text)
                for usage, value, schema in zip(
                    ("input", "output"),
                    (arguments, result.structured_content),
                    schemas,
                    strict=True,
                ):
                    Validator(schema, format_checker=Validator.FORMAT_CHECKER).validate(value)
                    typed_values.append(
                        f'({json.dumps(value)}) satisfies Tools["{name}"]["{usage}"];'
                    )

    imported = 'import type { Tools } from "./web/src/generated/contracts.js";'
    project.write({"values.ts": "\n".join([imported, *typed_values])})
    assert tsc("values.ts", cwd=project.root) == ""


def draw(schema):
    drawn = []

    @settings(max_examples=12, phases=[Phase.generate])
    @given(values_of(schema, schema))
    def collect(value):
        drawn.append(value)

    collect()
    return drawn
