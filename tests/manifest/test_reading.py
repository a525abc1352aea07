import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate

from dockyard.base.diagnostics import Blocked
from dockyard.manifest.parse import parse_manifest
from dockyard.manifest.uri_template import template_variables
from tests.support.programs import REPOSITORY

HEAD = "name: harbour\nversion: 0.1.0\n"
CLEAN = HEAD + "tools:\n  - name: a\n    timeout_millis: 5\n  - name: b\n    timeout_millis: 5\n"
EVERYTHING = (REPOSITORY / "golden/emits-everything/project/dockyard.app.yaml").read_text()


def read(text):
    return parse_manifest(text if isinstance(text, bytes) else text.encode()).data


def faults(text):
    with pytest.raises(Blocked) as blocked:
        read(text)
    return blocked.value.diagnostics


@pytest.mark.parametrize(
    "typed", ["no", "2027-01-02", "1:30", "1984", "1.10", "0o17", "true", "1e3", ".inf", "港 ⚓"]
)
def test_a_string_is_the_text_as_typed(typed):
    assert read(f"{HEAD}title: {typed}\n")["title"] == typed


@pytest.mark.parametrize("typed", ["no", "null", "on"])
def test_a_name_is_text_whatever_it_looks_like(typed):
    assert read(f"name: {typed}\nversion: 1.0.0\n")["name"] == typed


@pytest.mark.parametrize(("typed", "value"), [("yes", True), ("Off", False), ("TRUE", True)])
def test_booleans(typed, value):
    assert read(f"{HEAD}quality: {{require_fixtures: {typed}}}")["quality"] == {
        "require_fixtures": value
    }


@pytest.mark.parametrize(("typed", "value"), [("30_000", 30000), ("010", 10), ("3e4", 30000)])
def test_integers(typed, value):
    assert read(f"{HEAD}runtime: {{max_request_bytes: {typed}}}")["runtime"] == {
        "max_request_bytes": value
    }


def test_options_are_read_as_yaml_1_2():
    options = "{a: no, b: true, c: 1.5, d: ~, e: '1', f: [010, 1:30], g: 2027-01-02}"
    assert read(f"{HEAD}generators: [{{name: x, options: {options}}}]")["generators"][0]["options"] == {
        "a": "no", "b": True, "c": 1.5, "d": None, "e": "1", "f": [10, "1:30"], "g": "2027-01-02",
    }  # fmt: skip


@pytest.mark.parametrize(
    "variant",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        f"%YAML 1.2\n---\n{CLEAN}...\n",
        CLEAN.rstrip(),
        CLEAN.replace("\n  ", "\n"),
        "".join(f"      {line}" for line in CLEAN.splitlines(keepends=True)),
        json.dumps(yaml.safe_load(CLEAN), indent="\t"),
        HEAD + "tools: [{name: a, timeout_millis: &t 5}, {name: b, timeout_millis: *t}]",
        HEAD + "tools:\n- &a {name: a, timeout_millis: 5}\n- <<: *a\n  name: b\n",
        HEAD + "tools:\n- &a {name: a, timeout_millis: 5}\n- <<: [{name: b}, *a]\n",
        CLEAN + "prompts:\nresources: ~\nruntime:\ndescription:\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(variant):
    assert read(variant) == read(CLEAN) == yaml.safe_load(CLEAN)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("name: a\nversion: 1.10\n", 2, "three parts, such as 1.2.0, not `1.10`"),
        (HEAD + "name: b\n", 3, "`name` is given twice, on lines 1 and 3"),
        (HEAD + "tools:\n\t- name: a\n", 4, "tab"),
        (HEAD + "tools:\n  - name: a\n\ttitle: b\n", 5, "tab"),
        (HEAD + "---\n" + HEAD, 3, "second YAML document"),
        (HEAD + "title: !!python/object/apply:os.getcwd []\n", 3, "`!!python/object/apply"),
        ("", 1, "empty"),
        ("# Only a comment\n---\n", 1, "empty"),
        ("- name: a\n", 1, "must be a mapping"),
        (HEAD + "title: Find: it\n", 3, "invalid YAML"),
        (HEAD + "title: [draft]\n", 3, "must be a string"),
        (HEAD + "title: *nowhere\n", 3, "alias"),
        (HEAD + "tools: &self [*self]\n", 3, "alias"),
        (HEAD + "<<<<<<< ours\ntitle: a\n=======\ntitle: b\n>>>>>>> theirs\n", 3, "merge conflict"),
        (HEAD.encode() + "title: Café\n".encode("cp1252"), 3, "not UTF-8"),
        (f"```yaml\n{HEAD}```\n", 1, "Markdown fence"),
        (HEAD + "title:\xa0Harbour\n", 3, "no-break space"),
        (HEAD + "tools:\n\xa0\xa0- name: a\n", 4, "no-break space"),
        ("name: json\nversion: 1.0.0\n", 1, "cannot be the package's name"),
        (HEAD + "tools: [{name: a-b}, {name: a_b}]", 3, "default handler `a_b`"),
        (HEAD + "tools: [{name: a, ui: ''}]", 3, "no app has the id ``"),
        (HEAD + "resources: [{name: a, uri: 'ui://a/b'}]", 3, "reserved for Apps"),
        pytest.param(HEAD + "#" * 2**23, 1, "8 MiB", id="large"),
        pytest.param(HEAD + "title: " + "[" * 100_000, 3, "64 levels", id="deep"),
        pytest.param(
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30)),
            8,
            "aliases expand the manifest past the limit of 8 MiB",
            id="expanding",
        ),
        pytest.param(
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)),
            65,
            "64 levels",
            id="deep through aliases",
        ),
    ],
)
def test_a_fault_is_located_and_names_its_cause(text, line, cause):
    [fault] = faults(text)
    assert (fault.path, fault.line) == ("dockyard.app.yaml", line)
    assert cause in fault.message


