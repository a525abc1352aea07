"""`dockyard breaking` against real repositories."""

import json
import re
import shutil

import pytest

from tests.support.programs import REPOSITORY
from tests.support.projects import ScratchProject

DESCRIPTOR = "harbour/generated/descriptor.json"
SCHEMA = "harbour/generated/schemas/find_berth.input.json"
MANIFEST = """
name: harbour
version: 1.0.0
tools:
  - {name: find_berth, input: harbour.contracts.FindBerthInput}
"""
CONTRACTS = """
from pydantic import BaseModel, Field


class FindBerthInput(BaseModel):
    draught: float
"""


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    project = ScratchProject(tmp_path_factory.mktemp("generated"))
    files = {"dockyard.app.yaml": MANIFEST, "harbour/contracts.py": CONTRACTS}
    project.write(files | {"harbour/__init__.py": "", ".gitignore": ".dockyard/\n"})
    project.succeed("generate")
    return project.root


@pytest.fixture
def harbour(project, generated):
    shutil.copytree(generated, project.root, dirs_exist_ok=True)
    return project


def narrow(project, path="harbour/contracts.py"):
    project.replace(path, "draught: float", "draught: float = Field(le=12)")


def outcome(project, ref="main", **options):
    """The exit code, the codes of the findings, and all that they say."""
    finished = project.run("breaking", f"--against={ref}", "--format", "json", **options)
    found = json.loads(finished.stdout)["diagnostics"]
    words = " ".join(f"{each['message']} {each['hint']}" for each in found)
    return finished.returncode, [each["code"] for each in found], words


def test_the_example_in_the_manual(harbour, commit):
    commit(harbour.root)
    assert outcome(harbour)[:2] == (0, [])

    narrow(harbour)
    before = harbour.files()
    finished = harbour.run("breaking", "--against", "main")
    manual = (REPOSITORY / "docs" / "breaking-changes.md").read_text(encoding="utf-8")
    assert finished.returncode == 1
    assert re.search("^harbour/contracts.py:.*", manual, re.MULTILINE)[0] in finished.stdout
    assert harbour.files() == before


def test_warnings_alone_pass(harbour, commit):
    descriptor = harbour.json(DESCRIPTOR)
    descriptor["tools"][0]["annotations"] = {"destructive": False}
    commit(harbour.write({DESCRIPTOR: json.dumps(descriptor)}).root)
    assert outcome(harbour)[:2] == (0, ["breaking/annotation-weakened"])


def test_old_code_is_not_run_and_new_faults_are_reported(harbour, commit):
    commit(harbour.write({"harbour/contracts.py": "raise SystemExit(3)\n"}).root)
    assert outcome(harbour)[:2] == (1, ["contract/import-failed"])
    assert outcome(harbour.write({"harbour/contracts.py": CONTRACTS}))[:2] == (0, [])


def test_a_project_among_others_in_one_repository(tmp_path, generated, commit):
    first, second = (
        ScratchProject(shutil.copytree(generated, tmp_path / "services" / name))
        for name in ("größe one", "two")
    )
    narrow(first)
    first.succeed("generate")
    commit(tmp_path)
    narrow(second)
    assert outcome(first)[:2] == (0, [])
    [found] = ScratchProject(tmp_path).diagnostics(
        "breaking", "--against", "main", "--dir", second.root
    )
    assert (found["code"], found["line"]) == ("breaking/input-narrowed", 5)

    copy = ScratchProject(shutil.copytree(second.root, tmp_path / "copy"))
    assert outcome(copy)[:2] == (0, ["breaking/no-baseline"])
    shutil.rmtree(second.root)
    assert outcome(copy)[:2] == (1, ["breaking/input-narrowed"])


def test_a_package_that_was_renamed_and_moved_under_src(harbour, commit):
    commit(harbour.root)
    (harbour.root / "src").mkdir()
    (harbour.root / "harbour").rename(harbour.root / "src" / "port")
    harbour.write({"dockyard.app.yaml": MANIFEST.replace("harbour", "port")})
    assert outcome(harbour)[:2] == (0, [])
    narrow(harbour, "src/port/contracts.py")
    assert outcome(harbour)[:2] == (1, ["breaking/input-narrowed"])


