"""Real vLLM as a local process, started with the flags that the operator gives its pods."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from sandbox.network import free_port, open_directly
from sandbox.process import Process
from sandbox.tools import ROOT
from sandbox.vllm import environment
from sandbox.vllm.environment import MODEL, MODEL_REVISION, VERSION

FIRST_WITH_STRICT_LEVELS = Version("0.31.0")
START_TIMEOUT = 600


class StartError(Exception):
    """The server ended or took too long before it was healthy. The message holds the end of its log."""


@dataclass(frozen=True)
class Server:
    address: str
    process: Process

    @property
    def base_url(self) -> str:
        return f"{self.address}/v1"


def arguments(version: str, strict_level: str | None, port: int) -> list[str]:
    """What follows the program's name. A release from before strict levels is given none."""
    levelled = strict_level and Version(version) >= FIRST_WITH_STRICT_LEVELS
    return [
        *("serve", MODEL, "--host", "127.0.0.1", "--port", str(port)),
        *("--revision", MODEL_REVISION, "--tokenizer-revision", MODEL_REVISION, "--code-revision", MODEL_REVISION),
        *("--enable-auto-tool-choice", "--tool-call-parser", "hermes"),
        *([f"--tool-strict-level={strict_level}"] if levelled else []),
    ]


@contextmanager
def serve(version: str = VERSION, strict_level: str | None = "parameter", args: Sequence[str] = ()) -> Iterator[str]:
    """Serve `environment.MODEL`, and yield the base URL that an OpenAI client takes, which ends in /v1."""
    with start(version, strict_level, args) as server:
        yield server.base_url


@contextmanager
def start(
    version: str = VERSION,
    strict_level: str | None = "parameter",
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    program: Sequence[str] = (),
) -> Iterator[Server]:
    """As `serve`, with the process at hand. `program` stands in for that release's `vllm`, as the simulator can."""
    port = free_port()
    command = [*(program or [str(environment.program(version))]), *arguments(version, strict_level, port), *args]
    with tempfile.NamedTemporaryFile(prefix="vllm-", suffix=".log") as log:
        process = Process(command, Path(log.name), {**os.environ, **environment.ENV, **(env or {})}, ROOT)
        try:
            server = Server(f"http://127.0.0.1:{port}", process)
            if not becomes_healthy(server.address, lambda: process.running):
                raise StartError(f"vLLM {version} did not start:\n{log.read()[-4000:].decode(errors='replace')}")
            yield server
        finally:
            process.kill()
            process.wait()


def becomes_healthy(address: str, is_running: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + START_TIMEOUT
    while is_running() and time.monotonic() < deadline:
        with suppress(OSError), open_directly(f"{address}/health", timeout=5):
            return True
        time.sleep(0.05)
    return False
