"""The inspector says what happened: in a handler, in an App, and to the server."""

import re
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.dev.inspector.harness import Launched, Operator
from tests.runtime.servers import LEGACY, eventually
from tests.web.node import lend_packages

HANDLERS, MANIFEST = "harbour/handlers.py", "dockyard.app.yaml"


def place_of(project, path, text):
    number = next(n for n, line in enumerate(project.read(path).splitlines(), 1) if text in line)
    return re.compile(rf"{re.escape(path)}:{number}\s.*{re.escape(text)}", re.DOTALL)


def test_a_crash_has_its_exception_file_and_line(dev, visit):
    operator = visit(dev.url)

    operator.invoke("stock", '{"item": "tar"}')
    expect(operator.last_call.get_by_role("alert")).to_contain_text("KeyError: 'tar'")
    expect(operator.last_call).to_contain_text(place_of(dev.project, HANDLERS, "return Stock("))

    operator.invoke("sink")
    expect(operator.last_call).to_contain_text(place_of(dev.project, HANDLERS, "raise OSError"))
    expect(operator.app.locator("body")).to_contain_text("failed unexpectedly")

    operator.type(operator.tab("Prompts").get_by_role("textbox", name="Code"), "0\n")
    expect(operator.panel).to_contain_text("ZeroDivisionError: division by zero")


def test_a_result_that_breaks_its_contract_names_the_field(dev, visit):
    operator = visit(dev.url)

    operator.invoke("stock", '{"count": -3}')

    expect(operator.last_call).to_contain_text(re.compile(r"contract.*count", re.DOTALL))
    operator.press("In Events")
    operator.rows.filter(has_text="error").first.get_by_role("button").click()
    expect(operator.panel).to_contain_text("contract_ok: false")


def test_one_call_is_found_in_both_logs_and_each_leads_to_the_other(dev, visit):
    operator = visit(dev.url)
    for item in ("rope", "canvas", "rope"):
        operator.invoke("stock", f'{{"item": "{item}"}}')
        expect(operator.last_call.get_by_label("The model reads")).to_be_visible()
    search = operator.panel.get_by_role("searchbox")

    operator.tab("RPC").get_by_label("Peer").select_option("server")
    search.fill("canvas stock")
    expect(operator.rows).to_have_text([re.compile(r"stock\s*\d+\s*(tool error|request)")] * 2)
    expect(operator.rows.first.locator("[data-dy-tone=danger]")).to_be_visible()
    operator.rows.first.get_by_role("button").click()
    operator.press("In Events")
    expect(operator.rows.filter(has_text="tool.call")).to_have_count(2)

    for query in ("canvas tool.call", "end keyerror canvas", "CANVAS stock KeyError"):
        search.fill(query)
        expect(operator.rows).to_have_count(2 if "tool.call" in query else 1)
    operator.rows.get_by_role("button").click()
    operator.press("In RPC")
    expect(operator.rows.filter(has_text="tools/call")).to_have_count(2)

    search.fill("")
    operator.press("Next")
    search.fill("2.0")
    expect(operator.panel).to_contain_text("1\N{EN DASH}12 of")


def test_after_a_save_a_call_is_made_again_only_if_it_reads(dev, visit):
    reader, writer = visit(dev.url), visit(dev.url)
    reader.invoke("stock")
    writer.invoke("ship", '{"item": "chain"}')
    expect(reader.app.locator("body")).to_contain_text("12")
    expect(writer.preview).to_contain_text("Shipped")

    with dev.saved(HANDLERS, '"rope": 12', '"rope": 77'):
        expect(reader.app.locator("body")).to_contain_text("77")
        expect(writer.preview).to_contain_text("This result is older than the code")
        expect(reader.preview).not_to_contain_text("older")
        assert dev.project.read("shipped.log").count("chain") == 1
        writer.press("Call again")
        expect(writer.preview).not_to_contain_text("older")
    with dev.saved(MANIFEST, "ui: card\n    ann", "ui: other\n    ann"):
        expect(reader.app.get_by_label("Other note")).to_be_visible()


