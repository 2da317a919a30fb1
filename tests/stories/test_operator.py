"""The operator's own life: crashes, failover, an API server that goes away, upgrades and removal."""

import base64
import json
import os
import signal
import ssl
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from sandbox import bundle
from sandbox.cluster import Cluster
from sandbox.history import FIRST_RELEASE
from sandbox.objects import holds
from sandbox.story.extensions import install
from sandbox.story.operator import Operator
from sandbox.story.serving import answered_by
from toolserving.api import names
from toolserving.controller import kinds

ACCOUNT = f"system:serviceaccount:{bundle.NAMESPACE}:{bundle.NAME}"
NEVER_SCHEDULED = {"gpus": 8}
RESYNC = "toolserving_operator_last_resync"


@pytest.fixture(scope="module")
def sandbox(registry, tmp_path_factory):
    """Its own, with no operator until a test starts one."""
    with Cluster(tmp_path_factory.mktemp("sandbox"), nodes={"common": 0}, audit=True) as cluster:
        cluster.install_operator(replicas=0)
        yield cluster


@pytest.fixture
def start(sandbox, stage):
    started = []

    def start(*args, **options):
        started.append(operator := Operator(sandbox, args, **options))
        stage.wait_for("the operator", lambda: operator.get("/readyz")[0] == 200, operator.log.read_text)
        return operator

    yield start
    for operator in started:
        operator.kill()
    sandbox.kubectl("delete", "leases", "--all", f"--namespace={bundle.NAMESPACE}")


def writes(sandbox):
    ours = (event for event in sandbox.writes() if event["user"]["username"] == ACCOUNT)
    return [event["requestURI"] for event in ours if event["objectRef"]["resource"] != "leases"]


@pytest.mark.usefixtures("brief_gates")
def test_a_standby_takes_over_in_mid_gate_and_a_leader_that_was_only_frozen_stands_down(start, apply, faults, stage):
    leader = start()
    stage.wait_for("a leader", lambda: leader.leads)
    standby = start()
    faults.set("first", "hang")
    serving = apply(engine=faults.engine("first"))
    serving.wait_for_running_gate()
    assert not standby.leads

    os.kill(leader.pid, signal.SIGSTOP)
    faults.set("first")
    serving.wait_until("Ready")
    os.kill(leader.pid, signal.SIGCONT)

    assert (standby.leads, leader.leads) == (True, False)
    assert serving.events == ["Started", "Passed", "Promoted"]

    standby.terminate()
    assert standby.wait() == 0
    stage.wait_for("the hand-over", lambda: leader.leads)


@pytest.mark.usefixtures("brief_gates")
def test_it_rides_out_a_restart_of_the_api_server_and_finds_what_went_while_its_watches_had_expired(
    start, serve, sandbox
):
    operator = start("--resync=2")
    serving = serve()

    os.kill(operator.pid, signal.SIGSTOP)
    sandbox.restart_api_server()
    serving.kubectl("delete", "poddisruptionbudgets", "--all")
    # A restarted API server has no history, so every watch from before it gets 410.
    sandbox.restart_api_server()
    os.kill(operator.pid, signal.SIGCONT)

    serving.wait_for("a new budget", lambda _: serving.children("PodDisruptionBudget"))
    serving.change_engine("second")
    serving.wait_until("Ready")
    assert operator.running


@pytest.mark.usefixtures("brief_gates")
def test_liveness_fails_while_its_token_is_revoked_and_it_goes_on_with_the_next(start, serve, sandbox, stage):
    def issue(secret):
        account = [bundle.NAME, f"--namespace={bundle.NAMESPACE}"]
        sandbox.kubectl("create", "secret", "generic", secret, account[1])
        token = sandbox.kubectl(
            "create", "token", *account, "--bound-object-kind=Secret", f"--bound-object-name={secret}"
        )
        config = json.loads(sandbox.kubeconfig.read_text())
        config["users"][0]["user"]["token"] = token.strip()
        (sandbox.directory / "next").write_text(json.dumps(config))
        return (sandbox.directory / "next").replace(sandbox.directory / "rotating")

    operator = start("--resync=0.5", kubeconfig=issue("old-token"))
    sandbox.kubectl("delete", "secret", "old-token", f"--namespace={bundle.NAMESPACE}")
    stage.wait_for("a failing liveness check", lambda: "Nothing has been listed" in operator.get("/healthz")[1])

    issue("new-token")

    serve()
    assert operator.get("/healthz")[0] == 200


