import asyncio
import atexit
import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import asynccontextmanager, suppress
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path

from dockyard import (
    Audio,
    Context,
    EmbeddedResource,
    Image,
    Message,
    NotFound,
    PermissionDenied,
    ResourceLink,
    Result,
    Text,
    ToolError,
)
from marina import contracts as c

SECRET = "hunter2-" + "swordfish"

print("printed as the handlers are imported", flush=True)


@asynccontextmanager
async def lifespan():
    if os.environ.get("MARINA_FAILS_TO_OPEN"):
        raise OSError("the gate is jammed")
    yield "open"
    print("the marina has closed", file=sys.stderr)


async def greet(request: c.Greet) -> c.Greeting:
    return c.Greeting(greeting=f"Hello, {request.name}!" * request.times)


def echo(request: c.Anything) -> c.Anything:
    return request


def log_entry(request: c.Entry) -> c.Entry:
    if request.pin.get_secret_value() != "1234":
        raise PermissionDenied("Wrong pin.")
    return request


def depths() -> c.Depths:
    return [c.Greeting(greeting="deep")]


def tally() -> c.Tally:
    return {SECRET: 1}


def blocks() -> Result[c.Greeting]:
    content = [
        Text("More."),
        Image(b"\x89PNG", "image/png"),
        Audio(b"RIFF", "audio/wav"),
        EmbeddedResource("marina://a", b"\xff", "application/octet-stream"),
        ResourceLink("marina://rules", "rules", mime_type="text/plain"),
    ]
    return Result(c.Greeting(greeting="hi"), text="Read this.", content=content, meta={"a/b": 1})


def say(request: c.Say) -> str:
    if request.times < 0:
        return request
    return request.text * request.times


async def misbehave(request: c.Misbehave) -> c.Reading:
    async def exit_now():
        sys.exit(SECRET)

    async def refuse():
        raise ToolError("No berth is free.")

    match request.how:
        case "raise":
            raise RuntimeError(SECRET)
        case "exit":
            await exit_now()
        case "exit in a task":
            await asyncio.create_task(exit_now())
        case "exit in a thread":
            await asyncio.to_thread(sys.exit, SECRET)
        case "interrupt":
            raise KeyboardInterrupt(SECRET)
        case "cancel itself":
            raise asyncio.CancelledError(SECRET)
        case "pydantic error":
            c.Greet(name="Ada", times=SECRET)
        case "unbuildable":
            return c.Reading(depth=SECRET)
        case "refuse":
            await refuse()
        case "refuse in a group":
            async with asyncio.TaskGroup() as group:
                group.create_task(refuse())
        case "refuse with a surrogate":
            raise ToolError("No \ud800 berth.")
        case "nan":
            return c.Reading(depth=float("nan"))
        case "surrogate":
            return c.Reading.model_construct(label="\ud800")
        case "surrogate in text":
            return Result(c.Reading(), text="a\ud800b")
        case "wrong type":
            return c.Greeting(greeting=SECRET)
        case "wrong block":
            return Result(c.Reading(), content=[{"secret": SECRET}])
        case "wrong meta":
            return Result(c.Reading(), meta={"depth": float("inf")})
    return c.Reading()


def fork() -> str:
    child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[30])
    child.start()
    time.sleep(0.2)
    child.terminate()
    child.join()
    return str(child.exitcode)


def noisy() -> str:
    print("printed by a handler")
    os.write(1, b"written to descriptor 1\n")
    child = "import sys; print('printed by a child'); sys.stdin.read()"
    subprocess.run([sys.executable, "-c", child], check=True)
    atexit.register(print, "printed at exit")
    return "done"


def chatter(request: c.Chatter, ctx: Context) -> str:
    ctx.log("debug", "Starting")
    for fraction in (0.25, 0.25, 0.1, float("nan"), 7):
        ctx.progress(fraction, "Working")
    for line in range(request.lines):
        ctx.log("debug", f"{line:01000}")
    ctx.log("error", "Finishing")
    return "done"


def about(ctx: Context) -> c.About:
    return c.About(
        state=ctx.state,
        process=os.getpid(),
        subject=ctx.principal and ctx.principal.subject,
        supports=[name for name in ("apps", "elicitation", "roots") if ctx.supports(name)],
        meta={key: value for key, value in ctx.meta.items() if key.startswith("marina/")},
    )


async def wait(request: c.Wait) -> str:
    folder = Path(request.folder)
    (folder / "started").touch()
    try:
        while not (folder / "go").exists():
            await asyncio.sleep(0.01)
    except asyncio.CancelledError:
        await asyncio.sleep(0.01)
        (folder / "cancelled").touch()
        raise
    return "went"


