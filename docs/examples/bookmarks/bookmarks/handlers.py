from bookmarks.contracts import Bookmark, Consent, Found, Link, Saved, Search
from dockyard import Context, NotFound

READING_LIST = "bookmarks://all"


def save_bookmark(request: Bookmark, ctx: Context) -> Saved:
    with ctx.store.transaction() as bookmarks:
        replaced = bookmarks.get(str(request.url)) is not None
        bookmarks.put(str(request.url), request.model_dump(mode="json"))
    ctx.changes.resource_updated(READING_LIST)
    return Saved(replaced=replaced)


async def search_bookmarks(request: Search, ctx: Context) -> Found:
    words = request.words.casefold().split()
    matches = [
        bookmark
        for bookmark in await _all(ctx)
        if all(word in f"{bookmark.title} {bookmark.url}".casefold() for word in words)
        and (request.tag is None or request.tag in bookmark.tags)
    ]
    return Found(bookmarks=matches[: request.limit], total=len(matches))


async def delete_bookmark(request: Link, ctx: Context) -> str:
    url = str(request.url)
    saved = await ctx.store.get(url)
    if saved is None:
        raise NotFound(f"{url} is not saved.")
    consent = await ctx.ask("consent", Consent, f"Delete the bookmark {saved['title']!r}?")
    if not consent.delete:
        return "The bookmark was kept."
    await ctx.store.delete(url)
    ctx.changes.resource_updated(READING_LIST)
    return "The bookmark was deleted."


async def reading_list(ctx: Context) -> str:
    return "".join(f"- {bookmark.title}: <{bookmark.url}>\n" for bookmark in await _all(ctx))


async def _all(ctx: Context) -> list[Bookmark]:
    return [Bookmark.model_validate(saved) for _, saved in await ctx.store.scan()]
