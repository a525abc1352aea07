"""The analytics-widgets template on data that is easy to misdraw."""

import math
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

USD = {"kind": "money", "currency": "USD"}
DAYS = [str(date(2027, 1, 1) + timedelta(days)) for days in range(60)]
HOURS = [f"2027-01-01T{hour:02}:00:00Z" for hour in range(24)]
STAGES = ["Visited the site", "Signed up", "Activated account", "Invited a teammate", "Subscribed"]
REGIONS = [
    f"Regional distribution and last-mile fulfilment centre of the greater northern area ({side})"
    for side in ["north-west", "north-east", "south"]
]
STORES = [f"Store {chr(65 + index % 26)}{index}" for index in range(50)]
DRAWN_MARKERS = """() => [...document.querySelectorAll(".plot path")].filter((path) =>
  /^M1 0A1 1/.test(path.getAttribute("d")) && path.getBoundingClientRect().width > 2).length"""
DRAWN_BARS = """() => [...document.querySelectorAll(".plot path[fill^=rgb]")].filter((path) => {
  const { x, y, width, height } = path.getBoundingClientRect();
  return width * height > 0 && document.elementFromPoint(x + width / 2, y + height / 2) === path;
}).length"""


def chart(kind, categories, format=None, **values):
    series = [{"name": name, "values": numbers} for name, numbers in values.items()]
    return {"kind": kind, "categories": categories, "series": series, "format": format or {}}


WEEKLY = {
    "Daily": [round(40 + 9 * math.sin(day / 4), 1) for day in range(60)],
    "Weekly": [None if day % 7 else 20 + day / 2 for day in range(60)],
}
CHARTS = {
    "weekly-line": chart("line", DAYS, **WEEKLY),
    "weekly-area": chart("area", DAYS, **WEEKLY),
    "hours": chart("bar", HOURS, Calls=[0, None, *range(22)]),
    "stack": chart("bar", list("ABCD"), Old=[0, None, 1, 0], New=[0, None, 1, 2])
    | {"stacked": True},
    "losses": chart("bar", list("ABC"), Profit=[0, None, -1]),
    "forecast": chart("line", [*DAYS[:2], "2027-03-01 (forecast)"], Rate=[1.0849, 1.0751, 1.08]),
    "stores": chart("bar", STORES, USD, Sales=[index * 317 - 2000 for index in range(50)]),
    "stages": chart("line", STAGES, Users=[12000, 4100, 2900, 800, 310]),
    "long-bars": chart("bar", REGIONS, Parcels=[5, -2, 3]),
    "long-line": chart("line", REGIONS, Parcels=[5, -2, 3]),
    "pie": chart("pie", STAGES, USD, Cost=[950.5, None, 0, 0.0042, 49.5]),
    "radar": chart("radar", STAGES, Now=[70, None, 55, 60, 82], Goal=[90, 90, 80, 70, 95]),
    "long-radar": chart("radar", REGIONS, {"kind": "percent"}, Change=[0.31, -0.12, 0.2]),
    "scatter": {
        "kind": "scatter",
        "series": [{"name": "Churn", "points": [{"x": 2024, "y": 0.0859, "label": "Leith"}]}],
        "x_label": "Year",
        "format": {"kind": "percent"},
    },
}
NOTE = "Left with the neighbour at number 12, as nobody was in.\nThe box was dented at one corner."
ORDERS = {
    "title": "Orders",
    "page_size": 2,
    "columns": [
        {"key": "order", "label": "Order number", "type": "number"},
        {"key": "name", "label": "Customer"},
        {"key": "year", "label": "Since", "type": "number"},
        {"key": "day", "label": "Placed", "type": "date"},
        {"key": "total", "label": "Total", "type": "number", "format": USD},
        {"key": "rate", "label": "Rate", "type": "number", "format": USD},
        {"key": "note", "label": "Note"},
    ],
    "rows": [
        {"order": 4471, "name": "José Núñez", "year": 2024, "day": "2025-03-14"}
        | {"total": 12345.67, "rate": 1.0849, "note": NOTE},
        {"order": 4472, "name": "Ann Lee", "year": 2019, "total": 0.0042, "rate": 1.0751},
        {"order": 4473, "name": "Bo Berg", "rate": 1.076},
    ],
}