def block(request: c.Wait, ctx: Context) -> str:
    folder = Path(request.folder)
    (folder / "started").touch()
    while not (folder / "go").exists():
        if ctx.cancelled:
            (folder / "cancelled").touch()
        time.sleep(0.01)
    return "went"


async def block_in_thread(request: c.Wait, ctx: Context) -> str:
    return await asyncio.to_thread(block, request, ctx)


def _write(ledger: str, line: str) -> str:
    with open(ledger, "a", encoding="utf-8") as file:
        file.write(f"{line}\n")
    return line


async def book(request: c.Book, ctx: Context) -> c.Booking:
    def price() -> c.Quote:
        _write(request.ledger, "quoted")
        return c.Quote(price=40, valid_until=date(2027, 1, 2))

    quote = await ctx.once("quote", price, c.Quote)
    answer = await ctx.ask(
        "confirm", c.Confirm, f"Book for {quote.price} ({quote.valid_until:%Y})?"
    )
    if not answer.approved:
        raise ToolError("The booking was not approved.")
    await ctx.once("charge", lambda: _write(request.ledger, "charged"))
    return c.Booking(price=quote.price, call_id=ctx.call_id, process=os.getpid())


async def interview(request: c.Interview, ctx: Context) -> str:
    questions = (
        ctx.ask("sure", c.Confirm, "Sure?"),
        ctx.sample("idea", [Message("Name a boat.")], max_tokens=9, system_prompt="Be brief."),
        ctx.roots(),
    )
    if request.style == "group":
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(question) for question in questions]
        sure, idea, roots = (task.result() for task in tasks)
    else:
        sure, idea, roots = await asyncio.gather(*questions)
    return f"{sure.approved} {idea.text} {roots[0].uri}"


async def steps(request: c.Steps, ctx: Context) -> str:
    ledger = request.ledger

    def fail():
        _write(ledger, "failed")
        raise OSError

    async def slowly():
        _write(ledger, "begun")
        await wait(c.Wait(folder=str(Path(ledger).parent)))
        return _write(ledger, "ended")

    match request.how:
        case "swallow the question":
            with suppress(BaseException):
                await ctx.ask("confirm", c.Confirm, "Go on?")
            return await ctx.once("step", lambda: _write(ledger, "acted"))
        case "ask in a step":
            return await ctx.once("step", lambda: ctx.ask("confirm", c.Confirm, "Go on?"))
        case "reuse a key":
            for berth in "AB":
                await ctx.ask("confirm", c.Confirm, "Free the next berth?")
                _write(ledger, berth)
        case "reuse a step's key":
            for berth in "AB":
                await ctx.once("free", partial(_write, ledger, berth))
        case "retry":
            with suppress(OSError):
                await ctx.once("step", fail)
            return await ctx.once("step", lambda: _write(ledger, "retried"))
        case "unrecordable":
            with suppress(ValueError):
                await ctx.once("step", lambda: _write(ledger, "acted") and object())
            return await ctx.once("step", lambda: _write(ledger, "repeated"))
    await ctx.ask("confirm", c.Confirm, "Go on?")
    return await ctx.once("step", slowly)


_rounds: dict[str, count] = {}


async def haggle(request: c.Haggle, ctx: Context) -> str:
    price = request.prices[next(_rounds.setdefault(ctx.call_id, count())) % len(request.prices)]
    await ctx.ask("price", c.Confirm, f"Pay {price}?")
    return f"Paid {price}."


def announce(request: c.Say, ctx: Context) -> str:
    ctx.changes.resource_updated("marina://flag")
    ctx.changes.resource_updated(request.text)
    ctx.changes.list_changed("tools")
    return str(os.getpid())


def traced() -> str:
    from opentelemetry import trace

    with trace.get_tracer("marina").start_as_current_span("inside"):
        return "done"


def plan(vessel: str, day: str | None) -> list[Message]:
    return [Message(f"Plan for {vessel} on {day}."), Message("Aye.", "assistant")]


async def confirm(ctx: Context) -> str:
    return f"Approved: {(await ctx.ask('confirm', c.Confirm, 'Go on?')).approved}"


def broken() -> str:
    raise RuntimeError(SECRET)


def vessels(typed: str, ctx: Context) -> list[str]:
    return [f"{typed}{ctx.arguments.get('day', '')}{number}" for number in range(150)]


def tides(day: str, unit: str | None) -> str:
    if day == "never":
        raise NotFound("There is no such day.")
    return f"{day},{unit}"


def charts(path: list[str]) -> bytes:
    return "|".join(path).encode()
