"""Answer each MCP method from the service, as plain data."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import mcp_types as types
from mcp import MCPError, UriTemplate

from dockyard.runtime.apps import AppFiles
from dockyard.runtime.core.caller import AnswerLater
from dockyard.runtime.core.content import Json, present, sendable
from dockyard.runtime.core.descriptor import PromptEntry, ResourceEntry
from dockyard.runtime.core.errors import Crashed, NotBuilt, NotFound, ToolError, Unsupported
from dockyard.runtime.core.questions import Conversation
from dockyard.runtime.wire.caller import Request, WireCaller, is_modern, missing_capability
from dockyard.runtime.wire.codes import RESOURCE_NOT_FOUND_BEFORE_2026
from dockyard.runtime.wire.listings import Listings
from dockyard.runtime.wire.names import Names
from dockyard.runtime.wire.results import block_for, tool_error, tool_result
from dockyard.runtime.wire.sessions import Session

if TYPE_CHECKING:
    from dockyard.runtime.wire.server import Wire

Method = Callable[[Request, Mapping[str, Any]], Awaitable[Json]]

_MOST_COMPLETIONS = 100


class Methods:
    """Each method is given params that the SDK has already validated."""

    def __init__(self, wire: "Wire") -> None:
        self._wire = wire
        self._service = wire.service
        self._descriptor = wire.service.descriptor
        self._app_files = AppFiles(self._descriptor, self._service.recorder)
        self._listings = Listings(self._descriptor)
        self._resources_by_uri = {entry.uri: entry for entry in self._descriptor.resources.values()}
        self._tools = Names("tool", self._descriptor.tools)
        self._prompts = Names("prompt", self._descriptor.prompts)
        self._resources = Names("resource", self._resources_by_uri)

    def served(self) -> dict[str, Method]:
        """The SDK derives the server's capabilities from which methods are here."""
        descriptor = self._descriptor
        served: dict[str, Method] = {
            "tools/list": partial(self._list, "tools"),
            "tools/call": self._call_tool,
            "logging/setLevel": self._set_log_level,
        }
        if descriptor.prompts:
            served["prompts/list"] = partial(self._list, "prompts")
            served["prompts/get"] = self._get_prompt
        if descriptor.resources or descriptor.apps:
            served["resources/list"] = partial(self._list, "resources")
            served["resources/templates/list"] = partial(self._list, "resourceTemplates")
            served["resources/read"] = self._read_resource
            served["resources/subscribe"] = self._subscribe
            served["resources/unsubscribe"] = self._unsubscribe
        if descriptor.prompts or descriptor.resources:
            served["completion/complete"] = self._complete
        return served | (self._wire.tasks.served() if self._wire.tasks else {})

    def session_of(self, request: Request) -> Session:
        return self._wire.sessions.open(WireCaller(self._wire, request).session_id, request.session)

    async def _list(self, name: str, request: Request, params: Mapping[str, Any]) -> Json:
        page = self._listings.page(name, params.get("cursor"), is_modern(request))
        return page | _cache_hint(request, {})

    async def _call_tool(self, request: Request, params: Mapping[str, Any]) -> Json:
        entry = self._tools.find(params["name"])
        arguments = params.get("arguments") or {}

        async def call(caller: WireCaller, conversation: Conversation) -> Json:
            if (tasks := self._wire.tasks) and tasks.is_wanted(entry, caller, params):
                return await tasks.create(entry, params, caller, conversation)
            result = await self._service.tools.call(entry, arguments, caller, conversation)
            return tool_result(entry, result, caller)

        try:
            return await self._converse(request, params, call)
        except ToolError as error:
            return tool_error(entry, error)

    async def _get_prompt(self, request: Request, params: Mapping[str, Any]) -> Json:
        entry = self._prompts.find(params["name"])
        arguments = params.get("arguments") or {}

        async def get(caller: WireCaller, conversation: Conversation) -> Json:
            turns = await self._service.library.get_prompt(entry, arguments, caller, conversation)
            for turn in turns:
                turn["content"] = block_for(request.protocol_version, turn["content"])
            return present(description=entry.description, messages=turns)

        try:
            return await self._converse(request, params, get)
        except ToolError as error:
            raise _protocol_error(error) from None

    async def _read_resource(self, request: Request, params: Mapping[str, Any]) -> Json:
        uri = params["uri"]

        async def read(caller: WireCaller, conversation: Conversation) -> Json:
            if file := self._app_files.find(uri):
                contents = await self._app_files.read(file, caller)
                return {"contents": [contents]} | _cache_hint(request, {})
            entry, variables = self._match(uri)
            library = self._service.library
            contents = await library.read_resource(entry, uri, variables, caller, conversation)
            # What depends on a user's answers must not be served to the next reader from a cache.
            was_asked = "requestState" in params or "inputResponses" in params
            return {"contents": [contents]} | _cache_hint(request, {} if was_asked else entry.cache)

        try:
            return await self._converse(request, params, read)
        except NotFound as error:
            raise _not_found(request, uri, error) from None
        except ToolError as error:
            raise _protocol_error(error) from None

    async def _complete(self, request: Request, params: Mapping[str, Any]) -> Json:
        reference, argument = params["ref"], params["argument"]
        filled = (params.get("context") or {}).get("arguments") or {}
        entry: PromptEntry | ResourceEntry
        if reference["type"] == "ref/prompt":
            entry = self._prompts.find(reference["name"])
        else:
            entry = self._resources.find(reference["uri"])
        caller = WireCaller(self._wire, request)
        try:
            values = await self._service.library.complete(
                entry, argument["name"], argument["value"], filled, caller
            )
            await caller.flush()
        except ToolError as error:
            raise _protocol_error(error) from None
        finally:
            caller.close()
        shown = values[:_MOST_COMPLETIONS]
        return {"completion": {"values": shown, "total": len(values), "hasMore": shown != values}}

    async def _set_log_level(self, request: Request, params: Mapping[str, Any]) -> Json:
        self.session_of(request).log_level = params["level"]
        return {}

    async def _subscribe(self, request: Request, params: Mapping[str, Any]) -> Json:
        try:
            _ = self._app_files.find(params["uri"]) or self._match(params["uri"])
        except NotFound as error:
            raise _not_found(request, params["uri"], error) from None
        self.session_of(request).subscribe(params["uri"])
        return {}

    async def _unsubscribe(self, request: Request, params: Mapping[str, Any]) -> Json:
        self.session_of(request).uris.discard(params["uri"])
        return {}

    async def _converse(
        self,
        request: Request,
        params: Mapping[str, Any],
        serve: Callable[[WireCaller, Conversation], Awaitable[Json]],
    ) -> Json:
        """Serve one request of a call that may ask questions. Its state is already unsealed."""
        caller = WireCaller(self._wire, request)
        given = params if caller.is_modern else {}
        answers = given.get("inputResponses") or {}
        conversation = Conversation.resume(given.get("requestState"), answers)
        try:
            try:
                result = await serve(caller, conversation)
            except Exception:
                await caller.flush()
                raise
            await caller.flush()
            return result
        except AnswerLater:
            await self._wire.sealing.load_key()
            return {
                "resultType": "input_required",
                "inputRequests": conversation.open_questions,
                "requestState": conversation.suspend(),
            }
        except Unsupported as error:
            if not caller.is_modern:
                raise
            raise missing_capability(error.capability, str(error)) from None
        finally:
            caller.close()

    def _match(self, uri: str) -> tuple[ResourceEntry, Mapping[str, str | list[str]]]:
        """A fixed URI wins over a template, and an earlier template over a later one."""
        if (entry := self._resources_by_uri.get(uri)) and not entry.parameters:
            return entry, {}
        for template, entry in self._templates:
            if (variables := template.match(uri)) is not None:
                return entry, variables
        raise NotFound

    @cached_property
    def _templates(self) -> list[tuple[UriTemplate, ResourceEntry]]:
        entries = self._descriptor.resources.values()
        return [(UriTemplate.parse(entry.uri), entry) for entry in entries if entry.parameters]


def _cache_hint(request: Request, cache: Json) -> Json:
    if not is_modern(request):
        return {}
    return {"ttlMs": cache.get("ttl_millis", 0), "cacheScope": cache.get("scope", "private")}


def _protocol_error(error: ToolError) -> MCPError:
    """Only a tool's result can say `isError`."""
    code = types.INTERNAL_ERROR if isinstance(error, Crashed | NotBuilt) else types.INVALID_PARAMS
    return MCPError(code, sendable(str(error)))


def _not_found(request: Request, uri: str, error: NotFound) -> MCPError:
    code = types.INVALID_PARAMS if is_modern(request) else RESOURCE_NOT_FOUND_BEFORE_2026
    return MCPError(code, sendable(str(error)) or "Resource not found", {"uri": uri})
