"""The package as users get it: a wheel with its own requirements alone, away from the checkout."""

import json
import os
import subprocess
import sys

import yaml
from uv import find_uv_bin

from sandbox.cluster import Cluster
from sandbox.process import Process
from sandbox.story.stage import Stage
from sandbox.tools import ROOT
from sandbox.vllm import server


def test_the_wheel_runs_bench_render_manifests_and_the_operator_with_only_the_crd(tmp_path):
    def run(*command, **options):
        env = os.environ | {"UV_NATIVE_TLS": "1"}
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, text=True, stdout=subprocess.PIPE, **options)

    uv, program = find_uv_bin(), tmp_path / "venv/bin/toolserving"
    run(uv, "build", "--quiet", "--out-dir=dist", ROOT)
    run(uv, "venv", "--quiet", f"--python={sys.executable}", "venv")
    run(uv, "pip", "install", "-q", "--python=venv", "-c", ROOT / "requirements.lock", *tmp_path.glob("dist/*.whl"))

    assert run(program, "--version").stdout.startswith("toolserving 0.")
    assert "--tool-strict-level" in run(program, "render", ROOT / "examples/qwen.yaml").stdout
    with server.start(program=[sys.executable, "-m", "sandbox.simulator"]) as engine:
        bench = run(program, "bench", "--json", f"--base-url={engine.base_url}", f"--model={server.MODEL}")
    assert json.loads(bench.stdout)["verdict"] == "pass"
    assert "<svg" in run(program, "report", "results.jsonl", "--format=html").stdout

    with Cluster(tmp_path / "cluster", controllers=False) as cluster:
        crd = next(
            body for body in yaml.safe_load_all(run(program, "manifests").stdout) if "Definition" in body["kind"]
        )
        cluster.kubectl("create", "--filename=-", input=json.dumps(crd))
        cluster.wait_for_crd()
        no_registry = "--registry-mirror=sandbox.invalid=127.0.0.1:1"
        command = [program, "operator", f"--kubeconfig={cluster.kubeconfig}", "--port=0", no_registry]
        operator, stage = Process(command, tmp_path / "log", cwd=tmp_path), Stage(cluster.kubeconfig, "")
        try:
            cluster.kubectl("apply", f"--filename={ROOT / 'examples/more/sandbox.yaml'}")
            stage.wait_for("a candidate", lambda: stage.find("Deployment", "default"), operator.log.read_text)
        finally:
            operator.kill()
