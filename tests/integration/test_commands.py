"""The control commands against a real API server. The tests write status themselves, in the operator's place."""

import base64
import itertools
import json
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from click.testing import CliRunner

from sandbox.cluster import Cluster
from sandbox.story.serving import merged
from sandbox.tools import ROOT, tool
from tests.waiting import eventually
from toolserving.api import names
from toolserving.api.crd import crd
from toolserving.api.resource import parse
from toolserving.bench.report.stored import pack
from toolserving.bench.run.records import read_report
from toolserving.cli import main
from toolserving.rollout.gate import gate_for
from toolserving.rollout.observed import Site
from toolserving.rollout.render import render
from toolserving.rollout.revision import Pins, settings_for, target_for
from toolserving.workloads import workload

AT = "2026-01-02T03:04:05Z"
DIGEST = "sha256:" + "d" * 64
COMMIT = "1234567890" * 3 + "12345678e9"
SPEC = {"replicas": 2, "model": {"name": "Qwen/Qwen3-8B"}, "engine": {"version": "0.31.0"}}
HOSTILE = "[red]x[/red] \x1b[2J\x1b]0;title\x07 \x9b31m\nReady"
SCRIPTS = Path(sys.executable).parent
NUMBERS = itertools.count()


def revision(hash_, version, **fields):
    return {
        "revision": hash_,
        "version": version,
        "image": f"vllm/vllm-openai:v{version}@{DIGEST}",
        "model": "Qwen/Qwen3-8B",
        "modelRevision": COMMIT,
        "servedName": "qwen",
        "settings": {"parser": "hermes", "strictLevel": "parameter"},
        "since": AT,
    } | fields


def gate(verdict, accuracy, **fields):
    record = {"verdict": verdict, "message": "", "schemaAccuracy": accuracy, "calls": 58, "at": AT}
    return record | {"key": "k", "suiteKey": "s"} | fields


def conditions(message, **states):
    shared = {"reason": "R", "message": message, "lastTransitionTime": AT, "observedGeneration": 1}
    return [{"type": name, "status": str(state)} | shared for name, state in states.items()]


READY = {
    "observedGeneration": 1,
    "phase": "Ready",
    "readyReplicas": 2,
    "conditions": conditions("vLLM 0.31.0 is serving.", Ready=True, Stalled=False),
    "stable": revision("aaaa1111", "0.31.0", gate=gate("pass", 1.0)),
    "previous": [revision("bbbb2222", "0.30.0"), revision("bbbb3333", "0.30.0"), revision("dddd4444", "0.29.0")],
}
REJECTED = READY | {
    "phase": "Rejected",
    "conditions": conditions("Rejected vLLM 0.32.0; 0.31.0 keeps serving.", Ready=False, Stalled=True),
    "candidate": revision(
        "cccc5555",
        "0.32.0",
        gate=gate("fail", 0.914, failures=["schema: 53 of 58 calls are valid"], report="rejected"),
        hold={"outcome": "Rejected", "reason": "GateFailed", "message": "It failed."},
    ),
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("commands"), controllers=False) as cluster:
        cluster.kubectl("create", "--filename=-", input=json.dumps(crd()))
        cluster.wait_for_crd()
        yield cluster


