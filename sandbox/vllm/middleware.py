"""The middleware of an engine's pod, for a vLLM that runs outside a cluster."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sandbox.vllm import server
from sandbox.vllm.environment import MODEL, VERSION
from toolserving.api.spec import Spec
from toolserving.api.status import Settings
from toolserving.workloads import middleware


@contextmanager
def carrying(
    adapt: Sequence[str] = (), *, judge: bool = True, version: str = VERSION, args: Sequence[str] = ()
) -> Iterator[server.Server]:
    """As `server.start`, with the middleware loaded from the zip that a pod gets."""
    spec = Spec.model_validate({"model": {"name": MODEL}, "engine": {"version": version}, "live": {"enabled": judge}})
    settings = Settings(parser="hermes", strict_level="parameter", adapt=[*adapt])
    with tempfile.TemporaryDirectory() as folder:
        zipped = Path(folder) / middleware.ZIP
        zipped.write_bytes(middleware.archive())
        env = {"PYTHONPATH": str(zipped)} | middleware.environment(spec, settings)
        with server.start(version, args=[*args, *middleware.arguments(spec, settings)], env=env) as started:
            yield started
