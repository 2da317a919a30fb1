"""Runs the default gate on each faulty server, against a healthy baseline, and prints the docs' tables.

    python -m benchmarks.regressions [NAME…]

A fault counts as stopped only if the gate rejects it for its own cause. Exits 1 unless every healthy server passes,
every known fault is stopped, and so are 90% of the held-out ones.
"""

import base64
import functools
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import click

from benchmarks.regressions import held_out, known
from benchmarks.regressions.servers import Healthy, Kimi, Paced, Regression
from sandbox.vllm import server

HEALTHY = (Kimi, Paced, Healthy)
TARGETS = {known: 1.0, held_out: 0.9}
FLAGS = ["--served-model-name", "model", "--reasoning-parser", "qwen3", "--enable-prompt-tokens-details"]


@dataclass(frozen=True)
class Verdict:
    verdict: str
    reasons: list[str]
    """Of a rejection: its message, and that of each check that failed."""
    log: str
    """What the gate printed, which ends with its report."""


def gate(pipeline: type[Healthy], baseline: Verdict | None) -> Verdict:
    """`toolserving gate`, as the operator runs it by default."""
    env = {"SIMULATOR_PIPELINE": f"{pipeline.__module__}:{pipeline.__name__}", "SIMULATOR_FAULTS": ""}
    with (
        tempfile.TemporaryDirectory() as folder,
        server.start(args=FLAGS, env=env, program=[sys.executable, "-m", "sandbox.simulator"]) as engine,
    ):
        verdict_file, report_file = Path(folder, "verdict.json"), Path(folder, "baseline.json.gz")
        args = ["--base-url", engine.base_url, "--model", "model", "--verdict-file", str(verdict_file)]
        args += ["--has-reasoning-parser"]
        if baseline:
            report_file.write_bytes(base64.b64decode(baseline.log.split()[-1]))
            args += ["--baseline", str(report_file)]
        log = subprocess.run(
            [sys.executable, "-m", "toolserving", "gate", *args], capture_output=True, text=True
        ).stdout
        found = json.loads(verdict_file.read_bytes())
    verdict = Verdict(found["verdict"], found["failures"] and [found["message"], *found["failures"]], log)
    click.echo(f"{pipeline.__name__}{'' if baseline else ', with no baseline'}: {verdict.verdict}", err=True)
    for line in verdict.reasons[:1] or [found["message"], *found["warnings"]]:
        click.echo(f"    {line}", err=True)
    return verdict


@functools.cache
def first_gate(healthy: type[Healthy]) -> Verdict:
    return gate(healthy, None)


def baseline_of(regression: type[Regression]) -> type[Healthy]:
    return next(healthy for healthy in HEALTHY if issubclass(regression, healthy))


def regressions_in(module: ModuleType) -> list[type[Regression]]:
    classes = (each for each in vars(module).values() if isinstance(each, type))
    return [each for each in classes if issubclass(each, Regression) and each.__module__ == module.__name__]


def stopped_by(regression: type[Regression]) -> str | None:
    """The gate's words for this fault's cause, if every gate that must stop it does so."""
    baselines = [first_gate(baseline_of(regression)), *([None] if regression.alone else [])]
    verdicts = [gate(regression, baseline) for baseline in baselines]
    reasons = [next(filter(re.compile(regression.cause).search, each.reasons), None) for each in verdicts]
    return reasons[0] if all(reasons) else None


def _as_markdown(text: str) -> str:
    parts = text.replace("|", r"\|").split("`")
    parts[::2] = (re.sub(r"[<*\[]", r"\\\g<0>", prose) for prose in parts[::2])
    return "`".join(parts)


def row(regression: type[Regression], reason: str | None) -> str:
    repository, _, number = regression.source.partition("#")
    link = f"[{repository.partition('/')[2]} {number}](https://github.com/{repository}/issues/{number})"
    result = "**Not stopped.**" if reason is None else _as_markdown(reason)
    also = " A first gate stops it too." if reason and regression.alone else ""
    return f"| {link if number else 'ours'} | {regression.__doc__} | {result}{also} |"


@click.command()
@click.argument("names", nargs=-1)
def main(names: tuple[str, ...]) -> None:
    """Gate every faulty server, or those whose classes are NAMES."""
    everything = {each.__name__: each for module in TARGETS for each in regressions_in(module)}
    if unknown := set(names) - everything.keys():
        raise click.UsageError(f"No server is named {min(unknown)}. There are: {', '.join(everything)}.")
    chosen = [everything[name] for name in names or everything]
    healthy = {
        each: [first_gate(each), gate(each, first_gate(each))] for each in dict.fromkeys(map(baseline_of, chosen))
    }
    passing = sum(all(verdict.verdict == "pass" for verdict in verdicts) for verdicts in healthy.values())
    reasons = {regression: stopped_by(regression) for regression in chosen}

    met, summary = passing == len(healthy), [f"{passing} of {len(healthy)} healthy servers pass"]
    for module, target in TARGETS.items():
        if not (group := [each for each in regressions_in(module) if each in reasons]):
            continue
        click.echo("| report | the server's fault | what the gate says |\n| --- | --- | --- |")
        click.echo("".join(row(each, reasons[each]) + "\n" for each in group))
        stopped = sum(reasons[each] is not None for each in group)
        met &= stopped >= target * len(group)
        kind = module.__name__.rpartition(".")[2].replace("_", "-")
        summary.append(f"{stopped} of {len(group)} {kind} faults are stopped")
    click.echo("; ".join(summary) + ".")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
