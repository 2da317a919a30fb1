"""Measures the operator with many resources, on a real API server.

    python -m benchmarks.scale [RESOURCES...]        # default: 100 1000

No pod runs: this program writes what controllers and kubelets would. Exits 1 when a target is missed.
"""

import asyncio
import base64
import hashlib
import json
import os
import ssl
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from datetime import UTC, datetime

import aiohttp
import click
import psutil
from aiohttp import web

from sandbox.access import Access
from sandbox.cluster import Cluster
from sandbox.story.operator import Operator
from toolserving.api import names
from toolserving.api.base import Json
from toolserving.bench.run.tasks import for_each
from toolserving.controller import kinds
from toolserving.controller.cache import Key
from toolserving.rollout.observed import Observed, Site
from toolserving.rollout.plan import plan
from toolserving.workloads.network import NO_REVISION

WRITERS, VERDICTS_AT_ONCE, IDLE_SECONDS = 32, 4, 60
REPORT = os.urandom(15_000)
SPEC = {
    "model": {"name": "moonshotai/Kimi-K2.6", "revision": "a" * 40},
    "engine": {"version": "0.31.0", "digest": f"sha256:{'b' * 64}", "gpus": 8},
}


class Api:
    def __init__(self, http: aiohttp.ClientSession) -> None:
        self.http, self.writes = http, 0

    async def send(self, method: str, path: str, body: Json) -> Json:
        self.writes += 1
        async with self.http.request(method, path, json=body) as response:
            if response.status >= 300:
                raise click.ClickException(f"{method} {path}: {await response.text()}")
            return await response.json()

    async def create(self, body: Json) -> Json:
        return await self.send("POST", kinds.path(body["kind"], body["metadata"].get("namespace")), body)

    async def set_status(self, body: Json, status: Json) -> None:
        path = kinds.path(body["kind"], body["metadata"].get("namespace"), body["metadata"]["name"])
        await self.send("PUT", f"{path}/status", body | {"status": status})

    async def watch(self, kind: str, selector: str, seen: Callable[[Key, Json], None]) -> None:
        query = {"watch": "true", "resourceVersion": "0", "labelSelector": selector, "timeoutSeconds": "86400"}
        async with self.http.get(kinds.path(kind, None), params=query) as response:
            async for line in response.content:
                body = json.loads(line)["object"]
                seen((body["metadata"]["namespace"], body["metadata"]["labels"][names.NAME]), body)


async def for_all(keys: Iterable[Key], at_once: int, work: Callable[[Key], Awaitable[object]]) -> float:
    began = time.monotonic()
    await for_each(keys, work, at_once)
    return time.monotonic() - began


