"""The arguments of `python -m <package>`."""

import argparse

from dockyard.runtime.core.settings import TRANSPORTS


def parser_for(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(program, description="Serve MCP.", allow_abbrev=False)
    parser.add_argument(
        "command", nargs="?", metavar="worker", help="run tasks from the store, and serve no client"
    )
    parser.add_argument(
        "--transport",
        choices=TRANSPORTS,
        help="default: http with --addr or --workers; else DOCKYARD_TRANSPORT, or stdio",
    )
    parser.add_argument(
        "--addr", metavar="HOST:PORT", help="default: DOCKYARD_HTTP_ADDR, or 127.0.0.1:8080"
    )
    parser.add_argument("--workers", type=int, metavar="N", help="how many processes serve HTTP")
    parser.add_argument("--concurrency", type=int, metavar="N", help="how many tasks run at once")
    return parser


def transport_for(given: str | None, address: str | None, workers: int | None) -> str | None:
    """On a command line, an address or several workers imply HTTP."""
    return given or ("http" if address or (workers or 1) > 1 else None)