@pytest.fixture
def host(template, host_for):
    return host_for(template("analytics-widgets"))


def draw(host, name, width=900):
    host.page.set_viewport_size({"width": width, "height": 2000})
    app = host.run("create_chart", {"title": name.capitalize()} | CHARTS[name])
    expect(app.locator(".plot path").first).to_be_attached()
    return app


def written(app):
    """All the text of a chart, without the spaces at which its labels may be broken."""
    return "".join(app.locator("figure").text_content().split())


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_is_clean(host, name, tmp_path):
    draw(host, name)

    assert host.flaws(tmp_path / name) == []


@pytest.mark.parametrize("name", ["weekly-line", "weekly-area"])
def test_a_value_between_two_gaps_is_drawn(host, name):
    assert draw(host, name).evaluate(DRAWN_MARKERS) == 9


@pytest.mark.parametrize("name", ["stores", "stages", "long-bars", "long-line", "long-radar"])
def test_every_category_is_named_in_full_on_a_phone(host, name):
    text = written(draw(host, name, width=360))

    assert [each for each in CHARTS[name]["categories"] if each.replace(" ", "") not in text] == []


# Of the two zeros in one stack, one covers the other.
@pytest.mark.parametrize(("name", "bars"), [("stack", 5), ("losses", 2)])
def test_a_zero_bar_is_drawn_and_a_gap_is_not(host, name, bars):
    assert draw(host, name).evaluate(DRAWN_BARS) == bars


def test_categories_keep_their_time_and_their_remark(host):
    assert "1Mar2027(forecast)" in written(draw(host, "forecast"))

    app = draw(host, "hours")
    app.get_by_role("button", name="Show data").click()

    expected = ["1 Jan 2027, 00:00", "0", "1 Jan 2027, 01:00", "\N{EN DASH}"]
    assert app.get_by_role("cell").all_inner_texts()[:4] == expected


def test_a_gap_in_a_pie_or_a_radar_is_no_zero(host):
    legend = draw(host, "pie").get_by_role("listitem")
    assert [" ".join(entry.split()) for entry in legend.all_inner_texts()[2:]] == [
        "Invited a teammate US$0.0042 0.00042%",
        "Activated account US$0.00 0%",
        "Signed up No data",
    ]

    app = draw(host, "radar")
    expect(app.locator(".plot circle")).to_have_count(9)
    expect(app.locator(".tick")).to_have_text(["0", "25", "50", "75", "100"])


def test_a_scatter_tooltip_has_each_axis_in_its_format(host):
    app = draw(host, "scatter")

    app.locator(".plot path[d^='M1 0A1 1']").hover(force=True)

    expect(app.locator(".plot")).to_contain_text("Leith · ChurnYear: 2024y: 8.59%")


def test_a_metric_shows_a_rise_from_zero_and_its_last_peak(host, tmp_path):
    trend = [5 + day % 3 for day in range(364)] + [12]
    parts = [{"label": "New", "value": 14}, {"label": "Returned", "value": -2}]
    metric = {"title": "Orders", "value": 12, "previous": 0, "trend": trend, "breakdown": parts}

    app = host.run("create_metric_card", metric)

    expect(app.locator("[data-dy-tone=success]")).to_have_text("+12")
    assert app.locator("polyline").get_attribute("points").endswith(" 100.00,5.00")
    assert "(+12 vs previous period)" in host.result["content"][0]["text"]
    assert host.flaws(tmp_path / "metric") == []


def test_a_table_tells_its_values_apart_and_gives_a_note_room(host, tmp_path):
    host.page.set_viewport_size({"width": 760, "height": 2000})
    app = host.run("create_table", ORDERS)

    first = ["4471", "José Núñez", "2024", "14 Mar 2025", "US$12,345.67", "US$1.085", NOTE]
    expect(app.get_by_role("row").nth(1).get_by_role("cell")).to_have_text(first)
    expect(app.get_by_role("table")).to_have_css("display", "table")
    assert host.flaws(tmp_path / "orders", widths=(360, 760)) == []
    for width in (760, 360):
        host.page.set_viewport_size({"width": width, "height": 2000})
        assert app.get_by_role("cell", name="Left with").bounding_box()["width"] > 170


