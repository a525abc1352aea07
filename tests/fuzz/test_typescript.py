"""The cross-check reads what is on disk, which anyone may have edited."""

import json

import pytest

from dockyard.checks.crosscheck import ToolSchemas, cross_check
from tests.checks.crosscheck.test_mutations import CONTRACTS, MANIFEST
from tests.fuzz.mutations import damaged_bytes, damaged_tree, fuzz
from tests.support.projects import ScratchProject

TYPESCRIPT = [
    *(b"Tools", b"Vessel", b"keyof ", b"typeof ", b"never", b" extends ", b"readonly ", b"this"),
    *(b"[]", b"()", b"<>", b"<T>", b"...", b"=>", b"?", b" | ", b" & ", b"-", b"1n", b"`${a}`"),
    *(b"Partial<", b"Record<", b"[k in A]", b"\\u{110000}", b"type A = A;", b"export {};", b"@a "),
    *(b"(" * 2000, b"{a:" * 2000, b"[]" * 2000, b" | Vessel" * 500, b" & Vessel" * 500),
]
KEYWORDS = ["type", "enum", "const", "items", "prefixItems", "anyOf", "allOf", "oneOf", "required"]
KEYWORDS += ["properties", "$ref", "$defs", "#", "#/$defs/Vessel"]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    project = ScratchProject(tmp_path_factory.mktemp("typescript"))
    files = {"dockyard.app.yaml": MANIFEST, "harbour/contracts.py": CONTRACTS}
    project.write(files).succeed("generate")
    schemas = {
        path.stem: json.loads(path.read_bytes())
        for path in project.root.glob("harbour/generated/schemas/*.json")
    }
    return project.read("web/src/generated/contracts.ts").encode(), schemas


def check(typescript, schemas):
    tools = {
        name: ToolSchemas(schemas[f"{name}.input"], schemas.get(f"{name}.output"))
        for name in ("book", "fleet.list", "tow")
    }
    for found in cross_check(typescript, "contracts.ts", tools):
        assert found.code in ("drift/typescript-mismatch", "drift/typescript-unreadable")
        assert 1 <= found.line <= len(typescript.splitlines()) + 1


@fuzz(300)
def test_damaged_typescript_gives_located_findings(generated, random):
    typescript, schemas = generated
    check(damaged_bytes(random, typescript, TYPESCRIPT), schemas)


@fuzz(200)
def test_a_damaged_schema_gives_located_findings(generated, random):
    typescript, schemas = generated
    name = random.choice(sorted(schemas))
    try:
        schema = json.loads(damaged_tree(random, schemas[name], [*map(json.dumps, KEYWORDS)]))
    except (ValueError, RecursionError):
        return
    check(typescript, schemas | {name: schema if isinstance(schema, dict) else {}})
