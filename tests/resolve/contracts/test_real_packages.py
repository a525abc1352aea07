"""Every model of some real packages, through `generate`, `validate` and tsc."""

import importlib
import inspect
import json
import os

import pytest
from pydantic import BaseModel

from tests.support.programs import tsc
from tests.support.projects import harbour

MODULES = "mcp_types mcp_types._v2026_07_28 fastapi.openapi.models anthropic.types"


@pytest.mark.parametrize("module", os.environ.get("CONTRACT_MODULES", MODULES).split())
def test_every_model(tmp_path, module):
    members = inspect.getmembers(importlib.import_module(module), inspect.isclass)
    models = {
        name: model
        for name, model in members
        if issubclass(model, BaseModel) and model is not BaseModel
    }
    assert len(models) > 30
    tools = {
        # A root model need not be an object, and then it can only be an output.
        f"t{n}_{name}": (
            not model.__pydantic_root_model__ and f"{module}.{name}",
            f"{module}.{name}",
        )
        for n, (name, model) in enumerate(models.items())
    }
    handlers = "".join(f"def {name}(*request): return request\n" for name in tools)
    project = harbour(tmp_path, tools, handlers=handlers)

    assert project.blockers("generate") == []
    found = project.diagnostics("validate")
    assert [one for one in found if not one["code"].startswith("lint/")] == []

    claims = ['import type { Tools } from "./web/src/generated/contracts.js";']
    for name in tools:
        fixture = project.json(f"fixtures/{name}/happy.generated.json")
        claims.append(f'({json.dumps(fixture["input"])}) satisfies Tools["{name}"]["input"];')
        output = json.dumps(fixture["output_override"])
        claims.append(f'({output}) satisfies Tools["{name}"]["output"];')
    project.write({"fixtures.ts": "\n".join(claims)})
    assert tsc("fixtures.ts", cwd=project.root) == ""
