"""Takes plain secrets out of a pod before any other step sees it, so that neither the result nor a note holds one."""

import re
from typing import Any

from toolserving.importer.draft import Draft
from toolserving.importer.source import Container, Part, Variable

BLANK = "REDACTED"

_ENDING = (
    r"(?<!os_)(?<!pad_)(?<!start_)(?<!end_)token|secret|password|passwd|(?:api|access|secret|private|account)[-_]?key"
)
_SECRET_NAME = re.compile(rf"({_ENDING}|_key|_pass|_pat|_dsn|_headers|connection_string)$", re.IGNORECASE)
_NOT_A_SECRET = re.compile(r"|[01]|true|false|\$\(\w+\)", re.IGNORECASE)
_COUNT_NAME = re.compile(r"(max|min|num|per)[-_]([\w-]*[-_])?token$", re.IGNORECASE)
_NAMED = rf"(?<![\w-])(?P<name>[\w-]*(?:{_ENDING}))"
_VALUE = r"""(?P<value>(?<=")[^"$][^"]*|(?<=')[^'$][^']*|(?<!["'])[^-$\s"'\\{\[][^\s"';&]*)"""
_IN_TEXT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""{_NAMED}(?:=|\\?["']\s*:\s*)\\?["']?{_VALUE}""",
        rf"""(?=--){_NAMED}(?:[ \t]|\\\n)+["']?{_VALUE}""",
        r"\b(?P<name>bearer|basic) (?P<value>[\w.~+/=-]{6,})",
        r"""(?P<name>\w+)://(?P<value>[^\s/$@"'][^\s/"']*)@""",
        r"\b(?P<value>(?P<name>hf)_[A-Za-z0-9]{30,})",
    )
]
_SECRET_HEADER = re.compile(rf"(authorization|{_ENDING})$", re.IGNORECASE)
_SECRET_FLAG = re.compile(rf"--[\w-]*({_ENDING})", re.IGNORECASE)


def is_secret(name: str, value: str) -> bool:
    if _is_harmless(name, value):
        return False
    in_text = (found for pattern in _IN_TEXT for found in pattern.finditer(value))
    return bool(_SECRET_NAME.search(name)) or any(not _is_count(found["name"], found["value"]) for found in in_text)


def _is_harmless(name: str, value: str) -> bool:
    return bool(_NOT_A_SECRET.fullmatch(value)) or _is_count(name, value)


def _is_count(name: str, value: str) -> bool:
    """As in `--max-num-batched-token=4096`, which vLLM takes for `--max-num-batched-tokens`."""
    return bool(_COUNT_NAME.search(name) and re.fullmatch(r"\d{1,8}[kKmM]?", value))


def lift_secrets(draft: Draft) -> None:
    """In variables and arguments each secret becomes a reference to a new Secret. Anywhere else it is blanked."""
    keys: dict[str, str] = {}
    containers = [*draft.pod.containers, *draft.pod.init_containers]
    for container in containers:
        for variable in container.env:
            if variable.value and is_secret(variable.name, variable.value):
                origin = f"the environment of container {container.name}"
                variable.value_from = _reference(draft, keys, variable.name, variable.value, origin).value_from
                variable.value = None
    for container in containers:
        words = [*container.command, *container.args]
        lifted = [
            _lift(draft, keys, container, before, word) for before, word in zip(["", *words], words, strict=False)
        ]
        container.command, container.args = lifted[: len(container.command)], lifted[len(container.command) :]
    _blank(keys, draft.deployment.spec.template)


def _lift(draft: Draft, keys: dict[str, str], container: Container, before: str, word: str) -> str:
    def refer(name: str, value: str) -> str:
        origin = f"the command line of container {container.name}"
        variable = _reference(draft, keys, name.lstrip("-").replace("-", "_").upper(), value, origin)
        variable.name = f"SECRET_{variable.name}"
        draft.carriers.add(variable.name)
        if variable not in container.env:
            container.env.append(variable)
        return f"$({variable.name})"

    def replace(found: re.Match[str]) -> str:
        if _is_harmless(found["name"], found["value"]):
            return found[0]
        head, tail = found.string[found.start() : found.start("value")], found.string[found.end("value") : found.end()]
        return head + refer(found["name"], found["value"]) + tail

    if _SECRET_FLAG.fullmatch(before) and not word.startswith("-") and not _is_harmless(before, word):
        return refer(before, word)
    for value in _distinctive(keys):
        if value in word:
            word = word.replace(value, refer(keys[value], value))
    for pattern in _IN_TEXT:
        word = pattern.sub(replace, word)
    return word


def _reference(draft: Draft, keys: dict[str, str], name: str, value: str, origin: str) -> Variable:
    if value not in keys:
        keys[value] = draft.new_secret(name if name not in keys.values() else f"{name}_{len(keys) + 1}", origin)["key"]
    source = {"secretKeyRef": {"name": draft.secret_name, "key": keys[value]}}
    return Variable.read({"name": keys[value], "valueFrom": source})


def _distinctive(keys: dict[str, str]) -> list[str]:
    """A password such as `vllm` cannot be searched for: it would match the image."""
    return sorted((value for value in keys if len(value) >= 12), key=len, reverse=True)


def _blank(keys: dict[str, str], node: Any, name: str = "") -> Any:
    """Probes, hooks and annotations cannot refer to a Secret."""
    if isinstance(node, str):
        given_away = any(value in node for value in _distinctive(keys)) or is_secret("", node)
        return BLANK if given_away or (_SECRET_HEADER.search(name) and node) else node
    if isinstance(node, list):
        return [_blank(keys, item) for item in node]
    if isinstance(node, dict):
        label = str(node.get("name", ""))
        return {key: _blank(keys, item, label if key == "value" else "") for key, item in node.items()}
    if isinstance(node, Part):
        for field, item in node:
            if field not in ("command", "args", "env", "image") and (blanked := _blank(keys, item)) != item:
                setattr(node, field, blanked)
    return node
