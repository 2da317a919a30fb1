"""Kills the operator after each of its writes, under traffic: in a rejection, a promotion and a rollback, in a
shadow and a canary, in a rollback on live accuracy, and while it recovers from a lost status and from a restore.

    make chaos

The last line gives the crash points, the failed requests and the answers from unverified pods. Exits 1 unless the last
two are 0, the replicas stayed within their limits, each recovery was whole, and a failover and a warm rollback were in
time.
"""

import collections
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from sandbox import bundle
from sandbox.cluster import Cluster
from sandbox.registry import Registry
from sandbox.simulator.traffic import Load, calling
from sandbox.story.operator import Operator
from sandbox.story.serving import Serving, simulating
from sandbox.story.stage import Stage
from sandbox.story.witness import Witness

LAST_WORDS = "killed after "
PARTS = ("rollouts", "recovery", "canary", "live", "timing")
SLOW = "token-delay=0.002"


def mortal_operator() -> None:
    """The operator as it is, but for a SIGKILL as soon as the API server has taken a write that changed something.

    It is restarted as a kubelet would, under one name. Each life is a fork, which spares it the imports.
    """
    import toolserving.controller.main  # noqa: F401
    from toolserving.cli import main
    from toolserving.controller.client import Client

    def fatal(verb: str) -> None:
        write = getattr(Client, verb)

        async def write_and_die(self: Client, body: dict[str, Any], *args: Any, **options: Any) -> Any:
            result = await write(self, body, *args, **options)
            unchanged = (
                verb == "update" and result["metadata"]["resourceVersion"] == body["metadata"]["resourceVersion"]
            )
            if body["kind"] != "Lease" and not unchanged:
                print(f"{LAST_WORDS}{verb} {body['kind']}", flush=True)
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        setattr(Client, verb, write_and_die)

    for verb in ("create", "update", "delete"):
        fatal(verb)
    while life := os.fork():
        os.waitpid(life, 0)
    main()


@contextmanager
def dying_again_and_again(cluster: Cluster) -> Iterator[Callable[[], list[str]]]:
    """The function gives each write that it has died after so far."""
    operator = Operator(cluster, env={"POD_NAME": "chaos"}, module="benchmarks.chaos")

    def deaths() -> list[str]:
        lines = operator.log.read_text().splitlines()
        return [line.removeprefix(LAST_WORDS) for line in lines if line.startswith(LAST_WORDS)]

    try:
        yield deaths
    finally:
        operator.kill()


def failover_seconds(cluster: Cluster, stage: Stage) -> float:
    """From the SIGKILL of a leader that has just renewed its Lease, to a standby's leading."""
    leader = Operator(cluster, env={"POD_NAME": "chaos"})
    stage.wait_for("a leader", lambda: leader.leads)
    standby = Operator(cluster)
    stage.wait_for("a standby", lambda: standby.get("/readyz")[0] == 200)
    lease = stage.get("Lease", bundle.NAMESPACE, bundle.NAME)
    stage.wait_for("a renewal", lambda: stage.get("Lease", bundle.NAMESPACE, bundle.NAME) != lease)
    leader.kill()
    began = time.monotonic()
    stage.wait_for("the standby to lead", lambda: standby.leads)
    standby.kill()
    return time.monotonic() - began


def warm_rollback_seconds(cluster: Cluster, stage: Stage) -> float:
    """From the request to the Service's selecting the previous revision alone."""
    cluster.kubectl("delete", "lease", bundle.NAME, f"--namespace={bundle.NAMESPACE}")
    operator = Operator(cluster)
    serving = Serving.simulated(stage, "default", "warm", {})
    serving.wait_until("Ready")
    (before,) = serving.children("Service", "traffic")
    serving.change_engine("second")
    serving.wait_until("Ready")
    began = time.monotonic()
    serving.ask("rollback")
    stage.wait_for("the switch", lambda: serving.children("Service", "traffic")[0]["spec"] == before["spec"])
    operator.kill()
    return time.monotonic() - began


def tell(what: str, serving: Serving, deaths: Callable[[], list[str]], act: Callable[[], object], ending: str) -> None:
    before = len(deaths())
    act()
    serving.wait_until(ending)
    serving.wait_for("its end", lambda status: not status.outgoing and not serving.children("Job"))
    serving.wait_for("pods to go", lambda status: len(serving.pods()) == 2 + bool(status.warm))
    # The tidying up is done when only the status is written, whose live counts never rest under traffic.
    seen = None
    while seen != (seen := sum(write != "update ToolServing" for write in deaths())):
        time.sleep(8)
    counts = collections.Counter(deaths()[before:])
    click.echo(f"{what}: {counts.total()} crashes, after {', '.join(f'{n} {write}' for write, n in counts.items())}")


def abort_a_canary(serving: Serving) -> None:
    """At a step that has taken a replica from the stable revision."""
    canary = {"steps": [60], "calls": 1_000_000}
    serving.edit(rollout={"shadow": {"requests": 20}, "canary": canary}, engine=simulating("third", SLOW))
    serving.wait_for("its share", lambda status: status.sharing and status.sharing.percent == 67)
    serving.ask("abort")


