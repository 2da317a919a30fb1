"""The operator as a process beside a sandbox, for those who kill it, pause it or measure it."""

import os
import sys
import urllib.error
from collections.abc import Mapping, Sequence
from pathlib import Path

from sandbox import bundle
from sandbox.cluster import Cluster
from sandbox.network import free_port, open_directly
from sandbox.process import Process
from sandbox.tools import ROOT


class Operator(Process):
    """Runs under its own ServiceAccount. `cluster.install_operator(replicas=0)` must have made that."""

    def __init__(
        self,
        cluster: Cluster,
        args: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        kubeconfig: Path | None = None,
        module: str = "toolserving",
    ) -> None:
        self.port = free_port()
        kubeconfig = kubeconfig or cluster.kubeconfig_for(bundle.NAMESPACE, bundle.NAME)
        command = [sys.executable, "-m", module, "operator", f"--kubeconfig={kubeconfig}", f"--port={self.port}", *args]
        log = cluster.directory / "logs" / f"operator.{self.port}.log"
        super().__init__(command, log, {**os.environ, **(env or {})}, ROOT)

    def get(self, path: str) -> tuple[int, str]:
        """The status is 0 while nothing listens."""
        try:
            with open_directly(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    @property
    def leads(self) -> bool:
        return "toolserving_operator_leader 1.0" in self.get("/metrics")[1]
