"""Every fixture of every template tool draws its own state, cleanly."""

import pytest

TOOLS = {
    "create_chart": "analytics-widgets",
    "create_table": "analytics-widgets",
    "create_metric_card": "analytics-widgets",
    "request_approval": "approval-flows",
    "propose_with_edits": "approval-flows",
}
STATES = {
    "happy": "ready",
    "empty": "empty",
    "error": "error",
    "permission": "permission",
    "slow": "ready",
    "large": "ready",
}


def result_of(fixture, tool, host):
    if error := fixture.get("error"):
        content = [{"type": "text", "text": error["message"]}]
        return {"content": content, "isError": True, "_meta": {"dockyard/error": error["kind"]}}
    if "output_override" in fixture:
        return {"content": [], "structuredContent": fixture["output_override"]}
    return host.ask("tools/call", {"name": tool, "arguments": fixture["input"]})


@pytest.mark.parametrize("kind", STATES)
@pytest.mark.parametrize("tool", TOOLS)
def test_a_fixture_draws_its_state(tool, kind, template, host_for, tmp_path):
    project = template(TOOLS[tool])
    fixture = project.json(f"fixtures/{tool}/{kind}.json")
    host = host_for(project)

    app = host.open(tool, fixture["input"])
    host.expect_state("loading")
    if fixture.get("delay_ms"):
        assert host.flaws(tmp_path / f"{tool}-loading") == []
    host.send_result(result_of(fixture, tool, host))

    host.expect_state(STATES[kind])
    shown = app.locator("body").inner_text()
    assert fixture["input"]["title"] in shown
    assert fixture.get("error", {}).get("message", "") in shown
    assert host.flaws(tmp_path / f"{tool}-{kind}") == []
