import difflib

import pytest

VIEW = '<script>import Row from "./Row.svelte";</script>\n<PageState><Row /></PageState>\n'


def codes(project):
    return sorted(found["code"] for found in project.blockers("validate"))


def test_a_tool_gets_its_entry_models_stub_and_test_and_no_line_is_lost(blank):
    before = blank.files()
    blank.succeed("add", "tool", "find-berth", "--description", 'Find: a "berth" # now')
    for path in ("dockyard.app.yaml", "harbour/contracts.py", "harbour/handlers.py"):
        changes = difflib.ndiff(before[path].decode().splitlines(), blank.read(path).splitlines())
        assert {line[0] for line in changes} == {" ", "+"}
    assert (
        blank.json("harbour/generated/descriptor.json")["tools"][1]["description"]
        == 'Find: a "berth" # now'
    )
    assert codes(blank) == ["handler/stub"]
    assert "1 failed" in blank.python("pytest", "-q")[1]

    stub = 'raise NotImplementedError("find_berth")'
    blank.replace("harbour/handlers.py", stub, "return FindBerthOutput(result=request.query)")
    blank.succeed("validate", "--strict")
    assert "3 passed" in blank.python("pytest", "-q")[1]
    assert blank.python("ruff", "check")[0] == blank.python("ruff", "format", "--check")[0] == 0

    complete = blank.files()
    assert blank.succeed("add", "tool", "find-berth").stdout == "Up to date.\n"
    assert blank.files() == complete


def test_a_declared_tool_gets_only_what_it_lacks(blank):
    entry = "  - {name: wave, input: harbour.contracts.GreetInput, output: harbour.waves.Wave}\n"
    blank.append("dockyard.app.yaml", entry)
    assert "dockyard add tool wave" in blank.blockers("generate")[0]["hint"]
    before = blank.files()
    blank.succeed("add", "tool", "wave")
    for path in ("dockyard.app.yaml", "harbour/contracts.py"):
        assert blank.files()[path] == before[path]
    assert blank.read("harbour/waves.py").startswith(
        "from pydantic import BaseModel\n\n\nclass Wave("
    )
    assert '"name": "Aurora"' in blank.read("tests/test_wave.py")


def test_a_src_layout_whose_modules_have_grown_into_packages(blank):
    (blank.root / "src").mkdir()
    package = (blank.root / "harbour").rename(blank.root / "src/harbour")
    for name in ("contracts", "handlers"):
        (package / name).mkdir()
        (package / f"{name}.py").rename(package / name / "__init__.py")
    blank.succeed("add", "tool", "3d.class")
    assert "class Tool3dClassInput" in blank.read("src/harbour/contracts/__init__.py")
    assert "def _3d_class(" in blank.read("src/harbour/handlers/__init__.py")
    assert "Hello, Ana!" in blank.succeed("call", "greet", '{"name": "Ana"}').stdout


def test_a_prompt_and_a_resource(blank):
    blank.succeed("add", "prompt", "plan", "--description", "Plan a trip.")
    blank.succeed("add", "resource", "rules")
    blank.succeed("add", "resource", "tides", "--uri", "harbour://tides/{day}{?unit}")
    handlers = blank.read("harbour/handlers.py")
    for signature in ("plan()", "rules()", "tides(day: str, unit: str | None)"):
        assert f"def {signature} -> str:" in handlers
    resources = blank.json("harbour/generated/descriptor.json")["resources"]
    assert resources[0]["uri"] == "harbour://rules"


def test_an_app_is_set_up_and_blocks_until_a_tool_uses_it(blank):
    assert "manifest/unused-app" in blank.succeed("add", "app", "card").stdout
    assert (blank.root / "web/package.json").exists()
    assert codes(blank) == ["manifest/unused-app"]
    blank.succeed("add", "tool", "greet", "--ui", "card")
    assert codes(blank) == ["fixtures/missing"]
    assert len(list(blank.root.glob("fixtures/greet/*.generated.json"))) == 6
    blank.write({"fixtures/greet/happy.json": '{"input": {"name": "World"}}'})
    blank.succeed("validate", "--strict")


def test_generate_discovers_a_view_but_not_its_components(blank):
    blank.write({"web/src/apps/BerthMap.svelte": VIEW, "web/src/apps/Row.svelte": "<p></p>"})
    manifest = blank.read("dockyard.app.yaml")
    assert codes(blank) == ["manifest/unused-app"]
    assert [found["severity"] for found in blank.diagnostics("generate")] == ["warning"]
    entry = "\napps:\n  - id: berth-map\n    entry: web/src/apps/BerthMap.svelte\n"
    assert blank.read("dockyard.app.yaml") == manifest + entry


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["tool", "two words"], "must be 1 to 128 letters"),
        (["tool", "GREET"], "already used"),
        (["tool", "greet", "--description", "Other."], "already declared"),
        (["tool", "wave", "--ui", "card"], "no app has the id `card`"),
        (["prompt", "greet"], "default handler"),
        (["prompt", "plan", "--ui", "card"], "does not apply"),
        (["app", "../up"], "lowercase letters"),
    ],
)
def test_a_refusal_changes_nothing(blank, arguments, said):
    before = blank.files()
    finished = blank.run("add", *arguments)
    assert (finished.returncode, blank.files()) == (2, before)
    assert said in finished.stderr
    assert "[project/refused]" in finished.stderr or "Usage:" in finished.stderr


def test_all_is_undone_if_the_project_cannot_be_generated(blank):
    before = blank.write({"fixtures/wave/happy.generated.json": "Mine"}).files()
    finished = blank.run("add", "tool", "wave")
    assert (finished.returncode, blank.files()) == (1, before)
