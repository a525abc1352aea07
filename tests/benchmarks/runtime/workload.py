"""One set of 200 tools, written as a Dockyard project and as a server for each peer."""

from tests.support.projects import ScratchProject

TOOLS = 200
TOOLS_A_MODULE = 10

MEASURED = """
from pydantic import BaseModel

class Greet(BaseModel):
    name: str
    times: int = 1

class Greeting(BaseModel):
    greeting: str

class Position(BaseModel):
    latitude: float
    longitude: float

class Row(BaseModel):
    number: int
    name: str
    length: float
    is_free: bool
    note: str | None
    tags: list[str]
    position: Position

class Rows(BaseModel):
    rows: list[Row]

ROWS = Rows(rows=[
    Row(number=n, name=f"Berth {n}", length=n / 4, is_free=n % 2 == 0, note=None, tags=["a", "b"],
        position=Position(latitude=59.3, longitude=18.1))
    for n in range(1000)
])

async def greet(request: Greet) -> Greeting:
    return greet_sync(request)

def greet_sync(request: Greet) -> Greeting:
    return Greeting(greeting=f"Hello, {request.name}!" * request.times)

async def rows() -> Rows:
    return ROWS
"""

FIELDS = [
    "name: str",
    "count: int",
    "position: Position",
    "tags: list[str]",
    "depth: float = 0",
    "is_open: bool = True",
    "note: str | None = None",
    'side: Literal["port", "starboard"] = "port"',
]
IMPORTS = """
from typing import Literal
from pydantic import BaseModel
from bench.measured import Position
"""

# Its default text copy is indented JSON, so the SDK is handed the compact one that the others send.
SDK = """
from typing import Annotated
from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent

server = MCPServer("bench", log_level="WARNING")

def sent(output):
    copy = TextContent(text=output.model_dump_json())
    return CallToolResult(content=[copy], structured_content=output.model_dump(mode="json"))

def returns(model):
    return Annotated[CallToolResult, model]

def asgi():
    return server.streamable_http_app(json_response=True, stateless_http=True)

def stdio():
    return server.run_stdio_async()
"""
FASTMCP = """
from fastmcp import FastMCP

server = FastMCP("bench")

def sent(output):
    return output

def returns(model):
    return model

def asgi():
    return server.http_app(json_response=True, stateless_http=True)

def stdio():
    return server.run_stdio_async(show_banner=False, log_level="WARNING")
"""
PEER_TOOLS = """
import os
from typing import Literal
from bench.measured import ROWS, Greeting, Position, Rows

@server.tool(description="A tool.")
async def greet(name: str, times: int = 1) -> returns(Greeting):
    return sent(Greeting(greeting=f"Hello, {name}!" * times))

@server.tool(description="A tool.")
def greet_sync(name: str, times: int = 1) -> returns(Greeting):
    return sent(Greeting(greeting=f"Hello, {name}!" * times))

@server.tool(description="A tool.")
async def rows() -> returns(Rows):
    return sent(ROWS)
"""
PEER_MAIN = """
import uvloop

if os.environ["DOCKYARD_TRANSPORT"] == "http":
    import uvicorn

    port = int(os.environ["DOCKYARD_HTTP_ADDR"].partition(":")[2])
    uvicorn.run(asgi(), port=port, loop="uvloop", http="httptools", log_level="warning",
                timeout_keep_alive=600)
else:
    uvloop.run(stdio())
"""


def write_servers(root):
    """Gives the module that starts each server."""
    files = {
        "bench/__init__.py": "",
        "bench/__main__.py": "from bench.generated import app\n\napp.run()\n",
        "bench/measured.py": MEASURED,
    }
    entries = [
        _entry("greet", "measured", "Greet", "Greeting"),
        _entry("greet_sync", "measured", "Greet", "Greeting"),
        _entry("rows", "measured", None, "Rows"),
    ]
    peer_tools = PEER_TOOLS
    for number in range(len(entries), TOOLS):
        module = f"tools_{number // TOOLS_A_MODULE}"
        entries.append(_entry(f"tool_{number}", module, f"Input{number}", f"Output{number}"))
        files.setdefault(f"bench/{module}.py", IMPORTS)
        files[f"bench/{module}.py"] += (
            f"{_model(f'Input{number}')}{_model(f'Output{number}')}"
            f"async def tool_{number}(request: Input{number}) -> Output{number}:\n"
            f"    return Output{number}(**dict(request))\n"
        )
        peer_tools += (
            f"{_model(f'Output{number}')}@server.tool(description='A tool.')\n"
            f"async def tool_{number}({', '.join(FIELDS)}) -> Output{number}:\n"
            f"    return Output{number}(**locals())\n"
        )
    files["dockyard.app.yaml"] = f"name: bench\nversion: 1.0.0\ntools:\n{''.join(entries)}"
    files["on_sdk.py"] = f"{SDK}from pydantic import BaseModel\n{peer_tools}{PEER_MAIN}"
    files["on_fastmcp.py"] = f"{FASTMCP}from pydantic import BaseModel\n{peer_tools}{PEER_MAIN}"
    ScratchProject(root).write(files).succeed("generate")
    return {"Dockyard": "bench", "SDK": "on_sdk", "FastMCP": "on_fastmcp"}


def _model(name):
    return f"class {name}(BaseModel):\n" + "".join(f"    {field}\n" for field in FIELDS)


def _entry(name, module, takes, gives):
    references = {"input": takes, "output": gives, "handler": name}
    listed = "".join(f"    {key}: bench.{module}.{to}\n" for key, to in references.items() if to)
    return f"  - name: {name}\n    description: A tool.\n{listed}"
