"""Whether a vLLM version can keep the promise that a spec makes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from toolserving.engine import releases
from toolserving.engine.releases import Features
from toolserving.engine.versions import is_newer

STRICT_LEVEL = "--tool-strict-level"
# Before this release, VLLM_ENFORCE_STRICT_TOOL_CALLING forced schemas by itself on the few parsers with a grammar.
CLIENTS_MUST_OPT_IN = "0.24.0rc0"
# This parser builds its grammar by itself, and does not look at the strict level.
OWN_GRAMMAR = "mistral"


@dataclass(frozen=True)
class Finding:
    field: str
    message: str


def has_flag(version: str, flag: str) -> bool:
    return flag in releases.features_of(version).flags


def can_force_schemas(version: str, parser: str) -> bool:
    """Whether the server holds calls to their schemas for a client that does not ask for it."""
    features = releases.features_of(version)
    if STRICT_LEVEL in features.flags:
        # A parser that we do not know is a fork's, and the gate's probes will judge it.
        return parser in features.grammars or not _is_known(parser)
    return parser in features.grammars and is_newer(CLIENTS_MUST_OPT_IN, version)


def needs_marked_tools(version: str, parser: str) -> bool:
    """Whether the server holds a call to its schema only if the tool is marked `strict`, and does so then."""
    if is_newer(CLIENTS_MUST_OPT_IN, version):
        return False
    features = releases.features_of(version)
    return parser == OWN_GRAMMAR or (parser in features.grammars and STRICT_LEVEL not in features.flags)


def refusals(
    version: str, *, parser: str, reasoning_parser: str | None, strict_level: str, nodes: int, marks_tools: bool = False
) -> list[Finding]:
    if releases.is_beyond_table(version):
        return []
    findings = list(_missing("spec.toolCalling.parser", version, "parser", parser, lambda has: has.parsers))
    by_marks = marks_tools and strict_level == "parameter" and needs_marked_tools(version, parser)
    if not findings and strict_level != "auto" and not (by_marks or can_force_schemas(version, parser)):
        findings.append(Finding("spec.toolCalling.strictLevel", _cannot_force(version, parser, strict_level)))
    if reasoning_parser:
        field = "spec.toolCalling.reasoningParser"
        findings += _missing(field, version, "reasoning parser", reasoning_parser, lambda has: has.reasoning_parsers)
    if nodes > 1:
        findings += _missing("spec.engine.nodes", version, "multi-node flag", "--nnodes", lambda has: has.flags)
    return findings


def _missing(
    field: str, version: str, kind: str, name: str, names: Callable[[Features], frozenset[str]]
) -> Iterator[Finding]:
    having = [listed for listed, features in releases.table().items() if name in names(features)]
    if not having or name in names(releases.features_of(version)):
        return
    if later := [listed for listed in having if is_newer(listed, version)]:
        fix = f"Set engine.version to {later[0]} or later"
    else:
        fix = f"Choose another, or an engine.version before {next(iter(releases.after(having[-1])))}"
    yield Finding(field, f"vLLM {version} has no {kind} {name}. {fix}.")


def _cannot_force(version: str, parser: str, level: str) -> str:
    relax = "set strictLevel: auto, and the gate will judge the model's calls as they come"
    if needs_marked_tools(version, parser):
        relax += ". Schemas also hold here with strictLevel: parameter and markStrict in toolCalling.adapt"
    able = [listed for listed in releases.after(version) if can_force_schemas(listed, parser)]
    if not able:
        return f"`{level}` cannot be kept: vLLM has no grammar to force for the {parser} parser. To go on, {relax}."
    # Prefer a release with the flag: the earlier switch stopped working in the releases between.
    nearest = next((listed for listed in able if has_flag(listed, STRICT_LEVEL)), able[0])
    cause = f"has no grammar for the {parser} parser" if has_flag(version, STRICT_LEVEL) else f"has no {STRICT_LEVEL}"
    return f"`{level}` cannot be kept: vLLM {version} {cause}. Set engine.version to {nearest} or later, or {relax}."


def _is_known(parser: str) -> bool:
    return any(parser in features.parsers for features in releases.table().values())