@pytest.mark.parametrize("setting", ["out: published", "enabled: false"])
def test_schemas_that_were_kept_elsewhere(harbour, commit, setting):
    harbour.append("dockyard.app.yaml", f"generators: [{{name: jsonschema, {setting}}}]\n")
    harbour.succeed("generate")
    commit(harbour.root)
    narrow(harbour.write({"dockyard.app.yaml": MANIFEST}))
    assert outcome(harbour)[:2] == (1, ["breaking/input-narrowed"])


def test_without_the_python_generator(harbour, commit):
    commit(harbour.root)
    harbour.append("dockyard.app.yaml", "generators: [{name: python, enabled: false}]\n")
    assert outcome(harbour)[:2] == (2, ["breaking/unreadable"])


def test_a_ref_from_before_the_project(harbour, git, commit):
    git(harbour.root, "init", "--initial-branch", "main")
    git(harbour.root, "commit", "--allow-empty", "--message", "Start")
    git(harbour.root, "tag", "--annotate", "v0", "--message", "Nothing yet")
    commit(harbour.root)
    for ref in ("v0", "main~1", ":/Start"):
        assert outcome(harbour, ref)[:2] == (0, ["breaking/no-baseline"])


@pytest.mark.parametrize(
    "ref", ["nowhere", "--output=x", "", "^main", "main..main", "main:harbour"]
)
def test_what_names_no_commit(harbour, commit, ref):
    commit(harbour.root)
    code, codes, words = outcome(harbour, ref)
    assert (code, codes) == (2, ["breaking/unknown-ref"])
    assert f"`{ref}`" in words


def test_a_shallow_clone(harbour, git, commit, tmp_path):
    commit(harbour.root)
    commit(harbour.root)
    git(tmp_path, "clone", "--depth", "1", harbour.root.as_uri(), "shallow")
    code, codes, words = outcome(ScratchProject(tmp_path / "shallow"), "main~1")
    assert (code, codes) == (2, ["breaking/unknown-ref"])
    assert "fetch-depth: 0" in words


def test_without_a_repository_or_without_git(harbour, tmp_path, commit):
    outside = {"GIT_CEILING_DIRECTORIES": str(tmp_path)}
    assert outcome(harbour, env=outside)[:2] == (2, ["breaking/no-git"])
    commit(harbour.root)
    assert outcome(harbour, env={"PATH": str(tmp_path)})[:2] == (2, ["breaking/no-git"])


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        (DESCRIPTOR, None, "Commit the generated files"),
        (DESCRIPTOR, "<<<<<<< HEAD", "is not JSON"),
        (DESCRIPTOR, '{"format": 2}', "Upgrade Dockyard"),
        (DESCRIPTOR, '{"format": 1, "name": "harbour", "tools": [3]}', "`tools[0]` must be"),
        (SCHEMA, None, f"`{SCHEMA}` is missing"),
        (SCHEMA, '{"multipleOf": NaN}', "is not JSON"),
        (SCHEMA, r'{"const": "\ud800"}', "is not JSON"),
        (SCHEMA, "[]", "is not a JSON object"),
        (SCHEMA, '{"properties": 3}', "is not valid JSON Schema"),
    ],
)
def test_generated_files_that_cannot_be_used(harbour, commit, path, content, said):
    (harbour.root / path).unlink()
    commit(harbour.write({path: content} if content else {}).root)
    code, codes, words = outcome(harbour)
    assert (code, codes) == (2, ["breaking/unreadable"])
    assert said in words


