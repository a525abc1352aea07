"""A FastMCP server with hand-written Apps: `foreign.py PORT|fd:N [older]`."""

import socket
import sys

import uvicorn
from fastmcp import FastMCP
from starlette.responses import JSONResponse

HOSTILE = "<img src=x onerror=document.title='taken'><b>bold</b>"
START = """
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const show = (text) => document.body.append(text + ";");
var run = () => {};
const appInfo = { name: "plain", version: "1" };
const params = { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" };
onmessage = ({ data }) => {
  if (data.id === 1) send({ method: "ui/notifications/initialized" });
  if (data.id > 1) show(JSON.stringify(data.result ?? data.error.message));
  if (data.method === "ui/notifications/tool-input") run(data.params.arguments);
};
send({ id: 1, method: "ui/initialize", params });
"""
FETCH = """run = ({ url, options }) =>
  fetch(url, options).then((r) => show("status " + r.status), () => show("refused"));"""
FORMS = """</script>
<form id=handled><button onclick="event.preventDefault()">Prevented</button></form>
<form id=click><button><span>click</span></button></form>
<form id=enter><input></form>
<form id=script><button type=button onclick="form.requestSubmit()">script</button></form>
<script>"""
APPS = {
    "former": START + FORMS,
    "silent": "",
    "not_rpc": 'parent.postMessage({ type: "ready" }, "*")',
    "wrong_method": START.replace('"ui/initialize"', '"initialize"'),
    "wrong_params": START.replace("{ appInfo, app", "{ clientInfo: appInfo, app"),
    "unfinished": START.replace("data.id === 1", "false"),
    "fetcher": START + FETCH,
    "declared": START + FETCH,
    "peeker": START + "run = () => { try { show(parent.location.href) } "
    "catch (error) { show(error.name) } }",
    "split": START + "</script><script src='beside.js'>",
    "caller": START + "run = (params) => send({ id: 2, ...params });",
}

server = FastMCP("foreign", version="3.1")


def add_app(name, script):
    uri = f"ui://foreign/{name}"
    csp = {"connectDomains": ["http://127.0.0.1:*"]} if name == "declared" else {}

    @server.resource(
        uri, name=name, mime_type="text/html;profile=mcp-app", meta={"ui": {"csp": csp}}
    )
    def page() -> str:
        return f"<!doctype html><body><script>{script}</script>"

    @server.tool(name=name, meta={"ui": {"resourceUri": uri}})
    def tool(
        url: str = "", options: dict | None = None, method: str = "", params: dict | None = None
    ):
        return "shown"


@server.resource("ui://foreign/beside.js", mime_type="text/javascript")
def beside() -> str:
    return "show('from beside')"


@server.tool
def add(a: int, b: int) -> int:
    return a + b


@server.tool(meta={"ui": {"visibility": ["model"]}})
def private() -> str:
    return "for the model"


@server.tool(name=HOSTILE, title=HOSTILE, description=HOSTILE)
def hostile() -> dict[str, str]:
    return {HOSTILE: HOSTILE}


for name, script in APPS.items():
    add_app(name, script)
served = server.http_app()


async def app(scope, receive, send):
    """With `older`, it refuses the newer protocol as the SDKs from before it do."""
    version = dict(scope.get("headers", ())).get(b"mcp-protocol-version", b"")
    answer = served
    if "older" in sys.argv and version > b"2025-11-25":
        error = {"code": -32600, "message": "Bad Request: Missing session ID"}
        answer = JSONResponse({"jsonrpc": "2.0", "id": "server-error", "error": error}, 400)
    await answer(scope, receive, send)


if __name__ == "__main__":
    kind, _, number = sys.argv[1].rpartition(":")
    address = ("127.0.0.1", int(number))
    listener = socket.socket(fileno=int(number)) if kind else socket.create_server(address)
    print(f"port {listener.getsockname()[1]}.", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1)).run(
        [listener]
    )
