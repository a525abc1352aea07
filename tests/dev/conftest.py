from tests.inspector.conftest import browser, visit  # noqa: F401
