"""The bridge and the UI kit, under their own tools."""

from tests.support.programs import REPOSITORY
from tests.web.node import run_package, svelte_check

WEB = REPOSITORY / "web"


def test_they_pass_svelte_check():
    assert svelte_check(WEB) == []


def test_they_pass_their_specs():
    finished = run_package("vitest", "run", cwd=WEB)

    assert finished.returncode == 0, finished.stdout
