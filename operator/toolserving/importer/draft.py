"""The ToolServing in the making, and what its user must be told."""

import re
from dataclasses import dataclass, field
from enum import Enum
from pathlib import PurePosixPath
from typing import Any

from toolserving.api.base import Json
from toolserving.importer.source import ConfigMap, Container, Deployment, Mount, PodSpec, Volume


class Kind(Enum):
    TODO = "Before you apply this"
    LOST = "Not carried over"
    CHANGED = "What changes"
    STEP = "Handing over"


@dataclass
class Draft:
    """Each step of an import moves something from `deployment`, which is a copy, into `spec`."""

    name: str
    deployment: Deployment
    engine: Container
    config_maps: dict[str, ConfigMap]
    spec: Json = field(default_factory=dict)
    notes: list[tuple[Kind, str]] = field(default_factory=list)
    secret_keys: dict[str, str] = field(default_factory=dict)
    """The keys of the Secret that the user must create, and where each one's value stands today."""
    carriers: set[str] = field(default_factory=set)
    """The variables that bring a secret to the command line. They go when their flag does."""
    calls_tools: bool = True
    """Whether today's server has a tool-call parser."""
    port: int = 8000
    """The port on which vLLM listens today."""
    neighbours: list[Json] = field(default_factory=list)
    """The objects of the workload's namespace."""

    @property
    def pod(self) -> PodSpec:
        return self.deployment.spec.template.spec

    @property
    def sidecars(self) -> list[Container]:
        """The containers that run beside vLLM, among them the init containers that are kept running."""
        kept_running = [one for one in self.pod.init_containers if one.restart_policy == "Always"]
        return [one for one in (*self.pod.containers, *kept_running) if one is not self.engine]

    @property
    def secret_name(self) -> str:
        return f"{self.name}-secrets"

    def beside(self, *kinds: str) -> list[Json]:
        return [document for document in self.neighbours if document.get("kind") in kinds]

    def has_labels(self, selector: dict[str, str]) -> bool:
        """Whether a selector finds today's pods."""
        return bool(selector) and selector.items() <= self.deployment.spec.template.metadata.labels.items()

    def put(self, path: str, value: Any) -> None:
        *parents, last = path.split(".")
        node = self.spec
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = value

    def get(self, path: str, default: Any = None) -> Any:
        parent, _, last = path.rpartition(".")
        return (self.get(parent, {}) if parent else self.spec).get(last, default)

    def note(self, kind: Kind, text: str) -> None:
        if (kind, text) not in self.notes:
            self.notes.append((kind, text))

    def kubectl(self, words: str) -> str:
        namespace = self.deployment.metadata.namespace
        return f"kubectl {words}" + (f" -n {namespace}" if namespace else "")

    def new_secret(self, key: str, origin: str) -> Json:
        key = re.sub(r"^(?=\d)|\W", "_", key, flags=re.ASCII)
        self.secret_keys[key] = origin
        return {"name": self.secret_name, "key": key}

    def mounted_at(self, path: str) -> tuple[Mount, Volume, PurePosixPath] | None:
        """The mount that holds a path of the engine's, its volume, and the path from that volume's root."""
        wanted, volumes = PurePosixPath(path), {volume.name: volume for volume in self.pod.volumes}
        for mount in sorted(self.engine.volume_mounts, key=lambda mount: -len(mount.mount_path)):
            if wanted.is_relative_to(mount.mount_path) and mount.name in volumes:
                return mount, volumes[mount.name], mount.sub_path / wanted.relative_to(mount.mount_path)
        return None

    def config_map_key(self, path: str) -> tuple[str, str] | None:
        """The ConfigMap and the key that are mounted at a path."""
        found = self.mounted_at(path)
        if not found or not (source := found[1].config_map):
            return None
        return source.name, next((item.key for item in source.items if item.path == str(found[2])), str(found[2]))

    def config_value(self, name: str, key: str | None) -> str | None:
        return self.config_maps[name].data.get(key or "") if name in self.config_maps else None
