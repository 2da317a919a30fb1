"""`toolserving top`."""

from collections.abc import Iterator
from datetime import UTC, datetime

import click

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Revision
from toolserving.cli._cluster import Cluster, Serving
from toolserving.cli._options import everywhere_option, json_option, kubectl_options, name_argument
from toolserving.cli._overview import check_scope, echo_none, listing
from toolserving.cli._terminal import echo_json, plain, span, table
from toolserving.judge.text import percent
from toolserving.pod.live.metrics import CALLS, EXCUSED, FAULTS, PAIRS, REPLIES, SHADOW_FAULTS, SKIPPED
from toolserving.rollout.adapters import names_of
from toolserving.rollout.live.adapters import adapter_figures
from toolserving.rollout.live.counts import Counts, added, by, total
from toolserving.rollout.live.record import Record, from_config_map, pod_of
from toolserving.workloads.meta import label_of

_FIGURES = ("CALLS", "ACCURACY", "FAULTS")


@click.command("top")
@name_argument(required=False)
@everywhere_option
@json_option
@kubectl_options
def command(cluster: Cluster, name: str | None, everywhere: bool, as_json: bool) -> None:
    """Show the calls, schema accuracy and faults of real traffic, by revision, adapter, pod and tool, the worst first.

    With no NAME, show each ToolServing's stable revision.
    """
    check_scope(name, everywhere)
    if name:
        serving = cluster.serving(name)
        revisions = list(_revisions(cluster, serving))
        if as_json:
            echo_json(serving.identity | {"revisions": revisions})
        else:
            click.echo(_text(serving, revisions), err=not revisions)
    elif (servings := cluster.servings(everywhere)) and not as_json:
        click.echo(listing(servings, everywhere, ("REVISION", *_FIGURES), _overview_row))
    elif as_json:
        echo_json({"items": [serving.identity | _overview(serving) for serving in servings]})
    else:
        echo_none(cluster, everywhere)


def _overview(serving: Serving) -> Json:
    stable = serving.status.stable
    return {"revision": stable.revision} | (stable.live.as_json() if stable.live else {}) if stable else {}


def _overview_row(serving: Serving) -> list[str]:
    found = _overview(serving)
    return [found.get("revision", "-"), *_cells(found)]


def _revisions(cluster: Cluster, serving: Serving) -> Iterator[Json]:
    """Those that have served a real request."""
    selector = f"{names.NAME}={serving.name},{names.ROLE}=live"
    listed = cluster.connection.items(cluster.path("/api/v1", "configmaps"), labelSelector=selector)
    records = {label_of(body, names.REVISION): from_config_map(body) for body in listed}
    status = serving.status
    roles: list[tuple[str, Revision | None]] = [("stable", status.stable), ("candidate", status.candidate)]
    roles += [*(("previous", one) for one in status.previous), *(("held", one) for one in status.quarantine)]
    for role, revision in roles:
        if revision and (record := records.pop(revision.revision, None)):
            about = {"revision": revision.revision, "role": "held" if revision.hold else role}
            yield about | _gathered(record, names_of(revision))


def _gathered(record: Record, adapters: list[str]) -> Json:
    counts, pods = record.counts, {pod_of(engine) for engine in record.running}
    of_pod = {pod: added(one for engine, one in record.running.items() if pod_of(engine) == pod) for pod in pods}
    tools = {tool for (tool,) in by(counts, CALLS, "tool") + by(counts, FAULTS, "tool")}
    of_adapters = [{"adapter": name} | its.as_json() for name, its in adapter_figures(counts, adapters).items()]
    return record.summary.as_json() | {
        "updated": record.at.isoformat(),
        "excused": _named(by(counts, EXCUSED, "cause")),
        "skipped": _named(by(counts, SKIPPED, "cause")),
        "adapters": _worst_first(of_adapters),
        "pods": _worst_first([{"pod": pod} | _of_pod(of_pod[pod]) for pod in sorted(pods)]),
        "tools": _worst_first([{"tool": tool} | _of_tool(counts, tool) for tool in sorted(tools)]),
        "shadow": {
            "copies": total(counts, PAIRS),
            "faults": _named(by(counts, SHADOW_FAULTS, "kind")),
            "tools": _named(by(counts, SHADOW_FAULTS, "tool")),
        },
    }


def _of_pod(counts: Counts) -> Json:
    replies = by(counts, REPLIES, "calls")
    return _figures(replies["valid",], replies["invalid",], by(counts, FAULTS, "kind"))


def _of_tool(counts: Counts, tool: str) -> Json:
    calls = by(counts, CALLS, "valid", tool=tool)
    return _figures(calls["true",], calls["false",], by(counts, FAULTS, "kind", tool=tool))


def _figures(valid: int, invalid: int, faults: Counts) -> Json:
    accuracy = {"schemaAccuracy": round(valid / (valid + invalid), 6)} if valid + invalid else {}
    return {"calls": valid + invalid, **accuracy, "faults": _named(faults)}


def _named(counts: Counts) -> dict[str, int]:
    return {name: count for (name,), count in counts.most_common()}


def _worst_first(rows: list[Json]) -> list[Json]:
    return sorted(rows, key=lambda row: (-sum(row["faults"].values()), -row["calls"]))


def _text(serving: Serving, revisions: list[Json]) -> str:
    status, now = serving.status, datetime.now(UTC)
    notes = [warning for warning in status.warnings if warning.startswith("Real traffic")]
    notes += [status.stable.finding.message] if status.stable and status.stable.finding else []
    if not revisions:
        is_off = not serving.spec.get("live", {}).get("enabled", True)
        why = "live.enabled is false." if is_off else "Only requests that offer tools are counted."
        return plain(" ".join([f"No real call to {serving.name} has been counted.", *(notes or [why])]))
    rows: list[tuple[str, ...]] = [("REVISION", "ROLE", *_FIGURES, "EXCUSED", "SKIPPED", "UPDATED")]
    for one in revisions:
        age = span((now - datetime.fromisoformat(one["updated"])).total_seconds())
        apart = _listed(one["excused"]), _listed(one["skipped"])
        rows.append((one["revision"], one["role"], *_cells(one), *apart, f"{age} ago"))
    blocks = [table(rows)]
    for part in "adapter", "pod", "tool":
        found = _worst_first([row | {"revision": one["revision"]} for one in revisions for row in one[f"{part}s"]])
        lines = [(row[part], row["revision"], *_cells(row)) for row in found]
        blocks += [table([(part.upper(), "REVISION", *_FIGURES), *lines])] if lines else []
    shadows = [(one["revision"], one["shadow"]) for one in revisions if one["shadow"]["copies"]]
    lines = [(name, str(its["copies"]), _listed(its["faults"]), _listed(its["tools"])) for name, its in shadows]
    blocks += [table([("SHADOW OF", "COPIES", "FAULTS", "TOOLS"), *lines])] if lines else []
    return "\n\n".join([*blocks, *map(plain, notes)])


def _cells(row: Json) -> list[str]:
    accuracy = percent(row["schemaAccuracy"]) if "schemaAccuracy" in row else "-"
    return [str(row.get("calls", "-")), accuracy, _listed(row.get("faults", {}))]


def _listed(counts: dict[str, int]) -> str:
    return ",".join(f"{name}={count}" for name, count in sorted(counts.items(), key=lambda one: -one[1])) or "-"
