"""A lost status, a restore, refusals and a sick pod, on the real control plane."""

import os
import re
import shutil
import subprocess

import pytest

from sandbox.story.serving import answered_by
from sandbox.tools import ROOT, tool

pytestmark = pytest.mark.usefixtures("brief_gates")

SCARCE = {"maxSurge": 0, "maxUnavailable": 1}


def uids(pods):
    return {pod["metadata"]["uid"] for pod in pods}


def limit(put, serving, **hard):
    put("ResourceQuota", "quota", spec={"hard": hard})
    quota = ("ResourceQuota", serving.namespace, "quota")
    serving.stage.wait_for("the quota to count", lambda: serving.stage.get(*quota)["status"].get("hard") == hard)


def test_a_lost_status_and_a_restore_cost_no_request_no_restart_and_no_gate(serve, witness):
    serving = serve()
    serving.change_engine("lossy", "lose-calls")
    serving.wait_until("Rejected")
    serving.wait_for_pods(1)
    before, pods, since = serving.status, uids(serving.pods()), witness.mark()

    with serving.traffic() as traffic:
        for recoveries, mishap in enumerate((serving.lose_status, serving.restore_in_place), 1):
            mishap()
            serving.wait_for("the recovery", lambda _, count=recoveries: serving.events.count("Recovered") == count)
            serving.wait_until("Rejected")

    after = serving.status
    assert after.stable.but(live=None) == before.stable.but(live=None), "only the traffic's figures have moved"
    assert (after.quarantine, after.first_passes) == (before.quarantine, before.first_passes)
    assert (uids(serving.pods()), witness.gates_begun(since)) == (pods, 0)
    assert (answered_by(traffic), traffic.failures) == ({"first"}, [])
    assert "FAIL" in serving.run("report").stdout


@pytest.mark.skipif(not shutil.which("jq"), reason="the commands need jq")
def test_the_commands_in_the_docs_back_up_and_restore(serve, stage, tmp_path):
    back_up, restore = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/backup.md").read_text(), re.DOTALL)
    serving = serve()
    before = serving.status.stable.gate

    def run(commands):
        kubectl = f'kubectl() {{ {tool("kubectl")} --namespace={serving.namespace} "$@"; }}'
        env = os.environ | {"KUBECONFIG": str(stage.kubeconfig)}
        subprocess.run(["bash", "-ec", f"{kubectl}\n{commands}"], env=env, cwd=tmp_path, check=True)

    run(back_up)
    serving.kubectl("delete", "toolserving", serving.name)
    kinds = ("ConfigMap", "Deployment", "Service", "Pod")
    stage.wait_for("its children to go", lambda: not any(map(serving.children, kinds)))
    run(restore)

    serving.wait_until("Ready")
    assert (serving.status.stable.gate, serving.events[-1]) == (before, "Recovered")


def test_the_only_replica_is_not_stopped_for_a_typo_and_a_refused_service_type_holds_up_no_traffic(serve, put):
    serving = serve(rollout=SCARCE)
    pods = uids(serving.pods())

    serving.edit(podTemplate={"spec": {"nodeSelektor": {"pool": "a"}}})
    serving.wait_until("WriteRefused")
    assert "nodeSelektor" in serving.message and (uids(serving.pods()), serving.status.downtime) == (pods, None)

    limit(put, serving, **{"services.loadbalancers": "0"})
    serving.edit(podTemplate={"spec": None, "metadata": {"labels": {"a": "b"}}}, service={"type": "LoadBalancer"})
    serving.wait_for(
        "the new revision", lambda status: status.previous and not status.outgoing and status.ready_replicas
    )

    serving.wait_until("WriteRefused")
    (service,) = serving.children("Service", "traffic")
    assert serving.stable.revision in service["spec"]["selector"].values() and "exceeded quota" in serving.message


def test_a_quota_that_refuses_the_gates_pod_is_named_at_once(apply, put):
    put("ResourceQuota", "quota", spec={"hard": {"count/pods": "1"}})
    serving = apply()

    serving.wait_until("GateBlocked")
    assert "exceeded quota" in serving.message

    serving.kubectl("delete", "resourcequota", "quota")
    serving.wait_until("Ready")


def test_one_sick_pod_is_named_and_replaced(serve, sandbox):
    pod = {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
    faults = {"name": "SIMULATOR_FAULTS_FILE", "value": f"{sandbox.directory}/faults.$(POD)"}
    serving = serve(replicas=2, engine={"env": [pod, faults]})
    sick, well = (pod["metadata"]["name"] for pod in serving.pods())

    (sandbox.directory / f"faults.{sick}").write_text("lose-calls")
    serving.ask("verify")

    serving.wait_for("the sick pod to go", lambda _: sick not in str(serving.pods()))
    serving.wait_until("Ready")
    assert well in str(serving.pods()) and "Verified" in serving.conditions
    assert any(f"Pod {sick} did not pass" in entry.message for entry in serving.status.history)
