"""Whatever a project's files hold, a run ends in diagnostics and the user's files are kept."""

import json
import shutil

import pytest
import yaml

from dockyard.base.project import Project
from dockyard.dev.inspector.workspace import Workspace
from dockyard.replay import generate, validate
from tests.fuzz.mutations import damaged_bytes, damaged_json, damaged_tree, findings_of, fuzz
from tests.support.programs import REPOSITORY, need
from tests.support.projects import harbour

CONTRACTS = """
from typing import Any, Literal
from pydantic import BaseModel

class Sail(BaseModel):
    kind: Literal["sail"]
    masts: int = 1

class Tug(BaseModel):
    kind: Literal["tug"]
    tows: list["Sail | Tug"] = []
    notes: dict[str, Any] = {}
    speed: float | None = None
"""
HANDLERS = (
    "from harbour.contracts import Tug\n\ndef tow(request: Tug) -> Tug:\n    return request\n"
)
TUG = {"kind": "tug", "tows": [{"kind": "sail", "masts": 2}], "notes": {"a": [1]}, "speed": 1.5}
FIXTURE = {"description": "A tow.", "input": TUG, "output_override": TUG, "delay_ms": 1}
RESPONSE = {
    "protocol": 1,
    "files": [{"path": "a.txt", "content": "A"}, {"path": "b/c.txt", "content": "C"}],
    "diagnostics": [
        {"code": "a/b", "severity": "warning", "message": "M", "hint": "H"}
        | {"path": "harbour/contracts.py", "line": 2, "column": 3}
    ],
}
PATHS = ["mine.txt", "MINE.txt", "b", "a.txt/x", "../harbour/handlers.py", "dockyard.lock", "nul"]


@pytest.fixture
def tugs(project):
    harbour(project.root, {"tow": ("Tug", "Tug")}, CONTRACTS, HANDLERS)
    project.write({"out/mine.txt": "Mine", "fixtures/tow/empty.json": json.dumps(FIXTURE)})
    project.own, project.found = project.files(), Project(project.root.resolve())
    findings_of(generate, project.found)
    return project


def blockers(step, project):
    return [found for found in findings_of(step, project.found) if found.severity == "blocker"]


def restore(project, files):
    for path in project.files().keys() - files.keys():
        (project.root / path).unlink()
    project.write(files)


@fuzz(60)
def test_generate_mends_a_damaged_lock(tugs, random):
    sound = tugs.files()
    tokens = [b"\t", b"format 1\n", b"format 2\n", b"out/mine.txt", b"harbour/handlers.py", b"=\n"]
    tugs.write({"dockyard.lock": damaged_bytes(random, sound["dockyard.lock"], tokens)})

    said = blockers(validate, tugs)
    refused = [found.code for found in blockers(generate, tugs)]

    after = tugs.files()
    restore(tugs, sound)
    assert all(found.path for found in said)
    assert refused in ([], ["project/newer"])
    assert after | {"dockyard.lock": sound["dockyard.lock"]} == sound


@fuzz(60)
def test_generate_mends_any_damaged_file_of_its_own(tugs, random):
    sound = tugs.files()
    path = random.choice(sorted(sound.keys() - tugs.own.keys() - {"dockyard.lock"}))
    if path.endswith(".json"):
        tugs.write({path: damaged_json(random, json.loads(sound[path]), ['"#"', '"#/$defs/Tug"'])})
    else:
        tugs.write({path: damaged_bytes(random, sound[path])})
    is_same = tugs.files()[path].replace(b"\r\n", b"\n") == sound[path]
    try:
        assert is_same or path in [found.path for found in blockers(validate, tugs)]
        assert blockers(generate, tugs) == []
        assert is_same or tugs.files() == sound
    finally:
        restore(tugs, sound)


@fuzz(120)
def test_validate_and_the_inspector_agree_on_a_damaged_fixture(tugs, random):
    path = "fixtures/tow/empty.json"
    tugs.write({path: damaged_json(random, FIXTURE)})

    said = blockers(validate, tugs)
    [fixture] = (each for each in Workspace(tugs.found).fixtures("tow") if each.path == path)

    assert all((found.code, found.path) == ("fixtures/invalid", path) for found in said)
    assert all(found.line for found in said)
    assert said or not fixture.fault
    assert fixture.fault or not any("not valid JSON" in found.message for found in said)
    json.dumps(fixture.content, allow_nan=False, ensure_ascii=False).encode()


@fuzz(60)
def test_a_damaged_response_writes_only_inside_its_folder(tugs, random):
    sound = tugs.files()
    entry = {"name": "echo", "out": "out", "command": [need("cat"), "response.json"]}
    tugs.append("dockyard.app.yaml", f"generators: [{json.dumps(entry)}]\n")
    tugs.write({"response.json": damaged_json(random, RESPONSE, [*map(json.dumps, PATHS)])})
    before = tugs.files()
    try:
        is_refused = bool(blockers(generate, tugs))
        changed = {path for path, _ in tugs.files().items() ^ before.items()}
        assert not (is_refused and changed)
        assert all(path.startswith("out/") for path in changed - {"dockyard.lock"})
        assert "out/mine.txt" not in changed
        assert is_refused or blockers(validate, tugs) == []
    finally:
        shutil.rmtree(tugs.root / "out")
        restore(tugs, sound)


@fuzz(40)
def test_a_manifest_with_awkward_values_generates_or_is_refused(project, random):
    golden = REPOSITORY / "golden/emits-everything/project"
    for path in project.root.iterdir():
        if path.name != ".dockyard":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(golden, project.root, dirs_exist_ok=True)
    declared = yaml.safe_load(project.read("dockyard.app.yaml"))
    texts = ["a\0", "a\r", "'''", '"""', "\\", "*/", "{x}", "class", "é", "a.b", "a b", "x" * 300]
    project.write({"dockyard.app.yaml": damaged_tree(random, declared, [*map(json.dumps, texts)])})
    before, project.found = project.files(), Project(project.root.resolve())

    if said := blockers(generate, project):
        assert all(found.path for found in said)
        assert project.files() == before
    else:
        assert not [found for found in blockers(validate, project) if "drift/" in found.code]
        for path, content in project.files().items():
            if path.endswith(".py"):
                compile(content, path, "exec")