class Serving:
    """A ToolServing named `qwen`, in a namespace of its own."""

    def __init__(self, cluster):
        self.cluster, self.namespace = cluster, f"team-{next(NUMBERS)}"
        self.resource = {
            "apiVersion": names.API_VERSION,
            "kind": names.KIND,
            "metadata": {"name": "qwen"},
            "spec": SPEC,
        }
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}}, self.resource)
        self.env = {"KUBECONFIG": str(cluster.kubeconfig)}

    def kubectl(self, *args, input=None):
        return self.cluster.kubectl("-n", self.namespace, *args, input=input)

    def create(self, *objects):
        self.kubectl("create", "--filename=-", input="".join(map(json.dumps, objects)))

    def get(self):
        return json.loads(self.kubectl("get", "tsv", "qwen", "-o", "json"))

    def patch(self, **spec):
        self.kubectl("patch", "tsv", "qwen", "--type=merge", "-p", json.dumps({"spec": spec}))

    def reports(self, status):
        self.kubectl(
            "patch", "tsv", "qwen", "--subresource=status", "--type=merge", "-p", json.dumps({"status": status})
        )

    def run(self, *args):
        # With colours kept, as on a terminal.
        return CliRunner().invoke(main, [*args, "-n", self.namespace], env=self.env, catch_exceptions=False, color=True)

    def start(self, *args):
        command = [SCRIPTS / "toolserving", *args, "-n", self.namespace]
        return subprocess.Popen(command, env=os.environ | self.env, stdout=subprocess.PIPE, text=True)

    def answered(self, verb, *args, accepted=True):
        """Runs a command while playing the operator. Returns its result, and the annotation's value."""

        def operator():
            key = names.request_annotation(verb)
            value = eventually(lambda: self.get()["metadata"].get("annotations", {}).get(key))
            self.reports({"requests": {verb: {"value": value, "accepted": accepted, "message": "The answer."}}})
            return value

        with ThreadPoolExecutor(1) as thread:
            value = thread.submit(operator)
            return self.run(*args), value.result()


@pytest.fixture
def serving(cluster):
    return Serving(cluster)


def test_status_of_a_rejection_says_what_serves_why_and_what_to_do(serving):
    serving.reports(REJECTED)
    result = serving.run("status", "toolserving.toolserving.dev/qwen")

    assert result.exit_code == 0
    assert result.stdout.splitlines()[1] == "Rejected vLLM 0.32.0; 0.31.0 keeps serving."
    for said in "2/2 ready", DIGEST, COMMIT, "91.4% of 58 calls", "failed: schema: 53 of 58", "dddd4444: vLLM 0.29.0":
        assert said in result.stdout
    assert f"kubectl toolserving report qwen -n {serving.namespace}" in result.stdout
    found = json.loads(serving.run("status", "qwen", "-o", "json").stdout)
    assert (found["name"], found["phase"], found["candidate"]["gate"]["verdict"]) == ("qwen", "Rejected", "fail")
    listed = serving.run("status", "-A").stdout
    assert re.search(
        rf"^{serving.namespace} +qwen +Rejected +2/2 +0.31.0 +100% +0.32.0 +Rejected", listed, re.MULTILINE
    )


def test_a_status_that_is_behind_the_spec_is_not_passed_off_as_current(serving):
    assert "No operator has seen" in serving.run("status", "qwen").stdout
    serving.reports(READY)
    serving.patch(replicas=3)
    assert "has not seen the latest edit" in serving.run("status", "qwen").stdout


def entry(event, hash_, **fields):
    return {"at": AT, "event": event, "message": f"{event}.", "revision": hash_, "version": "0.32.0"} | fields


def test_status_and_history_name_the_change_and_the_check_that_decided(serving):
    change, check = "--kv-cache-dtype fp8 added", "correctness: Right answers 41%, floor 60%."
    hold = {"outcome": "Rejected", "reason": "GateFailed", "message": "Rejected it; revision 99990000 keeps serving."}
    failed = {"change": change, "gate": gate("fail", 1.0, failures=[check]), "hold": hold}
    rejection = entry("Rejected", "cccc5555", verdict="fail", schemaAccuracy=1.0, check=check, change=change)
    candidate, earlier = revision("cccc5555", "0.32.0", **failed), revision("eeee6666", "0.32.0", **failed)
    serving.reports(REJECTED | {"candidate": candidate, "quarantine": [candidate, earlier], "history": [rejection]})

    status = serving.run("status", "qwen").stdout
    assert re.search(rf"^Candidate .*\nChange +{change}$", status, re.MULTILINE)
    assert re.search(r"^Gate +fail \S+ ago, by the check correctness$", status, re.MULTILINE)
    assert f"eeee6666: vLLM 0.32.0 ({change}). Rejected (GateFailed): {check}" in status
    assert "99990000" not in status and "kubectl toolserving diff qwen" in status
    history = serving.run("history", "qwen").stdout
    assert history.splitlines()[1].split()[4:6] == ["-", "correctness"]
    assert f"Failed: {check} Change: {change}." in history
    serving.reports(REJECTED | {"history": [rejection | {"message": "Rejected it. Right answers 41%, floor 60%."}]})
    assert serving.run("history", "qwen").stdout.count("Right answers") == 1


