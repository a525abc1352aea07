"""Requests that have no target, other than to cost no more than they do on the SDK."""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from tests.benchmarks.runtime.tables import header, row
from tests.benchmarks.runtime.turns import TRANSPORTS, measure, measure_start, started
from tests.benchmarks.runtime.workload import MODULES, write_servers
from tests.runtime.issuer import RESOURCE, Issuer, Key
from tests.runtime.servers import ERAS, LEGACY, MODERN, call, initialize, request

MANY_TOOLS = 5000
PAIR = [MODULES["Dockyard"], MODULES["SDK"]]
COLUMNS = [(transport, era) for transport in TRANSPORTS for era in ERAS]
STREAMING = {"BENCH_STREAMS": "1"}
"""Without sessions and streams, the SDK on HTTP sends no progress and opens no session."""


class Shape(NamedTuple):
    name: str
    message: dict
    gist: Callable
    """What the messages that the servers send back must have in common."""


def output(messages):
    return messages[-1]["result"]["structuredContent"]


def contents(messages):
    return messages[-1]["result"]["contents"][0]["text"]


def has_failed(messages):
    return "error" in messages[-1] or messages[-1]["result"]["isError"]


def has_result(messages):
    return "result" in messages[-1]


def tree(levels, width):
    return {"name": "node", "children": [tree(levels - 1, width)] * width if levels > 1 else []}


def small_call(era, name="Small call"):
    return Shape(name, call("greet", {"name": "Ada"}, era=era, capabilities={}), output)


def plain_shapes(era, rows):
    def calling(name, tool, arguments, gist):
        return Shape(name, call(tool, arguments, era=era), gist)

    def asking(name, method, params, gist):
        return Shape(name, request(method, params, era=era), gist)

    plan = {"name": "plan", "arguments": {"vessel": "Ada"}}
    greeting = "server/discover" if era == MODERN else "ping"
    return [
        calling("1,000 rows as arguments", "count", rows, output),
        calling("A tree of 255 nodes, in and out", "echo", tree(8, 2), output),
        calling("A chain of 40 nodes, in and out", "echo", tree(40, 1), output),
        calling("Invalid arguments", "greet", {"nmae": "Ada", "times": "x"}, has_failed),
        calling("`ToolError`", "refuse", {}, has_failed),
        calling("An unknown tool", "tool_x", {}, has_failed),
        asking("A prompt", "prompts/get", plan, lambda sent: sent[-1]["result"]["messages"]),
        asking("A resource template", "resources/read", {"uri": "bench://tides/1"}, contents),
        asking("An App of 300 kB", "resources/read", {"uri": "ui://bench/view"}, contents),
        asking("`server/discover`, or `ping`", greeting, {}, has_result),
    ]


def streaming_shapes(transport, era):
    steps = call("steps", era=era, meta={"progressToken": 1})
    yield Shape("Three steps of progress", steps, lambda sent: (len(sent), output(sent)))
    if (transport, era) == ("HTTP", LEGACY):
        yield Shape("`initialize`", initialize(), has_result)


def compare(peers, shape, seconds):
    ours, theirs = (shape.gist(peer.messages(shape.message)) for peer in peers)
    assert ours
    assert ours == theirs, shape.name
    (cost, _), (their_cost, _) = measure(peers, shape.message, seconds)
    return f"{cost:,.0f} µs, {their_cost / cost:.1f}x"


def print_shapes(root, seconds):
    table = {}

    def fill(column, peers, shapes):
        for shape in shapes:
            table.setdefault(shape.name, {})[column] = compare(peers, shape, seconds)

    for column in COLUMNS:
        with started(root, PAIR, *column) as peers:
            rows = output(peers[0].messages(call("rows", era=column[1])))
            fill(column, peers, plain_shapes(column[1], rows))
        with started(root, PAIR, *column, STREAMING) as peers:
            fill(column, peers, streaming_shapes(*column))
    with closing(Issuer()) as issuer:
        issuer.keys = [Key("RS256")]
        auth = f"auth: {{issuer: '{issuer.url}', resource: '{RESOURCE}'}}"
        write_servers(root / "protected", more_manifest=auth)
        env = {"BENCH_AUTH": f"{issuer.url} {RESOURCE}"}
        token = {"authorization": f"Bearer {issuer.token()}"}
        for era in ERAS:
            with started(root / "protected", PAIR, "HTTP", era, env, token) as peers:
                fill(("HTTP", era), peers, [small_call(era, "Small call with an RS256 token")])
    header("Dockyard, and its ratio against the SDK", *map(", ".join, COLUMNS))
    for name, cells in table.items():
        row(name, *(cells.get(column, "") for column in COLUMNS))


def print_many_tools(root, seconds):
    write_servers(root, MANY_TOOLS)
    header(f"{MANY_TOOLS:,} tools, over stdio", "Dockyard, and its ratio against the SDK")
    with started(root, PAIR, "stdio", MODERN) as peers:
        unknown = Shape("An unknown tool", call("tool_x"), has_failed)
        for shape in (small_call(MODERN), unknown):
            row(shape.name, compare(peers, shape, seconds))
        for name in ("The first `tools/list`, all pages", "The second"):
            cost, their_cost = map(listing_milliseconds, peers)
            row(name, f"{cost:,.0f} ms, {their_cost / cost:.1f}x")
    (ms, megabytes), (their_ms, their_megabytes) = measure_start(root, PAIR, rounds=1)
    memory = f"{megabytes:.0f} MB against {their_megabytes:.0f}"
    row("Spawn to first answer", f"{ms:,.0f} ms, {their_ms / ms:.1f}x; {memory}")


def listing_milliseconds(peer):
    cpu, page = peer.cpu_seconds(), peer.result(request("tools/list"))
    count = len(page["tools"])
    while "nextCursor" in page:
        page = peer.result(request("tools/list", {"cursor": page["nextCursor"]}))
        count += len(page["tools"])
    assert count == MANY_TOOLS
    return (peer.cpu_seconds() - cpu) * 1000
