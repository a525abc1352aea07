import os
from decimal import Decimal

from dockyard import Context
from slipway.contracts import Bill, Confirm, Quote


async def repair(ctx: Context) -> Bill:
    quote = await ctx.once("quote", lambda: Quote(price=Decimal(os.environ["PRICE"])), Quote)
    names = await ctx.once("names", lambda: [os.environ["CLERK"]])
    await ctx.once("store", lambda: ctx.store.namespace("é/1").put("tides", {"high": 12}))
    await ctx.ask("confirm", Confirm, f"Repair for {quote.price}?")
    stored = await ctx.store.namespace("é/1").get("tides")
    return Bill(price=quote.price, quoted_by=names, stored=stored)