def test_the_header_says_when_old_code_serves_and_when_the_server_is_down(dev, visit):
    operator = visit(dev.url)

    with dev.saved(HANDLERS, "def sink()", "def sink(()"):
        expect(operator.header).to_contain_text("Old code is serving")
        expect(operator.preview).to_contain_text(re.compile(rf"{HANDLERS}:\d+"))
        dev.server().kill()
        expect(operator.header).to_contain_text("Server is down")
        expect(operator.preview).to_contain_text("ended by signal 9")

    expect(operator.header).to_contain_text("Connected")
    expect(operator.preview).not_to_contain_text("signal")


def test_a_native_crash_has_its_line_and_the_browsers_time(dev, browser):
    zone, crash = "Asia/Kathmandu", "__import__('ctypes').string_at(0)"
    with (
        browser.new_context(timezone_id=zone, locale="en-US") as context,
        dev.saved(HANDLERS, 'raise OSError("a leak")', crash),
    ):
        line = dev.project.read(HANDLERS).splitlines().index(f"    {crash}") + 1
        operator = Operator(context.new_page(), dev.url)
        before = datetime.now(ZoneInfo(zone))
        operator.invoke("sink")

        expect(operator.preview).to_contain_text(f"(Segmentation fault) at {HANDLERS}:{line}.")
        minutes = "|".join(f"{before + timedelta(minutes=each):%H:%M}" for each in range(3))
        expect(operator.preview).to_contain_text(re.compile(f"At ({minutes}):"))


def test_a_task_that_fails_is_not_called_cancelled(dev, visit):
    operator = visit(dev.url)
    operator.invoke("hoist")
    expect(operator.last_call).to_contain_text("Hauling")

    with dev.saved(HANDLERS, "Shipped", "Sent off"):
        expect(operator.app.locator("body")).to_contain_text("The server stopped while")
        expect(operator.app.locator("body")).not_to_contain_text("cancelled")


def test_a_crash_is_explained_while_the_replaced_server_still_works(blank, visit):
    waits = "    open('begun', 'w')\n    while not os.path.exists('done'): time.sleep(0.1)\n"
    blank.replace(HANDLERS, "    return", f"{waits}    return")
    blank.append(HANDLERS, "import os, time\n")
    env = {"DOCKYARD_DRAIN_SECONDS": "600"}
    with Launched(blank.root, "dev", "--addr", "127.0.0.1:0", env=env) as dev:
        operator = visit(dev.url)
        operator.invoke("greet", '{"name": "Ada"}')
        eventually((blank.root / "begun").exists)
        blank.replace(HANDLERS, waits, "    1 / 0\n")
        dev.said("Reloaded")

        operator.press("Invoke")

        expect(operator.last_call).to_contain_text("ZeroDivisionError")
        blank.write({"done": ""})
        operator.tab("Events").get_by_role("searchbox").fill("tool.call end")
        expect(operator.rows).to_have_count(2)


def test_inspect_starts_a_dead_server_again_and_new_code_on_request(blank, visit):
    with Launched(blank.root, "inspect") as inspector:
        operator = visit(inspector.url)
        inspector.server().kill()
        expect(operator.preview).to_contain_text("The server has been started again")

        blank.replace(HANDLERS, "Hello", "Howdy")
        expect(operator.header).to_contain_text("Old code is serving")
        operator.invoke("greet", '{"name": "Ada"}')
        expect(operator.preview).to_contain_text("Hello, Ada")
        operator.press("Restart")

        expect(operator.preview).to_contain_text("Howdy, Ada")
        expect(operator.header).to_contain_text("Connected")


def test_a_server_that_keeps_dying_is_left_down(blank, visit):
    blank.append(HANDLERS, "import os, threading\nthreading.Timer(0.7, os._exit, [3]).start()\n")
    with Launched(blank.root, "dev", "--addr", "127.0.0.1:0") as dev:
        dev.said("status 3. It has ended 5 times in a row|the server did not start")

        expect(visit(dev.url).header).to_contain_text("Server is down")


