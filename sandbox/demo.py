"""`make demo`: Granite serves an agent on real vLLM. The gate stops one harmful change, and real traffic another.

Nothing is staged. The demo exits 1 if anything turns out otherwise than it says.
"""

import json
import re
import signal
import sys
import textwrap
import time
from contextlib import suppress

import click
import yaml

from sandbox.cluster import Cluster, SandboxError
from sandbox.objects import Json
from sandbox.registry import Registry
from sandbox.simulator.traffic import Load, calling
from sandbox.story import agent, blind_spot, small_model
from sandbox.story.serving import Serving
from sandbox.story.stage import Stage
from sandbox.tools import HOME, KUBERNETES_VERSION, tool
from sandbox.vllm import environment
from toolserving.api.status import Status

HEARTBEAT = 15


class Narrator:
    def __init__(self) -> None:
        self.began = self._spoke = time.monotonic()
        self._last = ""

    def step(self, title: str) -> None:
        click.secho(f"\n{title}", bold=True)

    def say(self, text: str) -> None:
        self._spoke = time.monotonic()
        minutes, seconds = divmod(int(self._spoke - self.began), 60)
        click.echo(textwrap.fill(text, 116, initial_indent=f"{minutes:2}:{seconds:02}  ", subsequent_indent=" " * 7))

    def show(self, command: str, output: str) -> None:
        click.echo(textwrap.indent(f"{click.style(f'$ {command}', fg='cyan')}\n{output.rstrip()}", " " * 7))

    def follow(self, serving: Serving) -> Status:
        """Tells of each change until the rollout has ended."""

        def has_ended(status: Status) -> Status | None:
            ready, reconciling = status.condition("Ready"), status.condition("Reconciling")
            ended = reconciling and reconciling.status == "False"
            if ready and (news := f"{status.phase}: {ready.message}") != self._last:
                self._last = news
                self.say(news)
            elif time.monotonic() > self._spoke + HEARTBEAT:
                self.say(f"... {_progress(serving, status)}")
            time.sleep(0.4)
            return status if ended else None

        return serving.wait_for("the rollout to end", has_ended)


def _progress(serving: Serving, status: Status) -> str:
    if not status.run:
        return "vLLM is loading"
    with suppress(RuntimeError):
        if lines := re.findall(r"^Candidate: (.*)", serving.kubectl("logs", f"job/{status.run.job}"), re.MULTILINE):
            return str(lines[-1])
    return "the gate is sending its probes"


def expect(claim: object, otherwise: str) -> None:
    if not claim:
        raise click.ClickException(f"{otherwise} Logs are in {HOME / 'demo' / 'logs'}.")


def first_revision(narrator: Narrator, stage: Stage, image: str) -> Serving:
    narrator.step("2. Apply a ToolServing. Its pod gets no traffic until a benchmark Job has passed it.")
    *config_maps, resource = blind_spot.objects(image, "default")
    stage.apply(*config_maps)
    narrator.say(
        f"A CPU is slow and this model is tiny, so the suite is {len(blind_spot.CASES)} cases of the built-in one, "
        "with lowered floors."
    )
    text = yaml.safe_dump(resource, sort_keys=False, default_flow_style=None, width=100)
    narrator.show("kubectl apply -f -", text + stage.kubectl("apply", "--filename=-", input=text))
    serving = Serving(stage, "default", small_model.NAME)
    expect(narrator.follow(serving).phase == "Ready", "The first revision was not promoted.")
    gate = serving.stable.gate
    assert gate
    narrator.say(f"vLLM loaded in {serving.stable.start_seconds} s, and the gate took {gate.seconds} s. {gate.message}")
    narrator.show("kubectl get toolservings", serving.kubectl("get", "toolservings"))
    return serving


def an_agent(narrator: Narrator, serving: Serving) -> None:
    narrator.step("3. An agent written with pydantic-ai works through the Service, on each of the three APIs.")
    narrator.say(f"User: {agent.TASKS[0]}")
    tasks = agent.work(serving.address, environment.MODEL, times=2)
    expect(all(task.ticket for task in tasks), f"The agent failed: {tasks}.")
    narrator.say(f"Granite: {agent.TOOL}({tasks[0].ticket})")
    narrator.say(f"Granite: {tasks[0].answer}")
    calls = sum(task.calls for task in tasks)
    narrator.say(f"The agent did {len(tasks)} tasks, with {calls} calls. This is what the pod has counted:")
    serving.wait_for_live_calls(calls)
    narrator.show(f"kubectl toolserving top {serving.name}", serving.run("top").stdout)


