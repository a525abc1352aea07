import pytest

from dockyard.base.strict_json import NotJson, parse_json


def test_a_file_as_windows_saves_it_keeps_its_values():
    text = '\ufeff{\r\n"a": [1.5, "é\\ud83d\\udea2", 12345678901234567890123]}\r\n'
    assert parse_json(text.encode()) == {"a": [1.5, "é🚢", 12345678901234567890123]}


@pytest.mark.parametrize(
    ("content", "line", "reason"),
    [
        (b" \n", 1, "it is empty"),
        (b'[\n"caf\xe9"]', 2, "not saved as UTF-8"),
        (b"[1,\n]", 2, "trailing comma"),
        (b"[\nNaN]", 2, "`NaN`"),
        (b"[-1e999]", 1, "`-1e999` is too large"),
        (b'[\n"\\ud800"]', 2, "half of a surrogate pair"),
        (b'[\n"\\udc00"]', 2, "half of a surrogate pair"),
        (b'{"a": 1, "a": 2}', 1, "`a` is given twice"),
        pytest.param(b"\n" + b"9" * 5000, 2, "too large", id="long"),
        pytest.param(b"\n" + b"[" * 100_000, 2, "limit of 200 levels", id="deep"),
    ],
)
def test_what_no_host_could_be_sent_is_refused_with_its_cause(content, line, reason):
    with pytest.raises(NotJson, match=reason) as refusal:
        parse_json(content)
    assert refusal.value.line == line
