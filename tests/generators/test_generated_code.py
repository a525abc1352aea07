"""Generated code passes the tools that a careful team runs, and it works."""

import sys

import pytest
from markdown_it import MarkdownIt

from dockyard_generators.fixtures.sampler import Sampler
from tests.support.graphs import app_of, contract_of
from tests.support.programs import REPOSITORY, tsc
from tests.support.projects import ScratchProject, harbour
from tests.test_golden import lay_over


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    project = ScratchProject(tmp_path_factory.mktemp("everything"))
    lay_over(project, REPOSITORY / "golden/emits-everything/project")
    project.write({"harbour/__init__.py": ""}).succeed("generate")
    return project


def check(project, *command):
    status, output = project.python(*command)
    return output if status else ""


def test_the_python_passes_ruff(everything):
    assert (
        check(everything, "ruff", "check", "--isolated", "--extend-select", "E,W", "harbour") == ""
    )
    assert check(everything, "ruff", "format", "--isolated", "--check", "harbour") == ""


def test_strict_mypy_passes_it_and_rejects_a_handler_of_the_wrong_type(everything):
    assert check(everything, "mypy", "--strict", "harbour") == ""
    everything.replace("harbour/handlers.py", "-> Sides:", "-> BerthPage:")
    everything.replace("harbour/handlers.py", "tide_time: str | None", "tide_time: str")
    *errors, _ = check(everything, "mypy", "--strict", "harbour").splitlines()
    assert len(errors) == 2
    assert all(error.startswith("harbour/generated/registry.py") for error in errors)


def test_the_typescript_passes_strict_tsc(everything):
    assert tsc("web/src/generated/contracts.ts", cwd=everything.root) == ""


def test_names_that_clash_or_run_long_still_make_a_working_registry(tmp_path):
    model = "from pydantic import BaseModel\nclass {}(BaseModel):\n    x: int = 1\n"
    long_name = "A" * 50
    tools = {"a": ("Item", "harbour.other.Item"), "b" * 40: (long_name, long_name)}
    tools["b" * 40 + "c"] = ("Item", "Item")
    handlers = (
        f"def a(request):\n    return Item()\n{'b' * 40} = {'b' * 40}c = lambda given: given\n"
    )
    project = harbour(tmp_path, tools, model.format("Item") + model.format(long_name))
    project.write({"harbour/other.py": model.format("Item")})
    project.write({"harbour/handlers.py": f"from harbour.other import Item\n{handlers}"})
    project.succeed("generate")
    assert (
        check(project, "ruff", "check", "--isolated", "--extend-select", "E", "harbour/generated")
        == ""
    )
    assert check(project, "ruff", "format", "--isolated", "--check", "harbour/generated") == ""
    for name in tools:
        assert '"x": 1' in project.succeed("call", name).stdout


def test_a_long_chain_of_models_is_generated_and_served(tmp_path):
    # Python 3.12 has a fixed limit on recursion through C, which pydantic meets below 100 models.
    depth = 60 if sys.version_info[:2] == (3, 12) else 200
    links = (f"class T{n + 1}(BaseModel):\n    inner: T{n} | None = None\n" for n in range(depth))
    contracts = "from pydantic import BaseModel\nclass T0(BaseModel): ...\n" + "".join(links)
    project = harbour(
        tmp_path, {"deep": (f"T{depth}", f"T{depth}")}, contracts, "def deep(given): return given\n"
    )
    project.succeed("generate")
    assert '"inner": null' in project.succeed("call", "deep", '{"inner": {}}').stdout


def test_markup_in_a_description_stays_text_in_the_docs(tmp_path):
    text = "# <script>a</script> | *b* [c](d) `e` _f_ &amp; snake_case"
    contracts = f"""
        from pydantic import BaseModel, Field
        class In(BaseModel):
            {text!r}
            field: int = Field(alias="a|`b", description={text!r})
    """
    project = harbour(
        tmp_path, {"a": ("In", None)}, contracts, manifest="generators: [{name: docs}]"
    )
    project.succeed("generate")
    html = MarkdownIt().enable("table").render(project.read("docs/api/index.md"))
    shown = "# &lt;script&gt;a&lt;/script&gt; | *b* [c](d) `e` _f_ &amp;amp; snake_case"
    assert f"<p>{shown}</p>" in html
    assert f"<td><code>a|`b</code></td>\n<td>integer</td>\n<td>yes</td>\n<td>{shown}</td>" in html


@pytest.mark.parametrize("size", ["empty", "typical", "large"])
def test_adding_a_field_changes_only_that_fields_samples(size):
    def rows(*names):
        fields = {name: {"type": "number" if name == "depth" else "string"} for name in names}
        row = {"type": "object", "properties": fields, "required": list(fields)}
        app = app_of({"Rows": {"type": "array", "items": row, "minItems": 2}})
        return Sampler(app).sample(contract_of("Rows", app), size)

    extended = rows("city", "name", "depth")
    assert [{"name": row["name"], "depth": row["depth"]} for row in extended] == rows(
        "name", "depth"
    )
    assert len(extended) == {"empty": 2, "typical": 3, "large": 200}[size]


def test_a_result_without_a_list_shows_its_size_in_its_text(tmp_path):
    contracts = """
        from pydantic import BaseModel, Field
        class Out(BaseModel):
            message: str = Field(examples=["Hello"])
            title: str = Field(min_length=2, max_length=30)
            currency: str
    """
    options = "generators: [{name: fixtures, options: {all: true}}]"
    project = harbour(tmp_path, {"a": (None, "Out")}, contracts, manifest=options)
    project.succeed("generate")
    empty, happy, large = (
        project.json(f"fixtures/a/{kind}.generated.json")["output_override"]
        for kind in ("empty", "happy", "large")
    )
    assert (empty["message"], happy["message"], len(large["message"]) > 500) == ("", "Hello", True)
    assert (len(empty["title"]), len(large["title"])) == (2, 30)
    assert empty["currency"] == large["currency"] == "EUR"