def resource(key: Key, replicas: int = 1) -> Json:
    metadata = {"namespace": key[0], "name": key[1]}
    spec = SPEC | {"replicas": replicas}
    return {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": metadata, "spec": spec}


class NothingExists(dict[object, None]):
    def __contains__(self, question: object) -> bool:
        return True

    def __missing__(self, question: object) -> None:
        return None


def bare_writes(count: int, per_namespace: int) -> float:
    """What the API server takes for the same writes, worked out beforehand and with no operator."""

    async def measure(cluster: Cluster) -> float:
        async with AsyncExitStack() as stack:
            api, keys = await prepare(stack, cluster, count, per_namespace)
            planned = {}
            for key in keys:
                body = resource(key)
                body["metadata"] |= {"uid": "UID", "generation": 1}
                decided = plan(Observed(body, [], datetime.now(UTC), Site("gate"), NothingExists()))
                planned[key] = json.dumps([decided.status, [write.body for write in decided.writes]])

            async def write(key: Key) -> None:
                made = await api.create(resource(key))
                status, children = json.loads(planned[key].replace('"UID"', f'"{made["metadata"]["uid"]}"'))
                await api.set_status(made, status)
                event = {"kind": "Event", "metadata": made["metadata"] | {"resourceVersion": ""}, "reason": "Started"}
                for child in [*children, event | {"involvedObject": {"namespace": key[0]}}]:
                    await api.create(child)

            api.writes = 0
            seconds = await for_all(keys, WRITERS, write)
            click.echo(f"{api.writes:,} bare writes took {seconds:.1f} s.", err=True)
            return seconds

    with tempfile.TemporaryDirectory() as directory, Cluster(directory, controllers=False) as cluster:
        return asyncio.run(measure(cluster))


async def prepare(stack: AsyncExitStack, cluster: Cluster, count: int, per_namespace: int) -> tuple[Api, list[Key]]:
    cluster.install_operator(replicas=0)
    access = Access.read(cluster.kubeconfig)
    connector, patient = aiohttp.TCPConnector(ssl=access.tls()), aiohttp.ClientTimeout()
    http = aiohttp.ClientSession(access.server, headers=access.headers, connector=connector, timeout=patient)
    api = Api(await stack.enter_async_context(http))
    keys = [(f"team-{number // per_namespace}", f"model-{number}") for number in range(count)]
    for namespace in {namespace for namespace, _ in keys}:
        await api.create({"kind": "Namespace", "metadata": {"name": namespace}})
        await api.create({"kind": "ServiceAccount", "metadata": {"name": "default", "namespace": namespace}})
    return api, keys


async def serve_logs(stack: AsyncExitStack, cluster: Cluster, api: Api) -> None:
    """A node whose every container has logged one report."""

    async def log(_: web.Request) -> web.Response:
        return web.Response(text=f"toolserving-report: {base64.b64encode(REPORT).decode()}\n")

    app, tls = web.Application(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    app.router.add_get("/containerLogs/{pod:.*}", log)
    tls.load_cert_chain(cluster.directory / "pki" / "server.pem")
    runner = web.AppRunner(app)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": runner.addresses[0][1]}},
    }
    await api.create({"kind": "Node", "metadata": {"name": "node"}, "status": status})


async def make_pod(api: Api, owner: Json) -> Json:
    template, metadata = owner["spec"]["template"], owner["metadata"]
    owners = [
        {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": metadata["name"], "uid": metadata["uid"]}
    ]
    given = template["metadata"] | {
        "name": metadata["name"],
        "namespace": metadata["namespace"],
        "ownerReferences": owners,
    }
    return await api.create({"kind": "Pod", "metadata": given, "spec": template["spec"] | {"nodeName": "node"}})


async def with_operator(cluster: Cluster, count: int, per_namespace: int, replicas: int) -> Json:
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    found: dict[tuple[str, Key], asyncio.Future[Json]] = defaultdict(asyncio.Future)
    latencies = []

    def seen(key: Key, body: Json) -> None:
        is_empty = body["kind"] == "Service" and body["spec"]["selector"][names.REVISION] == NO_REVISION
        if not is_empty and not found[body["kind"], key].done():
            found[body["kind"], key].set_result(body)

    async def start_engine(key: Key) -> None:
        pod = await make_pod(api, await found["Deployment", key])
        await api.set_status(pod, {"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": now}]})
        await found["Job", key]

    async def pass_gate(key: Key) -> None:
        pod = await make_pod(api, await found["Job", key])
        verdict = {"format": 1, "verdict": "pass", "message": "", "reportSha256": hashlib.sha256(REPORT).hexdigest()}
        state = {"terminated": {"exitCode": 0, "finishedAt": now, "message": json.dumps(verdict)}}
        began = time.monotonic()
        await api.set_status(pod, {"phase": "Succeeded", "containerStatuses": [{"name": "gate", "state": state}]})
        await found["Service", key]
        latencies.append(time.monotonic() - began)

    async with AsyncExitStack() as stack:
        api, keys = await prepare(stack, cluster, count, per_namespace)
        await serve_logs(stack, cluster, api)
        for kind, role in (("Deployment", "engine"), ("Job", "gate"), ("Service", "traffic")):
            stack.callback(asyncio.create_task(api.watch(kind, f"{names.ROLE}={role}", seen)).cancel)
        operator = Operator(cluster)
        stack.callback(operator.kill)
        while not operator.leads:  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        process = psutil.Process(operator.pid)

        seconds = await for_all(keys, WRITERS, lambda key: api.create(resource(key, replicas)))
        seconds += await for_all(keys, 1, lambda key: found["Deployment", key])
        click.echo(f"All had a candidate after {seconds:.1f} s.", err=True)
        await for_all(keys, WRITERS, start_engine)
        await for_all(keys, VERDICTS_AT_ONCE, pass_gate)
        click.echo("All are promoted.", err=True)

        await asyncio.sleep(5)
        before, cpu = writes_of(operator), sum(process.cpu_times()[:2])
        await asyncio.sleep(IDLE_SECONDS)
        idle = (sum(process.cpu_times()[:2]) - cpu) / IDLE_SECONDS
        return {
            "seconds": seconds,
            "writes": writes_of(operator) - before,
            "cpu": idle,
            "mib": peak_mib(operator.pid),
            "switch": statistics.quantiles(latencies, n=100, method="inclusive")[98],
        }


def writes_of(operator: Operator) -> float:
    lines = operator.get("/metrics")[1].splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("toolserving_operator_writes_total"))


def peak_mib(pid: int) -> float:
    with open(f"/proc/{pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024


@click.command(help=__doc__)
@click.argument("counts", metavar="[RESOURCES]...", type=click.IntRange(2), nargs=-1)
@click.option("--per-namespace", default=20, show_default=True)
@click.option("--replicas", default=1, show_default=True, help="With more, each switch waits for a list of pods.")
def main(counts: tuple[int, ...], per_namespace: int, replicas: int) -> None:
    missed = False
    for count in counts or (100, 1000):
        bare = bare_writes(count, per_namespace)
        with tempfile.TemporaryDirectory() as directory, Cluster(directory, controllers=False) as cluster:
            it = asyncio.run(with_operator(cluster, count, per_namespace, replicas))
        targets = {
            f"a candidate each in {it['seconds'] / bare:.2f} times the bare writes (2.5)": it["seconds"] <= 2.5 * bare,
            f"{it['mib']:.0f} MiB at the peak (200)": it["mib"] < 200,
            f"{it['writes']:.0f} writes when settled (0)": not it["writes"],
            f"{it['cpu']:.1%} of a core when settled (5%)": it["cpu"] < 0.05,
            f"{it['switch']:.2f} s from verdict to switch, 99th percentile (1 s)": it["switch"] < 1,
        }
        for target, met in targets.items():
            click.echo(f"{'met' if met else 'MISSED'}: {count:,} resources: {target}")
        missed |= not all(targets.values())
    sys.exit(missed)


if __name__ == "__main__":
    main()