@pytest.mark.usefixtures("brief_gates")
def test_a_settled_resource_costs_no_writes_and_its_story_is_told_in_metrics_logs_and_a_webhook(
    start, serve, sandbox, stage, namespace
):
    told = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            told.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{hook.server_port}/hook-secret"
        operator = start("--resync=0.5", f"--namespace={namespace}", env={"TOOLSERVING_WEBHOOK_URL": url})
        serving = serve()
        stage.wait_for("the webhook", lambda: told)
        hook.shutdown()
    serving.wait_for("the gate to go", lambda _: not serving.children("Pod", "gate"))

    def last_resync():
        return next(line for line in operator.get("/metrics")[1].splitlines() if line.startswith(RESYNC))

    before = writes(sandbox)
    for _ in range(5):
        seen = last_resync()
        stage.wait_for("a resync", lambda seen=seen: last_resync() != seen)

    assert writes(sandbox) == before
    assert "Promoted" in told[0]["text"]
    assert f'rollouts_total{{name="kimi",namespace="{namespace}",outcome="promoted"}} 1' in operator.get("/metrics")[1]
    lines = [json.loads(line) for line in operator.log.read_text().splitlines()]
    assert any(line["message"].startswith("Promoted") and line["resource"] == "kimi" for line in lines)
    assert "hook-secret" not in str(lines)


def test_a_crd_that_is_installed_later_is_watched_and_so_are_large_config_maps(start, apply, stage):
    start("--resync=3600")
    serving = apply(engine=NEVER_SCHEDULED, inferencePool={"endpointPicker": {"name": "picker"}})
    serving.wait_until("MissingCRD")
    install(stage, "InferencePool")
    serving.wait_until("InsufficientResources")

    # The first deletion may be found by the list that the watch begins with.
    for kind, role in [("InferencePool", "traffic"), ("ConfigMap", "config")] * 2:
        serving.kubectl("delete", kinds.plural(kind), f"--selector={names.ROLE}={role}", "--wait=false")
        serving.wait_for(f"a new {kind}", lambda _, kind=kind, role=role: serving.children(kind, role))


