"""A running `dockyard inspect` or `dockyard dev`, and someone at its page."""

import re
from contextlib import contextmanager

import psutil
from playwright.sync_api import expect

from tests.runtime.servers import Process, eventually

_OUTCOME = "Reloaded in|Waiting for a fix"


class Launched(Process):
    def __init__(self, root, *arguments, **options):
        super().__init__(root, "-P", "-m", "dockyard", *map(str, arguments), "--no-open", **options)
        with self._ended_on_failure():
            ready = self.said(r"inspector ready at ((\S+)/#token=(\S+))\n")
        self.url, self.origin, self.token = ready.groups()

    @contextmanager
    def saved(self, path, old, new):
        """Under `dev`: an edit of `self.project` that lasts for the block."""

        def save(before, after):
            outcomes = len(re.findall(_OUTCOME, self.stderr))
            self.project.replace(path, before, after)
            eventually(lambda: len(re.findall(_OUTCOME, self.stderr)) > outcomes)

        save(old, new)
        try:
            yield
        finally:
            save(new, old)

    def server(self):
        """The child that serves, as opposed to the spare one. The newest, if an old one lingers."""
        children = psutil.Process(self.process.pid).children()
        return max(filter(is_listening, children), key=psutil.Process.create_time)


def is_listening(process):
    try:
        return any(each.status == "LISTEN" for each in process.net_connections())
    except psutil.Error:
        return False


class Operator:
    def __init__(self, page, url):
        self.page, self.errors = page, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.goto(url)
        self.header, self.preview = page.locator("header"), page.get_by_role("main")
        self.panel = page.get_by_role("tabpanel")
        self.rows = self.panel.locator("tbody tr")
        self.app = page.frame_locator("iframe[data-phase=running]")
        self.last_call = page.get_by_role("group", name="Last call")
        self.question = page.get_by_role("group", name="Question")
        self.faults = page.locator("[data-app-faults]")

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.panel

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def offer(self, name, is_on):
        self.header.get_by_label(name, exact=True).set_checked(is_on)

    def speak(self, version):
        self.header.get_by_label("Protocol").select_option(label=version)
        expect(self.header.locator("p")).to_contain_text(version.replace("Newest", "2026-07-28"))

    def choose_tool(self, name):
        self.tab("Tools").get_by_role("searchbox").fill(name)
        self.press(name)

    def invoke(self, tool, arguments="{}"):
        self.choose_tool(tool)
        expect(self.panel.get_by_role("button", name="Edit as")).to_be_visible()
        if not self.panel.get_by_label("Arguments as JSON").count():
            self.press("Edit as JSON")
        self.panel.get_by_label("Arguments as JSON").fill(arguments)
        self.press("Invoke")

    def choose_fixture(self, tool, kind):
        self.tab("Fixtures").get_by_label("Tool", exact=True).select_option(tool)
        self.panel.locator(f"button[data-fixture^='fixtures/{tool}/{kind}.']").click()

    def expect_state(self, state):
        expect(self.app.locator("[data-dy-state]").first).to_have_attribute("data-dy-state", state)

    def sent(self, method):
        """The rows of the RPC tab for requests of this method."""
        self.tab("RPC").get_by_role("searchbox").fill(method)
        self.panel.get_by_label("Type").select_option("request")
        return self.rows.filter(has_text=method)

    def type(self, field, text):
        field.clear()
        field.press_sequentially(text)
