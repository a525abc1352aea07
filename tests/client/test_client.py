"""The client against the SDK's own server, and against servers that misbehave."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import DEVNULL

import httpx2
import pytest

from dockyard.base.async_process import spawn, stop
from dockyard.client.caller import Caller, WrongAnswer
from dockyard.client.http import HttpTransport
from dockyard.client.lines import LineTransport
from dockyard.client.session import LEGACY, MODERN, NoAnswer, Offer, RpcError, Session

SDK_SERVER = """
import os
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("peer")

@server.tool()
async def double(number: int, ctx: Context) -> int:
    await ctx.report_progress(1, 2)
    return 2 * number

@server.tool()
def vanish() -> None:
    os._exit(0)

print("A banner, which is not JSON", flush=True)
server.run()
"""


@asynccontextmanager
async def sdk_server():
    process = await spawn([sys.executable, "-c", SDK_SERVER], Path(), os.environ, stderr=DEVNULL)
    try:
        yield LineTransport(process.stdout.readline, process.stdin.write)
    finally:
        await stop(process, 0)


@pytest.mark.parametrize("version", [MODERN, LEGACY])
def test_a_whole_conversation_over_stdio(version):
    heard = []

    async def talk():
        offer = Offer(legacy=version == LEGACY)
        async with (
            sdk_server() as transport,
            Caller(transport, offer, on_notification=lambda *told: heard.append(told)) as caller,
        ):
            assert caller.session.version == version
            assert [tool["name"] for tool in await caller.listed("tools")] == ["double", "vanish"]
            calls = (
                {"name": "double", "arguments": {"number": n}, "_meta": {"progressToken": n}}
                for n in range(5)
            )
            results = await asyncio.gather(*(caller.ask("tools/call", call) for call in calls))
            assert [each["structuredContent"]["result"] for each in results] == [0, 2, 4, 6, 8]
            with pytest.raises(RpcError):
                await caller.ask("no/such-method")
            with pytest.raises(NoAnswer, match="has ended"):
                await caller.ask("tools/call", {"name": "vanish"})

    asyncio.run(talk())
    assert {params["progressToken"] for _, params in heard} == set(range(5))


def over_http(answer, talk):
    async def run():
        server = httpx2.MockTransport(lambda request: answer(json.loads(request.content or "{}")))
        async with httpx2.AsyncClient(transport=server) as http:
            return await talk(HttpTransport(http, "http://127.0.0.1/mcp"))

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("status", "raised"), [(400, RpcError), (404, NoAnswer), (502, NoAnswer), (503, NoAnswer)]
)
def test_only_the_servers_own_verdict_is_an_rpc_error(status, raised):
    def answer(message):
        if message.get("method") == "ping":
            return httpx2.Response(status, json={"error": {"code": -32600, "message": "No."}})
        return httpx2.Response(200, json={"result": {}}, headers={"mcp-session-id": "1"})

    async def talk(transport):
        async with Session(transport, Offer(legacy=True)) as session:
            await session.request("ping")

    with pytest.raises(raised):
        over_http(answer, talk)


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ({"resultType": "complete", "content": [{"type": "text"}]}, "protocol's schema"),
        ({"resultType": "input_required", "requestState": "again"}, "100 rounds"),
        ({"resultType": "task", "taskId": "1"}, "did not declare Tasks"),
    ],
)
def test_a_wrong_answer_is_named(result, said):
    async def talk(transport):
        await Caller(transport, Offer(tasks=False)).start_call({"name": "a"}, as_task=False)

    with pytest.raises(WrongAnswer, match=said):
        over_http(lambda _: httpx2.Response(200, json={"result": result}), talk)
