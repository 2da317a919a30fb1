import json
import subprocess
import sys

import pytest

from sandbox.vllm import environment, server


def toolserving(*args):
    return subprocess.run([sys.executable, "-m", "toolserving", *args], capture_output=True, text=True)


@pytest.mark.parametrize("level", ["auto", "function", "parameter"])
def test_the_probe_finds_the_level_that_vllm_was_started_with(level):
    with server.serve(strict_level=level) as url:
        probe = toolserving("probe", "--base-url", url, "--model", environment.MODEL, "--json")

    found = {api: finding["level"] for api, finding in json.loads(probe.stdout)["apis"].items()}
    namespaced = found.pop("responses, in a namespace")
    assert found == dict.fromkeys(["chat", "responses", "messages"], level), probe.stdout
    # At any level, vLLM by itself leaves the tools in a namespace out of its grammar.
    assert namespaced != "parameter"
    assert probe.returncode == 1
