"""The commands that explain a rollout, on what the operator itself has stored."""

import json

import pytest

from sandbox.story.serving import simulating
from toolserving.api import names


@pytest.mark.usefixtures("brief_gates")
def test_a_user_learns_what_an_edit_will_do_what_it_changed_and_why_it_failed(serve, stage, tmp_path):
    serving = serve()
    edited = json.loads(serving.kubectl("get", names.PLURAL, serving.name, "--output=json"))
    edited["spec"]["engine"] |= simulating("first", "crash-on-start")
    file = tmp_path / "edit.json"
    file.write_text(json.dumps(edited))

    checks = json.loads(stage.toolserving("doctor", str(file), "--output=json").stdout)["checks"]
    assert [check for check in checks if check["result"] == "fail"] == []
    assert "restart. It starts revision" in stage.toolserving("diff", "-f", str(file)).stdout

    serving.change_engine("first", "crash-on-start")
    serving.wait_until("Rejected")
    serving.wait_for_pods(1)

    assert "env SIMULATOR_FAULTS changed" in serving.run("history").stdout
    assert "→ crash-on-start" in serving.run("diff").stdout
    _, log = serving.run("report").stdout.split("The engine's last log lines:")
    assert "told to crash on start" in log

    verified = serving.run("verify", "--wait")
    assert verified.returncode == 0 and "Verified the serving" in verified.stdout
