from dockyard import Context, PermissionDenied, Store
from notes.contracts import Note, Notes


async def list_notes(ctx: Context) -> Notes:
    return Notes(notes=[Note(title=title, text=text) for title, text in await _own(ctx).scan()])


async def write_note(request: Note, ctx: Context) -> str:
    await _own(ctx).put(request.title, request.text)
    return "The note was saved."


def _own(ctx: Context) -> Store:
    if ctx.principal is None:
        raise PermissionDenied("Sign in to use notes.")
    return ctx.store.namespace(ctx.principal.subject)
