import os
import subprocess

import pytest

from tests.support.programs import need


@pytest.fixture(scope="session")
def git():
    """Runs git in a folder, whatever the settings of the person who runs the tests."""
    program = need("git")
    isolated = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]

    def run(folder, *arguments):
        command = [program, *identity, *map(str, arguments)]
        subprocess.run(
            command, cwd=folder, env=os.environ | isolated, check=True, capture_output=True
        )

    return run


@pytest.fixture(scope="session")
def commit(git):
    """Commits all of a folder to `main`, making it a repository if it is none."""

    def run(folder):
        git(folder, "init", "--initial-branch", "main")
        git(folder, "add", "--all")
        git(folder, "commit", "--allow-empty", "--message", "Change the project")

    return run
