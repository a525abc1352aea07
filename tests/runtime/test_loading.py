"""A server loads all of its code at the start, so that it serves one version of it."""

import pytest

from tests.runtime.servers import (
    PATIENCE,
    HttpServer,
    StdioServer,
    call,
    eventually,
    request,
    text_of,
)
from tests.support.projects import ScratchProject

FILES = {
    "dockyard.app.yaml": """
name: shop
version: 1.0.0
description: Modules that depend on each other.
tools:
  - {name: rate, description: The rate., handler: shop.rates.rate}
  - {name: price, description: The price., handler: shop.till.price}
  - {name: get_order, description: An order., output: shop.orders.Order}
  - {name: get_customer, description: A customer., output: shop.customers.Customer}
""",
    "shop/__init__.py": "",
    "shop/__main__.py": "from shop.generated import app\napp.main()\n",
    "shop/rates.py": "RATE = 0.12\ndef rate() -> str: return 'rate'\n",
    "shop/till.py": """
import os, signal, sqlite3, time
from shop.rates import RATE

while not os.path.exists(os.environ.get("WAITS_FOR", ".")):
    time.sleep(0.01)
os.environ.get("FAILS") and 1 / 0
signal.signal(signal.SIGUSR1, signal.SIG_IGN)
database = sqlite3.connect(":memory:")

async def price() -> str:
    return str(database.execute("SELECT round(? * 100)", [RATE]).fetchone()[0])
""",
    "shop/orders.py": """
from typing import TYPE_CHECKING
from pydantic import BaseModel
if TYPE_CHECKING:
    from shop.customers import Customer

class Order(BaseModel):
    customer: "Customer | None" = None
""",
    "shop/customers.py": """
from pydantic import BaseModel
from shop.orders import Order

class Customer(BaseModel):
    orders: list[Order] = []

Order.model_rebuild()
""",
    "shop/handlers.py": """
from typing import TYPE_CHECKING
from shop.orders import Order
if TYPE_CHECKING:
    from shop.customers import Customer

def get_order() -> Order: return Order()
def get_customer() -> "Customer": raise NotImplementedError
""",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = ScratchProject(tmp_path_factory.mktemp("shop")).write(FILES)
    project.succeed("generate")
    return project


@pytest.mark.parametrize("kind", [StdioServer, HttpServer])
def test_a_deploy_under_a_running_server_changes_nothing(shop, kind):
    schema = "shop/generated/schemas/get_order.output.json"
    before = {name: shop.read(name) for name in ("shop/rates.py", "shop/till.py", schema)}
    with kind(shop.root, "-m", "shop") as server:
        client = server if kind is StdioServer else server.client()
        client.call("rate")
        shop.write(dict.fromkeys(before, "broken("))
        try:
            assert text_of(client.call("price")) == "12.0"
            assert client.call("get_order")["result"]["structuredContent"] == {"customer": None}
        finally:
            shop.write(before)


def test_over_stdio_lists_are_answered_while_the_handlers_load(shop, era, tmp_path):
    with StdioServer(
        shop.root, "-m", "shop", era=era, env={"WAITS_FOR": str(tmp_path / "go")}
    ) as server:
        server.send(call("price", era=era))
        assert len(server.ask(request("tools/list", era=era))["result"]["tools"]) == 4
        (tmp_path / "go").touch()
        assert text_of(server.receive()) == "12.0"


def test_code_that_cannot_be_imported_stops_the_server(shop, tmp_path):
    env = {"FAILS": "1", "WAITS_FOR": str(tmp_path / "go")}
    with StdioServer(shop.root, "-m", "shop", env=env) as server:
        server.send(call("rate"))
        server.ask(request("tools/list"))
        (tmp_path / "go").touch()
        assert "error" in server.receive()
        assert server.process.wait(PATIENCE) == 2
        eventually(lambda: "`price` cannot be loaded: ZeroDivisionError" in server.stderr)
        assert 'till.py", line' in server.stderr
    with pytest.raises(AssertionError, match="`price` cannot be loaded"):
        HttpServer(shop.root, "-m", "shop", env=env)
