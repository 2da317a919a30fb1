"""What stands in for each container image. The last segment of the repository decides."""

import asyncio
import hashlib
import ipaddress
import json
import os
import re
import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import aiohttp

from sandbox import history
from sandbox.control_plane import SandboxError
from sandbox.objects import Json
from sandbox.tools import ROOT
from sandbox.vllm import environment

KNOWN = "toolserving, simulator:vX.Y.Z and vllm-openai:vX.Y.Z"
RELEASE = re.compile(r"v(\d+\.\d+\.\d+)(-.+)?")
COMMIT = re.compile(r"git-([0-9a-f]{40})")
MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)


class PullError(Exception):
    pass


@dataclass(frozen=True)
class Reference:
    host: str
    path: str
    tag: str | None
    digest: str | None

    @classmethod
    def parse(cls, image: str) -> Self:
        name, _, digest = image.partition("@")
        tag = None if digest else "latest"
        if ":" in name.rpartition("/")[2]:
            name, _, tag = name.rpartition(":")
        host, slash, path = name.partition("/")
        if not slash:
            host, path = "docker.io", f"library/{name}"
        elif not re.search(r"[.:]|^localhost$", host):
            host, path = "docker.io", name
        return cls(host, path, tag, digest or None)

    @property
    def repository(self) -> str:
        return f"{self.host}/{self.path}"

    @property
    def on_loopback(self) -> bool:
        host = re.sub(r":\d+$", "", self.host)
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def made_up_digest(self) -> str:
        return _digest(f"{self.repository}:{self.tag}".encode())


@dataclass(frozen=True)
class Image:
    id: str
    entrypoint: list[str]
    env: dict[str, str]


class Images:
    def __init__(self, directory: Path, http: aiohttp.ClientSession) -> None:
        self._http = http
        self.mirrors: dict[str, str] = {}
        """Each registry that is asked in place of another, by the other's host."""
        self._tags: dict[str, str] = {}
        self._kept: dict[tuple[str, str], Image] = {}
        python = shlex.quote(sys.executable)
        self._toolserving = _programs(directory / "toolserving", python, toolserving=f"{python} -m toolserving")
        # Not as a variable of the image, which a pod's own PYTHONPATH would replace.
        path = shlex.quote(os.pathsep.join([str(ROOT), str(ROOT / "sandbox/simulated_hub")]))
        python = f'env PYTHONPATH={path}"${{PYTHONPATH:+:$PYTHONPATH}}" {python}'
        self._simulator = _programs(directory / "simulator", python, vllm=f"{python} -m sandbox.simulator")

    async def pull(self, image: str, node: str, always: bool) -> Image:
        """A node keeps what it pulled, so a registry's outage or a moved tag shows only when it pulls again."""
        reference = Reference.parse(image)
        name = f"{reference.repository}@{reference.digest}" if reference.digest else image
        if always or (node, name) not in self._kept:
            pulled = await self._pull(reference)
            self._kept[node, name] = self._kept[node, pulled.id] = pulled
        return self._kept[node, name]

    async def _pull(self, reference: Reference) -> Image:
        asked = replace(reference, host=self.mirrors.get(reference.host, reference.host))
        if asked.on_loopback:
            digest, config = await self._fetch(asked)
        else:
            digest, config = reference.digest or reference.made_up_digest, {}
        image_id = f"{reference.repository}@{digest}"
        # A pod may name an image by its digest alone. Then its label, or an earlier pull, tells the tag.
        labelled = (config.get("Labels") or {}).get("org.opencontainers.image.version")
        tag = self._tags[image_id] = reference.tag or labelled or self._tags.get(image_id, "")
        configured = dict(entry.split("=", 1) for entry in config.get("Env") or [])
        release = RELEASE.fullmatch(tag)
        version = release[1] if release else configured.get("SIMULATOR_VERSION")

        match reference.path.rpartition("/")[2]:
            case "toolserving" if commit := COMMIT.fullmatch(tag):
                source = await asyncio.to_thread(_earlier_toolserving, commit[1])
                entrypoint, programs, env = ["toolserving"], self._toolserving, {"PYTHONPATH": str(source)}
            case "toolserving":
                entrypoint, programs, env = ["toolserving"], self._toolserving, {}
            case "simulator" if version:
                entrypoint, programs, env = ["vllm", "serve"], self._simulator, {"SIMULATOR_VERSION": version}
            case "vllm-openai" if version:
                entrypoint, (programs, env) = ["vllm", "serve"], await asyncio.to_thread(_real_vllm, version)
            case _:
                raise PullError(f"{reference.repository}:{tag or digest}: not found (the sandbox has {KNOWN})")
        path = os.pathsep.join([str(programs), os.environ.get("PATH", os.defpath)])
        return Image(image_id, entrypoint, {**env, **configured, "PATH": path})

    async def _fetch(self, reference: Reference) -> tuple[str, Json]:
        """An image's digest and configuration, from its registry."""

        async def get(path: str) -> tuple[str, Any]:
            url = f"http://{reference.host}/v2/{reference.path}/{path}"
            # A redirect could lead off this machine.
            async with self._http.get(
                url,
                headers={"Accept": ", ".join(MANIFEST_TYPES)},
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(10),
            ) as response:
                if response.status != 200:
                    raise PullError(f"{url}: {'not found' if response.status == 404 else response.status}")
                body = await response.read()
            return _digest(body), json.loads(body)

        try:
            digest, manifest = await get(f"manifests/{reference.digest or reference.tag}")
            if "manifests" in manifest:
                _, manifest = await get(f"manifests/{manifest['manifests'][0]['digest']}")
            _, config = await get(f"blobs/{manifest['config']['digest']}")
            return digest, config.get("config") or {}
        except (aiohttp.ClientError, TimeoutError, LookupError, ValueError) as error:
            raise PullError(f"{reference.host}: {type(error).__name__}: {error}") from error


def _earlier_toolserving(commit: str) -> Path:
    try:
        return history.source_of(commit)
    except SandboxError as error:
        raise PullError(str(error)) from error


def _real_vllm(version: str) -> tuple[Path, dict[str, str]]:
    try:
        program = environment.program(version)
    except environment.BuildError as error:
        raise PullError(f"could not install vLLM {version}: {error}") from error
    return program.parent, environment.ENV


def _programs(directory: Path, python: str, **others: str) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    for name, command in {"python": python, "python3": python, **others}.items():
        (directory / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (directory / name).chmod(0o755)
    return directory


def _digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"
