"""A container's spec as a local process's command, variables and working directory."""

import dataclasses
import errno
import shutil
from collections.abc import Mapping
from pathlib import Path

from sandbox.images import Image
from sandbox.node.environment import View, declared_variables, expand, host_variables
from sandbox.node.pod_context import PodContext
from sandbox.objects import Json
from sandbox.process import Process

SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


@dataclasses.dataclass(frozen=True)
class Launch:
    command: list[str]
    env: dict[str, str]
    cwd: Path
    message_file: Path
    view: View

    def start(self, command: list[str], log: Path) -> Process:
        """Runs the container's own command, or a probe's or a hook's beside it."""
        if not shutil.which(command[0], path=self.env["PATH"]):
            raise FileNotFoundError(errno.ENOENT, "executable file not found in $PATH", command[0])
        return Process(command, log, self.env, self.cwd)


async def prepare(pod: PodContext, spec: Json, image: Image) -> Launch:
    """Raises `ConfigError` if a variable's source is missing."""
    declared = await declared_variables(pod.machine, pod.object, pod.address, spec)
    home = pod.directory / "containers" / spec["name"]
    home.mkdir(parents=True, exist_ok=True)
    message_file = home / "termination-log"
    message_file.write_bytes(b"")
    mounts = {spec["terminationMessagePath"]: message_file, **_mounts(pod, spec, declared)}
    view = View(pod.machine, pod.namespace, pod.address, mounts)

    words = [*spec.get("command", image.entrypoint), *spec.get("args", [])]
    command = [await view.localise(expand(word, declared)) for word in words]

    env = {"HOME": str(home), "HOSTNAME": pod.name, "PYTHONUNBUFFERED": "1"}
    if (account := mounts.get(SERVICE_ACCOUNT)) and (account / "token").exists():
        token = (account / "token").read_text()
        access = dataclasses.replace(pod.machine.api.access, token=token, namespace=pod.namespace)
        env["KUBECONFIG"] = str(access.write(home / "kubeconfig"))
    env |= host_variables() | image.env | {name: await view.localise(text) for name, text in declared.items()}
    env |= view.no_proxy(env)

    # Of the image's directories, only its volumes exist here.
    wanted = spec.get("workingDir", "")
    local = await view.localise(wanted)
    return Launch(command, env, Path(local) if local != wanted else home, message_file, view)


def _mounts(pod: PodContext, spec: Json, variables: Mapping[str, str]) -> dict[str, Path]:
    # The cluster's directory stays visible under a /tmp mount, so that a test can hand a pod a file.
    mounts = {str(pod.machine.directory): pod.machine.directory}
    for mount in spec.get("volumeMounts", []):
        part = mount.get("subPath") or expand(mount.get("subPathExpr", ""), variables)
        path = mounts[mount["mountPath"].rstrip("/")] = pod.volumes[mount["name"]] / part
        if not path.exists():
            path.mkdir(parents=True)
    return mounts
