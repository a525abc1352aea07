from pathlib import Path

import pytest

from tests.browser.conftest import browser  # noqa: F401
from tests.dev.inspector.harness import Launched, Operator
from tests.runtime.servers import generated_copy


@pytest.fixture
def visit(browser):  # noqa: F811
    """`visit(url)` gives an operator. An exception that the page leaves uncaught fails the test."""
    operators = []

    def open_page(url):
        operators.append(Operator(context.new_page(), url))
        return operators[-1]

    with browser.new_context(viewport={"width": 1440, "height": 1000}, locale="en-US") as context:
        yield open_page
    assert [error for operator in operators for error in operator.errors] == []


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    """`dockyard dev` on a copy of project/. A test that edits it puts it back."""
    source = Path(__file__).with_name("project")
    other = (source / "card.html").read_text(encoding="utf-8").replace("Note", "Other note")
    root = tmp_path_factory.mktemp("dev") / "harbour"
    project = generated_copy(source, root, files={"other.html": other})
    env = {"DOCKYARD_DRAIN_SECONDS": "3"}
    with Launched(project.root, "dev", "--addr", "127.0.0.1:0", env=env) as launched:
        launched.project = project
        yield launched