def test_text_in_status_never_drives_the_terminal(serving):
    forced = {"at": AT, "event": "Forced", "message": HOSTILE, "revision": "aaaa1111", "schemaAccuracy": 0.5}
    serving.patch(upgrade={"range": "<1"})
    serving.reports(
        REJECTED
        | {"observedGeneration": 2, "warnings": [HOSTILE], "conditions": conditions(HOSTILE, Ready=False)}
        | {"history": [forced], "upgrade": {"message": HOSTILE, "tried": [{"version": "0.32.0", "reason": HOSTILE}]}}
    )
    for args in ["status", "qwen"], ["status"], ["history", "qwen"], ["upgrades", "qwen"], ["upgrades"]:
        text = serving.run(*args).stdout
        assert r"[red]x[/red] \x1b[2J\x1b]0;title\x07 \x9b31m Ready" in text
        assert not re.search("\x1b[^[]|\x1b\\[2J|\x07|\x9b", text)
    assert json.loads(serving.run("history", "qwen", "-o", "json").stdout)["history"] == [forced]


def test_a_watch_prints_each_change_and_outlasts_a_restart_of_the_api_server(serving):
    with serving.start("status", "qwen", "--watch", "-o", "json") as watch:
        try:
            assert "phase" not in json.loads(watch.stdout.readline())
            serving.reports(READY)
            assert json.loads(watch.stdout.readline())["phase"] == "Ready"
            serving.cluster.restart_api_server()
            serving.reports(REJECTED)
            assert json.loads(watch.stdout.readline())["phase"] == "Rejected"
            watch.send_signal(signal.SIGINT)
            assert watch.wait(30) == 0
        finally:
            watch.kill()


def test_waiting_ends_with_the_outcome_of_the_current_spec(serving):
    serving.reports(READY)
    assert serving.run("status", "qwen", "--wait").exit_code == 0
    serving.patch(engine={"version": "0.32.0"})
    with serving.start("status", "qwen", "--wait", "-o", "json") as wait:
        try:
            wait.stdout.readline()
            serving.reports(REJECTED | {"observedGeneration": 2})
            assert wait.wait(30) == 1
            assert json.loads(wait.stdout.readline())["phase"] == "Rejected"
        finally:
            wait.kill()


def test_waiting_prints_a_line_for_each_step_and_the_whole_status_once(serving):
    gating = READY | {"phase": "Gating", "conditions": conditions("Testing.", Ready=False)}
    serving.reports(gating)
    with serving.start("status", "qwen", "--wait") as wait:
        try:
            assert wait.stdout.readline() == "Gating: Testing.\n"
            serving.reports(gating | {"runs": 7, "readyReplicas": 1})
            serving.reports(REJECTED)
            rest = wait.stdout.read()
        finally:
            wait.kill()
    assert rest.startswith(f"{serving.namespace}/qwen: Rejected\n") and rest.count("Stable") == 1


