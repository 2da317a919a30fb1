"""Keeps `engine.args` and `engine.env` from overriding what the operator owns."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from toolserving.engine import arguments, releases
from toolserving.engine.arguments import Argument
from toolserving.engine.contract import Finding
from toolserving.engine.versions import is_newer

_PLAIN_HTTP = "The probes and the gate need vLLM's plain HTTP server on the pod's address; remove it"
_NO_PLUGIN = "A plugin could replace the parser that the spec names; build it into an image of your own"
_NO_TEXT = "Tool calls cannot be parsed without the tokenizer; remove it"

#: Each owned flag, and what to do instead.
OWNED_FLAGS = {
    "--model": "Use model.name",
    "--served-model-name": "Use model.servedNames",
    "--trust-remote-code": "Use model.trustRemoteCode",
    **dict.fromkeys(["--revision", "--tokenizer-revision", "--code-revision"], "Use model.revision"),
    "--enable-auto-tool-choice": "It is always on; remove it",
    "--tool-call-parser": "Use toolCalling.parser",
    "--reasoning-parser": "Use toolCalling.reasoningParser",
    "--tool-strict-level": "Use toolCalling.strictLevel",
    "--chat-template": "Use toolCalling.chatTemplate",
    **dict.fromkeys(["--tool-parser-plugin", "--reasoning-parser-plugin"], _NO_PLUGIN),
    **dict.fromkeys(["--skip-tokenizer-init", "--tokens-only"], _NO_TEXT),
    "--tensor-parallel-size": "Use engine.gpus",
    "--pipeline-parallel-size": "Use engine.pipelineParallel",
    "--data-parallel-size": "Use engine.dataParallel",
    **dict.fromkeys(["--nnodes", "--node-rank", "--master-addr", "--headless"], "Use engine.nodes"),
    "--port": "Use service.port",
    "--host": "vLLM must listen on every address of the pod; remove it, or give :: on an IPv6 cluster",
    **dict.fromkeys(["--uds", "--grpc", "--grpc-port", "--omni", "--help"], _PLAIN_HTTP),
    **dict.fromkeys(["--ssl-keyfile", "--ssl-certfile"], _PLAIN_HTTP),
    "--api-key": "Use apiKeySecretRef",
    "--shutdown-timeout": "Use rollout.drainTimeout",
    "--config": "A file could set any flag unseen; list its settings in engine.args",
}
_OWNED_VARIABLES = {
    "VLLM_ENFORCE_STRICT_TOOL_CALLING": "Use toolCalling.strictLevel",
    "VLLM_API_KEY": "Use apiKeySecretRef",
    "VLLM_MODEL_REDIRECT_PATH": "It would replace the pinned model; use model.name",
    "VLLM_USE_RUST_FRONTEND": "That front end has parsers of its own, which the operator does not know; remove it",
    "VLLM_SERVER_DEV_MODE": "It lets any client change a verified engine's weights; remove it",
    **dict.fromkeys(["LWS_LEADER_ADDRESS", "LWS_WORKER_INDEX"], "Use engine.nodes"),
}
OWNED_ENV = frozenset(_OWNED_VARIABLES)

IPV6_HOST = "::"
STRUCTURED_OUTPUTS = "--structured-outputs-config"
SPECULATION = {"--speculative-config", "--spec-method", "--spec-model"}


def refusals(version: str, args: Sequence[str], env_names: Sequence[str]) -> list[Finding]:
    owned = dict(OWNED_FLAGS)
    if sets(version, args, "--tokenizer"):
        # The model's commit is not in another repository.
        del owned["--tokenizer-revision"]
    problems = dict(_malformed(args))
    for argument in _read(version, args):
        if problem := _overrides(argument, owned) or _defeats_grammar(argument):
            problems[argument.index] = problem
    return [
        *(_at(index, problem) for index, problem in sorted(problems.items())),
        *(
            Finding(f"spec.engine.env[{index}]", f"The operator owns {name}. {_OWNED_VARIABLES[name]}.")
            for index, name in enumerate(env_names)
            if name in OWNED_ENV
        ),
    ]


def warnings(version: str, args: Sequence[str]) -> list[Finding]:
    given = list(_read(version, args))
    flags = {flag for argument in given for flag in argument.flags}
    first: dict[str, int] = {}
    for argument in given:
        if conflict := _conflict(version, argument, flags):
            first.setdefault(conflict, argument.index)
    return [_at(index, conflict) for conflict, index in first.items()]


def sets(version: str, args: Sequence[str], flag: str) -> bool:
    return any(argument.flags == {flag} for argument in _read(version, args))


def value_of(version: str, args: Sequence[str], flag: str) -> str | None:
    return next((found.value for found in reversed(list(_read(version, args))) if found.flags == {flag}), None)


def _read(version: str, args: Sequence[str]) -> Iterator[Argument]:
    return arguments.read(args, releases.features_of(version).flags | OWNED_FLAGS.keys())


def _at(index: int, message: str) -> Finding:
    return Finding(f"spec.engine.args[{index}]", message)


def _malformed(args: Sequence[str]) -> Iterator[tuple[int, str]]:
    for index, text in enumerate(args):
        is_flag, head = arguments.is_flag(text), text.partition("=")[0]
        if text.startswith("$(") or (is_flag and "$(" in head):
            yield index, "Kubernetes could expand $(…) here into any flag. Attach it to its flag: --flag=$(NAME)."
        elif is_flag and re.search(r"\s", head):
            yield index, "A flag and its value are two items of the list, or one as --flag=value."
        elif is_flag and "." in head and head == text and index == len(args) - 1:
            yield index, "This key has no value, so vLLM would take the operator's next flag for one. Add the value."
        elif index == 0 and not is_flag:
            yield index, "The first item must be a flag: the operator writes `vllm serve MODEL` itself."


def _overrides(argument: Argument, owned: dict[str, str]) -> str | None:
    if argument.name == "--":
        return "After a bare --, vLLM would not read the operator's flags. Remove it."
    hit = sorted(argument.flags & owned.keys())
    if not hit or (argument.flags == {"--host"} and argument.value == IPV6_HOST):
        return None
    if len(argument.flags) > 1:
        return f"{argument.name} could mean {hit[0]}, which the operator owns. Write the flag in full."
    spelling = "" if argument.name == hit[0] else f" (here {argument.name[:64]})"
    return f"The operator owns {hit[0]}{spelling}. {owned[hit[0]]}."


def _defeats_grammar(argument: Argument) -> str | None:
    settings = _structured_outputs(argument)
    if settings is None:
        return f"The operator must be able to read {STRUCTURED_OUTPUTS}. Give a JSON object, with no $(…)."
    if settings.get("backend", "auto") not in ("auto", "xgrammar"):
        return "Only xgrammar reads the grammars of tool calls. Leave the backend at auto."
    if settings.keys() & {"reasoning_parser", "reasoning_parser_plugin"}:
        return "The operator owns the reasoning parser. Use toolCalling.reasoningParser."
    return None


def _structured_outputs(argument: Argument) -> dict[str, Any] | None:
    """What this argument says of structured outputs, or None if that cannot be known before the pod starts."""
    if argument.flags == {"--guided-decoding-backend"}:
        return {"backend": argument.value}
    if argument.flags != {STRUCTURED_OUTPUTS}:
        return {}
    if argument.value is None or "$(" in argument.value:
        return None
    try:
        value = json.loads(argument.value)
    except (ValueError, RecursionError):
        value = argument.value
    if argument.key:
        return {argument.key.rstrip("+").partition(".")[0]: value}
    return value if isinstance(value, dict) else None


def _conflict(version: str, argument: Argument, all_flags: set[str]) -> str | None:
    if not argument.flags:
        return _unknown(version, argument.name[:64])
    if len(argument.flags) > 1:
        return f"{argument.name} could be the start of several flags, which vLLM refuses. Write the flag in full."
    (flag,) = argument.flags
    if flag in SPECULATION:
        return (
            "Speculative decoding has failed requests with HTTP 500 when combined with reasoning and a tool grammar. "
            "If the gate's integrity check fails, try without it."
        )
    if flag == "--async-scheduling" and is_newer("0.11.2", version):
        return f"vLLM {version} does not support --async-scheduling with grammars. Remove it, or use 0.11.2 or later."
    if flag == "--tokenizer" and "--tokenizer-revision" not in all_flags:
        return "model.revision does not pin this tokenizer. If it is on the hub, add --tokenizer-revision and a commit."
    if flag == "--hf-token":
        return "The operator cannot use this token to pin the model. Use model.tokenSecretRef."
    if (_structured_outputs(argument) or {}).get("enable_in_reasoning"):
        return "With enable_in_reasoning, the tool grammar also binds the model's reasoning, which can distort calls."
    return None


def _unknown(version: str, name: str) -> str | None:
    # Only a warning, because forks and platform plugins add flags.
    if releases.is_beyond_table(version):
        return None
    near = difflib.get_close_matches(name, releases.features_of(version).flags, n=1, cutoff=0.8)
    hint = f" Did you mean {near[0]}?" if near else ""
    return f"vLLM {version} has no flag {name}, and will not start unless the image adds it.{hint}"
