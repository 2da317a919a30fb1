"""The engine's environment: what each variable holds, and where it goes in the spec."""

import re
from collections.abc import Collection

from toolserving.api.base import Json
from toolserving.engine import guard
from toolserving.engine.command import ENV
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.plain_secrets import is_secret
from toolserving.importer.source import Secret

REFERENCE = re.compile(r"\$\(([^()]+)\)")
_SECRET_FIELDS = {
    "HF_TOKEN": "model.tokenSecretRef",
    "HUGGING_FACE_HUB_TOKEN": "model.tokenSecretRef",
    "VLLM_API_KEY": "apiKeySecretRef",
}


def values(draft: Draft) -> dict[str, str]:
    """Each variable's value, or `$(NAME)` where it is secret or only the running pod can know it."""
    is_group = draft.deployment.kind == "LeaderWorkerSet"
    known = {"LWS_GROUP_SIZE": str(draft.deployment.spec.nodes)} if is_group else {}

    def learn(name: str, value: str | None) -> None:
        known[name] = f"$({name})" if value is None or is_secret(name, value) else value

    for source in draft.engine.env_from:
        if source.config_map_ref and (config_map := draft.config_maps.get(source.config_map_ref.name)):
            for key, value in config_map.data.items():
                learn(source.prefix + key, value)
    for name in _from_secrets(draft):
        learn(name, None)
    for variable in draft.engine.env:
        if not variable.value_from:
            learn(variable.name, expand(variable.value or "", known))
        else:
            entry = variable.value_from.config_map_key_ref
            learn(variable.name, draft.config_value(entry.name, entry.key) if entry else None)
    return known


def _secret_keys(draft: Draft) -> dict[str, list[str]]:
    """The keys of each Secret in the input."""
    return {one.metadata.name: [*one.data, *one.string_data] for one in map(Secret.read, draft.beside("Secret"))}


def _from_secrets(draft: Draft) -> dict[str, Json]:
    """The variables that `envFrom` takes from Secrets in the input, and where each one stands."""
    return {
        source.prefix + key: {"name": source.secret_ref.name, "key": key}
        for source in draft.engine.env_from
        if source.secret_ref
        for key in _secret_keys(draft).get(source.secret_ref.name, [])
    }


def expand(text: str, known: dict[str, str]) -> str:
    """As Kubernetes does, but the escape `$$` stays, since the text will pass through Kubernetes again."""
    return re.sub(rf"\$\$|{REFERENCE.pattern}", lambda found: known.get(found[1], found[0]), text)


def secret_behind(draft: Draft, value: str, key: str, origin: str) -> Json:
    """The Secret that `$(NAME)` reads. Any other value must go under `key` in a new one."""
    found = REFERENCE.fullmatch(value)
    variable = next((entry for entry in reversed(draft.engine.env) if found and entry.name == found[1]), None)
    if variable and variable.value_from and (reference := variable.value_from.secret_key_ref):
        return {"name": reference.name, "key": reference.key}
    if found and not variable and (entry := _from_secrets(draft).get(found[1])):
        return entry
    whole = [(source.secret_ref.name, source.prefix) for source in draft.engine.env_from if source.secret_ref]
    if found and found[1] not in values(draft) and len(whole) == 1 and found[1].isidentifier():
        return {"name": whole[0][0], "key": found[1].removeprefix(whole[0][1])}
    return draft.new_secret(key, origin)


def forget_secrets(draft: Draft, secrets: Collection[str]) -> None:
    """Whatever its name, a variable holds a secret if its value is used as one."""
    draft.carriers |= {name for name, value in values(draft).items() if value and value in secrets}


def carry_secrets(draft: Draft) -> None:
    known = values(draft)
    forget_secrets(draft, [known[name] for name in _SECRET_FIELDS if name in known])
    for name, field in _SECRET_FIELDS.items():
        # A flag has set the field already, if there is one, and vLLM too prefers the flag.
        if known.get(name) and not draft.get(field):
            draft.put(
                field, secret_behind(draft, known[name], name, f"the environment of container {draft.engine.name}")
            )


def carry_environment(draft: Draft) -> None:
    known, kept = values(draft), []
    for variable in {variable.name: variable for variable in draft.engine.env}.values():
        if variable.name in _SECRET_FIELDS or ENV.get(variable.name) == known[variable.name]:
            continue
        if refusals := guard.refusals(draft.get("engine.version"), [], [variable.name]):
            draft.note(Kind.LOST, refusals[0].message)
        else:
            kept.append(variable.as_given())
    used = str([draft.get("engine.args"), [entry.get("value") for entry in kept]])
    kept = [entry for entry in kept if entry["name"] not in draft.carriers or f"$({entry['name']})" in used]
    if kept:
        draft.put("engine.env", kept)
    for source in draft.engine.env_from:
        is_unseen = source.secret_ref and source.secret_ref.name not in _secret_keys(draft)
        if source.secret_ref and is_unseen and not all(map(draft.get, _SECRET_FIELDS.values())):
            draft.note(
                Kind.TODO,
                f"The engine reads all of Secret {source.secret_ref.name}. If that holds VLLM_API_KEY or HF_TOKEN, set "
                "apiKeySecretRef or model.tokenSecretRef to it: the gate and the operator need them too.",
            )
