"""A team's life with a project, in real git, under the workflow that `dockyard new` writes."""

import os
import subprocess
import sys

import pytest
import yaml

from tests.support.projects import ScratchProject, dockyard

MANIFEST = "dockyard.app.yaml"


class Team:
    def __init__(self, top, git):
        self.top, self.project = top, ScratchProject(top / "services" / "harbour")
        self.git = lambda *arguments: git(top, *arguments)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change the project")

    def branch(self, name):
        self.git("switch", "--create", name, "main")

    def add_tool(self, name):
        self.project.succeed("add", "tool", name, "--description", f"Do {name}.")
        stub = f'raise NotImplementedError("{name}")'
        body = f"return {name.title()}Output(result=request.query)"
        self.project.replace(f"harbour/handlers/{name}.py", stub, body)

    def check(self):
        """Run the workflow's commands as for a pull request. Returns whether all passed."""
        self.git("update-ref", "refs/remotes/origin/main", "main")
        workflow = self.top / ".github" / "workflows" / "services-harbour.yml"
        steps = yaml.safe_load(workflow.read_text(encoding="utf-8"))["jobs"]["check"]["steps"]
        commands = [s["run"] for s in steps if s.get("run", "").startswith(("dockyard", "pytest"))]
        assert len(commands) == 3
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        finished = subprocess.run(
            " && ".join(commands),
            shell=True,
            cwd=self.top,
            env=os.environ | {"PATH": path, "GITHUB_BASE_REF": "main"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.said = finished.stdout + finished.stderr
        return finished.returncode == 0

    def merge(self, name):
        self.git("switch", "main")
        self.git("merge", "--no-edit", name)

    def land(self, name):
        self.project.succeed("generate")
        self.commit()
        assert self.check(), self.said
        self.merge(name)


def test_branches_a_rename_a_deprecation_a_removal_and_an_accepted_break(tmp_path, git):
    git(tmp_path, "init", "--initial-branch", "main")
    assert dockyard("new", "harbour", "--dir", "services", cwd=tmp_path).returncode == 0
    team = Team(tmp_path, git)
    project = team.project
    for name in ("contracts", "handlers"):
        (project.root / "harbour" / name).mkdir()
        (project.root / f"harbour/{name}.py").rename(project.root / f"harbour/{name}/__init__.py")
    project.write({"tools/more.yaml": "tools: []\n"})
    project.append(MANIFEST, "include: [tools/*.yaml]\ngenerators: [{name: docs}]\n")
    project.succeed("generate")
    team.commit()

    # Two new tools conflict only in what one `generate` mends.
    for name in ("moor", "sail"):
        team.branch(name)
        team.add_tool(name)
        team.commit()
    team.merge("moor")
    with pytest.raises(subprocess.CalledProcessError):
        team.merge("sail")
    project.succeed("generate")
    assert not [path for path, content in project.files().items() if b"<<<<<<<" in content]
    team.commit()
    assert team.check(), team.said

    # Edits to neighbouring tools do not conflict at all.
    for name in ("moor", "sail"):
        team.branch(f"edit-{name}")
        contracts = f"harbour/contracts/{name}.py"
        project.replace(f"tools/{name}.yaml", f"Do {name}.", f"Really do {name}.")
        project.replace(contracts, "    query: str", "    times: int = 1\n    query: str")
        nested = (
            f"class {name.title()}Note(BaseModel):\n    text: str\n\n\nclass {name.title()}Output"
        )
        project.replace(contracts, f"class {name.title()}Output", nested)
        project.append(contracts, f"    note: {name.title()}Note | None = None\n")
        project.succeed("generate")
        team.commit()
    team.merge("edit-moor")
    team.merge("edit-sail")
    assert team.check(), team.said

    team.branch("rename")
    project.replace("tools/moor.yaml", "name: moor", "name: dock")
    assert "a test still calls it" in project.succeed("generate").stdout
    project.replace("tests/test_moor.py", '"moor"', '"dock"')
    assert not team.check()
    assert "formerly: [moor]" in team.said
    project.append("tools/moor.yaml", "    formerly: [moor]\n")
    project.replace(
        "tests/test_moor.py",
        "    assert",
        '        assert not client.call("moor", arguments).is_error\n    assert',
    )
    team.land("rename")

    team.branch("deprecate")
    project.append("tools/sail.yaml", "    deprecated: Use dock.\n")
    project.replace("harbour/contracts/moor.py", "int = 1", "int = Field(1, deprecated=True)")
    project.replace("harbour/contracts/moor.py", "import BaseModel", "import BaseModel, Field")
    team.land("deprecate")
    assert "@deprecated Use dock." in project.read("web/src/generated/contracts.ts")
    assert "**Deprecated:** Use dock." in project.read("docs/api/index.md")
    assert "Deprecated: Use dock." in project.read("harbour/generated/descriptor.json")

    team.branch("remove")
    (project.root / "tools/sail.yaml").unlink()
    assert "its handler is left" in project.succeed("generate").stdout
    (project.root / "tests/test_sail.py").unlink()
    project.replace("harbour/contracts/moor.py", "    times: int = Field(1, deprecated=True)\n", "")
    team.land("remove")
    assert team.said.count("breaking/deprecated-removed") == 2

    team.branch("narrow")
    project.replace("harbour/contracts/moor.py", "query: str", "query: str = Field(max_length=99)")
    project.succeed("generate")
    assert not team.check()
    assert "file=services/harbour/harbour/contracts/moor.py" in team.said
    project.succeed("breaking", "--against", "main", "--accept", "Longer ones never matched.")
    team.land("narrow")
