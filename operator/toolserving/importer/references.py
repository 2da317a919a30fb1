"""The objects that a pod or a spec names."""

import re

_KINDS = {
    "ConfigMap": re.compile(r"configMap(Ref|KeyRef)?|chatTemplate"),
    "PersistentVolumeClaim": re.compile(r"claimName"),
    "ResourceClaimTemplate": re.compile(r"resourceClaimTemplate(Name)?"),
    "Secret": re.compile(r"secret(Name|Ref|KeyRef)?|\w+SecretRef|imagePullSecrets"),
    "ServiceAccount": re.compile(r"serviceAccountName"),
}


def references(node: object, key: str = "") -> set[tuple[str, str]]:
    """Each one's kind and name."""
    if isinstance(node, list):
        return {found for item in node for found in references(item, key)}
    name = node.get("name") if isinstance(node, dict) else node
    own = {(kind, name) for kind, keys in _KINDS.items() if isinstance(name, str) and keys.fullmatch(key)}
    inner = node.items() if isinstance(node, dict) else ()
    return own.union(*(references(item, field) for field, item in inner))