@pytest.mark.parametrize(("verdict", "code"), [("pass", 0), ("fail", 1)])
def test_verify_can_wait_for_a_verdict_that_is_newer_than_its_request(serving, verdict, code):
    earlier = entry("Verified", "aaaa1111", verdict="pass")
    serving.reports(READY | {"history": [earlier]})
    with serving.start("verify", "qwen", "--wait") as verify:
        try:
            key = names.request_annotation("verify")
            value = eventually(lambda: serving.get()["metadata"].get("annotations", {}).get(key))
            serving.reports({"requests": {"verify": {"value": value, "accepted": True, "message": "Testing."}}})
            assert verify.stdout.readline() == "Testing.\n"
            serving.reports({"history": [earlier, earlier | {"verdict": verdict, "message": "The verdict."}]})
            assert (verify.stdout.read(), verify.wait(30)) == ("The verdict.\n", code)
        finally:
            verify.kill()


@pytest.mark.parametrize(
    ("args", "verb", "value"),
    [
        (["retry"], "retry", "@TOKEN"),
        (["retry", "--revision", "0.32.0"], "retry", "cccc5555@TOKEN"),
        (["abort"], "abort", "cccc5555@TOKEN"),
        (["rollback"], "rollback", "previous@TOKEN"),
        (["rollback", "--to", "dd"], "rollback", "dddd4444@TOKEN"),
        (["rollback", "--to", "v0.30.0"], "rollback", "bbbb2222@TOKEN"),
        (["promote"], "promote", "cccc5555@TOKEN"),
        (["promote", "--force", "--reason", "ok'd by\nme@work"], "force-promote", "cccc5555@TOKEN ok'd by me@work"),
        (["refresh"], "refresh", "@TOKEN"),
        (["verify"], "verify", "aaaa1111@TOKEN"),
    ],
)
def test_a_request_is_an_annotation_and_its_answer_is_printed(serving, args, verb, value):
    serving.reports(REJECTED)
    result, sent = serving.answered(verb, *args, "qwen")

    assert re.sub(r"\d{4}-\S+Z", "TOKEN", sent) == value
    assert (result.exit_code, result.stdout) == (0, "The answer.\n")
    assert serving.get()["metadata"]["generation"] == 1


def test_a_refusal_exits_1_and_an_earlier_answer_is_not_taken_for_a_new_one(serving):
    result, first = serving.answered("retry", "retry", "qwen", accepted=False)
    assert (result.exit_code, result.stderr) == (1, "Refused: The answer.\n")

    result = serving.run("retry", "qwen", "--timeout", "0s", "-o", "json")
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["accepted"]) == (1, None)
    assert answer["value"] != first
    assert "No operator answered" in answer["message"]
    assert f"retry {answer['value']}" in serving.run("status", "qwen").stdout

    serving.cluster.kubectl(*answer["message"].partition("To withdraw it: kubectl ")[2].split())
    assert "Unanswered" not in serving.run("status", "qwen").stdout


def test_a_request_that_cannot_be_aimed_is_not_sent(serving):
    def refused(*args):
        result = serving.run(*args)
        return result.exit_code, result.stderr

    serving.reports(READY)
    assert refused("abort", "qwen") == (
        1,
        "Refused: qwen has no candidate. To undo the last promotion, use `rollback`.\n",
    )
    assert refused("promote", "qwen") == (1, "Refused: qwen has no candidate.\n")
    serving.reports(REJECTED)
    for args, message in [
        (["rollback", "qwen", "--to", "0.1.0"], "Choose from: bbbb2222 (vLLM 0.30.0), bbbb3333"),
        (["rollback", "qwen", "--to", "bbbb"], "several revisions"),
        (["rollback", "qwen", "--to", ""], "Choose from"),
        (["promote", "qwen", "--force", "--reason", " "], "needs --reason"),
        (["promote", "qwen", "--reason", "why"], "goes with --force"),
        (["promote", "qwen", "--revision", "aaaa"], "is not the candidate"),
        (["retry", "kimi"], f"no ToolServing named kimi in namespace {serving.namespace}"),
    ]:
        code, said = refused(*args)
        assert code == 2
        assert message in said
    assert "annotations" not in serving.get()["metadata"]


