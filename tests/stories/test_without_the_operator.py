"""The Job and the AnalysisTemplate of examples/without-the-operator, against two engines that no operator runs."""

import json
import os
import re
import subprocess

import pytest
import yaml

from sandbox.objects import holds
from sandbox.tools import tool
from tests.examples import WITHOUT_THE_OPERATOR as EXAMPLES

ARGO_CRDS = os.environ.get("STORIES_ARGO_CRDS")


def example(name):
    return yaml.safe_load((EXAMPLES / name).read_text())


@pytest.fixture
def endpoints(stage, namespace, put, faults):
    """The Services that the examples name, each with a key of its own."""
    put("Secret", "tool-call-gate", stringData={"api-key": "qwen-preview-key", "baseline-api-key": "qwen-key"})
    for name in "qwen", "qwen-preview":
        flags = "--served-model-name=qwen", "--host=0.0.0.0", "--tool-strict-level=parameter", f"--api-key={name}-key"
        engine = {"name": "engine", "image": f"{stage.simulator}:v0.31.0", "args": ["/models/small", *flags]}
        engine["readinessProbe"] = {"httpGet": {"path": "/health", "port": 8000}}
        put("Pod", name, {"labels": {"app": name}}, spec={"containers": [engine | faults.engine(name)]})
        put("Service", name, spec={"selector": {"app": name}, "ports": [{"port": 8000}]})
    stage.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    stage.wait_for("both engines", lambda: all(holds(pod, "Ready") for pod in stage.find("Pod", namespace)))


@pytest.fixture
def brief(sandbox, namespace, few_cases):
    """Gives a Job 30 cases in place of the built-in suite."""
    (suite := sandbox.directory / f"{namespace}.jsonl").write_text(few_cases)

    def brief(job, *flags):
        (gate,) = job["spec"]["template"]["spec"]["containers"]
        gate["args"][gate["args"].index("builtin:default@2")] = str(suite)
        gate["args"] += ["--min-calls=10", *flags]
        return job

    return brief


@pytest.fixture
def ending(stage, namespace):
    """Waits for a Job to end. Gives its reason, and the verdict of each of its pods."""

    def ending(name):
        def reason():
            conditions = stage.get("Job", namespace, name)["status"].get("conditions", [])
            return next((each["reason"] for each in conditions if each["type"] in ("Complete", "Failed")), None)

        found = stage.wait_for(f"the end of {name}", reason)
        uid = stage.get("Job", namespace, name)["metadata"]["uid"]
        pods = stage.find("Pod", namespace, f"batch.kubernetes.io/controller-uid={uid}")
        ends = (pod["status"]["containerStatuses"][0]["state"]["terminated"] for pod in pods)
        return found, [json.loads(end["message"]) for end in ends]

    return ending


def test_helm_test_passes_an_equal_endpoint_and_fails_one_that_loses_calls(
    stage, namespace, endpoints, faults, brief, ending, tmp_path
):
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: qwen, version: 1.0.0}")
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/job.yaml").write_text(yaml.safe_dump(brief(example("job.yaml"))))

    def helm(*args):
        return subprocess.run([tool("helm"), f"--kubeconfig={stage.kubeconfig}", "-n", namespace, *args]).returncode

    assert (helm("install", "qwen", tmp_path), stage.find("Job", namespace)) == (0, [])
    assert helm("test", "qwen") == 0
    reason, (verdict,) = ending("tool-call-gate")
    assert (reason, verdict["verdict"], verdict["scores"]["cost"]) == ("CompletionsReached", "pass", 1)

    faults.set("qwen-preview", "lose-calls")
    assert helm("test", "qwen") == 1
    reason, (verdict,) = ending("tool-call-gate")
    assert (reason, verdict["verdict"]) == ("PodFailurePolicy", "fail")


def test_the_job_that_argo_would_make_tries_an_inconclusive_run_once_more(stage, namespace, endpoints, brief, ending):
    template = example("analysis-template.yaml")
    analysis = example("rollout.yaml")["spec"]["strategy"]["blueGreen"]["prePromotionAnalysis"]
    assert analysis["templates"] == [{"templateName": template["metadata"]["name"]}]
    values = {arg["name"]: arg["value"] for arg in template["spec"]["args"] + analysis["args"] if "value" in arg}
    (metric,) = template["spec"]["metrics"]
    job = json.loads(re.sub(r"\{\{args\.([\w-]+)}}", lambda arg: values[arg[1]], json.dumps(metric["provider"]["job"])))
    # So the other story speaks for this Job too.
    job["spec"]["template"]["spec"]["containers"][0]["args"].remove("--baseline-model=")
    assert job["spec"] == example("job.yaml")["spec"]

    job |= {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "analysis", "namespace": namespace}}
    stage.apply(brief(job, "--baseline-model=", "--min-calls=31"))

    reason, verdicts = ending("analysis")
    assert (reason, [verdict["verdict"] for verdict in verdicts]) == ("BackoffLimitExceeded", ["inconclusive"] * 2)


@pytest.mark.skipif(not ARGO_CRDS, reason="STORIES_ARGO_CRDS does not name the manifests/crds of Argo Rollouts")
def test_argos_own_crds_accept_the_template_and_the_rollout(stage, namespace):
    files = [f"--filename={ARGO_CRDS}/{kind}-crd.yaml" for kind in ("analysis-template", "rollout")]
    stage.kubectl("apply", "--server-side", *files)
    stage.wait_for("both kinds", lambda: stage.kubectl("api-resources", "--output=name").count(".argoproj.io") >= 2)

    def dry_run(text):
        flags = "--validate=strict", "--dry-run=server", "--output=json", "--filename=-"
        return json.loads(stage.kubectl("create", "-n", namespace, *flags, input=text))

    for name in "analysis-template.yaml", "rollout.yaml":
        assert dry_run((EXAMPLES / name).read_text())["spec"] == example(name)["spec"]
    with pytest.raises(RuntimeError, match="unknown field"):
        dry_run((EXAMPLES / "analysis-template.yaml").read_text().replace("onExitCodes", "onExitCode"))
