import re
import subprocess

from prometheus_client.parser import text_string_to_metric_families

from sandbox.tools import ROOT
from tests.unit.monitoring.samples import entry, rejected, resource, revision, run
from toolserving.controller.metrics import Metrics
from toolserving.pod.live import metrics as pod_metrics


def watching(*resources, leads=True):
    return Metrics(lambda: resources, lambda: leads, lambda: 3)


def scrape(metrics, name="kimi"):
    """One resource's series, or with None the operator's, as {"metric label-values": value}."""
    found = {}
    for family in text_string_to_metric_families(metrics.exposition().decode()):
        for sample in family.samples:
            if sample.labels.get("name") == name:
                labels = [value for key, value in sorted(sample.labels.items()) if key not in ("namespace", "name")]
                found[" ".join([sample.name.removeprefix("toolserving_"), *labels])] = sample.value
    return found


def counted(metrics):
    return {series: value for series, value in scrape(metrics).items() if "_total" in series and value}


def test_a_service_that_is_still_the_users_has_a_gauge():
    resource = rejected("kimi")
    resource["status"]["conditions"] = [{"type": "Available", "status": "False", "reason": "AwaitingHandOver"}]

    assert scrape(watching(resource))["awaiting_hand_over"] == 1


def test_gauges_say_what_the_status_says():
    gauges = {series: value for series, value in scrape(watching(rejected("kimi"))).items() if "_total" not in series}

    assert gauges == {
        "info a/b good 0.31.0": 1,
        "phase Rejected": 1,
        "condition Ready": 0,
        "condition Available": 1,
        "condition Reconciling": 0,
        "condition Stalled": 1,
        "desired_replicas": 2,
        "ready_replicas": 2,
        "schema_accuracy_ratio stable": 1,
        "schema_accuracy_ratio candidate": 0.914,
        "check_score_ratio schema stable": 1,
        "check_score_ratio trigger stable": 0.9,
        "check_score_ratio schema candidate": 0.914,
        "check_score_ratio trigger candidate": 0.9,
        "run_duration_seconds stable": 90,
        "run_duration_seconds candidate": 90,
        "last_verified_timestamp_seconds": 1000,
        "verification_interval_seconds": 86400,
        "last_event_timestamp_seconds Rejected": 2000,
        "available_upgrades": 1,
        "live_schema_accuracy_ratio stable": 0.8,
        "live_finding BelowFloor": 1,
        "sick_pods": 0,
    }


def test_a_failed_verification_lowers_the_accuracy_and_does_not_count_as_the_last_pass():
    stable = revision("good", gate=run("pass", 1000, 1.0), verification=run("fail", 3000, 0.8))
    history = [
        entry("Verified", 2000, revision="good", verdict="pass"),
        entry("Passed", 2500, revision="b", verdict="pass"),
    ]

    series = scrape(watching(resource("kimi", stable=stable, history=[each.as_json() for each in history])))

    assert (series["schema_accuracy_ratio stable"], series["last_verified_timestamp_seconds"]) == (0.8, 2000)


def test_an_inconclusive_verification_does_not_hide_the_accuracy():
    stable = revision("good", gate=run("pass", 1000, 1.0), inconclusive=run("inconclusive", 3000, 0.5))

    assert scrape(watching(resource("kimi", stable=stable)))["schema_accuracy_ratio stable"] == 1


def test_a_revision_that_was_forced_has_no_last_pass():
    series = scrape(watching(resource("kimi", stable=revision("bad", forced="An outage."))))

    assert "last_verified_timestamp_seconds" not in series


def test_every_counter_exists_at_zero_before_its_first_event():
    metrics = watching(resource("kimi"))
    before = scrape(metrics)

    metrics.record("models", "kimi", entry("Started"))
    metrics.record("models", "kimi", entry("Passed", verdict="pass", automatic=True))
    metrics.record("models", "kimi", entry("Promoted", automatic=True))
    metrics.record("models", "kimi", entry("RolledBack", automatic=True))
    metrics.record("models", "kimi", entry("Rejected", verdict="fail"))
    metrics.record("models", "kimi", entry("Rejected"))

    assert counted(metrics) == {
        "verdicts_total pass": 1,
        "verdicts_total fail": 1,
        "rollouts_total promoted": 1,
        "rollouts_total rejected": 2,
        "upgrades_total promoted": 1,
        "upgrades_total rolled_back": 1,
        "rollbacks_total": 1,
    }
    assert {before[series] for series in counted(metrics)} == {0}


def test_no_series_outlives_its_resource():
    resources = [rejected("kimi")]
    metrics = Metrics(lambda: resources, lambda: True, lambda: 0)
    metrics.record("models", "kimi", entry("RolledBack"))

    resources.clear()
    assert scrape(metrics) == {}

    resources.append(resource("kimi"))
    assert counted(metrics) == {}


def test_a_standby_reports_only_on_itself():
    metrics = watching(rejected("kimi"), leads=False)

    assert scrape(metrics) == {}
    assert scrape(metrics, None)["operator_leader"] == 0


def test_the_operator_reports_its_own_work():
    metrics = watching()
    started = scrape(metrics, None)["operator_last_resync_timestamp_seconds"]

    metrics.reconciled(0.25, failed=False)
    metrics.reconciled(0.5, failed=True)
    metrics.wrote("Deployment", "create")
    metrics.resynced()

    series = scrape(metrics, None)
    assert series["operator_last_resync_timestamp_seconds"] > started
    assert series.items() >= {
        ("operator_leader", 1),
        ("operator_queue_depth", 3),
        ("operator_reconcile_errors_total", 1),
        ("operator_reconcile_duration_seconds_count", 2),
        ("operator_reconcile_duration_seconds_sum", 0.75),
        ("operator_writes_total Deployment create", 1),
    }


def test_promtool_finds_no_fault_in_the_names(promtool):
    subprocess.run([promtool, "check", "metrics"], input=watching(rejected("kimi")).exposition(), check=True)


def test_the_manual_lists_every_metric_and_the_alerts_use_no_other():
    exported = set(re.findall(r"# TYPE (toolserving_\w+)", watching(rejected("kimi")).exposition().decode()))
    exported |= {metric.name for metric in vars(pod_metrics).values() if isinstance(metric, pod_metrics.Metric)}

    def named_in(path):
        return {name.removesuffix("_count") for name in re.findall(r"\btoolserving_\w+", (ROOT / path).read_text())}

    assert named_in("docs/monitoring.md") == exported
    assert named_in("manifests/chart/files/alerts.yaml") <= exported
