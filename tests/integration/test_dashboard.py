"""The dashboard's queries and the alert rules in a real Prometheus, which scrapes as the PodMonitors tell it to."""

import json
import math
import re
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import prometheus_client
import pytest

from manifests.generate import MONITORING, helm_template
from sandbox.network import free_port, open_directly
from sandbox.process import Process
from sandbox.tools import tool
from tests.unit.monitoring.samples import entry, rejected, resource
from tests.unit.rollout.judges import tally
from tests.waiting import eventually
from toolserving.api import names
from toolserving.controller.metrics import Metrics
from toolserving.pod.live.counters import Counters
from toolserving.pod.live.exchange import Excused, Skipped

VARIABLES = {"$namespace": ".+", "$name": ".+", "$__range": "1h", "$__rate_interval": "1m"}


@pytest.fixture(scope="module")
def shipped():
    objects = helm_template(f"--set={MONITORING}", "--show-only=templates/monitoring.yaml")
    return {each["metadata"]["name"]: each for each in objects}


@pytest.fixture(scope="module")
def leader():
    metrics = Metrics(lambda: [rejected("kimi"), resource("new")], lambda: True, lambda: 0)
    metrics.wrote("Deployment", "create")
    return metrics


def engine():
    """The four of vLLM's metrics that the dashboard reads, under the names that vLLM 0.28 and 0.32 give them,
    and the judge's."""
    registry = prometheus_client.CollectorRegistry()
    for name in "num_requests_running", "num_requests_waiting", "kv_cache_usage_perc":
        prometheus_client.Gauge(f"vllm:{name}", "", registry=registry).set(1)
    first_token = prometheus_client.Histogram("vllm:time_to_first_token_seconds", "", registry=registry)
    counters = Counters(registry)

    def exposition():
        first_token.observe(0.2)
        for outcome in tally("search"), tally("search", "schema_violation"), Excused("hung_up"), Skipped("busy"):
            counters.count("chat", "1", outcome)
        return prometheus_client.generate_latest(registry)

    return exposition


@contextmanager
def served(exposition):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(exposition())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def scrape_config(monitor, targets, namespace, pod_labels):
    """What the Prometheus Operator makes of a PodMonitor, with its pods listed instead of discovered."""
    (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
    discovered = {"__meta_kubernetes_pod_label_" + re.sub(r"\W", "_", key): text for key, text in pod_labels.items()}
    return {
        "job_name": monitor["metadata"]["name"],
        "honor_labels": endpoint.get("honorLabels", False),
        "static_configs": [{"targets": targets, "labels": discovered | {"namespace": namespace, "pod": "a-pod"}}],
        "relabel_configs": [
            {"source_labels": rule["sourceLabels"], "target_label": rule["targetLabel"]}
            for rule in endpoint.get("relabelings", [])
        ],
    }


@pytest.fixture(scope="module")
def ask(tmp_path_factory, shipped, leader):
    directory = tmp_path_factory.mktemp("prometheus")
    standby = Metrics(lambda: [rejected("kimi")], lambda: False, lambda: 0)
    address = f"127.0.0.1:{free_port()}"

    def ask(path, **parameters):
        with open_directly(f"http://{address}/api/v1/{path}?{urlencode(parameters)}") as reply:
            return json.load(reply)["data"]

    with ExitStack() as stack:
        *operators, vllm = (
            stack.enter_context(served(each)) for each in (leader.exposition, standby.exposition, engine())
        )
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.json"],
            "scrape_configs": [
                scrape_config(shipped["toolserving-operator"], operators, "toolserving-system", {}),
                scrape_config(
                    shipped["toolserving-engines"], [vllm], "models", {names.NAME: "kimi", names.REVISION: "good"}
                ),
            ],
        }
        (directory / "config.json").write_text(json.dumps(config))
        (directory / "rules.json").write_text(json.dumps(shipped["toolserving"]["spec"]))
        options = [f"--config.file={directory}/config.json", f"--storage.tsdb.path={directory}/data"]
        server = Process([tool("prometheus"), *options, f"--web.listen-address={address}"], directory / "log")
        stack.callback(server.wait)
        stack.callback(server.kill)

        def scraped_twice():
            assert server.running, server.log.read_text()
            try:
                return len(ask("query", query="sum_over_time(up[5m]) >= 2")["result"]) == 3
            except OSError:
                return False

        eventually(scraped_twice)
        yield ask


@pytest.fixture(scope="module")
def dashboard(shipped):
    return json.loads(shipped["toolserving-dashboard"]["data"]["toolserving.json"])


@pytest.fixture(scope="module")
def show(ask, dashboard):
    """A panel's series for each of its queries."""

    def show(title, **chosen):
        (panel,) = (panel for panel in dashboard["panels"] if panel["title"] == title)
        return [ask("query", query=filled(target["expr"], **chosen))["result"] for target in panel["targets"]]

    return show


def filled(query, **chosen):
    return re.sub(r"\$(\w+)", lambda found: chosen.get(found[1], VARIABLES[found[0]]), query)


def test_every_query_finds_numbers_and_the_labels_for_its_legend(dashboard, show):
    panels = [panel for panel in dashboard["panels"] if panel["type"] != "row"]
    assert panels
    for panel in panels:
        for target, found in zip(panel["targets"], show(panel["title"]), strict=True):
            assert found, target["expr"]
            for series in found:
                assert math.isfinite(float(series["value"][1])), target["expr"]
                assert set(re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))) <= series["metric"].keys()


def test_the_variables_offer_the_resources_own_namespaces_and_names(ask, dashboard):
    offered = {}
    for variable in dashboard["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        offered[variable["name"]] = ask(f"label/{label}/values", **{"match[]": filled(selector)})

    assert offered == {"namespace": ["models"], "name": ["kimi", "new"]}


def test_the_panels_show_what_the_statuses_say(show):
    ((stalled,),), (rows,), (accuracy,) = show("Stalled"), show("Resources"), show("Schema accuracy")

    assert stalled["value"][1] == "1"
    assert {(row["metric"]["name"], row["metric"]["phase"], row["metric"].get("version")) for row in rows} == {
        ("kimi", "Rejected", "0.31.0"),
        ("new", "Pending", None),
    }
    assert {each["metric"]["role"]: each["value"][1] for each in accuracy} == {"stable": "1", "candidate": "0.914"}
    assert show("Schema accuracy", name="new") == show("KV cache in use, fullest replica", name="new") == [[]]


def test_a_resources_first_rollback_is_counted(show, leader):
    leader.record("models", "kimi", entry("RolledBack"))

    assert eventually(lambda: float(show("Rollbacks")[0][0]["value"][1])) >= 1


def test_every_rule_evaluates_and_a_stalled_resource_raises_its_alert(ask):
    def evaluated():
        rules = {rule["name"]: rule for group in ask("rules")["groups"] for rule in group["rules"]}
        return rules["ToolServingStalled"]["alerts"] and all(r["health"] != "unknown" for r in rules.values()) and rules

    rules = eventually(evaluated)

    assert {rule["health"] for rule in rules.values()} == {"ok"}
    (alert,) = rules["ToolServingStalled"]["alerts"]
    assert alert["annotations"] == {
        "summary": "models/kimi cannot serve what its spec asks for.",
        "description": "See: kubectl describe toolserving kimi -n models",
    }
