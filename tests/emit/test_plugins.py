import json
import os
import sys
from dataclasses import dataclass

import jsonschema
import psutil
import pytest

from dockyard import plugin
from dockyard.plugin import Blocked, File, Output, Request, Response, run_generator
from dockyard_schema import published_schema
from tests.support.programs import REPOSITORY

FUNCTION = """
from dataclasses import dataclass
from dockyard.plugin import Diagnostic, File, Request, Response

@dataclass
class Options:
    prefix: str
    upper: bool = False

def generate(request: Request[Options]) -> Response:
    print("Printing does no harm.")
    names = [request.options.prefix + tool.name for tool in request.app.tools]
    text = " ".join(name.upper() if request.options.upper else name for name in names)
    note = Diagnostic(code="names/few", severity="warning", message="few tools")
    return Response([File("names.txt", text)], [note.at(request.app.types[0].source)])
"""
PROGRAM = """
import json, sys
request = json.load(sys.stdin)
content = request["options"]["prefix"] + request["app"]["tools"][0]["name"]
json.dump({"protocol": 1, "files": [{"path": "names.txt", "content": content}], "new": 1}, sys.stdout)
"""


def use(project, **entry):
    entry = {"name": "names", "out": "out", "options": {"prefix": "- "}} | entry
    project.append("dockyard.app.yaml", f"generators: [{json.dumps(entry)}]\n")


def test_a_function_in_the_project(blank):
    blank.write({"tools/names.py": FUNCTION})
    use(blank, module="tools.names:generate", options={"prefix": "- ", "upper": True})
    [warning] = blank.diagnostics("generate")
    assert (warning["code"], warning["path"], warning["line"]) == (
        "names/few",
        "harbour/contracts.py",
        6,
    )
    assert blank.read("out/names.txt") == "- GREET"
    assert blank.run("validate", "--strict").returncode == 1
    blank.replace("dockyard.app.yaml", "quality:\n", "quality:\n  ignore: [names/few]\n")
    blank.succeed("validate", "--strict")


def test_an_entry_point_loads_only_when_it_is_named(blank, project):
    project.write(
        {
            "names_plugin.py": FUNCTION,
            "names-1.0.dist-info/METADATA": "Name: names\nVersion: 1.0\n",
            "names-1.0.dist-info/entry_points.txt": (
                "[dockyard.generators]\nnames = names_plugin:generate\nbroken = nowhere:generate\n"
            ),
        }
    )
    use(blank)
    blank.succeed("generate", env={"PYTHONPATH": str(project.root)})
    assert blank.read("out/names.txt") == "- greet"


def test_a_program_on_the_path(blank, project):
    project.write({"dockyard-gen-names": f"#!{sys.executable}{PROGRAM}"})
    (project.root / "dockyard-gen-names").chmod(0o755)
    use(blank)
    blank.succeed("generate", env={"PATH": f"{project.root}{os.pathsep}{os.environ['PATH']}"})
    assert blank.read("out/names.txt") == "- greet"


def test_a_command_gets_no_shell_and_is_never_cached(blank):
    blank.write({"my tools/$(names).py": PROGRAM})
    use(blank, command=[sys.executable, "my tools/$(names).py"])
    blank.succeed("generate")
    blank.succeed("validate")
    blank.replace("my tools/$(names).py", '["name"]', '["description"]')
    assert [found["path"] for found in blank.blockers("validate")] == ["out/names.txt"]


@pytest.mark.parametrize(
    ("program", "said"),
    [
        (
            "import sys; sys.exit('Out of ink.')",
            "exited with status 1 Its stderr ends: Out of ink.",
        ),
        ("print('Hello')", "Invalid JSON: expected value at line 1 column 1, in 'Hello'. Stdout"),
        ("print('{\"files\": []}'); print('Done')", "in 'Done'"),
        ("pass", "It wrote nothing to stdout"),
        ("print('{\"protocol\": 2}')", "malformed response at `protocol`"),
        ("print('{}')", "malformed response"),
        ('print(\'{"files": [{"path": "../a", "content": ""}]}\')', "may not write `../a`"),
        (
            'print(\'{"files": [{"path": "\' + "x/" * 1500 + \'a", "content": ""}]}\')',
            "longer than 800 bytes",
        ),
        ("import os; os.abort()", "was killed by a signal"),
        (None, "could not start `no-such-program`"),
    ],
)
def test_a_failing_command_is_named_and_nothing_is_written(blank, program, said):
    use(blank, command=[sys.executable, "-c", program] if program else ["no-such-program"])
    blank.replace("harbour/contracts.py", "message: str", "message: int")
    before = blank.files()
    [failure] = blank.blockers("generate")
    assert failure["message"].startswith("generator `names` ")
    assert said in f"{failure['message']} {failure['hint']}"
    assert blank.files() == before


