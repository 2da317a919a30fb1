"""Real traffic decides what the gate could not."""

import json
import re

import pytest

from sandbox.network import open_directly
from sandbox.simulator.traffic import TOOL
from sandbox.story.serving import answered_by


def test_a_revision_that_passes_its_gate_and_breaks_an_agents_tool_is_rolled_back(serve):
    serving = serve()
    first = serving.stable.revision

    with serving.traffic() as traffic:
        serving.wait_for("a live record", lambda status: status.stable.live and status.stable.live.calls >= 100)
        serving.change_engine("second", "break-own-tools")
        serving.wait_until("RolledBack")

    assert (serving.stable.revision, answered_by(traffic)) == (first, {"first", "second"})
    assert serving.events[-3:] == ["Passed", "Promoted", "RolledBack"]
    assert f"schema_violation in {TOOL}" in serving.message
    stable, held = json.loads(serving.run("top", "--output=json").stdout)["revisions"]
    assert (stable["role"], stable["schemaAccuracy"], held["tools"][0]["tool"]) == ("stable", 1, TOOL)
    assert 0 < held["faults"]["schema_violation"] <= len(traffic.failures)
    status = serving.run("status").stdout
    assert re.search(r"Live +schema accuracy 100% of \d+ calls, 0 faults", status) and "toolserving top" in status


@pytest.mark.usefixtures("brief_gates")
def test_a_pod_that_leaks_while_its_sibling_is_well_is_replaced(serve, sandbox):
    serving = serve(replicas=2)
    sick, well = (pod["metadata"]["name"] for pod in serving.pods())
    address = serving.stage.get("Pod", serving.namespace, sick)["status"]["podIP"]

    with serving.traffic():
        set_faults(address, "leak-markup=1")
        serving.wait_for("the end of it", lambda _: sick not in {pod["metadata"]["name"] for pod in serving.pods()})

    serving.wait_for_pods(2)
    assert well in {pod["metadata"]["name"] for pod in serving.pods()}
    assert sick in next(entry.message for entry in serving.status.history if entry.event == "SickPod")
    assert "RolledBack" not in serving.events


def set_faults(address, faults):
    open_directly(f"http://{address}:8000/simulator/faults", faults.encode()).close()
