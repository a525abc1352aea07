"""The UI kit and the build's other forms, on a blank project that was given Apps."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.web.node import new_project

# Its texts would end an inline script or style that was not escaped.
AWKWARD_VIEW = """
    <script>
      import { connect } from "../generated/apps/awkward";
      import { TEXT } from "../text";
      import dot from "../dot.svg";
      connect();
      const later = import("../later");
    </script>

    <main>{TEXT} {#await later then { word }}{word}{/await}<img src={dot} alt="" /></main>
"""
AWKWARD_FILES = {
    "web/src/apps/awkward.svelte": AWKWARD_VIEW,
    "web/src/text.ts": 'import "./text.css"; export const TEXT = "<!--<script></SCRIPT>";',
    "web/src/text.css": 'main::after { content: "</style>"; }',
    "web/src/later.ts": 'export const word = "later";',
    # Too large for Vite to inline unasked.
    "web/src/dot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7">'
    + "<g/>" * 2000
    + "</svg>",
}


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("gallery"), "blank")
    project.succeed("add", "app", "gallery")
    project.succeed("add", "tool", "greet", "--ui", "gallery")
    project.succeed("add", "app", "starter")
    project.succeed("add", "tool", "look_up", "--ui", "starter")
    source = Path(__file__).with_name("Gallery.svelte").read_bytes()
    project.write({"web/src/apps/gallery.svelte": source}).succeed("run")
    return project


def test_the_whole_kit_is_clean_from_320_pixels_up(gallery, host_for, tmp_path):
    host = host_for(gallery)

    host.run("greet", {"name": "Leith"})

    host.expect_state("ready")
    assert host.flaws(tmp_path / "gallery", widths=(320, 900)) == []


def test_the_kit_works_from_the_keyboard(gallery, host_for):
    host = host_for(gallery)
    app = host.open("greet", {"name": "Leith"})

    for key in ["Enter", "Enter"]:
        app.get_by_role("button", name="Berth", exact=True).press(key)
    app.get_by_role("button", name="Berth 9998").press("Enter")
    app.get_by_role("separator").press("ArrowLeft")
    app.get_by_label("Quay").press("ArrowDown")
    app.get_by_label("Vessel", exact=True).focus()
    for key in [*"Kestrel", "Tab", "Tab", "l", "Tab", "Space"]:
        host.page.keyboard.press(key)
    app.get_by_label("Limit", exact=True).press_sequentially("1.05")

    expect(app.get_by_role("heading", name="Book Berth 9998")).to_be_visible()
    assert app.get_by_role("complementary").bounding_box()["width"] == 384
    shown = json.loads(app.locator("code").inner_text())
    assert shown["chosen"] == {"quay": "North"}
    assert shown["booking"] == {
        "vessel": "Kestrel",
        "size": "large",
        "pilot": True,
        "stops": ["Leith"],
        "payment": {"kind": "card", "limit": 1.05},
    }


def test_tokens_take_the_hosts_variables(gallery, host_for):
    variables = {"--color-background-secondary": "light-dark(rgb(1, 2, 3), rgb(4, 5, 6))"}

    app = host_for(gallery).open("greet", {}, theme="dark", styles={"variables": variables})

    expect(app.locator("body")).to_have_css("background-color", "rgb(4, 5, 6)")


def test_the_starter_view_shows_a_result(gallery, host_for, tmp_path):
    host = host_for(gallery)
    host.open("look_up", {})

    happy = gallery.json("fixtures/look_up/happy.generated.json")["output_override"]
    for output, state in [({"result": ""}, "empty"), (happy, "ready")]:
        host.send_result({"content": [], "structuredContent": output})
        host.expect_state(state)

    assert output["result"] in host.app.locator("body").inner_text()
    assert host.flaws(tmp_path / "starter") == []


def test_these_tests_notice_flaws_and_enforce_the_csp(gallery, host_for, tmp_path):
    host = host_for(gallery)
    app = host.open("look_up", {})

    app.locator("main").evaluate(
        """(main) => main.innerHTML += `
            <p style="width: 40px; overflow: hidden; white-space: nowrap">Cut off label</p>
            <p style="width: 1000px">1234567.5</p> <button></button>`"""
    )
    app.evaluate("fetch('/index.html').catch(() => {})")

    found = "\n".join(host.flaws(tmp_path / "flawed", widths=[360]))
    for flaw in ["clipped: Cut off label", "raw: 1234567.5", "scrolls sideways", "button-name"]:
        assert flaw in found
    assert "Content Security Policy" in host.errors[0]
    host.errors.clear()


@pytest.mark.parametrize("bundle", ["single-file", "multi-file"])
def test_a_bundle_carries_its_code_styles_and_images(bundle, host_for, tmp_path):
    project = new_project(tmp_path, "blank")
    project.append("dockyard.app.yaml", f"runtime: {{ui: {{bundle: {bundle}}}}}\n")
    project.succeed("add", "app", "awkward")
    project.succeed("add", "tool", "greet", "--ui", "awkward")
    project.write(AWKWARD_FILES).succeed("run")

    app = host_for(project).open("greet", {})

    expect(app.locator("main")).to_have_text("<!--<script></SCRIPT> later")
    expect(app.locator("img")).to_have_js_property("naturalWidth", 7)
    after = app.locator("main").evaluate("(main) => getComputedStyle(main, '::after').content")
    assert after == '"</style>"'
    assets = list((project.root / "harbour/ui/awkward").glob("assets/*"))
    assert bool(assets) == (bundle == "multi-file")