def test_an_html_apps_exception_has_its_line(dev, visit):
    operator = visit(dev.url)
    operator.invoke("stock")

    operator.app.get_by_role("button", name="Fail").click()

    expect(operator.faults).to_contain_text(place_of(dev.project, "card.html", "id.missing.member"))
    operator.errors.clear()


@pytest.mark.parametrize("bundle", ["single-file", "multi-file"])
def test_a_svelte_apps_exception_has_its_source_line(blank, visit, bundle):
    view = "web/src/apps/card.svelte"
    lend_packages(blank.root.parent)
    blank.succeed("add", "app", "card")
    blank.succeed("add", "tool", "greet", "--ui", "card")
    blank.append(MANIFEST, f"runtime: {{ui: {{bundle: {bundle}}}}}\n")
    buttons = """
        <button onclick={() => console.log("</scr" + "ipt><!-- <!-- <!-- <!--")}>Log</button>
        <button onclick={() => (document.body as any).missing.member()}>Throw</button>
        <button onclick={async () => JSON.parse(document.title)}>Reject</button>
    """
    blank.replace(view, "</AppShell>", f"{buttons}</AppShell>")
    with Launched(blank.root, "dev", "--addr", "127.0.0.1:0") as dev:
        operator = visit(dev.url)
        operator.invoke("greet", '{"name": "Ada"}')
        for name, code in {"Throw": "missing.member", "Reject": "JSON.parse"}.items():
            operator.app.get_by_role("button", name=name).click()
            expect(operator.faults).to_contain_text(place_of(blank, view, code))
        operator.errors.clear()
    assert not [path for path in blank.files() if path.endswith((".map", ".maps"))]


def test_a_fixture_is_saved_only_as_what_it_is(dev, visit):
    operator = visit(dev.url)
    kinds = operator.last_call.get_by_label("Fixture kind").locator("option")

    operator.invoke("stock", '{"count": "many"}')
    expect(kinds).to_have_text(["error"])
    operator.press("Save as fixture")
    expect(operator.last_call).to_contain_text(re.compile("Not saved.*validate.*count"))
    assert not (dev.project.root / "fixtures/stock/error.json").exists()

    operator.invoke("stock")
    expect(kinds).to_have_text(["happy", "empty", "slow", "large"])


def test_an_app_is_said_to_get_canned_data(dev, visit):
    operator = visit(dev.url)
    operator.choose_fixture("stock", "happy")

    operator.app.get_by_role("button", name="Count").click()

    expect(operator.preview).to_contain_text("got fixtures/stock/happy.generated.json")


def test_every_kind_of_resource_can_be_viewed(dev, visit):
    operator = visit(dev.url)
    operator.tab("Resources")
    for name, mime_type in {"flag": "image/png", "logo": "image/svg+xml"}.items():
        operator.press(f"harbour://{name}")
        operator.press("Read")
        picture = operator.panel.get_by_alt_text(mime_type)
        assert picture.evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 0

    operator.press("harbour://rates")
    operator.press("Read")
    expect(operator.panel.locator("pre")).to_have_text('{"café": 1.10}')

    operator.press("harbour://charts{/path*}")
    operator.type(operator.panel.get_by_role("textbox", name="Path"), "north/sea 1/x.svg\n")
    expect(operator.panel.locator("pre")).to_have_text("['north', 'sea 1', 'x.svg']")


@pytest.mark.parametrize("version", ["Newest", LEGACY])
def test_analytics_leaves_out_a_persons_time_and_a_cancelled_question(dev, visit, version):
    operator = visit(dev.url)
    operator.speak(version)
    operator.offer("Tasks", False)
    operator.invoke("ship")
    expect(operator.tab("Analytics")).to_contain_text("ship")
    operator.press("Reset")

    operator.invoke("confirm")
    expect(operator.question).to_be_visible()
    operator.press("Cancel")
    operator.invoke("confirm")
    operator.question.get_by_role("textbox", name="Words").fill("aye")
    time.sleep(1.1)
    operator.press("Answer")

    cells = operator.tab("Analytics").get_by_role("row").filter(has_text="confirm").locator("td")
    expect(cells).to_have_text(["confirm", "1", "0", *[re.compile(r"^\s*[\d.]+\sms")] * 2])
