"""One resource's status, for people: the verdict first, then each revision, then what can be done about it."""

from collections.abc import Iterator
from datetime import datetime
from typing import get_args

import click

from toolserving.api.names import Verb, request_annotation
from toolserving.api.status import Adapter, GateRecord, Live, Revision
from toolserving.cli._cluster import Cluster, Serving
from toolserving.cli._terminal import plain, span, table
from toolserving.engine import defects
from toolserving.judge.text import counted, percent
from toolserving.verdict import ADAPTER_CHECK

Row = tuple[str, str]

_TROUBLES = {("Stalled", "True"): "Stalled", ("Available", "False"): "Unavailable", ("Verified", "False"): "Unverified"}


def holds(serving: Serving, condition: str) -> bool:
    found = serving.status.condition(condition)
    return serving.is_current and found is not None and found.status == "True"


def headline(serving: Serving) -> str:
    if serving.status.observed_generation < 0:
        return "No operator has seen this resource yet. Is one running, and does it watch this namespace?"
    if not serving.is_current:
        return "The operator has not seen the latest edit yet."
    ready = serving.status.condition("Ready")
    return ready.message if ready else ""


def check_of(failure: str) -> str:
    """The name of the check, from its line in a gate's failures."""
    return failure.partition(": ")[0]


def replicas(serving: Serving) -> str:
    return f"{serving.status.ready_replicas}/{serving.spec['replicas']}"


def summary(serving: Serving, cluster: Cluster, now: datetime) -> str:
    status = serving.status
    colour = "green" if holds(serving, "Ready") else "red" if holds(serving, "Stalled") else "yellow"
    title = f"{serving.namespace}/{serving.name}: {click.style(status.phase or 'Pending', fg=colour, bold=True)}"
    blocks = [
        list(_service(serving, now)),
        list(_revision("Stable", status.stable, now)) if status.stable else [],
        list(_revision("Candidate", status.candidate, now)) if status.candidate else [],
        list(_others(serving, now)),
        [("Next", cluster.command_line("toolserving", verb, serving.name)) for verb in _next_steps(serving)],
    ]
    rows = [row for block in blocks if block for row in (("", ""), *block)]
    return f"{title}\n{plain(headline(serving))}\n{table(rows)}"


def _service(serving: Serving, now: datetime) -> Iterator[Row]:
    status = serving.status
    yield "Replicas", f"{replicas(serving)} ready" + (f" at {status.url}" if status.url else "")
    if status.conditions:
        yield "Conditions", ", ".join(f"{found.type}={found.status}" for found in status.conditions)
    for found in status.conditions:
        if (trouble := _TROUBLES.get((found.type, found.status))) and found.message not in ("", headline(serving)):
            yield trouble, found.message
    if downtime := status.downtime:
        if downtime.until:
            length = span((downtime.until - downtime.since).total_seconds())
            yield "Downtime", f"{length}, which ended {_since(downtime.until, now)} ago"
        else:
            yield "Downtime", f"no replica has been ready for {_since(downtime.since, now)}"
    yield from (("Warning", warning) for warning in status.warnings)


def _revision(title: str, revision: Revision, now: datetime) -> Iterator[Row]:
    marks = {"automatic upgrade": revision.automatic, "restored": revision.restored, "approved": revision.approved}
    marked = "".join(f", {mark}" for mark, applies in marks.items() if applies)
    yield title, f"{revision.revision}: vLLM {revision.version}, for {_since(revision.since, now)}{marked}"
    if revision.change:
        yield "Change", revision.change
    yield "Image", revision.image
    yield "Model", revision.model + (f" at {revision.model_revision}" if revision.model_revision else "")
    yield from (("Adapter", _adapter(adapter, revision)) for adapter in revision.adapters or [])
    settings = revision.settings
    chosen = {
        "parser": settings.parser,
        "reasoning parser": settings.reasoning_parser,
        "tokenizer mode": settings.tokenizer_mode,
        "strict level": settings.strict_level,
        "adapts": " + ".join(settings.adapt or ()),
        "preset": settings.preset,
    }
    yield "Tool calls", ", ".join(f"{setting} {value}" for setting, value in chosen.items() if value)
    yield from (("Known", defect) for defect in defects.described(settings.known_defects))
    if revision.forced:
        yield "Forced", revision.forced
    if revision.gate:
        yield from _run("Gate", revision.gate, now)
    if revision.verification:
        yield from _run("Last check", revision.verification, now)
    for name, trial in (("Shadow", revision.shadow), ("Canary", revision.canary)):
        if trial and trial.outcome:
            yield name, f"{trial.outcome}. {trial.message}"
    if revision.live and (revision.live.calls or revision.live.faults):
        yield "Live", _live(revision.live)
    if revision.inconclusive:
        yield from _run("Last run", revision.inconclusive, now)
    yield from (("Crash", f"{crash.replica} on {crash.node}: {crash.message}") for crash in revision.crashes or [])
    if revision.hold:
        yield "Held", f"{revision.hold.outcome} ({revision.hold.reason})"


