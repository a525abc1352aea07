"""What `validate` must not let through, and what `generate` must not lose or leak."""

import os
import re
import sys

import pytest

from dockyard.emit.lock import content_hash, read_lock
from tests.support.projects import harbour

SECRET = "sk-7f3a9c1e5b"


def codes(found):
    return [each["code"] for each in found]


def test_no_value_from_the_environment_is_generated(project):
    contracts = """
        import os
        from pydantic import BaseModel, Field
        from harbour.settings import HEADER

        PORT = int(os.getenv("HARBOUR_PORT", "80"))

        class Login(BaseModel):
            key: str = os.getenv("API_KEY", "")
            port: int = Field(
                default=PORT + 1,
            )
            tries: int = 3
    """
    harbour(project.root, {"login": ("Login", None)}, contracts)
    settings = "import os\nHEADER = f\"Bearer {os.getenv('API_KEY')}\"\n"
    project.write({"harbour/settings.py": settings})
    environment = {"API_KEY": SECRET, "HARBOUR_PORT": "8123"}
    project.succeed("generate", env=environment)
    fields = project.json("harbour/generated/schemas/login.input.json")["properties"]
    assert [name for name in fields if "default" in fields[name]] == ["tries"]
    assert codes(project.blockers("validate")) == ["handler/stub"]

    project.replace("harbour/contracts.py", "tries: int = 3", "header: str = HEADER")
    project.succeed("generate", env=environment)
    project.replace("harbour/contracts.py", "= HEADER", "= Field(examples=[HEADER])")
    assert codes(project.blockers("generate", env=environment)) == ["contract/environment"]
    written = (path.read_bytes() for path in project.root.rglob("*") if path.is_file())
    assert not any(SECRET.encode() in content for content in written)


def test_a_module_that_adds_to_anothers_list(project):
    tools = {"first": ("harbour.a.First", None), "second": ("harbour.b.Second", None)}
    model = (
        "from typing import Literal\nfrom pydantic import BaseModel\nfrom harbour.c import KINDS\n"
    )
    harbour(project.root, tools).write(
        {
            "harbour/c.py": "KINDS = ['tug']\n",
            "harbour/a.py": f"{model}class First(BaseModel): ...\n",
            "harbour/b.py": f"{model}class Second(BaseModel):\n    kind: Literal[*KINDS]\n",
        }
    ).succeed("generate")
    for kind in ("barge", "ferry"):
        project.append("harbour/a.py", f"KINDS.append({kind!r})\n")
        project.succeed("generate")
        assert kind in project.read("harbour/generated/schemas/second.input.json")


def test_a_project_whose_path_mentions_site_packages(tmp_path):
    contracts = "from pydantic import BaseModel\nclass Find(BaseModel):\n    size: int\n"
    project = harbour(tmp_path / "my-site-packages-demo", {"find": ("Find", None)}, contracts)
    caching = {"PYTHONDONTWRITEBYTECODE": ""}
    project.succeed("generate", env=caching)
    before = (source := project.root / "harbour/contracts.py").stat()
    project.replace("harbour/contracts.py", "int", "str")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "drift/stale" in codes(project.blockers("validate", "--no-cache", env=caching))


def test_a_wrapper_is_called_by_its_own_signature(project):
    handlers = """
        import functools

        def with_context(function):
            @functools.wraps(function)
            def wrapper(ctx):
                return f"{function()} {type(ctx).__name__}"
            return wrapper

        def passing_on(function):
            @functools.wraps(function)
            def wrapper(*arguments):
                return function(*arguments)
            return wrapper

        @passing_on
        @with_context
        def ping():
            return "pong"
    """
    harbour(project.root, {"ping": (None, None)}, handlers=handlers).succeed("generate")
    assert "pong Context" in project.succeed("call", "ping").stdout


def test_a_package_that_is_not_installed_and_an_unknown_code(blank):
    blank.append("harbour/handlers.py", "import absent_library.client\nimport json, yaml\n")
    assert codes(blank.blockers("validate")) == ["handler/broken-import"]
    blank.replace("dockyard.app.yaml", "quality:", "quality:\n  ignore: [no/such-code]")
    assert codes(blank.blockers("validate")) == ["manifest/invalid-value"]


