"""`toolserving compare`: runs side by side."""

from pathlib import Path

import click

from toolserving.bench.checks.comparisons import chance
from toolserving.bench.report import markdown, plain
from toolserving.bench.report.comparison import SIGNIFICANCE, Cell, Table, compare
from toolserving.bench.report.summary import as_json
from toolserving.bench.run.records import read_report
from toolserving.cli._benchmark import bad_input
from toolserving.judge.text import counted, percent, printable


@click.command()
@click.argument("results", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text", show_default=True)
def command(results: tuple[Path, ...], form: str) -> None:
    """Set runs side by side, and test each against the first.

    RESULTS are two or more files: ours, K2VV's, or reports that gates stored.
    """
    if len(results) < 2:
        raise click.UsageError("Give two or more results files.")
    stems = [path.name.removesuffix(".gz").removesuffix(".jsonl") for path in results]
    names = stems if len(set(stems)) == len(stems) else list(map(str, results))
    with bad_input():
        table = compare(names, [read_report(path).outcomes for path in results])
    if form == "json":
        click.echo(as_json(table), nl=False)
    elif form == "markdown":
        notes = [f"- {markdown.escape(note)}" for note in _notes(table)]
        click.echo("\n".join([*markdown.table(_rows(table)), "", *notes]))
    else:
        click.echo(printable("\n".join([*plain.table(_rows(table)), "", *_notes(table)])))


def _rows(table: Table) -> list[list[str]]:
    return [
        [counted(table.cases, "case"), *table.runs],
        *([_title(name), *(_cell(name, cell) for cell in cells)] for name, cells in table.measures.items()),
        *([f"First replies with {kind}", *map(str, counts)] for kind, counts in table.faults.items()),
    ]


def _notes(table: Table) -> list[str]:
    differences = [
        f"{_title(name)}: {run} {_number(name, cell.value)} against {_number(name, cells[0].value)} "
        f"({chance(cell.p_value)})."
        for name, cells in table.measures.items()
        for run, cell in zip(table.runs, cells, strict=True)
        if cell.beyond_chance and cell.p_value is not None
    ]
    level = f"{percent(SIGNIFICANCE)} for the whole table"
    verdict = f"* marks a difference from {table.runs[0]} that chance cannot explain ({level})."
    if not differences:
        verdict = f"Chance can explain every difference from {table.runs[0]} ({level})."
    return [f"Brackets hold 95% intervals. {verdict}", *differences, *table.warnings]


def _title(measure: str) -> str:
    return measure.replace("_", " ").capitalize()


def _cell(measure: str, cell: Cell) -> str:
    bounds = f" ({' to '.join(_number(measure, bound) for bound in cell.interval)})" if cell.interval else ""
    return _number(measure, cell.value) + bounds + (" *" if cell.beyond_chance else "")


def _number(measure: str, value: float | None) -> str:
    if value is None:
        return "-"
    if "_per_" not in measure:
        return percent(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
