"""Moves the flags that the operator owns to their fields, and the rest to `engine.args`."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

import yaml

from toolserving.engine import arguments, guard, releases
from toolserving.importer import adapters, shell, variables
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.plain_secrets import is_secret
from toolserving.importer.source import CannotImport
from toolserving.yaml_bounds import load_configuration

_TEXT_FIELDS = {
    "--model": "model.name",
    "--revision": "model.revision",
    "--tool-call-parser": "toolCalling.parser",
    "--reasoning-parser": "toolCalling.reasoningParser",
    "--tool-strict-level": "toolCalling.strictLevel",
}
_NUMBER_FIELDS = {
    "--tensor-parallel-size": "engine.gpus",
    "--pipeline-parallel-size": "engine.pipelineParallel",
    "--data-parallel-size": "engine.dataParallel",
}
_OTHER_SINGLE_VALUES = (
    "--host",
    "--port",
    "--shutdown-timeout",
    "--chat-template",
    "--tokenizer-revision",
    "--code-revision",
)
# With several nodes, the operator joins the pods itself.
_JOINING = ("--nnodes", "--node-rank", "--master-addr", "--distributed-executor-backend")
_DISAGGREGATED = re.compile(r"kv_producer|kv_consumer|NixlConnector")
_SECRET_FIELDS = {"--api-key": ("apiKeySecretRef", "VLLM_API_KEY"), "--hf-token": ("model.tokenSecretRef", "HF_TOKEN")}


@dataclass(frozen=True)
class Flag:
    name: str
    """In full, where vLLM knows it."""
    words: list[str]
    """As typed."""

    @property
    def values(self) -> list[str]:
        _, equals, attached = self.words[0].partition("=")
        return [attached] * bool(equals) + self.words[1:]


def carry_flags(draft: Draft, words: list[str]) -> None:
    """Leaves the tensor-parallel size in `engine.gpus`, for the step that knows the pod's GPUs."""
    version = draft.get("engine.version")
    given = _group(version, words)
    # The command line beats a configuration file, wherever --config stands.
    filed = [found for flag in given if flag.name == "--config" for found in _group(version, _file(draft, flag))]
    flags = [*filed, *(flag for flag in given if flag.name != "--config")]
    has_tokenizer = any(flag.name == "--tokenizer" for flag in flags)
    args: list[str] = []
    for flag in flags:
        on_ipv6 = flag.name == "--host" and flag.values == [guard.IPV6_HOST]
        if on_ipv6 or (flag.name == "--tokenizer-revision" and has_tokenizer):
            args += flag.words
        elif flag.name != adapters.FLAG and not _to_field(draft, flag):
            args += _as_argument(draft, flag)
    if not draft.get("model.name"):
        raise CannotImport(
            "vLLM's command line names no model. Put it first after `vllm serve`, or give it as --model."
        )
    # Of several, vLLM takes the last.
    modules = next((flag for flag in reversed(flags) if flag.name == adapters.FLAG), None)
    if modules and not adapters.from_flag(draft, modules.values):
        args += _as_argument(draft, modules)
    if _DISAGGREGATED.search(" ".join(args)):
        draft.note(
            Kind.TODO,
            "This server is set up to hand prompts between prefill and decode pods. Each pod of a ToolServing answers "
            "whole requests, and is gated alone. Remove --kv-transfer-config, and apply only one of the two roles.",
        )
    if args:
        draft.put("engine.args", args)
    for finding in guard.warnings(version, args):
        draft.note(Kind.TODO, finding.message)


def _group(version: str, words: list[str]) -> list[Flag]:
    known = releases.features_of(version).flags | guard.OWNED_FLAGS.keys()
    words = [part for word in words for part in (word.split(None, 1) if re.match(r"--[\w.-]+\s", word) else [word])]
    found = list(arguments.read(words, known))
    ends = [*(argument.index for argument in found), len(words)]
    flags = [Flag("--model", ["--model", *words[: ends[0]]])] if ends[0] else []
    for argument, end in zip(found, ends[1:], strict=True):
        name = next(iter(argument.flags)) if len(argument.flags) == 1 else argument.name
        flags.append(Flag(name, words[argument.index : end]))
    return flags


def _file(draft: Draft, flag: Flag) -> list[str]:
    """The words that vLLM would make of a configuration file in a ConfigMap."""
    entry = draft.config_map_key(flag.values[0]) if flag.values else None
    try:
        settings = load_configuration(((entry and draft.config_value(*entry)) or "").encode())
    except yaml.YAMLError:
        settings = None
    if not isinstance(settings, dict):
        where = f"Put ConfigMap {entry[0]} in the same input" if entry else "Write its settings as flags"
        raise CannotImport(f"vLLM's --config file cannot be read, and it may hold any setting. {where}.")
    words = []
    for key, value in settings.items():
        items = [] if value is True else value if isinstance(value, list) else [value]
        if value is not False and value is not None:
            words += [
                f"--{key}",
                *(json.dumps(item, default=str) if isinstance(item, dict) else str(item) for item in items),
            ]
    return words