def _live(live: Live) -> str:
    accuracy = "" if live.schema_accuracy is None else f"schema accuracy {percent(live.schema_accuracy)} of "
    return f"{accuracy}{counted(live.calls, 'call')}, {counted(sum(live.faults.values()), 'fault')}"


def _adapter(adapter: Adapter, revision: Revision) -> str:
    words = [f"{adapter.name}: {adapter.model}" + (f" at {adapter.model_revision}" if adapter.model_revision else "")]
    record, check = revision.verification or revision.gate, ADAPTER_CHECK + adapter.name
    if record and check in map(check_of, record.failures):
        words.append("failed the gate")
    elif record and record.verdict != "inconclusive" and check in record.scores:
        words.append(f"gate {percent(record.scores[check])}")
    live = (revision.live.adapters or {}).get(adapter.name) if revision.live else None
    if live and live.schema_accuracy is not None:
        words.append(f"live {percent(live.schema_accuracy)} of {counted(live.calls, 'call')}")
    if live and live.faults:
        words.append(counted(sum(live.faults.values()), "fault"))
    return ", ".join(words)


def _run(title: str, record: GateRecord, now: datetime) -> Iterator[Row]:
    accuracy = record.schema_accuracy
    measured = "" if accuracy is None else f"schema accuracy {percent(accuracy)} of {counted(record.calls, 'call')}"
    verdict = f"{record.verdict} {_since(record.at, now)} ago"
    if record.verdict == "pass":
        yield title, verdict + (f": {measured}" if measured else "")
    else:
        # The accuracy comes last, for it is often not what decided.
        yield title, verdict + (f", by the check {check_of(record.failures[0])}" if record.failures else "")
        yield from (("", f"failed: {failure}") for failure in record.failures)
        yield from [] if record.failures else [("", record.message)]
        yield from [("", f"measured: {measured}")] if measured else []
    yield from (("", f"warning: {warning}") for warning in record.warnings)


def _others(serving: Serving, now: datetime) -> Iterator[Row]:
    status = serving.status
    if run := status.run:
        yield "Running", f"Job {run.job}, to test {run.revision}, was made {_since(run.since, now)} ago"
    for revision in status.previous:
        state = ", still taking traffic" if revision.revision in status.outgoing else ""
        if status.warm and status.warm.revision == revision.revision:
            state = f", warm for another {span((status.warm.until - now).total_seconds())}"
        yield "Previous", f"{revision.revision}: vLLM {revision.version}{state}"
    for revision in status.quarantine:
        if not status.candidate or revision.revision != status.candidate.revision:
            yield "Set aside", f"{revision.revision}: vLLM {revision.version}{_why_held(revision)}"
    if status.upgrade and status.upgrade.message:
        yield "Upgrades", status.upgrade.message
    for verb in get_args(Verb):
        value, answer = serving.annotations.get(request_annotation(verb)), status.requests.get(verb)
        if value and (answer is None or answer.value != value):
            yield "Unanswered", f"{verb} {value}"


def _why_held(revision: Revision) -> str:
    """Not the hold's message, which also tells what was serving at the time."""
    change = f" ({revision.change})" if revision.change else ""
    if not revision.hold:
        return change
    failures = [failure for run in (revision.verification, revision.gate) if run for failure in run.failures]
    causes = [*failures, *(crash.message for crash in reversed(revision.crashes or []))]
    return f"{change}. {revision.hold.outcome} ({revision.hold.reason})" + (f": {causes[0]}" if causes else "")


def _next_steps(serving: Serving) -> Iterator[str]:
    status = serving.status
    candidate = status.candidate
    latest = (candidate.inconclusive or candidate.gate) if candidate else status.stable and status.stable.verification
    waiting = status.phase == "AwaitingApproval"
    crashed = candidate and candidate.hold and candidate.hold.report
    if crashed or (latest and latest.report and (waiting or latest.verdict != "pass")):
        yield "report"
    reason = candidate.hold.reason if candidate and candidate.hold else None
    if reason in ("ShadowFailed", "CanaryFailed", "LiveRegression") or (status.stable and status.stable.finding):
        yield "top"
    if candidate and status.stable and (waiting or candidate.hold):
        yield "diff"
    if waiting or status.phase in ("Shadowing", "Canary"):
        yield from ("promote", "abort")
    elif candidate and candidate.hold:
        yield "retry"


def _since(at: datetime, now: datetime) -> str:
    return span((now - at).total_seconds())