def test_a_long_number_keeps_every_digit(host):
    columns = [{"key": "a", "label": "Bytes", "type": "number"}]
    table = {"title": "Sizes", "columns": columns, "rows": [{"a": 1234567890123456789}]}
    result = host.ask("tools/call", {"name": "create_table", "arguments": table})

    app = host.open("create_table", {})
    host.send_result(result)

    expect(app.get_by_role("cell")).to_have_text("1,234,567,890,123,456,789")


def one_column(cells, **column):
    columns = [{"key": "a", "label": "Value"} | column]
    return {"title": "Values", "columns": columns, "rows": [{"a": cell} for cell in cells]}


@pytest.mark.parametrize(
    ("column", "ascending"),
    [
        (
            {"type": "number", "format": USD},
            {
                "-20.00": "-US$20.00",
                "0E-8": "US$0.00000000",
                1.5: "US$1.50",
                "1840.50": "US$1,840.50",
                "1234567890123456701": "US$1,234,567,890,123,456,701.00",
                "1234567890123456789": "US$1,234,567,890,123,456,789.00",
                "1e400": "1e400 USD",
            },
        ),
        (
            {"type": "datetime"},
            {
                "2027-01-01": "1 Jan 2027",
                "2027-01-01T12:00+0900": "1 Jan 2027, 03:00",
                "2027-01-01 04:00:00.123456": "1 Jan 2027, 04:00",
                "2027-03-01T00:00:00Z": "1 Mar 2027, 00:00",
            },
        ),
    ],
)
def test_text_that_a_column_takes_is_written_and_sorted(host, column, ascending, tmp_path):
    app = host.run("create_table", one_column(reversed(ascending), **column))

    app.get_by_role("button", name="Value").click()

    expect(app.get_by_role("cell")).to_have_text(list(ascending.values()))
    assert host.flaws(tmp_path / "sorted", widths=[360]) == []


def test_text_that_a_column_cannot_write_is_refused_by_name(host):
    refused = {
        "number": ["1,840.50", "1_000", "NaN", "\N{ARABIC-INDIC DIGIT ONE}", "1\n", ""],
        "date": ["20270102", "2027-W01-1", "2027-02-31"],
        "datetime": ["20270101T120000Z", "2027-01-01T12", "2027-01-01_12:00", "2027-01-01T25:00"],
    }
    for kind, cells in refused.items():
        for cell in cells:
            call = {"name": "create_table", "arguments": one_column([cell], type=kind)}
            text = host.ask("tools/call", call)["content"][0]["text"]
            assert f"`a` in rows[0] is not a {kind} such as" in text, cell


@pytest.mark.parametrize(
    ("value", "previous", "change"),
    [
        (0.0001, 100, "-99.9999%"),
        (200.002, 100, "+100.002%"),
        (100.25, 100, "+0.25%"),
        (17, 16, "+6.3%"),
        (2100, 100, "+2,000%"),
        (0, 100, "-100%"),
    ],
)
def test_the_model_reads_the_change_that_the_card_shows(host, value, previous, change):
    app = host.run("create_metric_card", {"title": "Rate", "value": value, "previous": previous})

    expect(app.locator(".delta")).to_have_text(change)
    assert f"({change} vs previous period)" in host.result["content"][0]["text"]


def test_a_search_finds_values_as_shown_and_as_stored(host):
    app = host.run("create_table", ORDERS)

    for query in ["12345.67", "12,345.67", "2025-03-14", "14 mar", "jose", "NUNEZ josé", "4471"]:
        app.get_by_role("searchbox").fill("Bo")
        expect(app.locator("tbody tr")).to_contain_text(["Bo Berg"])
        app.get_by_role("searchbox").fill(query)
        expect(app.locator("tbody tr")).to_have_count(1)
        expect(app.locator("tbody tr")).to_contain_text(["José"])
