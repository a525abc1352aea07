"""A value that the server's validator takes, and the official client's does not."""

import pytest

from tests.support.projects import harbour

CONTRACTS = r"""
    from pydantic import BaseModel, Field

    class Mark(BaseModel):
        sign: str = Field(json_schema_extra={"pattern": r"^\D$"})
"""
HANDLERS = """
    from harbour.contracts import Mark

    def mark() -> Mark:
        return Mark(sign="\u0663")
"""
TEST = """
    from harbour.generated import app

    def test_mark(dockyard_client):
        dockyard_client(app).call("mark")
"""


@pytest.fixture
def marked(project):
    harbour(project.root, {"mark": (None, "Mark")}, CONTRACTS, HANDLERS)
    project.replace(
        "dockyard.app.yaml", '"name": "mark"', '"name": "mark", "annotations": {"read_only": true}'
    )
    project.succeed("generate")
    return project


def test_validate_refuses_it_in_a_fixture(marked):
    marked.write({"fixtures/mark/happy.json": '{"output_override": {"sign": "\u0663"}}'})
    (found,) = marked.blockers("validate")
    assert found["code"] == "fixtures/invalid"
    assert "`output_override.sign` must be a string that matches" in found["message"]


def test_jsonschema_is_loaded_only_for_a_new_fixture_of_the_users(marked):
    def loads_it(*arguments):
        said = marked.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        return " jsonschema\n" in said

    assert not loads_it("generate", "--no-cache")
    marked.write({"fixtures/mark/happy.json": "{}"})
    assert loads_it("validate")
    assert not loads_it("validate")


def test_the_gate_and_the_test_kit_refuse_it_in_an_answer(marked):
    marked.write({"fixtures/mark/happy.json": "{}", "tests/test_mark.py": TEST})
    said = marked.run("test").stdout
    assert "A client would refuse the result of `mark`: `sign`" in said
    assert "fails its output schema: `sign`" in said
