"""One short conversation, and copies of it with more words in one part.

A chat template may drop a part without a word. If the part reaches the model, its copy has more prompt tokens.
"""

import json
from typing import Any, NamedTuple

from toolserving.bench.cases.case import Case, parse_case
from toolserving.bench.wire.forms.chat import tool_call

MORE_WORDS = 60
CONTROL = "user"
"""The part that every server passes on. If it adds no tokens, the server's counts say nothing."""


class Part(NamedTuple):
    title: str
    essential: bool = False
    """No agent works without it."""


PARTS = {
    CONTROL: Part("the user's messages"),
    "system": Part("system prompts"),
    "tools": Part("tools", essential=True),
    "parameters": Part("the descriptions of parameters"),
    "answers": Part("earlier answers"),
    "calls": Part("earlier calls", essential=True),
    "text_beside_call": Part("words beside an earlier call"),
    "results": Part("tool results", essential=True),
    "results_as_parts": Part("tool results given as content parts"),
    "reasoning_content": Part("thoughts sent back as `reasoning_content`"),
    "reasoning": Part("thoughts sent back as `reasoning`"),
}


def prompt_probe(longer: str | None = None) -> Case:
    """The conversation, with more words in the part that is named."""

    def said(part: str, text: str) -> str:
        return text + " and so on" * (MORE_WORDS // 3) if part == longer else text

    city = {"type": "string", "description": said("parameters", "The city's name.")}
    schema = {"type": "object", "properties": {"city": city}, "required": ["city"]}
    tool = {"name": "get_weather", "description": said("tools", "Get the weather."), "parameters": schema}
    arguments = json.dumps({"city": said("calls", "Oslo")})
    # Mistral's tokenizer refuses any id but nine letters and digits.
    call: dict[str, Any] = {
        "role": "assistant",
        "content": said("text_beside_call", "") or None,
        "tool_calls": [tool_call("call00001", "get_weather", arguments)],
    }
    if longer in ("reasoning", "reasoning_content"):
        call[longer] = said(longer, "I need the tool.")
    result: Any = said("results", "Rain, 9 degrees.")
    if longer == "results_as_parts":
        result = [{"type": "text", "text": said(longer, result)}]
    messages = [
        {"role": "system", "content": said("system", "You report the weather.")},
        {"role": "user", "content": "Hello."},
        {"role": "assistant", "content": said("answers", "Hello. Which city?")},
        {"role": "user", "content": said(CONTROL, "Oslo, please.")},
        call,
        {"role": "tool", "tool_call_id": "call00001", "content": result},
    ]
    tools = [{"type": "function", "function": tool}]
    return parse_case({"id": f"prompt/{longer}", "messages": messages, "tools": tools, "expect": {"probe": True}})