@pytest.mark.parametrize("ending", ["return Response(by_tool=each, incremental=True)", "1 / 0"])
def test_what_a_function_prints_is_shown_once(blank, ending):
    source = f"""
        import sys
        from dockyard.plugin import Output, Response

        def generate(request):
            each = {{tool.name: Output() for tool in request.tools}}
            print("tools:", *each)
            print("no newline", end="", file=sys.stderr)
            {ending}
    """
    blank.write({"talker.py": source})
    use(blank, module="talker:generate")
    finished = blank.run("generate")
    assert finished.stderr.count("names: tools: greet\nnames: no newline\n") == 1
    assert ("ZeroDivisionError" in finished.stdout + finished.stderr) == (ending == "1 / 0")


def test_a_commands_stderr_is_shown(blank):
    use(blank, command=[sys.executable, "-c", f"{PROGRAM}print('Done', file=sys.stderr)"])
    assert "names: Done\n" in blank.succeed("generate").stderr


@pytest.mark.parametrize(
    "module", ["tools/names.py", "tools/names.py:generate", "tools.names", "tools.names:Optons"]
)
def test_a_module_that_names_no_function_is_shown_the_right_form(blank, module):
    blank.write({"tools/names.py": FUNCTION})
    entry = f"generators:\n  - name: names\n    out: out\n    module: {module}\n"
    blank.append("dockyard.app.yaml", entry)
    [found] = blank.blockers("generate")
    assert (found["code"], found["line"]) == (
        "generator/not-found",
        len(blank.read("dockyard.app.yaml").splitlines()),
    )
    assert "`module: tools.names:generate`" in found["hint"]


@pytest.mark.parametrize("incremental", [True, False])
@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            [File("a", ""), File("a", "")],
            "`generated/a` more than once for the type `GreetInput` and the type `GreetOutput` To join",
        ),
        (
            [File("a", "", 1), File("a", "")],
            "for the type `GreetOutput` and the type `GreetInput` To join",
        ),
        (
            [File("a", ""), File("A", "")],
            "`GreetOutput`, which clashes with `generated/a` from `generate` for the type `GreetInput`",
        ),
    ],
)
def test_a_clash_names_the_types(blank, files, said, incremental):
    def generate(request):
        by_type = {"GreetInput": Output(files[:1]), "GreetOutput": Output(files[1:])}
        return Response(by_type=by_type, incremental=incremental)

    [found] = run_generator(generate, blank.root).diagnostics
    assert said in f"{found.message} {found.hint}"


def test_a_command_that_hangs_is_ended_with_its_children(blank):
    program = """
import subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
print(child.pid, file=sys.stderr, flush=True)
time.sleep(60)
"""
    use(blank, command=[sys.executable, "-c", program], timeout_millis=4000)
    [failure] = blank.blockers("generate")
    assert "did not finish within its `timeout_millis` (4000)" in failure["message"]
    child = int(failure["hint"].split()[-1])
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_the_cross_check_catches_a_faulty_replacement_for_typescript(blank):
    faulty = """
        from dataclasses import replace
        from dockyard.plugin import NoOptions, Request
        from dockyard_generators import typescript

        def generate(request: Request[NoOptions]):
            response = typescript.generate(request)
            for output in response.by_type.values():
                [file] = output.files
                output.files[0] = replace(file, content=file.content.replace("message:", "message?:"))
            return response
    """
    blank.write({"faulty.py": faulty})
    blank.append("dockyard.app.yaml", "generators: [{name: typescript, module: faulty.generate}]\n")
    before = blank.files()
    [found] = blank.blockers("generate")
    assert found["code"] == "drift/typescript-mismatch"
    assert "`output.message`" in found["message"]
    assert blank.files() == before


def test_print_ir_is_a_request_with_no_trace_of_the_machine(project):
    source = REPOSITORY / "golden/emits-everything/project"
    paths = (path for path in source.rglob("*") if path.is_file())
    before = project.write({path.relative_to(source): path.read_bytes() for path in paths}).files()
    printed = project.succeed("generate", "--print-ir").stdout
    request = json.loads(printed)
    jsonschema.validate(request, json.loads(published_schema("plugin-request")))
    assert str(project.root) not in printed
    assert project.files() == before
    berth = next(named for named in request["app"]["types"] if named["name"] == "Berth")
    assert berth["schema"]["properties"]["side"] == {"$ref": "#/$defs/Side"}
    assert berth["field_sources"]["side"] == {
        "path": "harbour/contracts.py",
        "line": 33,
        "column": 5,
    }


@dataclass
class Options:
    path: str = "names.txt"


def names(request: Request[Options]) -> Response:
    return Response([File(request.options.path, request.app.tools[0].name)])


