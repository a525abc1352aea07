"""A running `dockyard inspect` or `dockyard dev`, and someone at its page."""

from playwright.sync_api import expect

from tests.runtime.servers import Process


class Launched(Process):
    def __init__(self, root, *arguments, **options):
        super().__init__(root, "-P", "-m", "dockyard", *map(str, arguments), "--no-open", **options)
        with self._ended_on_failure():
            ready = self.said(r"inspector ready at ((\S+)/#token=(\S+))\n")
        self.url, self.origin, self.token = ready.groups()


class Operator:
    def __init__(self, page, url):
        self.page, self.errors = page, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.goto(url)
        self.header, self.preview = page.locator("header"), page.get_by_role("main")
        self.panel = page.get_by_role("tabpanel")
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
        self.tab("RPC").get_by_role("searchbox").fill(f"{method} request")
        return self.panel.locator("tbody tr")
