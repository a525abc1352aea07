"""Answer a server's questions from a script."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from types import SimpleNamespace
from typing import Any, cast

import anyio.to_thread
import mcp_types as types
from mcp.client.session import ClientRequestContext
from pydantic import TypeAdapter

from dockyard.runtime.core.content import Json
from dockyard.runtime.core.questions import Root
from dockyard.runtime.wire.caller import QUESTION_KEY
from dockyard.runtime.wire.codes import USER_REJECTED
from dockyard.testing.values import arguments_json


class _Refusal(Enum):
    DECLINE = "decline"
    CANCEL = "cancel"


DECLINE = _Refusal.DECLINE
CANCEL = _Refusal.CANCEL
ANY_KEY = "*"

_REJECTED = types.ErrorData(code=USER_REJECTED, message="The user rejected the request.")
_INPUT_REQUEST: TypeAdapter[Any] = TypeAdapter(types.InputRequest)


class ScriptError(AssertionError):
    """The server asked something that the script has no fitting answer for."""


@dataclass(frozen=True)
class Question:
    key: str
    message: str
    """What the user is shown. For sampling, the text of the last message."""
    form: Json | None = None


class Script:
    """Maps a question's key to its answer, or to a function from the `Question` to the answer."""

    def __init__(self, answers: Mapping[str, Any]) -> None:
        self.answers = answers
        self.asked: list[Question] = []
        self.failure: BaseException | None = None
        self._one_at_a_time = asyncio.Lock()

    async def answer_all(self, questions: Mapping[str, Json]) -> Json:
        """For questions that come as data, in a result or in a task."""
        answers = {}
        for name, question in questions.items():
            request: Any = _INPUT_REQUEST.validate_python(question)
            context = cast(Any, SimpleNamespace(request_id=name, meta=request.params.meta))
            if request.method == "roots/list":
                answer = await self.list_roots(context)
            else:
                is_form = request.method == "elicitation/create"
                answer = await (self.elicit if is_form else self.sample)(context, request.params)
            is_refused = isinstance(answer, types.ErrorData)
            sent = types.ElicitResult(action="cancel") if is_refused else answer
            answers[name] = sent.model_dump(mode="json", by_alias=True, exclude_none=True)
        return answers

    async def elicit(self, context: ClientRequestContext, params: Any) -> Any:
        answer = await self._answer(context, params.message, params.requested_schema)
        if isinstance(answer, _Refusal):
            return types.ElicitResult(action=answer.value)
        return answer

    async def sample(self, context: ClientRequestContext, params: Any) -> Any:
        answer = await self._answer(context, getattr(params.messages[-1].content, "text", ""))
        if isinstance(answer, _Refusal):
            return _REJECTED
        content = types.TextContent(text=answer)
        return types.CreateMessageResult(role="assistant", content=content, model="scripted")

    async def list_roots(self, context: ClientRequestContext) -> Any:
        answer = await self._answer(context, "")
        if isinstance(answer, _Refusal):
            return _REJECTED
        roots = [each if isinstance(each, Root) else Root(each) for each in answer]
        listed = [{"uri": root.uri, "name": root.name} for root in roots]
        return types.ListRootsResult.model_validate({"roots": listed})

    async def _answer(
        self, context: ClientRequestContext, message: str, form: Json | None = None
    ) -> Any:
        meta: Mapping[str, Any] = context.meta or {}
        question = Question(str(meta.get(QUESTION_KEY, context.request_id)), message, form)
        self.asked.append(question)
        try:
            if not self.answers.keys() & {question.key, ANY_KEY}:
                fields = f" Its fields: {', '.join(form['properties'])}." if form else ""
                raise ScriptError(f"Nothing answers `{question.key}`: {message!r}.{fields}")
            answer = self.answers.get(question.key, self.answers.get(ANY_KEY))
            if callable(answer):
                async with self._one_at_a_time:
                    answer = await anyio.to_thread.run_sync(
                        answer, question, abandon_on_cancel=True
                    )
            if form and not isinstance(answer, _Refusal):
                return _filled_form(question.key, answer)
            return answer
        except Exception as error:
            self.failure = error
            return CANCEL


def _filled_form(key: str, answer: object) -> types.ElicitResult:
    try:
        fields = arguments_json(answer).items()
        filled = {name: value for name, value in fields if value is not None}
        return types.ElicitResult(action="accept", content=filled)
    except (AttributeError, ValueError):
        raise ScriptError(f"The answer to `{key}` must be a flat object of fields.") from None
