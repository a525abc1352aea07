import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil
import pytest
from playwright.sync_api import expect

from tests.dev.inspector.harness import Launched
from tests.runtime.servers import HttpClient, Process, call, eventually, request
from tests.web.node import lend_packages

HANDLERS = "harbour/handlers.py"
ANYWHERE = ("--addr", "127.0.0.1:0")


class Dev(Process):
    def __init__(self, project):
        # With no PATH, there is no Node either.
        arguments = ("-P", "-m", "dockyard", "dev", "--no-inspector", *ANYWHERE)
        super().__init__(project.root, *arguments, env={"PATH": ""})

    def greet(self, **arguments):
        client = HttpClient(self.said(r"Serving at (\S+),")[1])
        try:
            reply = client.ask(call("greet", {"name": "Ada"} | arguments))
        except httpx2.TransportError:  # The old server was closing that connection.
            return None
        return reply.get("result", {}).get("structuredContent", {}).get("message")


def test_saves_are_served_and_a_broken_one_keeps_the_last_good_server(blank):
    with Dev(blank) as dev:
        # No call comes before this edit, so the handler must have been loaded without one.
        dev.said("Serving at")
        blank.replace(HANDLERS, "-> GreetOutput:", "-> GreetOutput")
        dev.said(r"handlers.py:\d+:\d+: blocker: .*\[handler/syntax\](?s:.*)Keeping the last good")
        assert dev.greet() == "Hello, Ada!"

        blank.replace(HANDLERS, "-> GreetOutput\n", "-> GreetOutput:\n")
        blank.append(HANDLERS, "LIMIT = 1 / 0\n")
        dev.said(r"handlers.py:\d+: blocker: the server did not start: .* ZeroDivisionError")
        assert dev.greet() == "Hello, Ada!"

        blank.replace(HANDLERS, "LIMIT = 1 / 0\n", "")
        for word in ("Howdy", "Salut"):
            # The same size and the same second, which is all that bytecode is keyed by.
            blank.replace(HANDLERS, dev.greet()[:5], word)
            os.utime(blank.root / HANDLERS, (1e9, 1e9))
            eventually(lambda word=word: dev.greet() == f"{word}, Ada!")

        assert dev.greet(title="Dr") is None
        blank.replace("harbour/contracts.py", "    name: str", '    title: str = ""\n    name: str')
        eventually(lambda: dev.greet(title="Dr") == "Salut, Ada!")
        assert "title" in blank.read("web/src/generated/contracts.ts")


def test_a_package_that_is_moved_into_place_is_served(blank, tmp_path):
    blank.write({"harbour/words/__init__.py": "WORD = 'Ahoy'\n", "next/__init__.py": ""})
    blank.append("next/__init__.py", "WORD = 'Avast'\n")
    blank.replace(HANDLERS, "Hello", "{WORD}")
    blank.append(HANDLERS, "from harbour.words import WORD\n")
    (blank.root / "next").rename(tmp_path / "next")
    with Dev(blank) as dev:
        assert dev.greet() == "Ahoy, Ada!"

        (blank.root / "harbour/words").rename(tmp_path / "old")
        (tmp_path / "next").rename(blank.root / "harbour/words")

        eventually(lambda: dev.greet() == "Avast, Ada!")


def test_included_files_are_served_as_they_come_and_go(blank, tmp_path):
    def described():
        client = HttpClient(dev.said(r"Serving at (\S+),")[1])
        with suppress(httpx2.TransportError, KeyError):  # The old server was going.
            reply = client.ask(request("resources/list"))
            return [each["description"] for each in reply["result"]["resources"]]

    entry = "resources: [{{name: {0}, uri: 'a://{0}', file: README.md, description: {1}}}]"
    blank.write(
        {".parts/a.yaml": entry.format("a", "One"), "../next/b.yaml": entry.format("b", "B")}
    )
    blank.write({"more/empty.yaml": ""})
    blank.append("dockyard.app.yaml", "include: [.parts/*.yaml, more/**]\n")
    with Dev(blank) as dev:
        assert described() == ["One"]
        blank.replace(".parts/a.yaml", "One", "Two")
        eventually(lambda: described() == ["Two"])
        (tmp_path / "next").rename(blank.root / "more/next")
        eventually(lambda: described() == ["Two", "B"])
        (blank.root / "more/next").rename(tmp_path / "next")
        eventually(lambda: described() == ["Two"])


def test_a_name_that_is_not_utf_8_does_not_end_the_watch(blank):
    with Dev(blank) as dev:
        dev.said("Serving at")
        blank.write({"caf\udce9.txt": ""})
        assert dev.greet() == "Hello, Ada!"

        blank.replace(HANDLERS, "Hello", "Howdy")

        eventually(lambda: dev.greet() == "Howdy, Ada!")


def test_a_data_file_is_read_again_unless_the_server_writes_it(blank):
    data = """
        from pathlib import Path

        WORD = Path("words.csv").read_text()
        Path("starts.txt").write_text(Path("starts.txt").read_text() + "x")
    """
    blank.write({"words.csv": "Ahoy", "starts.txt": ""})
    blank.replace(HANDLERS, "Hello", "{WORD}")
    blank.append(HANDLERS, data)
    with Dev(blank) as dev:
        assert dev.greet() == "Ahoy, Ada!"
        for word in ("Avast", "Salut"):
            blank.write({"notes.md": word, "words.csv": word})
            eventually(lambda word=word: dev.greet() == f"{word}, Ada!")

        blank.write({"fixtures/greet/happy.json": "{"})
        dev.said("fixtures/invalid")
    assert blank.read("starts.txt") == "xxx"


