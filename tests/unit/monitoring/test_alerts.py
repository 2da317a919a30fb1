"""The alert rules, under promtool. Each story says which alerts fire, so it also shows that no other does."""

import json
import subprocess

import pytest
import yaml

from manifests.generate import CHART

RULES = CHART / "files/alerts.yaml"
KIMI = 'namespace="models", name="kimi"'
# Values are promtool's, one a minute: "1x9" is ten minutes of 1, and "0+60x9" keeps up with the clock.
HEALTHY = {
    "info{$}": "1x300",
    "desired_replicas{$}": "2x300",
    "ready_replicas{$}": "2x300",
    'phase{$, phase="Ready"}': "1x300",
    'condition{$, condition="Stalled"}': "0x300",
    'condition{$, condition="Verified"}': "1x300",
    "last_verified_timestamp_seconds{$}": "0+60x300",
    "verification_interval_seconds{$}": "3600x300",
    'last_event_timestamp_seconds{$, event="Promoted"}': "0x300",
    'upgrades_total{$, outcome="rejected"}': "0x300",
    'operator_leader{pod="a"}': "1x300",
    'operator_leader{pod="standby"}': "0x300",
    'operator_last_resync_timestamp_seconds{pod="a"}': "0+60x300",
    'operator_last_resync_timestamp_seconds{pod="standby"}': "0x300",
    "operator_reconcile_duration_seconds_count": "0+10x300",
    "operator_reconcile_errors_total": "0+1x300",
}
# A story: how it differs from HEALTHY, and the alert that fires, if any, at some of its minutes.
STORIES = {
    "all is well": ({}, {1: None, 299: None}),
    "the last replica goes": ({"ready_replicas{$}": "2x9 0x90"}, {11: None, 13: "Unavailable", 90: "Unavailable"}),
    "it is scaled to zero": (
        {"ready_replicas{$}": "0x300", "desired_replicas{$}": "0x300", "last_verified_timestamp_seconds{$}": "0x300"},
        {299: None},
    ),
    "its first revision loads": (
        {"ready_replicas{$}": "0x90", "info{$}": "_", 'condition{$, condition="Verified"}': "0x90"},
        {90: None},
    ),
    "the Service is still the user's": ({"ready_replicas{$}": "0x90", "awaiting_hand_over{$}": "1x90"}, {90: None}),
    "a replica stays away": ({"ready_replicas{$}": "1x90"}, {55: None, 65: "ReplicasMissing"}),
    "a change is rejected, and the leader changes": (
        {'condition{$, condition="Stalled"}': "1x3 stale", 'condition{$, condition="Stalled", pod="b"}': "_x4 1x20"},
        {3: None, 6: "Stalled"},
    ),
    "the engines hang": ({'condition{$, condition="Available"}': "1x9 0x20"}, {9: None, 13: "Unresponsive"}),
    "a verification fails": ({'condition{$, condition="Verified"}': "1x9 0x20"}, {9: None, 20: "Unverified"}),
    "real traffic goes wrong": ({"live_finding{$}": "_x10 1x20"}, {9: None, 11: "LiveFailure"}),
    "a tool fails one call in two, and another one in a hundred": (
        {
            'live_calls_total{$, tool="rare", valid="false"}': "0x40 0+1x60",
            'live_calls_total{$, tool="rare", valid="true"}': "0+1x100",
            'live_calls_total{$, tool="common", valid="false"}': "0+1x100",
            'live_calls_total{$, tool="common", valid="true"}': "0+99x100",
        },
        {40: None, 70: "ToolFailing"},
    ),
    "a sick pod waits for its stand-in": ({"sick_pods{$}": "0x9 1x90"}, {9: None, 90: "SickPod"}),
    "a sick pod is replaced at once": (
        {'last_event_timestamp_seconds{$, event="SickPod"}': "_x10 600x90"},
        {9: None, 11: "SickPod", 71: None},
    ),
    "verifications stop": ({"last_verified_timestamp_seconds{$}": "0x300"}, {180: None, 200: "VerificationOverdue"}),
    "a rollback": (
        {'last_event_timestamp_seconds{$, event="RolledBack"}': "_x10 600x90"},
        {9: None, 11: "RolledBack", 71: None},
    ),
    "an upgrade is rejected": (
        {'upgrades_total{$, outcome="rejected"}': "0x9 1x90"},
        {9: None, 11: "UpgradeRejected", 75: None},
    ),
    "nobody approves": ({'phase{$, phase="AwaitingApproval"}': "1x90"}, {55: None, 65: "AwaitingApproval"}),
    "nobody leads": ({'operator_leader{pod="a"}': "1x9 0x20"}, {12: None, 20: "OperatorDown"}),
    "the operator is gone": (
        {'operator_leader{pod="a"}': "1x9 stale", 'operator_leader{pod="standby"}': "0x9 stale"},
        {20: "OperatorDown"},
    ),
    "reconciliations fail": ({"operator_reconcile_errors_total": "0+5x90"}, {10: None, 30: "OperatorFailing"}),
    "the leader stops listing": (
        {'operator_last_resync_timestamp_seconds{pod="a"}': "0x90"},
        {10: None, 20: "OperatorStale"},
    ),
}


@pytest.mark.parametrize("story", STORIES)
def test_only_the_right_alert_fires_when(story, promtool, tmp_path):
    changes, alerts = STORIES[story]
    series = [
        {"series": "toolserving_" + name.replace("$", KIMI), "values": values}
        for name, values in (HEALTHY | changes).items()
    ]
    checks = [
        {
            "expr": 'count by (alertname, namespace, name) (ALERTS{alertstate="firing"})',
            "eval_time": f"{minute}m",
            "exp_samples": [{"labels": labels(alert), "value": 1}] if alert else [],
        }
        for minute, alert in alerts.items()
    ]
    test = {
        "rule_files": [str(RULES)],
        "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": checks}],
    }
    (tmp_path / "test.json").write_text(json.dumps(test))

    subprocess.run([promtool, "test", "rules", tmp_path / "test.json"], check=True)


def labels(alert):
    return f'{{alertname="ToolServing{alert}", {"" if alert.startswith("Operator") else KIMI}}}'


def test_every_alert_has_a_story():
    rules = {rule["alert"] for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]}

    assert rules == {f"ToolServing{alert}" for _, alerts in STORIES.values() for alert in alerts.values() if alert}
