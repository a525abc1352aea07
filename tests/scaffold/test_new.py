import tomllib

import pytest
import yaml

from dockyard.scaffold.origin import source_url
from tests.support.projects import ScratchProject


def test_a_new_project_is_green_and_clean(blank):
    assert blank.succeed("validate", "--strict").stdout == "Valid.\n"
    assert (
        blank.python("pytest", "-q", "-p", "no:cacheprovider")[1]
        .splitlines()[-1]
        .startswith("2 passed")
    )
    assert blank.python("ruff", "check", "--no-cache")[0] == 0
    assert blank.python("ruff", "format", "--check", "--no-cache")[0] == 0


def test_it_has_a_workflow_and_names_dockyard_by_its_source(blank):
    steps = yaml.safe_load(blank.read(".github/workflows/ci.yml"))["jobs"]["check"]["steps"]
    assert {"run": "dockyard validate --format github"} in steps
    dependencies = tomllib.loads(blank.read("pyproject.toml"))["project"]["dependencies"]
    assert dependencies[0].startswith("dockyard @ file://")


def test_the_editor_is_pointed_at_a_schema_that_generate_restores(blank):
    blank.succeed("generate")
    path = blank.read("dockyard.app.yaml").splitlines()[0].partition("$schema=")[2]
    assert blank.json(path)["title"] == "Dockyard manifest"


@pytest.mark.parametrize(
    ("name", "package"), [("tide-tables", "tide_tables"), ("no", "no"), ("app", "app")]
)
def test_names(project, name, package):
    project.succeed("new", name, "--dir", "deep/down")
    created = ScratchProject(project.root / "deep/down" / name)
    assert created.json(f"{package}/generated/descriptor.json")["name"] == name
    assert "Hello, Ana!" in created.succeed("call", "greet", '{"name": "Ana"}').stdout


def test_here_keeps_what_a_fresh_repository_has(project):
    project.write({"README.md": "Mine\n"}).succeed("new", "harbour", "--here", "--no-postgen")
    assert project.read("README.md") == "Mine\n"
    assert (project.root / "harbour/handlers.py").exists()
    assert not (project.root / "dockyard.lock").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("taken", "`taken` already exists"),
        ("harbour --here", "`pyproject.toml` already exists"),
        ("../up", "lowercase letters"),
        ("Harbour", "lowercase letters"),
        ("class", "cannot be the package's name"),
        ("json", "cannot be the package's name"),
        ("harbour --template blnak", "Did you mean `blank`?"),
        ("harbour --dir pyproject.toml", "[project/io]"),
    ],
)
def test_a_refusal_changes_nothing(project, arguments, said):
    before = project.write({"taken/notes.txt": "Mine", "pyproject.toml": ""}).files()
    finished = project.run("new", *arguments.split())
    assert (finished.returncode, project.files()) == (2, before)
    assert said in finished.stderr


@pytest.mark.parametrize(
    ("recorded", "url"),
    [
        ({"url": "file:///wheels/dockyard.whl", "archive_info": {}}, "file:///wheels/dockyard.whl"),
        (
            {"url": "https://me:secret@files.example/d.whl?token=secret"},
            "https://files.example/d.whl",
        ),
        (
            {
                "url": "https://secret@git.example/d.git",
                "vcs_info": {"vcs": "git", "commit_id": "abc"},
            },
            "git+https://git.example/d.git@abc",
        ),
        (
            {
                "url": "ssh://git@git.example/d",
                "vcs_info": {"vcs": "git", "commit_id": "abc"},
                "subdirectory": "py",
            },
            "git+ssh://git@git.example/d@abc#subdirectory=py",
        ),
    ],
)
def test_the_source_is_pinned_and_has_no_credentials(recorded, url):
    assert source_url(recorded) == url
