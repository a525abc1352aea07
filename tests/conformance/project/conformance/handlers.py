import asyncio
import json

from conformance.contracts import (
    Account,
    AddInput,
    AddOutput,
    Choices,
    Colour,
    ComputeInput,
    Confirmation,
    Consent,
    Defaults,
    DeleteInput,
    ElicitationInput,
    GreetInput,
    Name,
    PromptContext,
    SamplingInput,
)
from conformance.media import red_pixel, silence
from dockyard import Audio, Context, EmbeddedResource, Image, Message, Result, ToolError

PIXEL = Image(red_pixel(), "image/png")


def add(request: AddInput) -> AddOutput:
    return AddOutput(total=sum(request.numbers))


def test_simple_text() -> str:
    return "This is a simple text response for testing."


def test_image_content() -> Result[None]:
    return Result(content=[PIXEL])


def test_audio_content() -> Result[None]:
    return Result(content=[Audio(silence(), "audio/wav")])


def test_embedded_resource() -> Result[None]:
    return Result(content=[EmbeddedResource("test://embedded-resource", "Embedded.", "text/plain")])


def test_multiple_content_types() -> Result[None]:
    resource = EmbeddedResource("test://mixed-content-resource", "{}", "application/json")
    return Result(text="Three kinds of content:", content=[PIXEL, resource])


async def test_tool_with_logging(ctx: Context) -> str:
    for message in ("Tool execution started", "Tool processing data", "Tool execution completed"):
        ctx.log("info", message)
        await asyncio.sleep(0.05)
    return "Logged."


def test_error_handling() -> str:
    raise ToolError("This tool intentionally returns an error for testing")


async def test_tool_with_progress(ctx: Context) -> str:
    for fraction in (0, 0.5, 1):
        ctx.progress(fraction)
        await asyncio.sleep(0.05)
    return "Finished."


async def test_sampling(request: SamplingInput, ctx: Context) -> str:
    reply = await ctx.sample("reply", request.prompt, max_tokens=100)
    return f"LLM response: {reply.text}"


async def test_elicitation(request: ElicitationInput, ctx: Context) -> str:
    return f"User response: {await ctx.ask('account', Account, request.message)}"


async def test_elicitation_sep1034_defaults(ctx: Context) -> str:
    return f"Elicitation completed: {await ctx.ask('profile', Defaults, 'Check your profile.')}"


async def test_elicitation_sep1330_enums(ctx: Context) -> str:
    return f"Elicitation completed: {await ctx.ask('choices', Choices, 'Take your pick.')}"


async def test_input_required_result_elicitation(ctx: Context) -> str:
    user = await ctx.ask("user_name", Name, "What is your name?")
    return f"Hello, {user.name}!"


async def test_input_required_result_sampling(ctx: Context) -> str:
    reply = await ctx.sample("capital_question", "What is the capital of France?", max_tokens=100)
    return reply.text


async def test_input_required_result_list_roots(ctx: Context) -> str:
    return f"Roots: {', '.join(root.uri for root in await ctx.roots('client_roots'))}"


async def test_input_required_result_request_state(ctx: Context) -> str:
    first_call_id = await ctx.once("begin", lambda: ctx.call_id)
    await ctx.ask("confirm", Confirmation, f"Go on with the call {first_call_id}?")
    return "state-ok" if first_call_id == ctx.call_id else "state-lost"


async def test_input_required_result_multiple_inputs(ctx: Context) -> str:
    user, greeting, roots = await asyncio.gather(
        ctx.ask("user_name", Name, "What is your name?"),
        ctx.sample("greeting", "Generate a greeting", max_tokens=50),
        ctx.roots("client_roots"),
    )
    return f"{greeting.text} {user.name}, you have {len(roots)} roots."


async def test_input_required_result_multi_round(ctx: Context) -> str:
    user = await ctx.ask("step1", Name, "Step 1: What is your name?")
    favourite = await ctx.ask("step2", Colour, "Step 2: What is your favorite color?")
    return f"{user.name} likes {favourite.color}."


async def test_input_required_result_capabilities(ctx: Context) -> str:
    if ctx.supports("elicitation"):
        return await test_input_required_result_elicitation(ctx)
    if ctx.supports("sampling"):
        return await test_input_required_result_sampling(ctx)
    return "There is no way to ask."


def test_trigger_tool_change(ctx: Context) -> str:
    ctx.changes.list_changed("tools")
    return "Announced."


def test_trigger_prompt_change(ctx: Context) -> str:
    ctx.changes.list_changed("prompts")
    return "Announced."


def greet(request: GreetInput) -> str:
    return f"Hello, {request.name}!"


async def slow_compute(request: ComputeInput, ctx: Context) -> str:
    ctx.progress(0, "Computing")
    await asyncio.sleep(request.seconds)
    return f"Computed {request.label}."


async def failing_job() -> str:
    await asyncio.sleep(0.2)
    raise ToolError("The job failed, as it always does.")


def protocol_error_job() -> str:
    raise RuntimeError("The job crashed, as it always does.")


async def confirm_delete(request: DeleteInput, ctx: Context) -> str:
    consent = await ctx.ask("consent", Consent, f"Delete {request.filename}?")
    return "Deleted." if consent.confirm else "Kept."


async def multi_input(ctx: Context) -> str:
    user, consent = await asyncio.gather(
        ctx.ask("user", Name, "What is your name?"), ctx.ask("consent", Consent, "Go on?")
    )
    return f"{user.name} said {consent.confirm}."


async def ask_name(ctx: Context) -> None:
    await ctx.ask("user_name", Name, "What is your name?")


def test_simple_prompt() -> str:
    return "This is a simple prompt for testing."


def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
    return f"Prompt with arguments: arg1={arg1!r}, arg2={arg2!r}"


def test_prompt_with_embedded_resource(resourceUri: str) -> list[Message]:
    resource = EmbeddedResource(resourceUri, "Embedded resource content.", "text/plain")
    return [Message(resource), Message("Please process the embedded resource above.")]


def test_prompt_with_image() -> list[Message]:
    return [Message(PIXEL), Message("Please analyze the image above.")]


async def test_input_required_result_prompt(ctx: Context) -> str:
    given = await ctx.ask("user_context", PromptContext, "What context should the prompt use?")
    return f"Answer in this context: {given.context}"


def words(typed: str) -> list[str]:
    return [word for word in ("paris", "park", "party", "test") if word.startswith(typed)]


def static_binary() -> bytes:
    return PIXEL.data


def watched() -> str:
    return "Subscribe to hear when this changes."


def record(id: str) -> str:
    return json.dumps({"id": id, "templateTest": True, "data": f"Data for ID: {id}"})