@pytest.fixture
def two_replicas_always(sandbox, namespace):
    """A mutating webhook, as a policy engine would install."""
    patch = json.dumps([{"op": "replace", "path": "/spec/replicas", "value": 2}]).encode()

    class Policy(BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            review["response"] = {"uid": review.pop("request")["uid"], "allowed": True, "patchType": "JSONPatch"}
            review["response"]["patch"] = base64.b64encode(patch).decode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(review).encode())

    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with HTTPServer(("127.0.0.1", 0), Policy) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        bundled = base64.b64encode(authority.cert_pem.bytes()).decode()
        webhook = {
            "name": "replicas.policy.example",
            "clientConfig": {"url": f"https://127.0.0.1:{server.server_port}", "caBundle": bundled},
            "rules": [
                {"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["*"], "resources": ["deployments"]}
            ],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
        policy = json.dumps(kind | {"metadata": {"name": namespace}, "webhooks": [webhook]})
        sandbox.kubectl("create", "--filename=-", input=policy)
        yield
        sandbox.kubectl("delete", "--filename=-", input=policy)
        server.shutdown()


def test_a_policy_that_undoes_its_writes_is_named_and_not_fought(start, apply, two_replicas_always):
    start()
    began, serving = time.monotonic(), apply(engine=NEVER_SCHEDULED)

    serving.wait_for("a warning", lambda status: "spec.replicas of Deployment" in "".join(status.warnings))

    (deployment,) = serving.children("Deployment")
    # It is made, put right once as a whole, and undone twice. After that, each try waits 8 s or more.
    assert deployment["metadata"]["generation"] <= 4 + (time.monotonic() - began) / 8


def engines(*servings):
    """Changes if an engine restarts or is replaced."""
    pods = (pod for serving in servings for pod in serving.pods() if holds(pod, "Ready"))
    running = (pod for pod in pods if "deletionTimestamp" not in pod["metadata"])
    return {pod["metadata"]["uid"]: pod["status"]["containerStatuses"][0]["restartCount"] for pod in running}


def test_it_takes_over_from_the_first_release_in_mid_gate_and_in_mid_shift(
    apply, serve, faults, gpu_nodes, sandbox, namespace
):
    # The first release promotes, rejects, and is held in mid-shift by a node that takes no more pods.
    sandbox.install_operator(replicas=1, manifests=bundle.printed(commit=FIRST_RELEASE))
    shifting = serve("shifting", replicas=2, podTemplate=gpu_nodes(0), rollout={"keepPrevious": "0s"})
    first = shifting.stable
    (template,) = (body["spec"]["template"] for body in shifting.children("Deployment"))
    assert "toolserving_connections" in str(template), "this is not the first release's pod"
    shifting.change_engine("lossy", "lose-calls")
    shifting.wait_until("Rejected")
    shifting.edit(rollout={"approval": "manual"})
    shifting.change_engine("second")
    shifting.wait_until("AwaitingApproval")
    sandbox.kubectl("cordon", f"--selector=story={namespace}")
    shifting.ask("promote", shifting.status.candidate.revision)
    shifting.wait_until("Unschedulable")
    shifting.wait_for_pods(1, first.revision)
    faults.set("waiting", "hang")
    gating = apply("gating", engine=faults.engine("waiting"))
    gate = gating.wait_for_running_gate()
    before = engines(shifting, gating)

    with shifting.traffic() as traffic:
        sandbox.install_operator(replicas=1)
        for serving in shifting, gating:
            serving.ask("promote", "0" * 10)  # It is refused, and shows that today's operator has looked.
        assert engines(shifting, gating) == before and len(before) == 3
        assert shifting.status.outgoing == [first.revision]
        sandbox.kubectl("uncordon", f"--selector=story={namespace}")
        shifting.wait_until("Ready")
    assert (answered_by(traffic), traffic.failures) == ({"first", "second"}, [])

    # The old gate's verdict counts.
    assert gating.wait_for_running_gate()["metadata"]["uid"] == gate["metadata"]["uid"]
    faults.set("waiting")
    gating.wait_until("Ready")
    assert gating.status.runs == 1 and engines(gating).items() <= before.items()

    # Its resource now outlives its status.
    serving_pods = engines(shifting)
    shifting.lose_status()
    shifting.wait_until("Ready")
    assert engines(shifting).items() <= serving_pods.items() and "Recovered" in shifting.events

    # What it rejected stays rejected, and what it measured is the baseline: only that shows a wordy engine up.
    shifting.change_engine("lossy", "lose-calls")
    shifting.wait_until("Rejected")
    assert shifting.status.runs == 3
    shifting.change_engine("wordy", "verbose")
    shifting.wait_until("Rejected")
    assert shifting.status.runs == 4 and shifting.status.candidate.gate.failures[0].startswith("cost")

    # Its first revision comes back as it was verified, with the middleware of its day.
    shifting.ask("rollback")
    shifting.wait_for("the old revision", lambda status: status.ready_replicas == 2 and not status.outgoing)
    assert (shifting.stable.revision, shifting.status.runs) == (first.revision, 4)
    assert shifting.children("Deployment", revision=first.revision)[0]["spec"]["template"] == template
    connection = HTTPConnection(shifting.address.removeprefix("http://"))
    connection.request("GET", "/v1/models")
    assert connection.getresponse().getheader("connection") == "close"


@pytest.mark.usefixtures("brief_gates")
def test_upgrading_and_removing_the_operator_leaves_the_model_serving_and_deletable(serve, sandbox, stage):
    sandbox.install_operator(replicas=2)
    serving = serve()
    (pod,) = serving.pods()

    with serving.traffic() as traffic:
        sandbox.install_operator(manifests=bundle.printed("--image=newer.invalid/toolserving:9"))
        serving.edit(gate={"minCalls": 9})
        serving.wait_for("a run by the new operator", lambda _: "Verified" in serving.events)
        sandbox.kubectl("delete", "--filename=-", "--wait=false", input=bundle.printed("--no-crd"))
        stage.wait_for("the operator to go", lambda: not stage.find("Pod", bundle.NAMESPACE))

    assert traffic.failures == [] and serving.pods() == [pod]
    serving.kubectl("delete", "toolserving", "kimi")
    stage.wait_for("the children to go", lambda: not serving.pods() and not serving.children("Service"))