def results(tool):
    """One case whose answer calls a tool that was not offered."""
    call = {"id": "call_1", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    offered = {"type": "function", "function": {"name": "offered", "parameters": {"type": "object"}}}
    choice = {"index": 0, "message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
    request = {"model": "qwen", "messages": [{"role": "user", "content": "Go."}], "tools": [offered]}
    line = {"data_index": 1, "request": request, "response": {"choices": [choice]}, "status": "success"}
    return (json.dumps(line | {"finish_reason": "tool_calls", "tool_calls_valid": False}) + "\n").encode()


def stored_report(name):
    data = base64.b64encode(pack(read_report(results(f"tool_of_{name}")))).decode()
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "binaryData": {names.REPORT_KEY: data}}


def test_report_shows_the_newest_stored_run_or_that_of_a_revision(serving):
    assert "has no stored report" in serving.run("report", "qwen").stderr
    serving.create(stored_report("passed"), stored_report("rejected"))
    stable = revision("aaaa1111", "0.31.0", gate=gate("pass", 1.0, report="passed", at="2026-01-01T00:00:00Z"))
    cited_later = {"at": "2026-02-01T00:00:00Z", "event": "RolledBack", "message": "", "report": "passed"}
    serving.reports(REJECTED | {"stable": stable, "history": [cited_later]})

    assert "tool_of_rejected" in serving.run("report", "qwen").stdout
    assert "tool_of_passed" in serving.run("report", "qwen", "--revision", "0.31.0").stdout
    assert json.loads(serving.run("report", "qwen", "--output", "json").stdout)["failing_cases"]

    serving.kubectl("delete", "configmap", "rejected")
    result = serving.run("report", "qwen")
    assert "tool_of_passed" in result.stdout
    assert "cccc5555 (vLLM 0.32.0), from 2026-01-02T03:04:05Z, is no longer stored" in result.stderr


def test_after_a_crash_report_shows_the_engines_log_and_never_the_stable_revisions_pass(serving):
    log = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "log"}}
    serving.create(stored_report("passed"), log | {"data": {names.LOG_KEY: f"Loading\nValueError: <b>{HOSTILE}"}})
    stable = revision("aaaa1111", "0.31.0", gate=gate("pass", 1.0, report="passed", at="2026-01-01T00:00:00Z"))
    hold = {"outcome": "Rejected", "reason": "Crashing", "message": "It crashed.", "report": "log"}
    serving.reports(READY | {"stable": stable, "candidate": revision("cccc5555", "0.32.0", hold=hold)})

    text = serving.run("report", "qwen").stdout
    assert text.startswith("FAIL  It crashed.\n\nThe engine's last log lines:\nLoading\nValueError")
    assert "\x1b" not in text and "<b>" not in serving.run("report", "qwen", "-o", "html").stdout
    assert json.loads(serving.run("report", "qwen", "-o", "json").stdout)["log"][0] == "Loading"
    assert "Loading" in ElementTree.fromstring(serving.run("report", "qwen", "-o", "junit").stdout).findtext(
        "*/failure"
    )
    assert "tool_of_passed" in serving.run("report", "qwen", "--revision", "aaaa").stdout

    serving.kubectl("delete", "configmap", "log")
    assert serving.run("report", "qwen").stdout == "FAIL  It crashed.\n\nNo log of its engine was kept.\n"


def stored_revision(serving, template, **changes):
    """Stores a revision's record as the operator does. Returns the revision, and a file that asks for it."""
    spec = merged(SPEC | {"toolCalling": {"chatTemplate": {"name": "templates", "key": "t"}}}, changes)
    source = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "templates"}, "data": {"t": template}}
    resource = parse(serving.resource | {"spec": spec})
    target = target_for(
        resource, settings_for(resource.spec), Pins(DIGEST, COMMIT), lambda _: source, datetime.now(UTC)
    )
    objects = [*target.configs.values(), workload.record(resource, target.revision.revision, target.blueprint)]
    serving.kubectl("apply", "--server-side", "--filename=-", input="".join(map(json.dumps, objects)))
    return target.revision.as_json(), yaml.safe_dump_all([serving.resource | {"spec": spec}, source])