def _to_field(draft: Draft, flag: Flag) -> bool:
    name, values = flag.name, flag.values
    if name in _SECRET_FIELDS:
        field, key = _SECRET_FIELDS[name]
        variables.forget_secrets(draft, values)
        if values and values[0]:
            draft.put(field, variables.secret_behind(draft, values[0], key, f"vLLM's {name}"))
        if values[1:]:
            draft.note(Kind.LOST, f"All but the first value of {name}: a ToolServing has one. Move clients to it.")
    elif name == "--trust-remote-code":
        draft.put("model.trustRemoteCode", not flag.words[0].startswith(("--no-", "--no_")))
        _stray(draft, flag, values)
    elif name == "--enable-auto-tool-choice":
        _stray(draft, flag, values)
    elif name == "--served-model-name":
        draft.put("model.servedNames", [_literal(name, value) for value in values])
    elif name in (*_TEXT_FIELDS, *_NUMBER_FIELDS, *_OTHER_SINGLE_VALUES):
        if not values:
            raise CannotImport(f"{name} has no value.")
        _single(draft, name, values[0])
        _stray(draft, flag, values[1:])
    elif name in _JOINING and draft.deployment.spec.nodes > 1:
        if values == ["ray"]:
            draft.note(Kind.CHANGED, "The pods of a group join by vLLM's own --nnodes, and no longer by Ray.")
    else:
        return False
    return True


def _single(draft: Draft, name: str, value: str) -> None:
    if name in _TEXT_FIELDS:
        draft.put(_TEXT_FIELDS[name], _literal(name, value))
    elif name in _NUMBER_FIELDS:
        draft.put(_NUMBER_FIELDS[name], _number(name, value, least=1))
    elif name == "--port":
        draft.port = _number(name, value, least=1)
    elif name == "--shutdown-timeout" and (seconds := _number(name, value, least=0)):
        draft.put("rollout.drainTimeout", f"{seconds}s")
    elif name == "--chat-template":
        _chat_template(draft, value)
    elif name == "--host" and value not in ("0.0.0.0", "") and "$(" not in value:
        draft.note(Kind.CHANGED, f"vLLM listens on all of the pod's addresses, not on {value} alone.")
    elif name.endswith("-revision"):
        draft.note(Kind.CHANGED, f"model.revision pins the weights, the tokenizer and the code, in place of {name}.")


def _stray(draft: Draft, flag: Flag, words: list[str]) -> None:
    """A bare word after a flag's own values is the model, as in `vllm serve --port 80 MODEL`."""
    if len(words) == 1 and not draft.get("model.name") and "$(" not in words[0]:
        draft.put("model.name", words[0])
    elif words:
        draft.note(Kind.LOST, f"What follows {flag.name}, which cannot be read as flags. Add it to engine.args.")


def _literal(name: str, value: str) -> str:
    if shell.COMPUTED in value:
        raise CannotImport(f"The start-up script works out {name}. Import a copy with the value written out.")
    if found := variables.REFERENCE.search(value):
        raise CannotImport(
            f"{name} comes from {found[0]}, whose value the input does not hold. "
            "Put its ConfigMap in the same input, or import a copy with the value written out."
        )
    return value


def _number(name: str, value: str, *, least: int) -> int:
    if not _literal(name, value).isdecimal() or int(value) < least:
        raise CannotImport(f"{name} must be a whole number, at least {least}.")
    return int(value)


def _chat_template(draft: Draft, value: str) -> None:
    is_inline = "{" in value
    if not is_inline and (entry := draft.config_map_key(_literal("--chat-template", value))):
        draft.put("toolCalling.chatTemplate", {"name": entry[0], "key": entry[1]})
        return
    name = f"{draft.name}-chat-template"
    key = "chat.jinja" if is_inline else re.sub(r"[^-\w.]", "-", PurePosixPath(value).name, flags=re.ASCII)
    draft.put("toolCalling.chatTemplate", {"name": name, "key": key})
    source = "the text of --chat-template" if is_inline else f"{value} from the running pod"
    create = draft.kubectl(f"create configmap {name} --from-file={key}")
    draft.note(Kind.TODO, f"The chat template must be in a ConfigMap. Save {source} as {key}, then: {create}")


def _as_argument(draft: Draft, flag: Flag) -> list[str]:
    words = flag.words
    if len(words) == 2 and words[1].startswith("$(") and "=" not in words[0]:
        words = ["=".join(words)]
    unknown = set(variables.REFERENCE.findall(" ".join(words).replace("$$", ""))) - variables.values(draft).keys()
    if any(not name.isidentifier() or not draft.engine.env_from for name in unknown):
        problem = "its value is worked out as the container starts. Add it to engine.args."
    elif any(is_secret(flag.name.replace("-", "_"), value) for value in flag.values):
        problem = "its value looks like a secret. Add it to engine.args as --flag=$(NAME), with NAME from a Secret."
    elif refusals := guard.refusals(draft.get("engine.version"), words, []):
        problem = refusals[0].message
    else:
        return words
    draft.note(Kind.LOST, f"{flag.name}: {problem}")
    return []