def _patch(narrator: Narrator, serving: Serving, spec: Json) -> None:
    patch = json.dumps({"spec": spec})
    patched = serving.kubectl("patch", "toolserving", serving.name, "--type=merge", f"--patch={patch}")
    narrator.show(f"kubectl patch toolserving {serving.name} --type=merge --patch='{patch}'", patched)


def rejection(narrator: Narrator, serving: Serving) -> None:
    narrator.step("4. Lose enforcement, as an upgrade of vLLM once did silently. A client keeps calling meanwhile.")
    good = serving.stable.revision
    with calling(Load(serving.address, concurrency=1, pause=3)) as traffic:
        _patch(narrator, serving, {"toolCalling": {"strictLevel": "auto"}})
        status = narrator.follow(serving)
    expect(status.phase == "Rejected" and status.candidate, "The change was not rejected.")
    report = serving.run("report").stdout
    narrator.show(f"kubectl toolserving report {serving.name} | head -25", _head(report, 25))
    expect("a string in place of an object" in " ".join(report.split()), "It was rejected for another cause.")
    narrator.say(
        "The cause: with no grammar to hold it, Granite 350M mostly writes a call's arguments as a string that holds "
        "JSON, and the hermes parser passes that on. This is one small model's habit under one parser. It shows that "
        "the gate sees such a drop, and says nothing of how far a large model would drop."
    )
    others = sum(answer.fingerprint not in (good, None) for answer in traffic.answers)
    narrator.say(
        f"The client made {len(traffic.answers)} calls: {len(traffic.failures)} failed, "
        f"{others} answered by the rejected revision. Revision {serving.stable.revision} is still serving."
    )
    expect(not traffic.failures and traffic.fingerprints == {good}, "The client noticed the change.")


def rollback(narrator: Narrator, serving: Serving) -> None:
    narrator.step("5. Cap the length of replies. The suite's calls fit under the cap, and the agent's do not.")
    good = serving.stable.revision
    _patch(narrator, serving, {"toolCalling": {"strictLevel": None}, "engine": blind_spot.change()})
    expect(narrator.follow(serving).phase == "Ready", "The change did not pass its gate.")

    narrator.step("6. The agent goes back to work. From here on, nobody gives a command.")
    with agent.working(serving.address, environment.MODEL) as tasks:
        serving.wait_until("RolledBack")
        narrator.say(f"RolledBack: {serving.message}")
    held = serving.status.candidate
    expect(held and held.hold and held.hold.reason == "LiveRegression", "It was rolled back for another cause.")
    narrator.show(f"kubectl toolserving top {serving.name}", serving.run("top").stdout)
    serving.wait_for_pods(1)
    after = agent.work(serving.address, environment.MODEL)
    expect(serving.stable.revision == good and all(task.ticket for task in after), "The agent still fails.")
    narrator.say(
        f"The agent lost {sum(not task.ticket for task in tasks)} tasks, and did all {len(after)} since the rollback. "
        "With rollout.shadow, it would have lost none."
    )


def _head(text: str, lines: int) -> str:
    return "\n".join(text.splitlines()[:lines])


@click.command(help=__doc__)
def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    narrator = Narrator()
    try:
        narrator.step("0. Download Kubernetes, vLLM and the model. This happens once.")
        for program in ("etcd", "kube-apiserver", "kubectl", "crane"):
            tool(program)
        environment.download_model()

        narrator.began = time.monotonic()
        narrator.step(f"1. Start Kubernetes {KUBERNETES_VERSION}, an image registry and the operator, on loopback.")
        with Registry() as registry, Cluster(HOME / "demo", nodes={"node": 2}) as cluster:
            registry.push("vllm/vllm-openai", f"v{environment.VERSION}")
            cluster.install_operator(replicas=1)
            narrator.say("The node offers two make-believe GPUs. Its pods are local processes, and run on the CPU.")
            stage = Stage(cluster.kubeconfig, "", patience=900)
            serving = first_revision(narrator, stage, f"{registry.host}/vllm/vllm-openai")
            an_agent(narrator, serving)
            rejection(narrator, serving)
            rollback(narrator, serving)
    except (SandboxError, environment.BuildError, TimeoutError) as error:
        raise click.ClickException(str(error)) from None
    narrator.say("Everything has been stopped. For a cluster to try things on: make cluster")


if __name__ == "__main__":
    main(prog_name="make demo")