def test_a_replaced_server_finishes_its_call_and_flushes_its_files(blank):
    slowly = "    open('begun', 'w').close()\n    time.sleep(6)\n    LOG.write('called')\n"
    blank.replace(HANDLERS, "    return", f"{slowly}    return")
    blank.append(HANDLERS, "import time\nLOG = open('audit.log', 'a')\n")
    with Dev(blank) as dev, ThreadPoolExecutor() as pool:
        greeting = pool.submit(dev.greet)
        eventually((blank.root / "begun").exists)

        blank.replace(HANDLERS, "Hello", "Howdy")

        assert greeting.result() == "Hello, Ada!"
        eventually(lambda: blank.read("audit.log") == "called")


def test_a_project_that_starts_broken_is_served_once_it_is_mended(blank):
    blank.replace("dockyard.app.yaml", "tools:", "tols:")
    with Dev(blank) as dev:
        dev.said(r"dockyard.app.yaml:\d+(?s:.*)Waiting for a fix")

        blank.replace("dockyard.app.yaml", "tols:", "tools:")

        assert dev.greet() == "Hello, Ada!"


@pytest.mark.parametrize(("ending", "status"), [("SIGINT", 0), ("SIGKILL", -9)])
def test_no_process_is_left_behind(blank, ending, status):
    sleeper = "import subprocess, sys\nsubprocess.Popen([sys.executable, '-c', "
    blank.append(HANDLERS, sleeper + "'import time; time.sleep(600)'])\n")
    with Dev(blank) as dev:
        assert dev.greet() == "Hello, Ada!"
        parent = psutil.Process(dev.process.pid)
        # The server, what it started, and the spare.
        family = eventually(lambda: len(found := parent.children(recursive=True)) == 3 and found)

        dev.process.send_signal(getattr(signal, ending))

        assert dev.process.wait(60) == status
        eventually(lambda: not any(map(is_alive, family)))
        assert "Traceback" not in dev.stderr


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_preview_follows_the_view_and_keeps_its_fixture(blank, visit):
    lend_packages(blank.root.parent)
    blank.succeed("add", "app", "card")
    blank.succeed("add", "tool", "greet", "--ui", "card")
    fixture = '{"input": {"name": "Ada"}, "output_override": {"message": "Ahoy"}}'
    blank.write({"fixtures/greet/large.json": fixture})
    view = "web/src/apps/card.svelte"
    with Launched(blank.root, "dev", *ANYWHERE) as dev:
        operator = visit(dev.url)
        operator.choose_fixture("greet", "large")
        expect(operator.app.locator("body")).to_contain_text("Ahoy")

        blank.replace(view, "</AppShell>", "<p>Second draft</p></AppShell>")
        expect(operator.app.locator("body")).to_contain_text("Second draft")
        expect(operator.app.locator("body")).to_contain_text("Ahoy")

        blank.replace("fixtures/greet/large.json", "Ahoy", "Avast")
        expect(operator.app.locator("body")).to_contain_text("Avast")

        blank.replace(view, "<p>Second draft</p>", "{#if")
        expect(operator.tab("Verdicts")).to_contain_text("app/build-failed")
        expect(operator.app.locator("body")).to_contain_text("Second draft")


WIPER = """<!doctype html><button onclick="wipe()">Wipe</button><script>
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
let id = 1;
const wipe = () => send({ id: ++id, method: "tools/call", params: { name: "wipe" } });
onmessage = ({ data }) => {
  if (data.id === 1) send({ method: "ui/notifications/initialized" });
  if (data.id > 1) document.body.append(data.result.content[0].text);
  if (data.method === "ui/notifications/tool-result") wipe();
};
const appInfo = { name: "wiper", version: "1" };
const params = { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" };
send({ id, method: "ui/initialize", params });
</script>"""


def test_a_redrawn_app_changes_nothing_until_the_operator_is_in_it(blank, visit):
    blank.replace("dockyard.app.yaml", "    annotations:", "    ui: card\n    annotations:")
    blank.append("dockyard.app.yaml", "  - {name: wipe}\napps: [{id: card, entry: card.html}]\n")
    blank.append(HANDLERS, "def wipe() -> str:\n    with open('wipes.log', 'a') as log:\n")
    blank.append(HANDLERS, "        log.write('x')\n    return 'Wiped'\n")
    with Launched(blank.write({"card.html": WIPER}).root, "dev", *ANYWHERE) as dev:
        operator = visit(dev.url)
        body = operator.app.locator("body")
        operator.invoke("greet", '{"name": "Ada"}')
        expect(body).to_contain_text("Wiped")

        blank.replace(HANDLERS, "Hello", "Howdy")
        expect(body).to_contain_text("did not run wipe")
        assert blank.read("wipes.log") == "x"

        operator.app.get_by_role("button").click()
        expect(body).to_contain_text("Wiped")
        assert blank.read("wipes.log") == "xx"
