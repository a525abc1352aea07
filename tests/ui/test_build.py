import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from dockyard.base.diagnostics import Blocked, CannotRun
from dockyard.plugin import Response, run_generator
from dockyard.ui import build_apps

VIEW = "web/src/apps/board.svelte"
BUNDLE = "harbour/ui/board/index.html"


def resolved(project):
    requests = []
    run_generator(lambda request: requests.append(request) or Response(), project.root)
    return requests[0].app


def builder(project):
    app, steps = resolved(project), []
    return lambda: build_apps(project.root, app, steps.append), steps


def test_it_builds_only_when_the_content_of_something_it_read_changes(with_app):
    with_app.write(
        {
            "shared.json": '"Leith"',
            "web/src/unused.ts": "export {};",
            "web/src/quay.css": "main { order: 41; }",
            VIEW: """
                <script>import port from "../../../shared.json";</script>
                <main>{port}</main>
                <style>@import "../quay.css";</style>
            """,
        }
    )
    build, steps = builder(with_app)
    assert (build(), steps) == (["board"], ["Building board"])

    with_app.append(VIEW, "")
    with_app.append("web/src/unused.ts", "// Nothing imports this.")
    assert build() == []

    for path, old, new in [("shared.json", "Leith", "Bergen"), ("web/src/quay.css", "41", "4242")]:
        with_app.replace(path, old, new)
        assert build() == ["board"]
        assert new in with_app.read(BUNDLE)

    whole = with_app.read(BUNDLE)
    (with_app.root / BUNDLE).write_text("damaged")
    assert build() == ["board"]
    assert with_app.read(BUNDLE) == whole
    assert str(with_app.root) not in whole


def test_two_builds_at_once_build_once(with_app):
    build, _ = builder(with_app)

    with ThreadPoolExecutor() as pool:
        built = [future.result() for future in [pool.submit(build), pool.submit(build)]]

    assert sorted(built) == [[], ["board"]]


def test_multi_file_links_its_assets_and_single_file_leaves_none(with_app):
    with_app.append("dockyard.app.yaml", "runtime: {ui: {bundle: multi-file}}\n")
    builder(with_app)[0]()
    folder = (with_app.root / BUNDLE).parent
    linked = re.findall(r'(?:src|href)="\./(.*?)"', with_app.read(BUNDLE))
    assert sorted(linked) == sorted(f"assets/{path.name}" for path in folder.glob("assets/*"))
    assert len(linked) == 2

    with_app.replace("dockyard.app.yaml", "multi-file", "single-file")
    builder(with_app)[0]()

    assert [path.name for path in folder.iterdir()] == ["index.html"]


@pytest.mark.parametrize(
    ("view", "place", "words"),
    [
        ("<p>\n{#if true}\n{/each}", (VIEW, 3, 3), "Expected token if"),
        ('<script>\nimport a from "./gone";\na();\n</script>', (VIEW, 2, 16), "./gone"),
        ('<script>\nimport "../broken";\n</script>', ("web/src/broken.ts", 2, 9), "Unexpected"),
    ],
)
def test_a_fault_is_located_and_keeps_the_last_bundle(with_app, view, place, words):
    with_app.write({VIEW: view, "web/src/broken.ts": "type A = 1;\nlet a = ;", BUNDLE: "earlier"})

    with pytest.raises(Blocked) as raised:
        builder(with_app)[0]()

    (fault,) = raised.value.diagnostics
    assert (fault.code, fault.path, fault.line, fault.column) == ("app/build-failed", *place)
    assert words in fault.message
    assert "\n" not in fault.message
    assert with_app.read(BUNDLE) == "earlier"


def test_a_malformed_package_json_is_located(with_app):
    with_app.write({"web/package.json": '{\n  "private": true,,\n}'})

    with pytest.raises(Blocked) as raised:
        builder(with_app)[0]()

    (fault,) = raised.value.diagnostics
    assert (fault.path, fault.line) == ("web/package.json", 2)


def test_node_is_needed_only_when_there_is_something_to_build(with_app, monkeypatch):
    build, _ = builder(with_app)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        with pytest.raises(CannotRun) as raised:
            build()
    assert raised.value.diagnostic.code == "app/no-node"
    assert "`dockyard run`" in raised.value.diagnostic.hint

    build()
    monkeypatch.setenv("PATH", "")

    assert build() == []


def test_a_project_without_svelte_needs_nothing(blank, monkeypatch):
    build, steps = builder(blank)
    monkeypatch.setenv("PATH", "")

    assert (build(), steps) == ([], [])


def test_a_new_version_is_installed_and_no_network_names_the_step(with_app, monkeypatch, tmp_path):
    package = with_app.json("web/package.json") | {"devDependencies": {"zod": "4.2.0"}}
    with_app.write({"web/package.json": json.dumps(package)})
    build, steps = builder(with_app)

    # A port that is ours and does not listen refuses every connection.
    with socket.socket() as closed, pytest.raises(CannotRun) as raised:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("npm_config_registry", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("npm_config_noproxy", "127.0.0.1")
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "cache"))
        build()

    assert steps == ["Installing npm packages"]
    assert "ECONNREFUSED" in raised.value.diagnostic.message
    assert "Run `npm install` in web/" in raised.value.diagnostic.hint


def test_a_folder_that_vite_cannot_work_in_is_named_as_the_cause(with_app):
    with_app.root = with_app.root.rename(with_app.root.with_name("C# and Python"))
    with pytest.raises(CannotRun, match="a path that has `#`"):
        builder(with_app)[0]()
