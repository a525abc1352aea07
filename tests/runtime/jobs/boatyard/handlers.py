import asyncio
from collections import Counter
from pathlib import Path

from boatyard.contracts import Colours, Confirm, Done, Job, Paint
from dockyard import Context, PermissionDenied, ToolError

_rounds: Counter[str] = Counter()


def _write(job: Job, what: str) -> None:
    if job.ledger:
        with open(job.ledger, "a", encoding="utf-8") as file:
            file.write(f"{job.name} {what}\n")


async def haul(job: Job, ctx: Context) -> Done:
    _write(job, "began")
    ctx.log("info", "Slings on")
    ctx.progress(0.5, "Lifting")
    try:
        await asyncio.sleep(job.seconds)
        while job.until and not Path(job.until).exists():
            await asyncio.sleep(0.01)
    except asyncio.CancelledError:
        _write(job, "cancelled")
        raise
    return Done(name=job.name, subject=ctx.principal and ctx.principal.subject)


async def haul_and_bill(job: Job, ctx: Context) -> None:
    await haul(job, ctx)
    await ctx.once("bill", lambda: _write(job, "billed"))


async def repair(job: Job, ctx: Context) -> Done:
    await ctx.once("quote", lambda: _write(job, "quoted"))
    if not (await ctx.ask("confirm", Confirm, "Repair?")).approved:
        raise ToolError("Not approved.")
    await ctx.once("charge", lambda: _write(job, "charged"))
    return Done(name=job.name)


async def check_launch(job: Job, ctx: Context) -> None:
    await ctx.once("check", lambda: _write(job, "checked"))
    if not (await ctx.ask("confirm", Confirm, "Launch?")).approved:
        raise PermissionDenied("The launch was refused.")


async def launch(job: Job, ctx: Context) -> Done:
    await ctx.once("check", lambda: _write(job, "checked"))
    await ctx.ask("confirm", Confirm, "Launch?")
    _write(job, "launched")
    return Done(name=job.name)


async def refit(ctx: Context) -> Colours:
    hull, deck = await asyncio.gather(
        ctx.ask("hull", Paint, "Hull?"), ctx.ask("deck", Paint, "Deck?")
    )
    return [hull.colour] * hull.coats + [deck.colour]


async def haggle(ctx: Context) -> str:
    _rounds[ctx.call_id] += 1
    price = min(_rounds[ctx.call_id], 2)
    await ctx.ask("price", Confirm, f"Pay {price}?")
    return f"Paid {price}."


def fail(job: Job) -> str:
    if job.name == "refuse":
        raise PermissionDenied("The crane is booked.")
    raise RuntimeError("hunter2-" + "swordfish")


def plain() -> str:
    return "plain"