def test_the_helper_for_testing_a_generator(blank):
    before = blank.files()
    assert run_generator(names, blank.root) == Response([File("names.txt", "greet")], [])
    for options, code in [({"path": "../a"}, "generator/path"), ({"path": 1}, "generator/options")]:
        assert [found.code for found in run_generator(names, blank.root, options).diagnostics] == [
            code
        ]
    assert blank.files() == before
    blank.write({"harbour/contracts.py": ""})
    with pytest.raises(Blocked, match="has no `GreetInput`"):
        run_generator(names, blank.root)


# Users have copied these from the guide of the first release, so they must never change.
FIRST_GUIDES_GENERATOR = r"""
from dataclasses import dataclass

from dockyard.plugin import Diagnostic, File, Request, Response


@dataclass
class Options:
    bullet: str = "-"


def generate(request: Request[Options]) -> Response:
    lines, warnings = [], []
    for tool in request.app.tools:
        lines.append(f"{request.options.bullet} {tool.name}: {tool.title or 'untitled'}\n")
        if not tool.title:
            warning = Diagnostic(code="list/untitled", severity="warning", message="no title")
            warnings.append(warning.at(tool.source))
    return Response([File("tools.txt", "".join(lines))], warnings)
"""
FIRST_GUIDES_TEST = r"""
from dockyard.plugin import run_generator

from tools.tool_list import generate


def test_each_tool_has_a_line():
    response = run_generator(generate, ".", options={"bullet": "+"})
    assert response.files[0].content == "+ greet: untitled\n"
"""


def test_the_first_guides_generator_runs_as_it_is(blank):
    blank.write({"tools/tool_list.py": FIRST_GUIDES_GENERATOR, "test_list.py": FIRST_GUIDES_TEST})
    use(blank, module="tools.tool_list:generate", options={"bullet": "*"})
    assert [found["code"] for found in blank.diagnostics("generate")] == ["list/untitled"]
    assert blank.read("out/tools.txt") == "* greet: untitled\n"
    assert "1 passed" in blank.python("pytest", "-q", "test_list.py")[1]


def test_the_names_in_the_first_guide_are_still_there():
    names = (
        "Diagnostic File Request Response run_generator HEADER json_text render_template Checker"
    )
    names += " walk referenced_name dereference alternatives"
    assert set(names.split()) <= set(plugin.__all__) <= set(dir(plugin))


def test_custom_options_reach_generators_and_only_meta_reaches_clients(project):
    custom = "x-note: {secret: 1}, tags: [a, b], meta: {com.example/tier: gold}"
    manifest = f"""
        name: harbour
        version: 0.1.0
        x-note: {{secret: 0}}
        tags: [top]
        meta: {{com.example/top: 1}}
        include: [more.yaml]
        prompts: [{{name: plan, {custom}}}]
        resources: [{{name: tide, uri: "tide://now", {custom}}}]
        apps: [{{id: map, entry: map.html, {custom}}}]
    """
    more = f"tools:\n  - {{name: plain}}\n  - {{name: find, ui: map, {custom}}}\n"
    project.write({"dockyard.app.yaml": manifest, "more.yaml": more, "map.html": "<p>Map</p>"})
    app = json.loads(project.succeed("generate", "--print-ir").stdout)["app"]
    assert (app["extensions"]["x-note"]["source"]["line"], app["tags"]) == (3, ["top"])
    plain, find = app["tools"]
    assert (plain["extensions"], plain["meta"], plain["tags"]) == ({}, {}, [])
    assert find["extensions"]["x-note"]["source"] == {"path": "more.yaml", "line": 3, "column": 27}

    project.succeed("generate")
    descriptor = project.json("harbour/generated/descriptor.json")
    assert (descriptor["meta"], "meta" in descriptor["tools"][0]) == ({"com.example/top": 1}, False)
    for section in ("tools", "prompts", "resources", "apps"):
        entry = app[section][-1]
        assert (entry["extensions"]["x-note"]["value"], entry["tags"]) == (
            {"secret": 1},
            ["a", "b"],
        )
        assert entry["meta"] == descriptor[section][-1]["meta"] == {"com.example/tier": "gold"}
    told = [path for path, content in project.files().items() if b"secret" in content]
    assert told == ["dockyard.app.yaml", "more.yaml"]


def test_an_html_app_is_copied_as_text_or_refused_at_its_line(project):
    manifest = "name: harbour\nversion: 0.1.0\napps: [{id: map, entry: map.html}]\n"
    project.write({"dockyard.app.yaml": manifest, "map.html": "<p>\r\ncafé".encode("utf-8-sig")})
    project.succeed("generate")
    assert project.files()["harbour/generated/apps/map.html"] == "<p>\ncafé".encode("utf-8-sig")
    project.write({"map.html": "<p>\ncafé".encode("cp1252")})
    [found] = project.blockers("generate")
    assert (found["path"], found["line"], "not UTF-8" in found["message"]) == ("map.html", 2, True)
