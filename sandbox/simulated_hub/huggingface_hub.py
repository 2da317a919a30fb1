"""The simulator image's `huggingface_hub`, for whatever fetches weights or adapters. It downloads nothing."""

import os
from pathlib import Path
from types import SimpleNamespace

from sandbox.simulator.faults import Switchboard, die_if_told

constants = SimpleNamespace(HF_HUB_OFFLINE=False)


def snapshot_download(repo_id: str, revision: str, **_: object) -> str:
    die_if_told({name: value for name, value in Switchboard(os.environ).read().items() if name == "hub-error"})
    # Never under the real client's names: the cache may be the host's own.
    cache = Path(os.environ.get("HF_HUB_CACHE") or os.environ.get("HF_HOME") or Path.home())
    snapshot = cache / "simulated" / repo_id / revision
    snapshot.mkdir(parents=True, exist_ok=True)
    (snapshot / "model.safetensors").touch()
    if repo_id.endswith("-lora"):
        (snapshot / "adapter_config.json").write_text('{"r": 32}')
        (snapshot / "adapter_model.safetensors").write_bytes((2).to_bytes(8, "little") + b"{}")
    return str(snapshot)
