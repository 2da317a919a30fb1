"""A cluster that has the operator: the sandbox, or any other by its kubeconfig."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from sandbox.objects import Json
from sandbox.tools import tool
from toolserving.cli._connection import Connection
from toolserving.cli._failures import NotFound
from toolserving.controller import kinds

T = TypeVar("T")


@dataclass
class Stage:
    kubeconfig: Path
    simulator: str
    """The repository of the simulated engine's images."""
    patience: float = 150
    """How many seconds any one wait may take."""
    drain_timeout: str = "1s"
    """Longer than its Service proxy lags."""
    pause: float = 0.1
    """How many seconds a wait lets pass between two looks."""

    @cached_property
    def api(self) -> Connection:
        return Connection(self.kubeconfig, None, timeout=30)

    def kubectl(self, *args: str, input: str = "") -> str:
        command = [str(tool("kubectl")), f"--kubeconfig={self.kubeconfig}", *args]
        done = subprocess.run(command, input=input, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"kubectl {' '.join(args)}: {done.stderr.strip() or done.stdout.strip()}")
        return done.stdout

    def toolserving(self, *args: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "toolserving", *args, f"--kubeconfig={self.kubeconfig}"]
        return subprocess.run(command, capture_output=True, text=True)

    def apply(self, *objects: Json) -> None:
        everything = {"apiVersion": "v1", "kind": "List", "items": objects}
        self.kubectl("apply", "--validate=strict", "--filename=-", input=json.dumps(everything))

    def get(self, kind: str, namespace: str, name: str) -> Json | None:
        try:
            return self.api.get(kinds.path(kind, namespace, name))
        except NotFound:
            return None

    def find(self, kind: str, namespace: str | None, selector: str = "") -> list[Json]:
        return list(self.api.get(kinds.path(kind, namespace), labelSelector=selector)["items"])

    def wait_for(self, what: str, check: Callable[[], T | None], context: Callable[[], str] = str) -> T:
        deadline = time.monotonic() + self.patience
        while not (found := check()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Waited {self.patience:.0f} s for {what}.\n{context()}")
            time.sleep(self.pause)
        return found
