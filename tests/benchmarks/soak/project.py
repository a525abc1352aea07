"""The server that is soaked."""

FILES = {
    "dockyard.app.yaml": """
        name: soak
        version: 1.0.0
        tasks: {default_ttl_millis: 10000, purge_interval_millis: 1000}
        tools:
          - {name: greet, description: Greet., input: soak.handlers.Name}
          - {name: greet_sync, description: Greet in a thread., input: soak.handlers.Name}
          - {name: linger, description: Report progress and wait.}
          - {name: confirm, description: Ask.}
          - {name: announce, description: Tell subscribers.}
          - {name: job, description: Ask or not., input: soak.handlers.Job, task_support: required}
        resources: [{name: page, description: A page., uri: "soak://pages/{name}"}]
        apps: [{id: view, entry: view.html, uri: "ui://soak/view"}]
    """,
    "view.html": "<!doctype html><title>View</title>",
    "soak/__init__.py": "",
    "soak/__main__.py": "from soak.generated import app\n\napp.main()\n",
    "soak/handlers.py": """
        import asyncio
        from pydantic import BaseModel
        from dockyard import Context

        class Name(BaseModel):
            name: str

        class Job(BaseModel):
            asks: bool

        class Sure(BaseModel):
            sure: bool

        async def greet(request: Name) -> str:
            return greet_sync(request)

        def greet_sync(request: Name) -> str:
            return f"Hello, {request.name}!"

        async def linger(ctx: Context) -> str:
            ctx.progress(0.5)
            await asyncio.sleep(0.5)
            return "done"

        async def confirm(ctx: Context) -> str:
            await ctx.ask("sure", Sure, "Sure?")
            return await ctx.once("act", lambda: "done")

        async def announce(ctx: Context) -> str:
            ctx.changes.list_changed("tools")
            return "done"

        async def page(name: str) -> str:
            return name

        async def job(request: Job, ctx: Context) -> str:
            return await confirm(ctx) if request.asks else "done"
    """,
}
