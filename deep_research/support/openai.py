"""The default `chat`: any OpenAI-compatible server."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from .completions import text_of
from .proxies import is_loopback
from .replies import Barred, Fault, error_inside, json_object
from .run import Run, current_attempt

if TYPE_CHECKING:
    from openai import AsyncOpenAI


@cache  # a new client costs 40 ms, for TLS
def client_for(url: str, key: str) -> "AsyncOpenAI":
    # Imported here, so that --help and the first question need not wait.
    import httpx2
    from openai import AsyncOpenAI, DefaultAsyncHttpxClient

    # A client that is given a transport takes no proxy from the environment.
    transport = httpx2.AsyncHTTPTransport() if is_loopback(url) else None
    try:
        http = DefaultAsyncHttpxClient(transport=transport)
    except ValueError as error:
        raise Barred(f"the proxy setting cannot be used: {error}") from None
    return AsyncOpenAI(
        base_url=url,
        api_key=key or "none",
        http_client=http,
        max_retries=0,
        timeout=None,
        default_headers={"connection": "close"},  # an idle socket ties it to one loop
    )


async def openai_chat(run: Run, request: dict[str, Any]) -> dict[str, Any]:
    from openai import BadRequestError, UnprocessableEntityError

    client = client_for(run.settings.model_url(), run.settings.key)
    # Masked at the very edge too, for what extensions have added on the way.
    messages = [
        message | {"content": run.mask(message["content"])}
        for message in request["messages"]
    ]
    body = request | {"messages": messages}
    if run.show_draft and current_attempt.get().writing:
        try:
            return await stream(client, body, run.show_draft)
        except (BadRequestError, UnprocessableEntityError):
            pass  # not every server, or every account, may stream
    return await post(client, body)


async def post(client: "AsyncOpenAI", body: dict[str, Any]) -> dict[str, Any]:
    import httpx2

    body = body | {"stream": False}  # some servers stream unless they are told not to
    response = await client.post(
        "/chat/completions", body=body, cast_to=httpx2.Response
    )
    return json_object(response)


async def stream(
    client: "AsyncOpenAI", body: dict[str, Any], show: Callable[[str], None]
) -> dict[str, Any]:
    """Show the text as it grows, and return it as if it had come in one piece."""
    from openai import APIError, AsyncStream

    body = body | {"stream": True, "stream_options": {"include_usage": True}}
    chunks: AsyncStream[Any] = await client.post(
        "/chat/completions",
        body=body,
        cast_to=object,
        stream=True,
        stream_cls=AsyncStream[object],
    )
    if "event-stream" not in chunks.response.headers.get("content-type", ""):
        await chunks.response.aread()
        return json_object(chunks.response)

    message = {"content": "", "refusal": ""}
    finish_reason = usage = None
    try:
        async for chunk in chunks:
            usage = chunk.get("usage") or usage
            for choice in chunk.get("choices") or []:
                finish_reason = choice.get("finish_reason") or finish_reason
                for part in message:
                    message[part] += text_of((choice.get("delta") or {}).get(part))
            show(message["content"])
    except APIError as error:
        raise error_inside(error.body or error.message) from None
    except ValueError:
        finish_reason = None  # a chunk that is not JSON
    if not finish_reason:
        raise Fault("the reply broke off")
    choice = {"message": message, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": usage}
