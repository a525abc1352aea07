"""Put results in the form that a protocol version allows."""

from mcp_types.version import MODERN_PROTOCOL_VERSIONS, is_version_at_least

from dockyard.runtime.content import Json, block_json
from dockyard.runtime.descriptor import ToolEntry
from dockyard.runtime.errors import ToolError
from dockyard.runtime.tools import ToolResult
from dockyard.runtime.wire.listings import is_wrapped

_FIRST_VERSION_WITH = {"audio": "2025-03-26", "resource_link": "2025-06-18"}


def tool_result(entry: ToolEntry, result: ToolResult, version: str) -> Json:
    sent: Json = {"content": [], "isError": False}
    text = result.text
    if result.output:
        data, copy = result.output
        if is_wrapped(entry, version in MODERN_PROTOCOL_VERSIONS):
            data, copy = {"result": data}, f'{{"result":{copy}}}'
        sent["structuredContent"] = data
        text = copy if text is None else text
    if text is not None:
        sent["content"].append({"type": "text", "text": text})
    if result.blocks:
        sent["content"] += [block_for(version, block) for block in result.blocks]
    if result.meta:
        sent["_meta"] = result.meta
    return sent


def tool_error(error: ToolError) -> Json:
    return {"content": [block_json(str(error))], "isError": True}


def block_for(version: str, block: Json) -> Json:
    """A client rejects a whole result for one kind of block that its version lacks."""
    first_version = _FIRST_VERSION_WITH.get(block["type"])
    if first_version is None or is_version_at_least(version, first_version):
        return block
    if block["type"] == "audio":
        return block_json(f"[{block['mimeType']} audio, which MCP {version} cannot carry]")
    return block_json(f"{block['name']}: {block['uri']}")