@pytest.mark.parametrize(
    "block",
    [
        "try:\n    def ping(): return 'a'\nexcept* OSError:\n    pass\n",
        "for _ in [1]:\n    def ping(): return 'a'\n",
        "match 1:\n    case _:\n        def ping(): return 'a'\n",
    ],
)
def test_no_stub_shadows_a_handler_in_a_block(project, block):
    harbour(project.root, {"ping": (None, None)}, handlers=block).succeed("generate")
    assert project.read("harbour/handlers.py") == block


@pytest.mark.parametrize(
    "path", ["fixtures/greet/happy.generated.json", "web/src/generated/contracts.ts"]
)
def test_an_edit_to_a_generated_file_is_saved(blank, path):
    blank.replace(path, "name", "mine")
    edited = blank.read(path)
    [found] = blank.diagnostics("generate")
    assert blank.read(re.search(r"saved as (.*)\.$", found["hint"])[1]) == edited
    blank.succeed("validate", "--strict")


def test_a_plugin_may_not_take_the_place_of_an_app(blank):
    plugin = """
        from dockyard.plugin import File, Response

        def generate(request):
            return Response([File("v.html", "Mine")])
    """
    blank.write({"mine.py": plugin, "v.html": "<p>App</p>"})
    generator = "{name: mine, module: mine.generate, out: harbour/generated/apps}"
    blank.append(
        "dockyard.app.yaml", f"apps: [{{id: v, entry: v.html}}]\ngenerators: [{generator}]\n"
    )
    assert codes(blank.blockers("generate")) == ["generator/clash"]


def test_a_lock_of_format_1_still_tells_stale_from_edited(blank):
    entries = [each for [each] in read_lock(blank.files()["dockyard.lock"]).values()]
    lines = [f"{p}\t{by}\tsha256:{content_hash(blank.files()[p])}\n" for p, by, _ in entries]
    blank.write({"dockyard.lock": "".join(["format 1\n", *lines])})
    blank.replace("harbour/contracts.py", "    name: str", "    times: int = 1\n    name: str")
    assert set(codes(blank.blockers("validate"))) == {"drift/stale"}
    assert "drift/edited" not in codes(blank.diagnostics("generate"))


def test_many_warnings_of_one_code_fold(project):
    fields = "".join(f"    field_{number}: int\n" for number in range(3))
    contracts = "from pydantic import BaseModel\n" + "".join(
        f"class In{number}(BaseModel):\n{fields}" for number in range(9)
    )
    harbour(project.root, {f"t{number}": (f"In{number}", None) for number in range(9)}, contracts)
    said = project.succeed("generate").stdout
    assert said.count("warning: ") == 5
    total = codes(project.diagnostics("validate")).count("lint/no-description")
    assert f"... and {total - 5} more warnings [lint/no-description]" in said
    assert project.run("validate", "--all-warnings").stdout.count("[lint/no-description]") == total


def test_a_member_of_a_uv_workspace_hands_over_to_its_environment(blank):
    top = blank.root.parent
    (top / "pyproject.toml").write_text('[tool.uv.workspace]\nmembers = ["h*"]\n')
    (scripts := top / ".venv" / "bin").mkdir(parents=True)
    (top / ".venv" / "pyvenv.cfg").touch()
    (scripts / "dockyard").touch()
    (scripts / "python").write_text(f"#!{sys.executable}\nprint('the workspace')\n")
    (scripts / "python").chmod(0o755)
    assert blank.succeed("validate").stdout == "the workspace\n"
    (top / "pyproject.toml").write_text('[tool.uv.workspace]\nmembers = ["other"]\n')
    assert blank.succeed("validate").stdout == "Valid.\n"


def test_a_merge_conflict_in_a_generated_file_is_named(blank):
    blank.append("web/src/generated/contracts.ts", "<<<<<<< HEAD\n=======\n>>>>>>> other\n")
    assert "has a merge conflict" in blank.blockers("validate")[0]["message"]
