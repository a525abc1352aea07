"""The plugin protocol's schemas are made from its types. `--snapshot-update` rewrites them."""

import json
from typing import Any

import jsonschema
import pytest
from pydantic import ConfigDict, TypeAdapter

from dockyard.plugin import Request, Response, json_text
from dockyard_schema import published_schema
from dockyard_schema.walk import walk
from tests.support.programs import REPOSITORY


@pytest.mark.parametrize(
    ("name", "described", "mode"),
    [
        ("plugin-request", Request[dict[str, Any]], "serialization"),
        ("plugin-response", Response, "validation"),
    ],
)
def test_the_protocol_schemas_are_current(name, described, mode, request):
    config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )
    listed = TypeAdapter(list[described], config=config).json_schema(mode=mode)
    root = listed["$defs"].pop(listed["items"]["$ref"].rpartition("/")[2])
    schema = {"$schema": jsonschema.Draft202012Validator.META_SCHEMA["$id"]} | root
    schema |= {"title": f"Dockyard {name.replace('-', ' ')}", "$defs": listed["$defs"]}
    if request.config.getoption("--snapshot-update"):
        (REPOSITORY / f"schema/dockyard_schema/{name}.schema.json").write_text(json_text(schema))
    assert json.loads(published_schema(name)) == schema


@pytest.mark.parametrize("name", ["manifest", "fixture", "plugin-request", "plugin-response"])
def test_each_is_valid(name):
    jsonschema.Draft202012Validator.check_schema(json.loads(published_schema(name)))


def test_the_manifest_schema_describes_every_key():
    schema = json.loads(published_schema("manifest"))
    keys = [pair for part in walk(schema) for pair in part.get("properties", {}).items()]
    assert len(keys) > 80
    assert [name for name, declared in keys if not declared.get("description")] == []