def test_in_a_hook_of_a_linked_worktree(harbour, generated, tmp_path, git, commit):
    shutil.copytree(generated, harbour.root / "examples" / "q")
    narrow(harbour)
    harbour.succeed("generate")
    commit(harbour.root)
    git(harbour.root, "worktree", "add", tmp_path / "linked")
    inner = ScratchProject(tmp_path / "linked" / "examples" / "q")
    narrow(inner)
    in_hook = {"GIT_DIR": str(harbour.root / ".git" / "worktrees" / "linked")}
    assert outcome(inner, env=in_hook)[:2] == (1, ["breaking/input-narrowed"])


def test_limits_that_an_older_ref_did_not_state_are_not_compared(harbour, commit):
    harbour.replace("harbour/contracts.py", "Field\n", "HttpUrl\n")
    harbour.append("harbour/contracts.py", "    site: HttpUrl\n")
    harbour.succeed("generate")
    schema, descriptor = harbour.json(SCHEMA), harbour.json(DESCRIPTOR)
    del schema["properties"]["site"]["x-schemes"]
    commit(harbour.write({SCHEMA: json.dumps(schema)}).root)
    assert outcome(harbour)[:2] == (1, ["breaking/input-narrowed"])
    del descriptor["states_limits"]
    commit(harbour.write({DESCRIPTOR: json.dumps(descriptor)}).root)
    assert outcome(harbour)[:2] == (0, [])


def test_an_accepted_break_excuses_only_itself_and_only_once(harbour, commit):
    commit(harbour.root)
    narrow(harbour)
    harbour.replace("dockyard.app.yaml", "1.0.0", "2.0.0")
    assert outcome(harbour)[0] == 1
    assert harbour.run("breaking", "--against", "main", "--accept", " ").returncode == 2
    for _ in range(2):
        harbour.succeed("breaking", "--against", "main", "--accept", "Shallow: 12 m # at most")
    assert harbour.read("dockyard.app.yaml").count("path: input.draught") == 1
    harbour.replace("harbour/contracts.py", "le=12", "le=12, description='Reworded.'")
    assert outcome(harbour)[:2] == (0, [])
    harbour.replace("harbour/contracts.py", "le=12", "le=1")
    assert outcome(harbour)[:2] == (1, ["breaking/input-narrowed"])

    commit(harbour.write({"harbour/contracts.py": CONTRACTS}).root)
    narrow(harbour)
    harbour.replace("dockyard.app.yaml", "Shallow", "Reworded")
    assert outcome(harbour)[:2] == (1, ["breaking/input-narrowed"])
    harbour.succeed("breaking", "--against", "main", "--accept", "Shallow: 12 m # at most")
    assert outcome(harbour)[:2] == (0, [])


def test_against_a_saved_list_of_tools(harbour):
    schema = {
        "type": "object",
        "properties": {"draught": {"$ref": "#/definitions/Metres"}},
        "required": ["draught"],
        "additionalProperties": False,
        "definitions": {"Metres": {"type": "number"}},
    }
    listed = {"tools": [{"name": "find_berth", "inputSchema": schema, "outputSchema": None}]}
    harbour.write({"old.json": json.dumps({"jsonrpc": "2.0", "id": 1, "result": listed})})
    assert outcome(harbour, "old.json")[:2] == (0, [])
    narrow(harbour)
    assert outcome(harbour, "old.json")[:2] == (1, ["breaking/input-narrowed"])
    harbour.succeed("breaking", "--against", "old.json", "--accept", "Shallow.")
    assert outcome(harbour, "old.json")[:2] == (0, [])

    harbour.write({"old.json": b"\xef\xbb\xbf" + json.dumps(listed).encode()})
    assert outcome(harbour, "old.json")[:2] == (1, ["breaking/input-narrowed"])
    retired = {"name": "ping", "description": "Deprecated: Use greet.", "inputSchema": schema}
    harbour.write({"old.json": json.dumps({"tools": [retired]})})
    assert outcome(harbour, "old.json")[:2] == (0, ["breaking/deprecated-removed"])
    for unusable in ([], {"tools": [{"name": "a"}]}, listed | {"nextCursor": "2"}):
        harbour.write({"old.json": json.dumps(unusable)})
        assert outcome(harbour, "old.json")[:2] == (2, ["breaking/unreadable"])
