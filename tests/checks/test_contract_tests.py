import pytest

from dockyard.cache.inputs import Inputs
from dockyard.checks import contract_tests


@pytest.mark.parametrize(
    ("source", "counts"),
    [
        ('def test(c): c.call("find", {})', True),
        ('async def test(c): await c.call_tool(name="find")', True),
        ('def test(c): call(c, "find")', True),
        ('TOOL = "find"\ndef test(c): c.call(TOOL)', True),
        ('@parametrize("tool", ["find"])\ndef test(c, tool): c.call(tool)', True),
        ('def test(c):\n    for tool in ("find",): c.call(tool)', True),
        ('def test(c): c.call("find_all")', False),
        ('def test(c): c.call("other", {"query": "find"})', False),
        ('def test(c): "c.call(\'find\')"  # c.call("find")', False),
        ('def test(c): assert "find" in c.list_tools()', False),
        ('def test(c): c.call("find"', False),
    ],
)
def test_what_counts_as_calling_a_tool(project, source, counts):
    project.write({"tests/deep/test_it.py": source})
    assert ("find" in contract_tests.tested_names("harbour", Inputs(project.root))) == counts
