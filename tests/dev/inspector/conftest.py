import pytest

from tests.browser.conftest import browser  # noqa: F401
from tests.dev.inspector.harness import Operator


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