def test_a_quoted_number_is_explained():
    [fault] = faults(HEAD + "runtime: {max_request_bytes: '65536'}")
    assert fault.hint == "The quotes make it text."


@given(st.text(st.characters(codec="utf-8")), st.sampled_from(['"', "'", "|", None]))
def test_any_text_that_a_yaml_writer_writes_comes_back(text, style):
    written = yaml.safe_dump({"name": "a", "version": "1.0.0", "title": text}, default_style=style)
    assert read(written)["title"] == text


JUNK = ["[]", "{}", "~", "1", "x", "[[]]", "[1]", "[{}]", "{a: 1}", "''", "[~]", "-1", "{[]: 1}"]


@settings(max_examples=400)
@given(st.data())
def test_no_mistake_gives_a_traceback(data):
    document = yaml.safe_load(EVERYTHING) | {"quality": {"ignore": ["lint/untyped"]}}
    for _ in range(data.draw(st.integers(1, 3))):
        parent = document
        while True:
            key = data.draw(
                st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent)))
            )
            if (
                not isinstance(parent[key], dict | list)
                or not parent[key]
                or data.draw(st.integers(0, 3)) == 0
            ):
                break
            parent = parent[key]
        parent[key] = f"JUNK{data.draw(st.integers(0, len(JUNK) - 1))}."
    text = yaml.safe_dump(document)
    for number, junk in enumerate(JUNK):
        text = text.replace(f"JUNK{number}.", junk)
    try:
        assert read(text)["name"]
    except Blocked as blocked:
        assert all(fault.line for fault in blocked.diagnostics)


PIECES = ["/", "x", "?", "{a}", "{b}", "{+c}", "{#d}", "{/e}", "{/f*}", "{.g}", "{;h}", "{?i,j}"]
PIECES += [
    "{&k}",
    "{l*}",
    "{m:3}",
    "{",
    "}",
    "{}",
    "{n,o}",
    "{.p*}",
    "{?q}",
    "{r.s}",
    "#",
    "{+t,u}",
]


@settings(max_examples=2000)
@given(st.lists(st.sampled_from(PIECES), max_size=4))
def test_a_template_that_passes_is_one_that_the_sdk_can_match(pieces):
    uri = "harbour://" + "".join(pieces)
    with suppress(ValueError):
        variables = template_variables(uri)
        try:
            parsed = UriTemplate.parse(uri)
        except InvalidUriTemplate as refusal:
            raise AssertionError(uri) from refusal
        assert [variable.name for variable in variables] == parsed.variable_names
        assert {v.name for v in variables if v.in_query} >= parsed.query_variable_names
