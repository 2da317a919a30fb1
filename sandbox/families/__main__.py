"""`python -m sandbox.families`: does each preset pass the default gate, if its model makes no mistake?"""

import re
from collections import Counter
from collections.abc import Iterator

import click

from sandbox.families import engine, trial
from sandbox.families.table import FAMILIES
from sandbox.objects import Json
from sandbox.tools import HOME
from sandbox.vllm.environment import VERSION, BuildError
from sandbox.vllm.server import StartError
from toolserving.api.names import NEWEST_SUITE
from toolserving.api.resource import InvalidSpec
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.report.model import Report
from toolserving.bench.suites import VERSIONS, builtin
from toolserving.engine import releases
from toolserving.engine.presets import families
from toolserving.judge.text import counted

NEWEST = next(reversed(releases.table()))
FOLDER = HOME / "families"


@click.command(context_settings={"show_default": True})
@click.option("--preset", "presets", multiple=True, type=click.Choice(list(families())), help="Default: all.")
@click.option("--version", "versions", multiple=True, default=[VERSION, NEWEST], help="A release of vLLM.")
@click.option("--adapt", metavar="NAME,...", help="Sets toolCalling.adapt. With '', nothing is adapted.")
@click.option("--suite", type=click.Choice(VERSIONS), default=NEWEST_SUITE, help="A built-in suite.")
@click.option("--cases", "pattern", metavar="REGEX", help="Run only the cases whose id holds a match.")
@click.argument("gate_args", nargs=-1)
def main(
    presets: tuple[str, ...],
    versions: tuple[str, ...],
    adapt: str | None,
    suite: str,
    pattern: str | None,
    gate_args: tuple[str, ...],
) -> None:
    """Gate a scripted model of each preset's family, behind real vLLM.

    GATE_ARGS, after --, are added to the gate's command. The exit status is 0 only if every preset passes.
    """
    tool_calling: Json = {} if adapt is None else {"adapt": [name for name in adapt.split(",") if name]}
    changes = {"toolCalling": tool_calling, "gate": {"suites": [{"builtin": suite}]}}
    cases = None if pattern is None else [line for line in builtin(suite) if re.search(pattern, line["id"])]
    if cases == []:
        raise click.BadParameter("no case's id holds a match", param_hint="--cases")
    presets, failed = presets or tuple(families()), set()
    for version in versions:
        with engine.release(version) as release:
            for preset in presets:
                verdict: str
                try:
                    with trial.candidate(release, FAMILIES[preset], FOLDER / version / preset, changes) as served:
                        report = served.gate(cases, gate_args)
                    verdict, lines = report.run.assessment.verdict, list(_lines(report, served))
                except (InvalidSpec, StartError) as error:
                    verdict, lines = "error", [str(error)]
                click.echo(f"{version:7} {preset:18} {verdict:5} " + "\n        ".join(lines))
                if verdict != "pass":
                    failed.add(preset)
    click.echo(f"Logs and reports are in {FOLDER}.")
    gate = "a changed gate" if cases or gate_args or suite != NEWEST_SUITE else "the default gate"
    click.echo(f"{len(presets) - len(failed)} of {len(presets)} presets pass {gate} on vLLM {' and '.join(versions)}.")
    raise SystemExit(1 if failed else 0)


def _lines(report: Report, served: trial.Candidate) -> Iterator[str]:
    script = served.script
    cases = [outcome for outcome in report.outcomes if not outcome.probe]
    required, optional = ([case for case in cases if case.optional == kind] for kind in (False, True))
    yield (
        f"{_right(required)} required cases right, {_right(optional)} optional ones; "
        f"{script.bad_calls['stopped']} of {script.bad_calls['tried']} bad calls stopped"
    )
    if skipped := report.run.skipped:
        yield "skipped: " + ", ".join(f"{count} {reason}" for reason, count in skipped.items())
    if wrong := Counter(case.name.partition("/")[2].rstrip("-0123456789") for case in cases if not case.is_right):
        yield "wrong: " + ", ".join(f"{count} {name}" for name, count in wrong.most_common())
    if refused := script.refused:
        yield f"the grammar refused {counted(len(refused), 'right answer')}, one after {refused[0][-100:]!r}"
    if served.known_defects:
        yield f"known defects: {', '.join(served.known_defects)}"
    if stand_ins := script.family.stand_ins:
        yield f"stand-ins: {', '.join(stand_ins)}"
    if report.run.assessment.verdict != "pass":
        yield report.message


def _right(cases: list[Outcome]) -> str:
    return f"{sum(case.is_right for case in cases)} of {len(cases)}"


if __name__ == "__main__":
    try:
        main()
    except (BuildError, StartError) as error:
        raise SystemExit(f"Error: {error}") from None
