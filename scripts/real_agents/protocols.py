"""A model's turn as the streamed events of five APIs."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from uuid import uuid4

# What each reply says that it cost, and how much of that was cached input.
TOKENS, CACHED = 20, 4


@dataclass(frozen=True)
class Call:
    tool: str
    # A string is the input of a free-form tool, which only the Responses API has.
    arguments: dict[str, object] | str
    id: str = field(default_factory=lambda: f"call_{uuid4().hex[:20]}")
    # The Responses API groups the tools of an MCP server.
    namespace: str | None = None


@dataclass(frozen=True)
class Turn:
    reasoning: str = ""
    text: str = ""
    call: Call | None = None


Protocol = Callable[[Turn, str], Iterator[str]]


def _data(**fields: object) -> str:
    return f"data: {json.dumps(fields)}\n\n"


def _event(kind: str, **fields: object) -> str:
    return f"event: {kind}\n{_data(type=kind, **fields)}"


def messages(turn: Turn, model: str) -> Iterator[str]:
    usage = {"input_tokens": 10 - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 10}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield _event("message_start", message={**message, "content": [], "usage": usage})
    blocks = []
    if turn.reasoning:
        thought = {"type": "thinking_delta", "thinking": turn.reasoning}
        signature = {"type": "signature_delta", "signature": "bW9jaw=="}
        blocks.append(({"type": "thinking", "thinking": ""}, [thought, signature]))
    if turn.text:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": turn.text}]))
    if call := turn.call:
        arguments = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        blocks.append(({"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}, [arguments]))
    for index, (block, deltas) in enumerate(blocks):
        yield _event("content_block_start", index=index, content_block=block)
        yield from (_event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield _event("content_block_stop", index=index)
    yield _event("message_delta", delta={"stop_reason": "tool_use" if call else "end_turn"}, usage=usage)
    yield _event("message_stop")


def responses(turn: Turn, model: str) -> Iterator[str]:
    response = {"id": f"resp_{uuid4().hex}", "model": model}
    yield _event("response.created", response=response)
    items = []
    if turn.reasoning:
        items.append({"type": "reasoning", "summary": [{"type": "summary_text", "text": turn.reasoning}]})
    if turn.text:
        content = [{"type": "output_text", "text": turn.text}]
        items.append({"type": "message", "role": "assistant", "content": content})
    if call := turn.call:
        named = {"call_id": call.id, "name": call.tool}
        if call.namespace:
            named["namespace"] = call.namespace
        if call.tool == "tool_search":
            search = {"call_id": call.id, "execution": "client", "arguments": call.arguments}
            items.append({"type": "tool_search_call", **search})
        elif isinstance(call.arguments, str):
            items.append({"type": "custom_tool_call", "input": call.arguments, **named})
        else:
            items.append({"type": "function_call", "arguments": json.dumps(call.arguments), **named})
    for item in items:
        yield _event("response.output_item.done", item={"id": f"item_{uuid4().hex}", **item})
    cached = {"input_tokens_details": {"cached_tokens": CACHED}}
    usage = {"input_tokens": 10, **cached, "output_tokens": 10, "total_tokens": TOKENS}
    yield _event("response.completed", response={**response, "usage": usage})


def chat_completions(turn: Turn, model: str) -> Iterator[str]:
    deltas = []
    if turn.reasoning:
        deltas.append({"reasoning_content": turn.reasoning})
    if turn.text:
        deltas.append({"content": turn.text})
    if call := turn.call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        deltas.append({"tool_calls": [{"index": 0, "id": call.id, "type": "function", "function": function}]})
    chunk = {"id": f"chat_{uuid4().hex}", "model": model}
    for delta in deltas:
        yield _data(**chunk, choices=[{"index": 0, "delta": {"role": "assistant", **delta}}])
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    yield _data(**chunk, choices=[end], usage={"prompt_tokens": 10, "completion_tokens": 10})
    yield "data: [DONE]\n\n"


def generate_content(turn: Turn, model: str) -> Iterator[str]:
    parts = []
    if turn.reasoning:
        parts.append({"text": turn.reasoning, "thought": True})
    if turn.text:
        parts.append({"text": turn.text})
    if call := turn.call:
        parts.append({"functionCall": {"id": call.id, "name": call.tool, "args": call.arguments}})
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 10, "totalTokenCount": 20}
    yield _data(candidates=[candidate], usageMetadata=usage)


def ollama_generate(turn: Turn, model: str) -> Iterator[str]:
    for part in ({"thinking": turn.reasoning}, {"response": turn.text}, {"done": True}):
        yield json.dumps({"model": model, **part}) + "\n"


def offers_tools(body: str) -> bool:
    """Codex's newer models are given theirs in an item of the input, and Gemini may send an empty group."""
    request = json.loads(body)
    tools = [tool for part in (request, *request.get("input", ())) for tool in part.get("tools") or ()]
    return any(tool != {"functionDeclarations": []} for tool in tools)


BY_PATH_ENDING: dict[str, Protocol] = {
    "/api/generate": ollama_generate,
    "/messages": messages,
    "/responses": responses,
    "/chat/completions": chat_completions,
    ":streamGenerateContent": generate_content,
}