def rolls_back_live(serving: Serving, deaths: Callable[[], list[str]]) -> bool:
    """With a client of its own, since some of these requests must fail."""
    good = serving.stable.revision
    broken = simulating("broken", SLOW, "break-own-tools")
    with calling(Load(serving.address, concurrency=4)):
        serving.wait_for("a live record", lambda _: serving.stable.live and serving.stable.live.calls >= 100)
        edit = partial(serving.edit, engine=broken, rollout={"shadow": None, "canary": None})
        tell("A rollback on live accuracy", serving, deaths, edit, "RolledBack")
    return serving.stable.revision == good


def memory_of(serving: Serving) -> dict[str, object]:
    """What a recovery must leave as it was."""
    status = serving.status
    return {
        "the stable revision": (serving.stable.revision, serving.stable.gate),
        "the previous revisions": [(earlier.revision, earlier.gate) for earlier in status.previous],
        "the first passes": status.first_passes,
        "the holds": [(held.revision, held.hold) for held in status.quarantine],
        "the engines": [(pod["metadata"]["uid"], pod["status"]["containerStatuses"]) for pod in serving.pods()],
        "the reports": [report["binaryData"] for report in serving.children("ConfigMap", "report")],
    }


def recovers(serving: Serving, deaths: Callable[[], list[str]], witness: Witness) -> bool:
    before, since = memory_of(serving), witness.mark()
    changed = set()
    for what, disaster in ("A lost status", serving.lose_status), ("A restore", serving.restore_in_place):
        tell(what, serving, deaths, disaster, "Ready")
        changed |= {part for part, value in memory_of(serving).items() if value != before[part]}
    gates = witness.gates_begun(since)
    click.echo(f"The recoveries ran {gates} gates, and changed {' and '.join(sorted(changed)) or 'nothing'}.")
    return not (changed or gates)


def survives(cluster: Cluster, stage: Stage, parts: tuple[str, ...]) -> tuple[bool, str]:
    """Whether all went well, and the line that sums it up."""
    witness, serving, recovered = Witness(stage, "default"), Serving(stage, "default", "kimi"), True
    rollout = {"drainTimeout": "3s", "keepPrevious": "1h"}
    spec = {"replicas": 2, "engine": simulating("first", SLOW), "rollout": rollout}
    with dying_again_and_again(cluster) as deaths:
        tell("The first revision", serving, deaths, partial(Serving.simulated, stage, "default", "kimi", spec), "Ready")
        since = witness.mark()
        with calling(Load(serving.address, concurrency=4)) as traffic:
            if "rollouts" in parts:
                lax = partial(serving.change_engine, "unverified", SLOW, "no-enforcement=0.09")
                tell("A rejection", serving, deaths, lax, "Rejected")
                tell("A promotion", serving, deaths, partial(serving.change_engine, "second", SLOW), "Ready")
            if "recovery" in parts:
                recovered = recovers(serving, deaths, witness)
            if "rollouts" in parts:
                tell("A rollback", serving, deaths, partial(serving.ask, "rollback"), "RolledBack")
            if "canary" in parts:
                tell("An aborted canary", serving, deaths, partial(abort_a_canary, serving), "Aborted")
                serving.edit(rollout={"canary": {"calls": 20}})
                tell("A shadow and a canary", serving, deaths, partial(serving.ask, "retry"), "Ready")
        rolled_back = "live" not in parts or rolls_back_live(serving, deaths)
    witness.stop()
    fewest, most = witness.fewest_serving(since), witness.most_engines()
    answers, failures = traffic.answers, len(traffic.failures)
    unverified = sum("/unverified/" in (answer.fingerprint or "") for answer in answers)
    click.echo(f"{len(answers)} requests. Never under {fewest} serving pods (floor 2) or over {most} (limit 3).")
    broken = failures or unverified or witness.unverified_but_selected() or fewest < 2 or most > 3
    summary = f"crash points: {len(deaths())}, failed requests: {failures}, unverified answers: {unverified}"
    return recovered and rolled_back and not broken, summary


def is_in_time(cluster: Cluster, stage: Stage) -> bool:
    failover = failover_seconds(cluster, stage)
    click.echo(f"A standby took over from a killed leader in {failover:.1f} s (target 20).")
    rollback = warm_rollback_seconds(cluster, stage)
    click.echo(f"A rollback to a warm revision took {rollback:.2f} s (target 2).")
    return failover < 20 and rollback < 2


@click.command(help=__doc__)
@click.option(
    "--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS, help="Run only this. Repeatable."
)
def main(parts: tuple[str, ...]) -> None:
    with (
        tempfile.TemporaryDirectory() as directory,
        Registry() as registry,
        Cluster(directory) as cluster,
    ):
        registry.push("simulator", "v0.31.0")
        cluster.install_operator(replicas=0)
        cluster.set_proxy_lag(0.5)
        stage = Stage(cluster.kubeconfig, f"{registry.host}/simulator", patience=300)
        survived, summary = survives(cluster, stage, parts) if set(parts) != {"timing"} else (True, "")
        in_time = "timing" not in parts or is_in_time(cluster, stage)
    click.echo(summary, nl=bool(summary))
    sys.exit(not (survived and in_time))


if __name__ == "__main__":
    mortal_operator() if sys.argv[1:2] == ["operator"] else main()
