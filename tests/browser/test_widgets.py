"""The analytics-widgets template, on results from its real server."""

import pytest
from playwright.sync_api import expect

MARKUP = """<img src="x" onerror="document.title = 'run'"><b>{a|bold}</b>"""
MONTHS = ["Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
TEAMS = ["Customer support", "Platform engineering", "Sales", "Legal and compliance", "Design"]
LONG = ["Regional distribution and last-mile fulfilment (north-west)", "x" * 120, "Other"]
UNDRAWN_LEGEND_ENTRIES = """() => {
  const drawn = [...document.querySelectorAll(".plot path")].map((p) => getComputedStyle(p).fill);
  return [...document.querySelectorAll("[aria-label=Legend] li")]
    .filter((entry) => !drawn.includes(getComputedStyle(entry, "::before").backgroundColor))
    .map((entry) => entry.textContent);
}"""


def series(**values):
    return [{"name": name, "values": numbers} for name, numbers in values.items()]


CHARTS = {
    "bar": {
        "categories": TEAMS,
        "series": series(Open=[42, 31, 18, 7, 12], Closed=[120, 86, 40, 22, 35]),
        "stacked": True,
        "y_label": "Tickets",
    },
    "line": {
        "categories": MONTHS,
        "series": series(Churn=[0.021, 0.0185, None, 0.0172, 0.0168, 0.0151]),
        "format": {"kind": "percent"},
    },
    "area": {
        "categories": MONTHS,
        "series": series(Solar=[820, 790, 610, 380, 190, 120], Wind=[310, 350, 480, 690, 840, 910]),
        "stacked": True,
        "format": {"unit": "MWh"},
    },
    "pie": {
        "categories": TEAMS + MONTHS,
        "series": series(Seats=[90, 75, 60, 44, 30, 21, 15, 8, 5, 3, 1]),
    },
    "scatter": {
        "series": [
            {
                "name": name,
                "points": [{"x": 900 * n, "y": n * n * rate + 4000} for n in range(1, 9)],
            }
            for name, rate in [("Road", 510), ("Rail", 240)]
        ],
        "x_label": "Distance in km",
        "y_label": "Cost",
        "format": {"kind": "money", "currency": "USD"},
    },
    "radar": {"categories": TEAMS, "series": series(Now=[7, 9, 5, 6, 8], Goal=[9, 9, 8, 7, 9])},
}


@pytest.fixture
def widgets(template):
    return template("analytics-widgets")


@pytest.fixture
def host(widgets, host_for):
    return host_for(widgets)


@pytest.mark.parametrize("kind", CHARTS)
def test_every_kind_of_chart_is_drawn_and_has_its_data(host, kind, tmp_path):
    chart = {"title": kind.capitalize(), "kind": kind} | CHARTS[kind]

    app = host.run("create_chart", chart, names_tool=False)

    expect(app.locator(".plot path").first).to_be_attached()
    assert app.evaluate(UNDRAWN_LEGEND_ENTRIES) == []
    assert host.flaws(tmp_path / kind) == []
    app.get_by_role("button", name="Show data").click()
    expect(app.get_by_role("table")).to_contain_text(chart["series"][0]["name"])


@pytest.mark.parametrize("width", [360, 900])
def test_every_bar_has_its_name(host, width):
    host.page.set_viewport_size({"width": width, "height": 2000})

    app = host.run("create_chart", {"title": "Tickets", "kind": "bar"} | CHARTS["bar"])

    expect(app.locator("svg text")).to_contain_text([team.split()[0] for team in TEAMS])


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("create_chart", {"kind": "bar", "categories": LONG, "series": series(A=[1, -2, 3])}),
        ("create_chart", {"kind": "line", "categories": LONG, "series": series(A=[1, -2, 3])}),
        ("create_table", {"columns": [{"key": "a", "label": "A"}], "rows": [{"a": LONG[1]}]}),
    ],
)
def test_long_labels_stay_in_their_place(host, tool, arguments, tmp_path):
    host.run(tool, {"title": LONG[1]} | arguments)

    host.expect_state("ready")
    assert host.flaws(tmp_path / "long") == []


