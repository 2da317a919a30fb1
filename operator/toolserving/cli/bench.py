"""`toolserving bench`: judge any OpenAI-compatible server's tool calls."""

from pathlib import Path
from typing import Any

import click

from toolserving.bench.cases.apis import required_apis, spread
from toolserving.bench.cases.suite import open_suite
from toolserving.bench.checks.terms import Terms
from toolserving.bench.report import plain
from toolserving.bench.report.summary import as_json, summary
from toolserving.bench.run.baselines import load_baseline
from toolserving.bench.run.plan import Plan
from toolserving.bench.run.results_file import ResultsFile
from toolserving.bench.run.runner import Runner
from toolserving.cli import BadInput
from toolserving.cli import _benchmark as shared

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("sources", metavar="[SUITE]...", nargs=-1)
@shared.server_options(concurrency=5)
@click.option("--output", type=_FILE, default="results.jsonl", help="One line a case, written as they come.")
@click.option("--summary", type=_FILE, default="summary.json", help="The verdict and the totals.")
@click.option("--incremental", is_flag=True, help="Keep the answers in --output, and send only what is missing.")
@click.option("--baseline", type=click.Path(path_type=Path), help="Results to compare with: ours, K2VV's or a gate's.")
@click.option("--model-changed", is_flag=True, help="The baseline is another model: only report unlike habits.")
@click.option("--probes", is_flag=True, help="Also check that schemas are enforced, and what reaches the model.")
@click.option("--early-stop", is_flag=True, help="Stop as soon as a floor is clearly missed.")
@click.option("--repair", type=click.IntRange(0, 100), default=0, help="Answer an invalid call so many times at most.")
@shared.api_option("Send the chat cases on this API, which must pass. Default: each case on its own.")
@click.option("--has-reasoning-parser", is_flag=True, help="Thoughts in a reply's content are a fault.")
@click.option("--performance", is_flag=True, help="Also time the server, against the baseline's timings.")
@shared.timing_options
@shared.skip_trait_option
@shared.threshold_options
@click.option("--json", "json_", is_flag=True, help="Print the summary as JSON.")
@click.option("--use_raw_completions", "--use-raw-completions", "raw", is_flag=True, hidden=True)
@click.option("--tokenizer-model", hidden=True, expose_value=False)
def command(sources: tuple[str, ...], **options: Any) -> None:
    """Judge a server's tool calls.

    A SUITE is a file, a folder, `builtin:default` (the default) or `https://…#sha256=HEX`.

    Exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive.
    """
    if options["raw"]:
        raise BadInput("--use_raw_completions bypasses the server's tool parser, which is the part under test")
    inputs = [*map(Path, sources), *filter(None, [options["baseline"]])]
    shared.check_writable(options["output"], "--output", inputs)
    shared.check_writable(options["summary"], "--summary", [*inputs, options["output"]])

    with shared.bad_input():
        server, sampling = shared.server_of(options), shared.sampling_of(options)
        given = {name: options[name] for name in ("concurrency", "probes", "early_stop", "repair", "skip_traits")}
        timing = shared.conditions_of(options) if options["performance"] else None
        plan = Plan(server, sampling, **given, prompt_probes=options["probes"], timing=timing)
        with (
            open_suite(*sources or ["builtin:default"]) as written,
            spread(written, options["apis"] or ["chat"], sample_others=False) as suite,
        ):
            baseline, warnings = (
                load_baseline(options["baseline"], suite, sampling) if options["baseline"] else (None, [])
            )
            terms = Terms(
                shared.thresholds_of(options),
                baseline,
                model_changed=options["model_changed"],
                apis=required_apis(written, options["apis"], as_written=True),
                has_reasoning_parser=options["has_reasoning_parser"],
            )
            results = ResultsFile(options["output"])
            kept = (
                results.resume(suite, sampling, server.model, repairs=plan.repair > 0) if options["incremental"] else {}
            )
            if results.set_aside:
                warnings.append(f"Answers to other requests than this run's were moved to {results.set_aside}.")
            with shared.progress("Progress", len(suite)) as progress:
                report = Runner(suite, plan, terms, results, kept, progress).run(warnings)
        options["summary"].write_text(as_json(summary(report)), encoding="utf-8")

    click.echo(as_json(summary(report)) if options["json_"] else plain.render(report), nl=False)
    if report.outcomes and not report.run.is_whole:
        click.echo("\nTo send only the cases that are missing, run again with --incremental.", err=True)
    raise SystemExit(shared.EXIT_CODES[report.run.assessment.verdict])
