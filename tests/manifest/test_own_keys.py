"""`x-` keys, `meta`, `tags` and `options_schema`."""

import json

import pytest

from dockyard.base.diagnostics import Blocked
from dockyard.base.project import MANIFEST
from dockyard.cache.inputs import Inputs
from dockyard.cache.store import Cache
from dockyard.manifest.load import load_manifest
from dockyard.manifest.parse import parse_manifest
from dockyard_schema.basics import Position

HEAD = "name: harbour\nversion: 0.1.0\n"
HOLDERS = {
    (): "{}",
    ("tools", 0): "tools:\n- name: a\n  {}",
    ("prompts", 0): "prompts:\n- name: a\n  {}",
    ("resources", 0): "resources:\n- uri: a://b\n  name: a\n  {}",
    ("apps", 0): "apps:\n- id: a\n  entry: a.html\n  {}",
}


def parsed(holder, line):
    return parse_manifest((HEAD + HOLDERS[holder].format(line)).encode())


def fault(holder, line):
    with pytest.raises(Blocked) as blocked:
        parsed(holder, line)
    (only,) = blocked.value.diagnostics
    return only


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("x-http", "{handler: a b, input: [1, {module: 2 3}]}", {"handler": "a b", "input": [1, {"module": "2 3"}]}),
        ("x-flag", "", None),
        ("meta", "{output: no, 1: 2027-01-02, a/b/c: .nan}", {"output": "no", "1": "2027-01-02", "a/b/c": ".nan"}),
        ("tags", "[no, 2027, read-only]", ["no", "2027", "read-only"]),
    ],
)  # fmt: skip
def test_it_is_plain_json_with_a_position(holder, key, typed, value):
    manifest = parsed(holder, f"{key}: {typed}")
    entry = manifest.data[holder[0]][0] if holder else manifest.data
    assert entry[key] == value
    line = 3 + HOLDERS[holder].count("\n")
    assert manifest.at_key(*holder, key) == Position(MANIFEST, line, 3 if holder else 1)


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(
    "key",
    [
        *("ui", "ui/resourceUri", "dockyard/wrapped", "progressToken", "traceparent"),
        *(
            "io.modelcontextprotocol/x",
            "com.mcp.tools/x",
            "mcp.dev/x",
            "a.b.modelcontextprotocol.org/",
        ),
    ],
)
def test_a_reserved_key_of_meta_is_refused(holder, key):
    assert "reserved" in fault(holder, f"meta: {{{key}: 1}}").message


@pytest.mark.parametrize(
    "key", ["com.example.mcp/x", "openai/toolInvocation/invoking", "uix", "mcp"]
)
def test_other_keys_of_meta_are_free(key):
    assert parsed((), f"meta: {{{key}: 1}}").data["meta"] == {key: 1}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("meta: [a]", "must be a mapping"),
        ("meta: {a: [{b: 9007199254740993}]}", "would round"),
        ("meta: {a: !!binary aGk=}", "not allowed"),
        ("meta: {[a]: b}", "a key must be text"),
        ("_meta: {}", "unknown key"),
        ("tags: a", "must be a list"),
        ("tags: [a b]", "one word"),
        ("tags: [a, a]", "without duplicates"),
        ("annotations: {x-a: 1}", "unknown key"),
    ],
)
def test_a_wrong_form_is_refused_at_its_line(line, said):
    found = fault(("tools", 0), line)
    assert (said in found.message, found.line) == (True, 5)


SCHEMA = {"properties": {"depth": {"type": "integer"}}, "additionalProperties": False}


def option_faults(project, schema, options):
    generator = f"generators:\n- name: g\n  command: [g]\n  options_schema: {json.dumps(schema)}\n"
    project.write({MANIFEST: f"{HEAD}{generator}  options:\n    {options}\n"})
    inputs = Inputs(project.root)
    try:
        load_manifest(inputs, Cache(inputs, enabled=True))
    except Blocked as blocked:
        assert {found.code for found in blocked.diagnostics} == {"generator/options"}
        return [(found.path, found.line, found.message) for found in blocked.diagnostics]
    return []


@pytest.mark.parametrize("schema", [SCHEMA, "schema.json"])
def test_options_are_checked_against_their_schema(project, schema):
    project.write({"schema.json": json.dumps(SCHEMA)})
    assert option_faults(project, schema, "depth: 2") == []
    assert option_faults(project, schema, "dept: 2") == [
        (MANIFEST, 8, "in the options of `g`, `dept` is not a known field; did you mean `depth`?")
    ]


def test_a_change_to_the_schemas_file_is_noticed(project):
    project.write({"schema.json": json.dumps(SCHEMA)})
    assert option_faults(project, "schema.json", "depth: 2") == []
    project.write({"schema.json": '{"required": ["width"]}'})
    assert "`width` is required" in option_faults(project, "schema.json", "depth: 2")[0][2]


@pytest.mark.parametrize(
    ("schema", "where", "said"),
    [
        ({"type": "integr"}, (MANIFEST, 6), "at `type`"),
        ({"$ref": "other.json"}, (MANIFEST, 6), "self-contained"),
        ("list.json", (MANIFEST, 6), "not an object"),
        ("gone.json", (MANIFEST, 6), "not a file in the project"),
        ("../outside.json", (MANIFEST, 6), "not a file in the project"),
        ("broken.json", ("broken.json", 2), "not valid JSON"),
    ],
)
def test_an_unusable_schema_is_refused(project, schema, where, said):
    project.write({"broken.json": "{\n,}", "list.json": "[]", "../outside.json": "{}"})
    ((path, line, message),) = option_faults(project, schema, "depth: 2")
    assert ((path, line), said in message) == (where, True)