@pytest.mark.parametrize(("kind", "state"), [("pie", "empty"), ("bar", "ready")])
def test_zeros_are_data_but_make_no_pie(host, kind, state):
    chart = {"title": "Zeros", "kind": kind, "categories": ["Jul"], "series": series(A=[0])}

    host.run("create_chart", chart)

    host.expect_state(state)


def test_markup_in_the_data_shows_as_text(host):
    heading = {"title": MARKUP, "subtitle": MARKUP}
    chart = {"kind": "bar", "categories": [MARKUP], "series": series(**{MARKUP: [1]})}
    table = {"columns": [{"key": "a", "label": MARKUP}], "rows": [{"a": MARKUP}]}
    metric = {"value": 1, "format": {"unit": "<b>"}, "breakdown": [{"label": MARKUP, "value": 1}]}

    for tool, arguments, times in [
        ("create_table", table, 4),
        ("create_metric_card", metric, 3),
        ("create_chart", chart, 3),
    ]:
        app = host.run(tool, heading | arguments)
        host.expect_state("ready")
        assert app.locator("body").inner_text().count(MARKUP) >= times
        expect(app.locator("img, b")).to_have_count(0)

    app.locator(".plot").hover(position={"x": 600, "y": 25})
    expect(app.locator(".plot span", has_text=MARKUP)).to_have_count(1)
    expect(app.locator("img, b")).to_have_count(0)


def test_numbers_and_dates_follow_the_hosts_locale(widgets, host):
    table = widgets.json("fixtures/create_table/happy.json")["input"]
    table["rows"] = [{"departs": "2026-12-01", "revenue": 1234567}]

    app = host.run("create_table", table, locale="en-US", timeZone="Pacific/Honolulu")

    expect(app.locator("tbody")).to_contain_text("Dec 1, 2026")
    expect(app.locator("tbody")).to_contain_text("€1,234,567")
    host.change(locale="de-DE")
    expect(app.locator("tbody")).to_contain_text("01.12.2026")
    expect(app.locator("tbody")).to_contain_text("1.234.567 €")


def test_a_table_keeps_its_order_and_search_when_it_is_shown_again(host):
    rows = [{"n": (index * 7919) % 10_000} for index in range(10_000)]
    columns = [{"key": "n", "label": "Number", "type": "number"}]
    table = {"title": "Numbers", "columns": columns, "rows": rows, "page_size": 2}
    app = host.run("create_table", table)
    app.get_by_role("button", name="Number").click()
    app.get_by_role("searchbox").fill("999")
    app.get_by_role("button", name="Next").click()
    expect(app.get_by_role("cell")).to_have_text(["2,999", "3,999"])

    host.page.evaluate("host.teardown()")
    app = host.open("create_table", table)
    host.page.evaluate("host.sendResult(host.result)")

    expect(app.get_by_role("cell")).to_have_text(["2,999", "3,999"])


def test_retry_really_calls_the_tool_again(host):
    metric = {"title": "Orders", "value": 1250, "previous": 1000}
    app = host.open("create_metric_card", metric)
    host.send_result({"content": [{"type": "text", "text": "Timed out."}], "isError": True})

    app.get_by_role("button", name="Retry").click()

    expect(app.locator("[data-dy-state=ready]")).to_contain_text("+25%")
    assert host.requests == [("tools/call", {"name": "create_metric_card", "arguments": metric})]


def test_arguments_that_the_server_refuses_show_its_complaint(host):
    app = host.run("create_chart", {"title": {"not": "text"}, "kind": "donut"}, names_tool=False)

    host.expect_state("error")
    expect(app.get_by_role("alert")).to_contain_text("`kind`")
    expect(app.get_by_role("heading")).to_have_text("Analytics")
