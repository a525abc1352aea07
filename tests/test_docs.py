"""The manual agrees with the product. `--snapshot-update` rewrites the tables of diagnostics."""

import json
import re

import pytest
import yaml

from dockyard.codes import BLOCKERS, FAILURES, PACKAGING, WARNINGS
from dockyard.manifest.parse import parse_manifest
from dockyard_schema import published_schema
from dockyard_schema.walk import walk
from tests.project.test_new import python
from tests.support.programs import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [
    REPOSITORY / "README.md",
    *sorted(DOCS.glob("*.md")),
    *sorted(DOCS.glob("examples/*/README.md")),
]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL
    )


def test_every_code_is_documented(request):
    sections = {
        "Blockers": BLOCKERS,
        "Warnings": WARNINGS,
        "Blockers of building and installing": PACKAGING,
        "Could not run (exit status 2)": FAILURES,
    }
    tables = "\n".join(
        f"## {title}\n\n| Code | Meaning |\n|---|---|\n"
        + "".join(f"| `{code}` | {meaning} |\n" for code, meaning in codes.items())
        for title, codes in sections.items()
    )
    page = DOCS / "diagnostics.md"
    if request.config.getoption("--snapshot-update"):
        page.write_text(page.read_text().partition("## Blockers")[0] + tables)
    assert page.read_text().endswith(tables)


def test_the_manifest_page_parses_and_names_every_key():
    [example] = blocks("manifest.md", "yaml")
    assert parse_manifest(example.encode()).package == "harbour"
    schema = json.loads(published_schema("manifest"))
    keys = {name for part in walk(schema) for name in part.get("properties", ())}
    text = example + (DOCS / "generators.md").read_text()
    assert [key for key in keys if not re.search(rf"\b{key}[:`]", text)] == []


def test_the_generator_guide_works_as_written(blank):
    generator, test = blocks("generators.md", "python")
    [entry] = blocks("generators.md", "yaml")
    assert len((generator + entry).splitlines()) < 30
    blank.write({"tools/tool_list.py": generator, "tests/test_list.py": test})
    blank.append("dockyard.app.yaml", entry)
    assert [found["code"] for found in blank.diagnostics("generate")] == ["list/untitled"]
    assert blank.read("reports/tools.txt") == "* greet: untitled\n"
    assert "3 passed" in python(blank, "pytest", "-q")[1]


def test_the_ci_guide_shows_real_output_and_a_hook_that_works(blank):
    _, hooks = map(yaml.safe_load, blocks("ci.md", "yaml"))
    _, *arguments = hooks["repos"][0]["hooks"][0]["entry"].split()
    blank.succeed(*arguments)
    blank.replace("harbour/contracts.py", "message: str", "message: int")
    shown = (DOCS / "ci.md").read_text().partition("$ dockyard validate\n")[2].partition("```")[0]
    assert shown in blank.run(*arguments).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_no_link_is_dead(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
