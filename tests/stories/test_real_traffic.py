"""A candidate that has passed its gate is tried on what users send: in shadow, and as a canary."""

import os
import re
import urllib.error
from pathlib import Path

import pytest

from sandbox.gateway import traefik
from sandbox.network import open_directly
from sandbox.simulator.traffic import Load, calling
from sandbox.story.serving import answered_by, simulating
from toolserving.workloads.middleware import SHADOW_ORDER

GATEWAY_CRDS = sorted(Path(os.environ.get("STORIES_CRDS", os.devnull)).glob("gateway.networking.k8s.io_*s.yaml"))


@pytest.mark.usefixtures("brief_gates")
def test_a_revision_that_breaks_on_real_requests_is_rejected_in_shadow_and_no_user_meets_it(serve, put, sandbox):
    put("Secret", "keys", stringData={"key": "sesame"})
    serving = serve(apiKeySecretRef={"name": "keys", "key": "key"}, networkPolicy={"enabled": True})
    serving.edit(rollout={"shadow": {}}, engine=simulating("second", "break-own-tools=0.5"))
    serving.wait_until("Shadowing")

    with calling(Load(serving.address, api_key="sesame")) as traffic:
        serving.wait_until("ShadowFailed")

    assert (traffic.failures, answered_by(traffic)) == ([], {"first"})
    assert "in get_weather" in serving.message
    assert re.search(r"\n\w+ +\d+ +schema_violation=(\d+) +get_weather=\1\n", serving.run("top").stdout)
    serving.wait_for(
        "the order's withdrawal",
        lambda _: not any(SHADOW_ORDER in pod["metadata"].get("annotations", {}) for pod in serving.pods()),
    )


@pytest.mark.usefixtures("brief_gates")
def test_a_canary_takes_each_step_by_replicas_and_no_request_fails(serve, witness, sandbox):
    serving = serve(replicas=2, rollout={"canary": {"steps": [30, 60], "calls": 10}})
    since = witness.mark()
    serving.change_engine("second")
    serving.wait_until("Canary")

    with calling(Load(serving.address)) as traffic:
        serving.wait_until("Ready")

    shares = [status["sharing"]["percent"] for status in witness.statuses(since) if "sharing" in status]
    assert {33, 67} <= set(shares) and serving.stable.canary.outcome == "passed"
    assert (traffic.failures, answered_by(traffic)) == ([], {"first", "second"})
    assert witness.fewest_serving(since) == 2 and witness.most_engines(since) == 3


@pytest.mark.skipif(not GATEWAY_CRDS, reason="STORIES_CRDS names no folder with the Gateway API's CRDs")
def test_traefik_gives_a_canary_its_exact_share_and_publishes_only_v1(serve, stage, sandbox, namespace, tmp_path):
    for crd in GATEWAY_CRDS:
        stage.kubectl("apply", "--server-side", f"--filename={crd}")
    stage.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def status_of(url):
        try:
            return open_directly(url).status
        except urllib.error.HTTPError as error:
            return error.code
        except urllib.error.URLError:
            return None

    def share(url, count=200):
        with calling(Load(url, pause=0)) as traffic:
            stage.wait_for(f"{count} answers", lambda: len(traffic.answers) >= count)
        assert traffic.failures == []
        return 100 * sum("/second/" in answer.fingerprint for answer in traffic.answers) / len(traffic.answers)

    with traefik(stage, namespace, "public", tmp_path / "traefik.log") as url:
        canary = {"steps": [10, 50], "calls": 100_000}
        serving = serve(route={"parentRefs": [{"name": "public"}]}, rollout={"canary": canary})
        stage.wait_for("the route", lambda: status_of(f"{url}/v1/models") == 200, (tmp_path / "traefik.log").read_text)
        assert (status_of(f"{serving.address}/metrics"), status_of(f"{url}/metrics")) == (200, 404)
        serving.wait_for("the gateway's word", lambda status: not any("HTTPRoute" in one for one in status.warnings))

        serving.change_engine("second")
        serving.wait_until("Canary")
        stage.wait_for("the first step", lambda: share(url, 20))
        assert (share(url), share(serving.address, 40)) == (pytest.approx(10, abs=1), 0)
        serving.edit(rollout={"canary": {"calls": 18}})
        serving.wait_for("the second step", lambda status: status.sharing.percent == 50)
        serving.edit(rollout={"canary": canary})
        stage.wait_for("the second step", lambda: share(url, 20) > 30)
        assert share(url) == pytest.approx(50, abs=1)

        with calling(Load(url)) as traffic:
            serving.ask("abort")
            serving.wait_for_pods(1)
        assert (traffic.failures, share(url, 20)) == ([], 0)
        (route,) = serving.children("HTTPRoute")
        assert route["metadata"]["generation"] == 4, "the route was written more often than it had to change"
