"""An agent on OpenAI's client. `opentelemetry-instrument` sets up its tracing from the environment."""

import sys

from openai import OpenAI
from opentelemetry import trace

client = OpenAI()
tools = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]
orders = range(*map(int, sys.argv[1:]))

for order in orders:
    with trace.get_tracer("agent").start_as_current_span("turn"):
        messages = [{"role": "user", "content": f"Where is order {order}?"}]
        reply = client.chat.completions.create(model="small", messages=messages, tools=tools).choices[0].message
        messages.append(reply.model_dump(exclude_none=True))
        messages += [{"role": "tool", "tool_call_id": call.id, "content": "shipped"} for call in reply.tool_calls]
        client.chat.completions.create(model="small", messages=messages, tools=tools)
print(len(orders))
