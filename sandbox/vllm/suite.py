"""Sixty short, model-labelled cases, for runs that must be quick on a CPU."""

import json
from collections.abc import Iterator
from typing import Any

TOOLS: dict[str, dict[str, Any]] = {
    "get_weather": {"city": {"type": "string", "maxLength": 24}, "unit": {"enum": ["celsius", "fahrenheit"]}},
    "set_volume": {"level": {"type": "integer", "minimum": 0, "maximum": 10}},
    "switch_light": {"room": {"enum": ["kitchen", "bedroom", "hall", "garage"]}, "on": {"type": "boolean"}},
    "book_table": {"guests": {"type": "integer", "minimum": 1, "maximum": 12}, "day": {"enum": ["friday", "sunday"]}},
    "translate": {"word": {"type": "string", "maxLength": 24}, "language": {"enum": ["french", "german", "spanish"]}},
}


def _requests() -> Iterator[tuple[str, str, dict[str, Any]]]:
    for city in ("Paris", "Lima", "Oslo", "Cairo", "Tokyo", "Denver"):
        for unit in ("celsius", "fahrenheit"):
            yield f"What is the weather in {city}, in {unit}?", "get_weather", {"city": city, "unit": unit}
    for level, word in ((2, "two"), (3, "three"), (5, "five"), (6, "six"), (8, "eight"), (9, "nine")):
        yield f"Set the volume to {level}.", "set_volume", {"level": level}
        yield f"Put the volume at {word}, please.", "set_volume", {"level": level}
    for room in ("kitchen", "bedroom", "hall", "garage"):
        yield f"Switch on the light in the {room}.", "switch_light", {"room": room, "on": True}
        yield f"Switch off the {room} light.", "switch_light", {"room": room, "on": False}
        yield f"It is too dark in the {room}.", "switch_light", {"room": room, "on": True}
    for guests in (2, 3, 4, 6, 8, 10):
        yield f"Book a table for {guests} on friday.", "book_table", {"guests": guests, "day": "friday"}
        yield f"We are {guests} and want a table on Sunday.", "book_table", {"guests": guests, "day": "sunday"}
    for word in ("bread", "river", "window", "horse"):
        for language in ("french", "german", "spanish"):
            yield f'Translate "{word}" into {language}.', "translate", {"word": word, "language": language}


def _tool(name: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": TOOLS[name], "required": list(TOOLS[name]), "additionalProperties": False}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def _cases() -> Iterator[dict[str, Any]]:
    names = list(TOOLS)
    for number, (prompt, name, arguments) in enumerate(_requests()):
        offered = [name, names[names.index(name) - 1]]
        yield {
            "messages": [{"role": "user", "content": prompt}],
            "tools": [_tool(each) for each in offered[:: 1 if number % 2 else -1]],
            "temperature": 0,
            "max_tokens": 64,
            "expect": {"calls": [{"name": name, "arguments": arguments}]},
        }


def json_lines() -> str:
    return "".join(json.dumps(case) + "\n" for case in _cases())
