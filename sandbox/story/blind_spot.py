"""A change that a suite cannot see. The suite's calls are short, and the change cuts every reply after 60 tokens.

An agent whose tool takes more than that, as the one in `agent.py` does, can then make no call.
"""

from sandbox.objects import Json
from sandbox.simulator.traffic import CITIES
from sandbox.story import small_model
from toolserving.bench.cases.case import parse_case
from toolserving.bench.sources.config_map import config_map

SHORT_REPLIES = '--override-generation-config={"max_new_tokens": 60}'
_SCHEMA = {
    "type": "object",
    "properties": {"city": {"enum": list(CITIES)}, "unit": {"enum": ["celsius", "fahrenheit"]}},
    "required": ["city", "unit"],
    "additionalProperties": False,
}
_TOOL = {"name": "get_weather", "description": "The weather in a city now.", "parameters": _SCHEMA}
CASES = [
    {
        "id": f"{city}-{unit}",
        "messages": [{"role": "user", "content": f"What is the weather in {city}, in {unit.capitalize()}?"}],
        "tools": [{"type": "function", "function": _TOOL}],
        "temperature": 0,
        "expect": {"calls": [{"name": "get_weather", "arguments": {"city": city, "unit": unit}}]},
    }
    for city in CITIES
    for unit in ("celsius", "fahrenheit")
]


def objects(image: str, namespace: str) -> list[Json]:
    """The suite, and then Granite, gated on it alone. Revisions share the CPU, so their speeds are not compared."""
    resource = small_model.resource(image, namespace)
    resource["spec"]["gate"] |= {"suites": [{"configMap": {"name": "weather"}}], "minCalls": 8, "maxSlowdown": 100}
    return [config_map(map(parse_case, CASES), "weather", namespace), resource]


def change() -> Json:
    """A patch of `spec.engine`."""
    args = small_model.resource("", "")["spec"]["engine"]["args"]
    return {"args": [SHORT_REPLIES if arg == small_model.LONGEST_REPLY else arg for arg in args]}
