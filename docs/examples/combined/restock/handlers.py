from pydantic import Field, create_model

from dockyard import Context, Declined, PermissionDenied, Result, Transaction
from restock.contracts import Product, ReorderInput, Stock, StockLevelInput

# This stands in for a warehouse system.
WEEKLY: dict[Product, list[int]] = {
    "pallet wrap": [1480, 1390, 1215, 1120, 905, 760, 545, 410],
    "shipping labels": [9200, 8650, 8100, 12400, 11850, 11200, 10700, 10150],
    "dry ice": [60, 45, 70, 55, 40, 65, 50, 35],
}


async def stock_level(request: StockLevelInput, ctx: Context) -> Stock:
    return await _stock(request.product, ctx)


async def reorder(request: ReorderInput, ctx: Context) -> Result[Stock]:
    product = request.product
    if product == "dry ice":
        raise PermissionDenied("Only the Safety team can order dry ice.")
    form = create_model("Order", quantity=(int, Field(request.quantity, ge=1, le=10_000)))
    try:
        order = dict(await ctx.ask("order", form, f"Order more {product}?"))
    except Declined:
        return Result(await _stock(product, ctx), text="Nothing was ordered.")

    def place(store: Transaction) -> None:
        store.put(product, store.get(product, 0) + order["quantity"])

    # The order is placed once, even if this call is replayed.
    await ctx.once("place", lambda: ctx.store.transact(place))
    return Result(await _stock(product, ctx), text=f"Ordered {order['quantity']} {product}.")


async def _stock(product: Product, ctx: Context) -> Stock:
    return Stock(product=product, weekly=WEEKLY[product], on_order=await ctx.store.get(product, 0))
