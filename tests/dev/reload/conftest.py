from tests.dev.inspector.conftest import browser, visit  # noqa: F401