def test_diff_shows_how_two_revisions_differ_and_hides_secrets(serving):
    assert "no two revisions" in serving.run("diff", "qwen").stderr
    old, _ = stored_revision(serving, "same\nold", engine={"args": ["--max-model-len", "65536"]})
    env = [{"name": "AWS_SECRET_ACCESS_KEY", "value": "hunter2"}]
    new, _ = stored_revision(serving, "same\nnew", engine={"args": ["--max-model-len=131072"], "env": env})
    serving.reports(READY | {"stable": old, "candidate": new})

    assert serving.run("diff", "qwen").stdout.splitlines()[2:] == [
        "    @@ -1,2 +1,2 @@",
        "     same",
        "    -old",
        "    +new",
        "  --max-model-len             65536 → 131072",
        "  env AWS_SECRET_ACCESS_KEY   (none) → (secret)",
    ]
    back = json.loads(serving.run("diff", "qwen", new["revision"][:6], old["revision"], "-o", "json").stdout)
    assert {"part": "--max-model-len", "before": "131072", "after": "65536"} in back["differences"]
    assert "is no longer stored" in serving.run("diff", "qwen", "0.29.0").stderr
    assert serving.run("diff", "qwen", "ffff0").exit_code == serving.run("diff").exit_code == 2


def test_diff_of_a_file_says_what_applying_it_would_do_and_changes_nothing(serving, tmp_path):
    def diff(edit):
        (tmp_path / "edit.yaml").write_text(edit)
        return serving.run("diff", "-f", str(tmp_path / "edit.yaml"))

    stable, file = stored_revision(serving, "text")
    serving.kubectl("apply", "--filename=-", input=file)
    pins = [{"name": "vllm/vllm-openai:v0.31.0", "value": DIGEST}, {"name": "Qwen/Qwen3-8B@main", "value": COMMIT}]
    key = gate_for(parse(serving.get()).spec, "default@1", {}.get).key
    serving.reports({"stable": stable, "pins": pins, "gateKey": key, "builtinSuite": "default@1"})
    before = serving.get()

    assert diff(file).stdout.endswith("/qwen: nothing. No engine restarts, and nothing is tested again.\n")
    assert diff(file.replace("replicas: 2", "replicas: 3")).stdout.splitlines()[1:] == ["  replicas   2 → 3"]
    stricter = diff(file.replace("replicas: 2", "gate: {minCalls: 200}")).stdout
    assert "qwen: verify." in stricter and stricter.splitlines()[1:] == ["  gate.minCalls   100 → 200"]
    newer = diff(file.replace("0.31.0", "0.35.0")).stdout
    assert "qwen: restart." in newer and "vllm/vllm-openai:v0.31.0 → vllm/vllm-openai:v0.35.0" in newer
    assert "+other" in diff(file.replace("t: text", "t: other")).stdout
    assert "It does not exist yet" in diff(file.replace("name: qwen", "name: kimi")).stdout
    assert diff(file.replace("0.31.0", "latest")).exit_code == 2
    assert serving.get() == before


