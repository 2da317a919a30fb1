"""Writes the suite that a `suite from-…` command made."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import msgspec

from toolserving.bench.sources.made import Made
from toolserving.cli import BadInput
from toolserving.cli._terminal import plain
from toolserving.judge.text import counted

output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the suite to this file, as JSON Lines. Default: standard output.",
)


def write_suite(make: Callable[[], Made], inputs: Sequence[str], output: Path | None, credit: str = "") -> None:
    """The account goes to standard error. An existing file is replaced only by a whole suite."""
    for source in inputs:
        with contextlib.suppress(OSError):
            if output and output.exists() and (output.samefile(source) or output.parent.samefile(source)):
                raise BadInput(plain(f"--output: {output} is among the inputs. Name another file."))
    made = make()
    for line in made.account:
        click.echo(plain(line), err=True)
    if not made.lines:
        raise BadInput("No case could be made from this input.")
    try:
        with click.open_file(str(output or "-"), "wb", atomic=bool(output)) as file:
            file.write(msgspec.json.Encoder().encode_lines(made.lines))
        if output and credit:
            output.with_name(f"{output.name}.NOTICE.md").write_text(credit + "\n", "utf-8")
    except OSError as error:
        raise BadInput(plain(f"{output or 'standard output'}: {error.strerror}")) from None
    probes = sum(bool(line.get("expect", {}).get("probe")) for line in made.lines)
    cases = sum(1 + len(line.get("then", ())) for line in made.lines)
    written = counted(cases - probes, "case") + (f" and {counted(probes, 'probe')}" if probes else "")
    click.echo(plain(f"Wrote {written} to {output or 'standard output'}."), err=True)
