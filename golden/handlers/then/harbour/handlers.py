from re import search

from harbour.contracts import Berth, Tide

from dockyard import Result


def stubbed() -> Berth:
    raise NotImplementedError("stubbed")


def wrong_input(request: dict[str, int]) -> str:
    return str(request)


async def wrong_output(request: Berth) -> Result[list[Berth]]:
    return Result([request])


def wrong_count(request: Berth, limit: int) -> str:
    return str(limit)


def renamd(request: Berth) -> str:
    return str(request)


def tide() -> Tide:
    return Tide(search)


def plan(ship: str, day: str) -> str:
    return ship + day