def test_report_takes_a_file_before_a_name_and_the_form_from_the_extension(serving, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("qwen").write_bytes(results("tool_of_file"))

    assert "tool_of_file" in serving.run("report", "qwen").stdout
    assert "has no stored report" in serving.run("report", "toolserving/qwen").stderr
    assert serving.run("report", "qwen", "--output", "report.xml").stdout == ""
    assert "<testsuite" in Path("report.xml").read_text()
    assert serving.run("report", "qwen", "--output", "./qwen").exit_code == 2
    assert Path("qwen").read_bytes() == results("tool_of_file")


def test_upgrades_shows_what_is_available_tried_and_next(serving):
    assert "upgrades are off" in serving.run("upgrades", "qwen").stdout
    serving.patch(upgrade={"range": "<1", "window": {"schedule": "0 2 * * 6", "duration": "4h"}})
    upgrade = {
        "available": ["0.33.0", "0.32.0"],
        "next": "0.32.0",
        "tried": [{"version": "0.33.0", "reason": "Failed."}],
    }
    serving.reports(READY | {"upgrade": upgrade})

    assert serving.run("upgrades", "qwen").stdout.splitlines() == [
        "Serving     0.31.0",
        "Range       <1 (automatic; releases older than 72h)",
        "Window      0 2 * * 6 (UTC), for 4h",
        "Available   0.33.0, 0.32.0",
        "Next        0.32.0",
        "Tried       0.33.0: Failed.",
    ]
    assert json.loads(serving.run("upgrades", "-o", "json").stdout)["items"][0].items() >= upgrade.items()


def test_the_pin_applies_with_kubectl_patch_and_with_kustomize(serving, tmp_path):
    assert serving.run("pin", "qwen").exit_code == 1
    serving.patch(engine={"tag": "old"})
    serving.reports(READY | {"observedGeneration": 2, "stable": revision("aaaa1111", "0.33.0")})
    result = serving.run("pin", "qwen")
    assert result.stderr == ""
    (tmp_path / "pin.yaml").write_text(result.stdout)
    (tmp_path / "qwen.yaml").write_text(json.dumps(serving.resource))
    patches = [{"path": "pin.yaml", "target": {"kind": "ToolServing", "name": "qwen"}}]
    (tmp_path / "kustomization.yaml").write_text(json.dumps({"resources": ["qwen.yaml"], "patches": patches}))

    serving.kubectl("patch", "tsv", "qwen", "--type=merge", f"--patch-file={tmp_path / 'pin.yaml'}")
    for spec in serving.get()["spec"], yaml.safe_load(serving.kubectl("kustomize", str(tmp_path)))["spec"]:
        assert (spec["engine"]["version"], spec["engine"]["digest"], spec["model"]["revision"]) == (
            "0.33.0",
            DIGEST,
            COMMIT,
        )
        assert "tag" not in spec["engine"]


def test_applying_the_pin_makes_no_new_revision(serving):
    def revision_with(pins):
        resource = parse(serving.get())
        spec = resource.spec
        pins = pins or Pins(spec.engine.digest, spec.model.revision)
        return target_for(resource, settings_for(spec), pins, {}.get, datetime.now(UTC)).revision

    stable = revision_with(Pins(DIGEST, COMMIT))
    serving.reports({"observedGeneration": 1, "stable": stable.as_json()})
    serving.patch(**json.loads(serving.run("pin", "qwen", "-o", "json").stdout)["spec"])
    assert revision_with(None).revision == stable.revision


def test_the_pin_of_a_fork_keeps_its_tag_and_warns_of_what_it_cannot_pin(serving):
    serving.reports(REJECTED | {"stable": revision("aaaa1111", "0.31.0", image="mirror.test:5000/vllm:ours")})
    result = serving.run("pin", "qwen", "-o", "json")
    assert json.loads(result.stdout)["spec"]["engine"] == {
        "version": "0.31.0",
        "image": "mirror.test:5000/vllm",
        "tag": "ours",
    }
    assert "no digest" in result.stderr
    assert "the spec asks for something other than aaaa1111" in result.stderr


def test_a_live_deployment_imports_as_its_file_does_and_the_api_server_accepts_the_result(serving, tmp_path):
    source = tmp_path / "qwen.yaml"
    text = (ROOT / "tests/unit/cli/deployments/script.yaml").read_text()
    source.write_text(text.replace("namespace: models", f"namespace: {serving.namespace}"))
    serving.kubectl("apply", f"--filename={source}")

    live = serving.run("import", "deployment/qwen", "--name", "moved")
    assert live.stdout == serving.run("import", str(source), "--name", "moved").stdout
    assert "written-in-plain-text" not in live.output
    serving.kubectl("create", "--filename=-", input=live.stdout)
    children = render(parse(yaml.safe_load(live.stdout)), {}, Site(gate_image="gate"))
    serving.create(*(child for child in children if child["kind"] == "Deployment"))
    assert serving.run("import", "deployment/absent").exit_code == 2

    deployment = next(found for found in yaml.safe_load_all(source.read_text()) if found["kind"] == "Deployment")
    spec = {key: deployment["spec"][key] for key in ("selector", "template")}
    policy = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "fence"}}
    serving.create(
        deployment | {"kind": "StatefulSet", "spec": spec}, policy | {"spec": {"podSelector": spec["selector"]}}
    )
    notes = serving.run("import", "sts/qwen").stderr
    assert "Imported from StatefulSet qwen" in notes and "NetworkPolicy fence" in notes


