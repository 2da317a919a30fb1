"""OpenTelemetry's spans and events, as the records that other logs hold."""

import re
from typing import Any

from toolserving.bench.sources.embedded import decoded
from toolserving.bench.sources.made import Line, Unusable
from toolserving.judge.request import objects

# The GenAI conventions' attribute, then those of Langfuse's SDK and of OpenInference.
_FIELDS = {
    "input": ("gen_ai.input.messages", "langfuse.observation.input", "input.value"),
    "output": ("gen_ai.output.messages", "langfuse.observation.output", "output.value"),
    "model_parameters": ("langfuse.observation.model.parameters", "llm.invocation_parameters"),
    "type": ("langfuse.observation.type", "openinference.span.kind", "gen_ai.operation.name"),
}
# An agent's span has messages too, but its output is that of a whole run, and would make a wrong label.
_NO_MODEL_CALL = re.compile(
    "span|event|agent|tool|chain|retriever|evaluator|guardrail|embeddings?|execute_tool|(invoke|create)_\\w+",
    re.IGNORECASE,
)
_SETTING = "gen_ai.request."
_NUMBERED_TOOL = re.compile(r"llm\.tools\.\d+\.tool\.json_schema")


def flattened(record: Line) -> Line:
    """A span or an observation with its attributes under the usual keys. Raises Unusable if it is no model's."""
    record = _with_attributes(record)
    if _NO_MODEL_CALL.fullmatch(str(record.get("type"))):
        raise Unusable("spans of something other than a call to a model")
    return record


def _with_attributes(record: Line) -> Line:
    """Langfuse keeps a span's attributes in `metadata`."""
    metadata = decoded(record.get("metadata"))
    held = decoded(record.get("attributes") or (metadata.get("attributes") if isinstance(metadata, dict) else None))
    attributes = _plain({"kvlistValue": {"values": held}}) if isinstance(held, list) else held
    if not isinstance(attributes, dict):
        return record
    found: Line = {key.removeprefix(_SETTING): value for key, value in attributes.items() if key.startswith(_SETTING)}
    for field, names in _FIELDS.items():
        found[field] = next((attributes[name] for name in names if name in attributes), None)
    defined = decoded(attributes.get("gen_ai.tool.definitions"))
    if defined and all(tool.keys() == {"type", "name"} for tool in objects(defined)) and any(objects(defined)):
        raise Unusable(
            "spans that name their tools without the schemas, which an instrumentation records only if asked"
        )
    found["tools"] = defined or _frameworks_tools(attributes)
    if instructions := decoded(attributes.get("gen_ai.system_instructions")):
        is_text = not isinstance(instructions, list)
        texts = [str(instructions)] if is_text else [str(part.get("content")) for part in objects(instructions)]
        found["system_instructions"] = "\n".join(texts)
    return found | {key: value for key, value in record.items() if value}


def _frameworks_tools(attributes: Line) -> list[Any]:
    """Where Pydantic AI and OpenInference put the tools before the conventions had a place for them."""
    if isinstance(given := decoded(attributes.get("model_request_parameters")), dict):
        return [*objects(given.get("function_tools")), *objects(given.get("output_tools"))]
    return [value for key, value in attributes.items() if _NUMBERED_TOOL.fullmatch(key)]


def _plain(value: Any) -> Any:
    """OTLP's JSON wraps each value in an object that names its type."""
    match value:
        case {"kvlistValue": dict(pairs)}:
            return {str(pair.get("key")): _plain(pair.get("value")) for pair in objects(pairs.get("values"))}
        case {"arrayValue": dict(array)}:
            return list(map(_plain, objects(array.get("values"))))
        case {"intValue": number}:
            return decoded(number)
    return next(iter(value.values()), None) if isinstance(value, dict) else value
