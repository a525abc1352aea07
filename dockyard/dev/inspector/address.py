"""Which servers the inspector attaches to."""

from urllib.parse import urlsplit

from dockyard.runtime.core.settings import is_loopback, split_authority


def server_url(text: str) -> str:
    """The MCP endpoint that `text` means. Raises `ValueError` unless it is on loopback."""
    parts = urlsplit(text if "://" in text else f"http://{text}")
    authority = split_authority(parts.netloc)
    if parts.scheme not in ("http", "https") or authority is None:
        raise ValueError("it must look like http://127.0.0.1:8080/mcp, with no user name")
    if not is_loopback(authority[0]):
        raise ValueError(f"the inspector attaches only to loopback, and {authority[0]} is not")
    return parts._replace(path="/mcp" if parts.path in ("", "/") else parts.path).geturl()
