"""The operator's install bundle, with what a test wants changed, and how to tell that it runs."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

import yaml

from sandbox import history
from sandbox.control_plane import SandboxError
from sandbox.objects import Json, holds

NAMESPACE = "toolserving-system"
NAME = "toolserving"


def printed(*options: str, commit: str | None = None) -> str:
    """With a commit, that commit's manifests, which run its operator and its gate."""
    command, env = [sys.executable, "-m", "toolserving", "manifests", *options], dict(os.environ)
    if commit:
        command.append(f"--image=toolserving:git-{commit}")
        env["PYTHONPATH"] = str(history.source_of(commit))
    made = subprocess.run(command, capture_output=True, text=True, env=env)
    if made.returncode:
        raise SandboxError(f"toolserving manifests: {made.stderr.strip()}")
    return made.stdout


def customised(manifests: str, args: Sequence[str], env: Mapping[str, str], replicas: int | None) -> str:
    objects = [item for item in yaml.safe_load_all(manifests) if item]
    for item in objects:
        if (item["kind"], item["metadata"]["name"]) == ("Deployment", NAME):
            container = item["spec"]["template"]["spec"]["containers"][0]
            container["args"] = [*container.get("args", []), *args]
            kept = [entry for entry in container.get("env", []) if entry["name"] not in env]
            container["env"] = kept + [{"name": name, "value": value} for name, value in env.items()]
            if replicas is not None:
                item["spec"]["replicas"] = replicas
            return yaml.safe_dump_all(objects)
    raise SandboxError(f"The manifests have no Deployment named {NAME}.")


def is_operator(pod: Json) -> bool:
    owners = pod["metadata"].get("ownerReferences", [])
    return any(owner["kind"] == "ReplicaSet" and owner["name"].rpartition("-")[0] == NAME for owner in owners)


def failure(pod: Json) -> str | None:
    """Why a pod will not come up, known long before a wait for it would time out."""
    for status in pod["status"].get("containerStatuses", []):
        waiting = status["state"].get("waiting", {})
        if waiting.get("reason") in ("ImagePullBackOff", "CreateContainerConfigError"):
            return str(waiting["message"])
        if waiting and status["restartCount"]:
            last = status["lastState"]["terminated"]
            return f"it exits with code {last['exitCode']}.\n{last.get('message', '')}"
    return None


def rolled_out(deployment: Json, pods: list[Json]) -> bool:
    """All replicas are new and ready, and none of the old can still act. One on a lost node cannot."""
    status, wanted = deployment["status"], deployment["spec"]["replicas"]
    ready = [pod for pod in pods if holds(pod, "Ready")]
    counts = [len(ready), *(status.get(key, 0) for key in ("replicas", "updatedReplicas", "availableReplicas"))]
    return status.get("observedGeneration") == deployment["metadata"]["generation"] and set(counts) == {wanted}