def test_the_cluster_is_the_one_that_kubectl_would_use(serving, tmp_path):
    def status(*args, kubeconfig):
        return CliRunner().invoke(main, [*args, "status"], env={"KUBECONFIG": os.pathsep.join(map(str, kubeconfig))})

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = {"name": "down", "cluster": {"server": f"https://127.0.0.1:{closed.getsockname()[1]}"}}
        contexts = [
            {"name": "team", "context": {"cluster": "sandbox", "user": "sandbox", "namespace": serving.namespace}},
            {"name": "down", "context": {"cluster": "down"}},
        ]
        first, empty = tmp_path / "first", tmp_path / "empty"
        first.write_text(json.dumps({"current-context": "team", "contexts": contexts, "clusters": [down]}))
        empty.touch()
        files = [empty, first, serving.cluster.kubeconfig]

        assert "qwen" in status(kubeconfig=files).stdout
        assert "no ToolServing in namespace default" in status("--context=sandbox", kubeconfig=files).stderr
        assert "namespace default" in status("--kubeconfig", str(files[2]), kubeconfig=files).stderr
        assert "It has: team, down, sandbox" in status("--context", "typo", kubeconfig=files).stderr
        unreachable = status("--context", "down", kubeconfig=files)
        assert unreachable.exit_code == 1
        assert "Cannot reach the API server" in unreachable.stderr


def test_a_user_without_the_right_is_told_which_one_is_missing(serving):
    serving.kubectl("create", "serviceaccount", "nobody")
    result = serving.run(
        "retry", "qwen", "--kubeconfig", str(serving.cluster.kubeconfig_for(serving.namespace, "nobody"))
    )
    assert result.exit_code == 1
    assert 'cannot get resource "toolservings"' in result.stderr


def test_kubectl_runs_the_plugin_and_completes_through_it(serving):
    def kubectl(*args):
        env = os.environ | serving.env | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.run([tool("kubectl"), *args], env=env, capture_output=True, text=True, check=True).stdout

    def completions(*typed):
        return [line.partition("\t")[0] for line in kubectl("__complete", "toolserving", *typed).splitlines()]

    serving.reports(READY)
    assert "vLLM 0.31.0 is serving." in kubectl("toolserving", "-n", serving.namespace, "status", "qwen")
    assert completions("ro") == ["rollback", ":4"]
    assert completions("status", "-n", serving.namespace, "") == ["qwen", ":4"]
    assert completions("rollback", "qwen", "-n", serving.namespace, "--to", "0.") == ["0.30.0", "0.29.0", ":4"]
    assert completions("--context", "") == ["sandbox", ":4"]
    assert completions("import", "") == [":0"]
