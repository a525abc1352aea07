import asyncio
from pathlib import Path

from dockyard import Context
from harbour.contracts import Order, Reply, Stock

SHELVES = {"rope": 12}


def stock(order: Order) -> Stock:
    return Stock(count=SHELVES[order.item] * order.count)


def ship(order: Order) -> str:
    with Path("shipped.log").open("a", encoding="utf-8") as log:
        log.write(f"{order.item}\n")
    return f"Shipped {order.count} of {order.item}"


async def confirm(ctx: Context) -> str:
    return f"Heard {(await ctx.ask('reply', Reply, 'What now?')).words}"


async def pay(ctx: Context) -> str:
    await ctx.visit("toll", "https://pay.example/toll", "Pay the toll.", done=Path("paid").exists)
    Path("paid").unlink()
    return "Paid"


async def haul(ctx: Context) -> str:
    ctx.progress(0.4, "Hauling")
    return await asyncio.Future()


def sink() -> str:
    raise OSError("a leak")


def review(code: str) -> str:
    return f"{code} / {1 / len(code.strip('0'))}"


def logo() -> str:
    return '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24"><circle r="20"/></svg>'


def rates() -> bytes:
    return '{"café": 1.10}'.encode()


def charts(path: list[str]) -> str:
    return repr(path)
