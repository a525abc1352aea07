import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dockyard.runtime.stdio.connection import Lines
from dockyard.runtime.wire.frames import BadFrame, parse_frame, too_large

scalars = st.none() | st.booleans() | st.integers() | st.text(max_size=8)
keys = st.sampled_from(["id", "params", "result", 'a"id":7,', "]}"])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3)
)
ids = st.integers(-(2**63), 2**63) | st.text(max_size=20)


def id_answered(frame):
    return json.loads(too_large(1, frame).reply)["id"]


@given(ids, st.dictionaries(keys, values), st.permutations(range(4)), st.sampled_from([None, 1]))
def test_a_refused_request_is_answered_under_its_own_id(request_id, params, order, indent):
    members = [("jsonrpc", "2.0"), ("id", request_id), ("method", "m"), ("params", params)]
    frame = json.dumps(dict(members[position] for position in order), indent=indent).encode()
    assert id_answered(frame) == request_id


@given(st.dictionaries(keys, values))
def test_an_id_inside_the_params_is_never_taken_for_the_requests(params):
    assert id_answered(json.dumps({"method": "m", "params": params}).encode()) is None


def test_a_refused_response_is_not_answered_under_an_id_that_is_the_servers_own():
    assert id_answered(b'{"jsonrpc":"2.0","id":3,"result":{}}') is None


@given(st.lists(st.sampled_from(["[]", '{"k":}']), min_size=120, max_size=210))
def test_the_depth_limit_is_exact_whatever_the_strings_hold(levels):
    text = '"[[[{{{"'
    for level in levels:
        text = level[:-1] + text + level[-1]
    frame = f'{{"jsonrpc":"2.0","method":"m","k":{text}}}'.encode()
    if len(levels) < 128:
        assert parse_frame(frame) == json.loads(frame)
    else:
        with pytest.raises(BadFrame, match="128 levels"):
            parse_frame(frame)


@given(st.lists(st.text("ab\r", max_size=20), max_size=8), st.integers(1, 30))
def test_lines_do_not_depend_on_how_the_bytes_arrive(texts, size):
    data, lines = "".join(f"{text}\n" for text in texts).encode(), Lines(limit=10)
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    found = [line for chunk in chunks for line in lines.feed(chunk)]
    expected = [
        text.encode() if len(text) <= 10 else None
        for text in texts
        if text.strip() or len(text) > 10
    ]
    assert [None if isinstance(line, BadFrame) else line for line in found] == expected
