"""Real vLLM with a script in place of its weights, started from the pod that the operator renders."""

import base64
import os
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Client, Connection
from pathlib import Path

from sandbox.families import sources
from sandbox.families.messages import Start
from sandbox.families.script import Script
from sandbox.network import free_port
from sandbox.node.environment import field
from sandbox.objects import Json
from sandbox.process import Process
from sandbox.tools import ROOT
from sandbox.vllm import environment
from sandbox.vllm.server import StartError, becomes_healthy
from toolserving.engine import command
from toolserving.engine.image import EXAMPLES

LISTEN = "--middleware=sandbox.families.inside.core.Listen"
"""Goes first in `engine.args`, as the first middleware named is the innermost."""


@dataclass(frozen=True)
class Release:
    """A process that has imported one release of vLLM, and forks servers."""

    version: str
    socket: Path

    @contextmanager
    def serve(self, script: Script, pod: Json, config_maps: dict[str, Json], folder: Path) -> Iterator[str]:
        """Yields the base URL. The log is `vllm.log`, in the folder."""
        port, files = free_port(), sources.files()
        engine = pod["spec"]["containers"][0]
        paths = {EXAMPLES: files, **_mount(pod, config_maps, folder)}

        def local(text: str) -> str:
            return next((text.replace(path, str(paths[path]), 1) for path in paths if text.startswith(path)), text)

        line = [*map(local, engine["command"]), "--host=127.0.0.1", f"--port={port}"]
        env = {variable["name"]: local(variable["value"]) for variable in engine["env"] if "value" in variable}
        with Client(str(self.socket)) as connection:
            connection.send(Start(script.family, files, folder, line, env))
            pid = connection.recv()
            answering = threading.Thread(target=_answer, args=(connection, script))
            answering.start()
            try:
                if not becomes_healthy(f"http://127.0.0.1:{port}", answering.is_alive):
                    raise StartError(f"vLLM {self.version} did not start:\n{_tail(folder / 'vllm.log')}")
                yield f"http://127.0.0.1:{port}/v1"
            finally:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                answering.join()


@contextmanager
def release(version: str) -> Iterator[Release]:
    vllm = environment.program(version)
    env = os.environ | environment.ENV | command.ENV | {"HF_HUB_OFFLINE": "1", "VLLM_LOGGING_LEVEL": "WARNING"}
    with tempfile.TemporaryDirectory() as scratch:
        socket, log = Path(scratch, "socket"), Path(scratch, "log")
        env["PYTHONPATH"] = f"{ROOT}{os.pathsep}{sources.mistral_common(vllm)}"
        process = Process([vllm.with_name("python"), "-m", "sandbox.families.inside", socket], log, env, ROOT)
        try:
            while not socket.exists():
                if not process.running:
                    raise StartError(f"vLLM {version} could not be imported:\n{_tail(log)}")
                time.sleep(0.1)
            yield Release(version, socket)
        finally:
            process.kill()
            process.wait()


def _answer(connection: Connection, script: Script) -> None:
    """Until the server ends."""
    with suppress(EOFError, ConnectionError), connection:
        while True:
            connection.send(script.drafts(connection.recv()))
            script.record(connection.recv())


def _mount(pod: Json, config_maps: dict[str, Json], folder: Path) -> dict[str, Path]:
    """Writes out the volumes that hold files. Returns where each mount's path is on this machine."""
    volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
    paths = {}
    for mount in pod["spec"]["containers"][0]["volumeMounts"]:
        volume, files = volumes[mount["name"]], {}
        if "configMap" in volume:
            source = config_maps[volume["configMap"]["name"]]
            files = {name: text.encode() for name, text in source.get("data", {}).items()}
            files |= {name: base64.b64decode(text) for name, text in source.get("binaryData", {}).items()}
        for item in volume.get("downwardAPI", {}).get("items", ()):
            files[item["path"]] = field(pod, "", item["fieldRef"]["fieldPath"]).encode()
        paths[mount["mountPath"]] = directory = folder / "volumes" / mount["name"]
        directory.mkdir(parents=True)
        for name, content in files.items():
            (directory / name).write_bytes(content)
    return paths


def _tail(log: Path) -> str:
    return log.read_text(errors="replace")[-3000:]
