"""Tags and releases, on a real registry."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import yaml

OLD = datetime.now(UTC) - timedelta(days=30)


@pytest.fixture
def image(registry, namespace):
    """A repository for this test alone."""
    name = f"{registry.host}/{namespace}/simulator"
    registry.push(name, "v0.31.0", created=OLD)
    return name


@pytest.mark.usefixtures("brief_gates")
def test_a_moved_tag_changes_nothing_until_a_refresh_and_is_then_gated(serve, registry, image):
    serving = serve(engine={"image": image, "env": None})
    pinned = serving.stable.image

    moved = registry.push(image, "v0.31.0", env={"SIMULATOR_FAULTS": "no-enforcement=0.2"})
    serving.edit(replicas=2)
    serving.wait_until("Ready")
    assert {pod["spec"]["containers"][0]["image"] for pod in serving.pods()} == {pinned}

    assert serving.run("refresh").returncode == 0
    serving.wait_until("Rejected")
    assert (serving.stable.image, serving.status.candidate.image) == (pinned, f"{image}:v0.31.0@{moved}")


@pytest.mark.usefixtures("brief_gates")
def test_where_the_operator_reaches_no_registry_the_pods_digest_is_pinned_before_the_gate(serve, sandbox):
    serving = serve(engine={"image": "offline.invalid/simulator"})

    (pod,) = serving.pods(serving.stable.revision)
    assert "@sha256:" in pod["spec"]["containers"][0]["image"] == serving.stable.image
    assert serving.status.runs == 1


@pytest.mark.usefixtures("brief_gates")
def test_vllm_upgrades_itself_past_a_release_that_regresses(serve, registry, image, witness):
    serving = serve(engine={"image": image, "env": None}, upgrade={"range": ">=0.31,<1", "interval": "1s"})
    since = witness.mark()

    with serving.traffic() as traffic:
        registry.push(image, "v0.33.0", created=OLD, env={"SIMULATOR_FAULTS": "no-enforcement=0.09"})
        for tag in ("v0.34.0rc1", "nightly", "v0.34.0-rocm", "v1.0.0", "v0.32.0"):
            registry.push(image, tag, created=OLD)
        registry.push(image, "v0.35.0")
        serving.wait_for("the upgrade", lambda status: status.stable.version == "0.32.0" and not status.outgoing)

    assert [entry.version for entry in serving.status.history if entry.event == "Rejected"] == ["0.33.0"]
    assert {fingerprint.partition("/")[0] for fingerprint in traffic.fingerprints} == {"0.31.0", "0.32.0"}
    assert traffic.failures == []
    assert {status["conditions"][0]["status"] for status in witness.statuses(since)} == {"True"}
    assert "0.33.0" in serving.run("upgrades").stdout and "0.35.0" in serving.status.upgrade.message

    patch = yaml.safe_load(serving.run("pin").stdout)
    assert patch["spec"]["engine"]["version"] == "0.32.0"
    serving.kubectl("patch", "toolserving/kimi", "--type=merge", f"--patch={json.dumps(patch)}")
    serving.wait_until("Ready")
    assert serving.events.count("Started") == 3, "the pins are those that serve"


@pytest.mark.usefixtures("brief_gates")
def test_a_fleet_upgrades_two_at_a_time(apply, registry, image, witness):
    policy = {"range": ">=0.31", "interval": "1s"}
    fleet = [apply(name, engine={"image": image}, upgrade=policy) for name in ("a", "b", "c")]
    for serving in fleet:
        serving.wait_until("Ready")

    registry.push(image, "v0.32.0", created=OLD)
    for serving in fleet:
        serving.wait_for("the upgrade", lambda status: status.stable.version == "0.32.0")

    def upgrading(moment):
        return sum(bool(each["status"].get("candidate", {}).get("automatic")) for each in moment.of_kind("ToolServing"))

    assert max(map(upgrading, witness.moments())) == 2
