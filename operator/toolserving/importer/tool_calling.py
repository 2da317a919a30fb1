"""Settles what the operator would otherwise choose, so that clients meet no change that they were not told of."""

from toolserving.engine import contract, guard
from toolserving.engine.presets import preset_for
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import CannotImport


def settle_tool_calling(draft: Draft, parser: str | None, *, overrides: bool = True) -> None:
    """Unless it `overrides`, `parser` only fills a gap: one parser does not suit the several models of a chart."""
    model, version = draft.get("model.name"), draft.get("engine.version")
    preset = preset_for(model, version)
    draft.calls_tools = draft.get("toolCalling.parser") is not None
    own = draft.get("toolCalling.parser") or (preset.parser if preset else None)
    parser = (parser or own) if overrides else (own or parser)
    if parser is None:
        raise CannotImport(f"The Deployment has no --tool-call-parser, and no preset knows {model}. Give --parser.")
    draft.put("toolCalling.parser", parser)
    if not draft.calls_tools:
        draft.note(Kind.CHANGED, f"Tool calling is turned on, with the {parser} parser.")

    if preset and preset.reasoning_parser and not draft.get("toolCalling.reasoningParser"):
        draft.put("toolCalling.reasoningParser", "none")
        draft.note(
            Kind.TODO,
            f"This model's preset has the reasoning parser {preset.reasoning_parser}, and the Deployment has none. "
            "`reasoningParser: none` keeps replies as they are; remove it to move the reasoning out of `content`.",
        )
    if preset and preset.tokenizer_mode and not guard.sets(version, draft.get("engine.args", []), "--tokenizer-mode"):
        draft.note(Kind.CHANGED, f"The model's preset sets --tokenizer-mode {preset.tokenizer_mode}.")

    level = draft.get("toolCalling.strictLevel")
    if level != "auto" and not contract.can_force_schemas(version, parser):
        level = "auto"
        draft.note(
            Kind.TODO,
            f"vLLM {version} cannot force the {parser} parser's calls to their schemas, so strictLevel is `auto`. "
            "The gate judges the calls as they come, and may reject this server.",
        )
    elif level is None:
        level = "parameter"
        draft.note(Kind.CHANGED, "vLLM forces each call to its tool's schema (`strictLevel: parameter`).")
    draft.put("toolCalling.strictLevel", level)

    reasoning = draft.get("toolCalling.reasoningParser")
    for finding in contract.refusals(version, parser=parser, reasoning_parser=reasoning, strict_level=level, nodes=1):
        draft.note(Kind.TODO, f"{finding.field}: {finding.message}")
