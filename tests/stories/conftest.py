"""End-to-end tests. They run on a sandbox, or on the cluster that STORIES_KUBECONFIG names.

That cluster needs the operator, and the image `$STORIES_SIMULATOR:v0.31.0` on its nodes. Tests that ask for `sandbox`
or `registry` are skipped there.
"""

import json
import os
import uuid
from pathlib import Path

import pytest

from sandbox.cluster import Cluster
from sandbox.devices import device_class, resource_slice
from sandbox.registry import Registry
from sandbox.story.serving import Serving
from sandbox.story.stage import Stage
from sandbox.story.witness import Witness
from toolserving.bench.suites import builtin

KUBECONFIG = os.environ.get("STORIES_KUBECONFIG")


@pytest.fixture(scope="session")
def registry():
    if KUBECONFIG:
        pytest.skip("needs the sandbox's registry")
    with Registry() as registry:
        registry.push("simulator", "v0.31.0")
        yield registry


@pytest.fixture(scope="package")
def sandbox(tmp_path_factory):
    """One for each test process. The operator runs as a pod, under its own ServiceAccount."""
    if KUBECONFIG:
        pytest.skip("needs the sandbox's nodes or control plane")
    with Cluster(tmp_path_factory.mktemp("sandbox"), nodes={"common": 0}, audit=True) as cluster:
        # Nodes can pull from offline.invalid, and the operator cannot reach it.
        cluster.install_operator(["--registry-mirror=offline.invalid=127.0.0.1:1"], replicas=1)
        yield cluster


@pytest.fixture(scope="module")
def stage(request):
    """Made for each file, as one may define a `sandbox` of its own."""
    if KUBECONFIG:
        simulator = os.environ.get("STORIES_SIMULATOR", "localhost/simulator")
        return Stage(Path(KUBECONFIG), simulator, float(os.environ.get("STORIES_PATIENCE", 240)), drain_timeout="30s")
    sandbox, registry = map(request.getfixturevalue, ("sandbox", "registry"))
    return Stage(sandbox.kubeconfig, f"{registry.host}/simulator", pause=0.3)


@pytest.fixture
def namespace(stage):
    name = f"story-{uuid.uuid4().hex[:8]}"
    stage.kubectl("create", "namespace", name)
    stage.wait_for("the namespace's ServiceAccount", lambda: stage.get("ServiceAccount", name, "default"))
    yield name
    stage.kubectl("delete", "toolservings,deployments,pods", "--all", f"--namespace={name}", "--wait=false")


@pytest.fixture
def witness(stage, namespace):
    """Holds every story to the first invariant."""
    witness = Witness(stage, namespace)
    yield witness
    witness.stop()
    assert witness.unverified_but_selected() == set(), "the Service selected a pod that had not passed its gate"


@pytest.fixture(scope="session")
def few_cases():
    lines = map(json.dumps, builtin("default@1"))
    return "\n".join([line for line in lines if len(line) < 5000][:30])


@pytest.fixture
def usual_gate():
    return {}


@pytest.fixture
def brief_gates(usual_gate, few_cases, put):
    """For stories that turn on a gate's verdict and not on its statistics: 30 cases take a fraction of the CPU."""
    put("ConfigMap", "few-cases", data={"cases.jsonl": few_cases})
    usual_gate.update(suites=[{"configMap": {"name": "few-cases"}}], minCalls=10)


@pytest.fixture
def apply(stage, namespace, witness, usual_gate):
    """Applies a ToolServing on the simulated engine. Keywords are merged into its spec."""

    def apply(name="kimi", metadata=None, **spec):
        gate = usual_gate | spec.get("gate", {})
        return Serving.simulated(stage, namespace, name, spec | ({"gate": gate} if gate else {}), metadata)

    return apply


@pytest.fixture
def serve(apply):
    """The same, and waits until it is ready."""

    def serve(*args, **spec):
        serving = apply(*args, **spec)
        serving.wait_until("Ready")
        return serving

    return serve


@pytest.fixture
def put(stage, namespace):
    """Applies an object of the core group, such as a ConfigMap or a Secret."""

    def put(kind, name, metadata=None, **body):
        given = {"name": name, "namespace": namespace} | (metadata or {})
        stage.apply({"apiVersion": "v1", "kind": kind, "metadata": given} | body)

    return put


@pytest.fixture
def gpu_nodes(sandbox, namespace):
    """Adds nodes with these numbers of GPUs, for this test alone. Returns the podTemplate that selects them."""
    added = []

    def gpu_nodes(*counts):
        for gpus in counts:
            added.append(f"{namespace}-{len(added)}")
            sandbox.add_node(added[-1], gpus, labels={"story": namespace})
        return {"spec": {"nodeSelector": {"story": namespace}}}

    yield gpu_nodes
    for name in added:
        sandbox.remove_node(name)


@pytest.fixture
def device_nodes(gpu_nodes, stage, namespace):
    """The same, with GPUs that only a ResourceClaim can take."""

    def device_nodes(*counts):
        pod_template = gpu_nodes(*[0] * len(counts))
        stage.apply(device_class(), *(resource_slice(f"{namespace}-{n}", gpus) for n, gpus in enumerate(counts)))
        return pod_template

    return device_nodes


@pytest.fixture
def faults(sandbox, namespace):
    """Faults that a test can change while its engines run."""

    class Faults:
        def engine(self, label):
            variables = {"SIMULATOR_NAME": label, "SIMULATOR_FAULTS_FILE": str(self._file(label))}
            return {"env": [{"name": name, "value": value} for name, value in variables.items()]}

        def set(self, label, *faults):
            self._file(label).write_text(",".join(faults))

        def _file(self, label):
            return sandbox.directory / f"faults.{namespace}.{label}"

    return Faults()
