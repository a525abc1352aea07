import subprocess
import sys
from importlib import import_module

import pytest

from dockyard import Principal
from dockyard.testing import DECLINE, Client, ProtocolError
from tests.support.programs import REPOSITORY
from tests.support.projects import ScratchProject

EXAMPLES = REPOSITORY / "docs" / "examples"
TIDES = {"url": "https://example.com/tides", "title": "Tide tables", "tags": ["sea"]}


@pytest.fixture
def load(monkeypatch):
    def load(folder, package):
        monkeypatch.syspath_prepend(EXAMPLES / folder)
        return import_module(f"{package}.generated").app

    return load


@pytest.mark.parametrize("folder", ["bookmarks", "prompts", "protected"])
def test_the_example_is_valid_and_up_to_date(folder):
    ScratchProject(EXAMPLES / folder).succeed("validate", "--strict")


def test_bookmarks(load, era):
    with Client(load("bookmarks", "bookmarks"), protocol=era) as client:
        assert [client.call("save_bookmark", TIDES).output.replaced for _ in "12"] == [False, True]
        client.call("save_bookmark", {"url": "https://example.com/knots", "title": "Knots"})
        assert client.call("search_bookmarks", {"words": "TIDE"}).data["bookmarks"] == [TIDES]
        assert client.call("search_bookmarks", {"tag": "sea"}).output.total == 1

        link = {"url": TIDES["url"]}
        assert client.call("delete_bookmark", link, answers={"consent": DECLINE}).is_error
        assert "Tide tables" in client.read_resource("bookmarks://all")
        client.call("delete_bookmark", link, answers={"consent": {"delete": True}})
        assert client.read_resource("bookmarks://all") == "- Knots: <https://example.com/knots>\n"


def test_prompts(load, era):
    with Client(load("prompts", "reviews"), protocol=era) as client:
        assert client.complete("review_code", "language", "Py") == ["python"]
        checklist, _, code = client.get_prompt("review_code", {"code": "1/0", "language": "python"})
        embedded = checklist["content"]["resource"]
        assert client.read_resource(embedded["uri"]) == embedded["text"]
        assert code["content"]["text"] == "1/0"
        assert (
            "+1" in client.get_prompt("write_commit_message", {"diff": "+1"})[0]["content"]["text"]
        )
        with pytest.raises(ProtocolError, match="There are checklists for"):
            client.read_resource("reviews://checklists/cobol")


def test_protected(load):
    app, note = load("protected", "notes"), {"title": "Tides", "text": "High at noon."}
    with Client(app) as anonymous:
        assert anonymous.call("list_notes").text == "Sign in to use notes."
    with Client(app, principal=Principal("ada", frozenset({"notes:read"}))) as reader:
        assert "needs the scopes: notes:write" in reader.call("write_note", note).text
    with Client(app, principal=Principal("ada", frozenset({"notes:write"}))) as writer:
        writer.call("write_note", note)
        assert writer.call("list_notes").data == {"notes": [note]}


def test_the_pytest_fixture_gives_a_running_client(marina, tmp_path):
    (test := tmp_path / "test_greet.py").write_text(
        "from marina.generated import app\n"
        "def test_greet(dockyard_client):\n"
        "    assert dockyard_client(app).call('about').output.state == 'open'\n"
    )
    command = [sys.executable, "-m", "pytest", "-s", "-p", "no:cacheprovider", str(test)]
    finished = subprocess.run(command, cwd=marina, capture_output=True, text=True, check=False)
    assert "1 passed" in finished.stdout, finished.stdout
    assert "the marina has closed" in finished.stderr
