import shutil

import pytest

from tests.support.projects import ScratchProject
from tests.web.node import lend_packages, new_project


@pytest.fixture(scope="session")
def _with_app(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("with_app"), "blank")
    project.succeed("add", "app", "board")
    project.succeed("add", "tool", "greet", "--ui", "board")
    return project.root


@pytest.fixture
def with_app(_with_app, tmp_path):
    """A blank project whose `greet` has the App `board`, which is not built yet."""
    root = lend_packages(tmp_path) / "harbour"
    shutil.copytree(_with_app, root, ignore=shutil.ignore_patterns(".dockyard"))
    shutil.rmtree(root / "harbour/ui", ignore_errors=True)
    return ScratchProject(root)
