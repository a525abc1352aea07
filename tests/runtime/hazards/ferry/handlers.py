import asyncio
import os
import secrets
import time
from decimal import Decimal
from pathlib import Path

from dockyard import Context, PermissionDenied
from ferry.contracts import Job, Payment, Sure


def stick(job: Job) -> str:
    if job.folder:
        with open(Path(job.folder, "started"), "a", encoding="utf-8") as started:
            started.write(".")
        while not Path(job.folder, "go").exists():
            time.sleep(0.02)
        Path(job.folder, "ended").touch()
    return "went"


async def stick_in_thread(job: Job) -> str:
    return await asyncio.to_thread(stick, job)


async def charge(job: Job, ctx: Context) -> str:
    charged = await ctx.once(job.key, lambda: stick(job))
    if job.then == "step":
        await ctx.once("receipt", lambda: None)
    if job.then == "ask":
        await ctx.ask("sure", Sure, "Sure?")
    return charged


async def double(ctx: Context) -> str:
    priced = await ctx.once("price", lambda: {"total": Decimal("12.50"), "card": "*" * 10})
    await ctx.ask("sure", Sure, "Sure?")
    return f"{priced['total'] * 2} {priced['card']}"


def pay(payment: Payment) -> str:
    return " ".join(map(str, [*payment.amounts, payment.count, payment.rate]))


async def connect(job: Job, ctx: Context) -> str:
    url = job.then or f"https://ferry.example/connect?nonce={secrets.token_hex(4)}"
    await ctx.visit("connect", url, "Connect your account.", done=Path(job.folder, "go").exists)
    return "connected"


def account(job: Job) -> str:
    stick(job)
    return os.environ.get("ACCOUNT", "")


async def keep(job: Job, ctx: Context) -> None:
    await ctx.store.put(job.key, 1)


def announce(ctx: Context) -> None:
    for owner in ("ada", "bo"):
        ctx.changes.resource_updated(f"ferry://notes/{owner}")


def talk(ctx: Context) -> str:
    ctx.log("debug", "Quietly")
    ctx.log("error", "Loudly")
    return "said"


def note(owner: str, ctx: Context) -> str:
    if owner != (ctx.principal.subject if ctx.principal else "bo"):
        raise PermissionDenied("This is not your note.")
    return "Low tide at noon."


async def pay_all(job: Job, ctx: Context) -> None:
    def pay_one() -> None:
        with open(Path(job.folder, "started"), "a", encoding="utf-8") as started:
            started.write(".")
        time.sleep(0.25)

    for number in range(12):
        await ctx.once(f"pay-{number}", pay_one)


async def ask_and_connect(job: Job, ctx: Context) -> str:
    answer, _ = await asyncio.gather(ctx.ask("sure", Sure, "Sure?"), connect(job, ctx))
    return str(answer.sure)


async def trip() -> None:
    async def fail() -> None:
        raise OSError

    try:
        async with asyncio.TaskGroup() as group:
            group.create_task(fail())
    except* OSError:
        (child := asyncio.create_task(asyncio.sleep(1))).cancel()
    await child
