"""Holds check.ts's conversation through LangChain, Pydantic AI and Anthropic's SDK, and prints each way of saving it."""

import json
import sys

import anthropic
import httpx2
from langchain_core import messages as lc
from langchain_core.load import dumpd
from langchain_core.tools import tool
from pydantic_ai import Agent
from pydantic_ai import messages as pai
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings

with open(sys.argv[1]) as file:
    SCRIPT = json.load(file)
SYSTEM, THOUGHT, ANSWER = SCRIPT["system"], SCRIPT["thought"], SCRIPT["answer"]
GREETING, WELCOME, PROMPT = SCRIPT["greeting"], SCRIPT["welcome"], SCRIPT["prompt"]
CALLS = SCRIPT["calls"]


def level(pool: str) -> str:
    """Reads a pool's level."""
    return CALLS[0]["result"]


def gates() -> str:
    """Reads the state of the gates."""
    return CALLS[1]["result"]


def langchain():
    thinking = {"type": "reasoning", "reasoning": THOUGHT}
    calls = [{"name": c["name"], "args": c["input"], "id": c["id"]} for c in CALLS]
    calling = lc.AIMessage([thinking], tool_calls=calls)
    log = [
        lc.SystemMessage(SYSTEM),
        lc.HumanMessage(GREETING),
        lc.AIMessageChunk(WELCOME[:2]) + lc.AIMessageChunk(WELCOME[2:]),
        lc.HumanMessage(PROMPT),
        calling,
        *(tool(function).invoke(call) for function, call in zip([level, gates], calling.tool_calls)),
        lc.AIMessage([thinking, {"type": "text", "text": ANSWER}]),
    ]
    blocks = [m.model_copy(update={"content": m.content_blocks}) for m in log]
    return {
        "model_dump": {"messages": [m.model_dump() for m in log]},
        "messages_to_dict": {"messages": lc.messages_to_dict(log)},
        "dumpd": {"messages": dumpd(log)},
        "content_blocks": {"messages": [m.model_dump() for m in blocks]},
        "convert_to_openai_messages": {"messages": lc.convert_to_openai_messages(log)},
    }


def pydantic_ai():
    replies = iter(
        [
            [pai.TextPart(WELCOME)],
            [pai.ThinkingPart(THOUGHT), *(pai.ToolCallPart(c["name"], c["input"], c["id"]) for c in CALLS)],
            [pai.ThinkingPart(THOUGHT), pai.TextPart(ANSWER)],
        ]
    )
    model = FunctionModel(lambda *_: pai.ModelResponse(next(replies)))
    agent = Agent(model, instructions=SYSTEM, tools=[level, gates])
    result = agent.run_sync(PROMPT, message_history=agent.run_sync(GREETING).all_messages())
    traced = InstrumentationSettings().messages_to_otel_messages(result.all_messages())
    return {
        "all_messages_json": {"messages": json.loads(result.all_messages_json())},
        "OpenTelemetry": {"system_instructions": [{"type": "text", "content": SYSTEM}], "messages": traced},
    }


def claude():
    thinking = {"type": "thinking", "thinking": THOUGHT, "signature": "s"}
    calls = [{"type": "tool_use", "id": c["id"], "name": c["name"], "input": c["input"]} for c in CALLS]
    closing = ([thinking, {"type": "text", "text": ANSWER}], "end_turn")
    replies = iter([([thinking, *calls], "tool_use"), closing, closing])
    requests = []

    def answer(request):
        requests.append(json.loads(request.content))
        content, stop_reason = next(replies)
        usage = {"input_tokens": 1, "output_tokens": 1}
        reply = dict(id="m", type="message", role="assistant", model="m", usage=usage)
        # The SDK's own type vouches for the reply's shape.
        checked = anthropic.types.Message.model_validate({**reply, "content": content, "stop_reason": stop_reason})
        return httpx2.Response(200, json=checked.to_dict())

    client = anthropic.Anthropic(
        api_key="none",
        base_url="http://127.0.0.1",
        http_client=httpx2.Client(transport=httpx2.MockTransport(answer)),
    )
    turns = zip(["user", "assistant", "user"], [GREETING, WELCOME, PROMPT])
    log = [{"role": role, "content": content} for role, content in turns]
    settings = dict(model="m", max_tokens=100, system=SYSTEM)
    tools = [anthropic.beta_tool(level), anthropic.beta_tool(gates)]
    runner = client.beta.messages.tool_runner(**settings, messages=list(log), tools=tools)
    for message in runner:
        log.append(message.to_dict())
        if results := runner.generate_tool_call_response():
            log.append(results)
    # The runner leaves earlier turns with the server, so the whole conversation is sent once more.
    sent = [{"role": m["role"], "content": m["content"]} for m in log[:-1]]
    final = client.messages.create(**settings, messages=sent)
    return {
        "request and model_dump": {"request": requests[-1], "response": final.model_dump()},
        "tool_runner and to_dict": {"system": SYSTEM, "messages": log},
    }


SDKS = {"LangChain for Python": langchain, "Pydantic AI": pydantic_ai, "Anthropic": claude}
print(json.dumps([{"id": f"{sdk}: {way}", **row} for sdk, logs in SDKS.items() for way, row in logs().items()]))
