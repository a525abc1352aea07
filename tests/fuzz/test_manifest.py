"""A manifest is read or refused at a line, and an edit adds one entry and loses no byte."""

import re
from io import StringIO

import yaml

from dockyard.base.diagnostics import Blocked, CannotRun
from dockyard.manifest.parse import parse_manifest
from tests.fuzz.mutations import damaged_bytes, damaged_tree, fuzz
from tests.manifest.test_editing import HEAD, SAMPLES, add_entry, add_key
from tests.support.programs import REPOSITORY

EVERYTHING = (REPOSITORY / "golden/emits-everything/project/dockyard.app.yaml").read_bytes()
LAYOUTS = [(HEAD + re.sub("«.*?»", "", sample, flags=re.DOTALL)).encode() for sample in SAMPLES]
YAML = [
    *(b"&a ", b"*a", b"<<: *a\n", b"? ", b": ", b"- ", b"---\n", b"...\n", b"%YAML 1.1\n", b"  "),
    *(b"!!str ", b"!!seq ", b"!!map ", b"!!null ", b"! ", b"|+\n", b">-\n", b"|2\n", b" # c", b"~"),
    *(b"\n", b"\r", b"\n\n", b"# c\n", b"  # c\n", b"[]", b"{}", b"tools:\n", b"prompts: []\n"),
]


def read(source):
    try:
        return parse_manifest(source).data
    except Blocked as blocked:
        assert all(fault.path and fault.line for fault in blocked.diagnostics)
        return None


@fuzz(500)
def test_a_damaged_manifest_is_read_or_refused_at_a_line(random):
    if random.random() < 0.5:
        source = damaged_bytes(random, EVERYTHING, YAML)
    else:
        source = damaged_tree(random, yaml.safe_load(EVERYTHING))
    assert (data := read(source)) is None or {"name", "version"} <= data.keys()


def any_layout(random):
    if random.random() < 0.7:
        return damaged_bytes(random, random.choice(LAYOUTS), YAML)
    tools = [{"name": f"t{n}", "description": "One\ntwo\n"} for n in range(random.randint(0, 2))]
    pairs = [("name", "a"), ("version", "1.0.0"), ("tools", tools), ("prompts", [])]
    yaml.safe_dump(
        dict(random.sample(pairs, len(pairs))),
        written := StringIO(),
        sort_keys=False,
        canonical=random.random() < 0.1,
        default_flow_style=random.choice([None, True, False]),
        default_style=random.choice([None, None, '"', "|", ">"]),
        indent=random.randint(2, 6),
        width=random.choice([10, 80]),
        line_break=random.choice(["\n", "\r\n", "\r"]),
        explicit_start=random.random() < 0.3,
        explicit_end=random.random() < 0.3,
    )
    return written.getvalue().encode()


def is_kept_within(before, after):
    """An empty list, however it was written, gives way to its first entry."""
    remaining = iter(after)
    return all(byte in remaining for byte in re.sub(rb"!!\w+|null|&[\w-]+|[~\[\] ]", b"", before))


@fuzz(1500)
def test_an_edit_adds_what_was_meant_and_loses_nothing(random):
    source = any_layout(random)
    # A last line that is ended for the edit may be part of a block scalar.
    if (before := read(source if source.endswith((b"\n", b"\r")) else source + b"\n")) is None:
        return
    tools = before.get("tools", [])
    try:
        if tools and "scopes" not in tools[0] and random.random() < 0.3:
            edited = add_key(source, "tools", 0, "handler", "a.b")
            tools = [tools[0] | {"handler": "a.b"}, *tools[1:]]
        else:
            edited = add_entry(source, "tools", {"name": "new"})
            tools = [*tools, {"name": "new"}]
    except CannotRun as refusal:
        assert refusal.diagnostic.code == "project/refused"
        assert re.search(rb"\*|<<", source), "only an alias or a merge is a reason to refuse"
    else:
        assert before | {"tools": tools} in (read(edited), read(edited + b"\n"))
        assert is_kept_within(source, edited)
