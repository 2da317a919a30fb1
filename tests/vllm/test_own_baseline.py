"""A healthy server must pass against its own earlier run, or every upgrade would be rejected by chance."""

import json
import subprocess
import sys

import pytest

from sandbox.vllm import environment, server

# Cases that do not fit are skipped and counted. A CPU takes minutes over each of the suite's long prompts.
CONTEXT = 1536
FLOORS = [
    "--min-schema-accuracy=0.85",
    "--max-integrity-fault-rate=0.15",
    "--min-correctness=0.2",
    "--min-trait-rate=0",
]


def bench(folder, name, *more):
    """Each run has a new server, as each revision does."""
    with server.serve(args=[f"--max-model-len={CONTEXT}"]) as url:
        target = ["--base-url", url, "--model", environment.MODEL, "--concurrency=16", "--max-tokens=256"]
        files = [f"--output={folder / name}.jsonl", f"--summary={folder / name}.json"]
        command = [sys.executable, "-m", "toolserving", "bench", "builtin:default@2", *target, *files, *FLOORS, *more]
        status = subprocess.run(command).returncode
    return status, json.loads((folder / f"{name}.json").read_text())


@pytest.mark.timeout(7200)
def test_granite_passes_against_its_own_baseline(tmp_path):
    environment.download_model()
    first, _ = bench(tmp_path, "first")
    # A shared CPU's speed says nothing of the server.
    second, summary = bench(tmp_path, "second", f"--baseline={tmp_path / 'first.jsonl'}", "--max-slowdown=100")

    assert (first, second) == (0, 0)
    compared = {name for name, check in summary["checks"].items() if "p_value" in check}
    assert compared >= {"schema", "integrity", "trigger", "correctness"}
