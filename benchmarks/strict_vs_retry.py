"""Sets constrained decoding against asking again, on real vLLM with a tiny model.

    python -m benchmarks.strict_vs_retry [--folder DIR] [LEVEL...]

Each strict level starts its own server. The comparison is printed once the folder holds all four runs.
"""

import subprocess
import sys
import time
from pathlib import Path

import click

from sandbox.vllm import environment, server, suite

RUNS = {"auto": {"auto": 0, "auto+repair": 2}, "function": {"function": 0}, "parameter": {"parameter": 0}}


def toolserving(*args: str | Path | int) -> None:
    status = subprocess.run([sys.executable, "-m", "toolserving", *map(str, args)]).returncode
    if status not in (0, 1):
        raise SystemExit(status)


@click.command(help=__doc__)
@click.argument("levels", type=click.Choice(list(RUNS)), nargs=-1)
@click.option("--folder", type=click.Path(path_type=Path), default=".sandbox/strict-vs-retry", show_default=True)
def main(levels: tuple[str, ...], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    cases = folder / "suite.jsonl"
    cases.write_text(suite.json_lines())
    for level in levels or RUNS:
        with server.serve(strict_level=level) as url:
            target = "--base-url", url, "--model", environment.MODEL, "--concurrency", 16
            # The probe also warms the server, so that the first run is not charged for that.
            started = time.monotonic()
            toolserving("probe", "--api=chat", *target)
            click.echo(f"The probe took {time.monotonic() - started:.0f} s.")
            for name, repairs in RUNS[level].items():
                files = "--output", folder / f"{name}.jsonl", "--summary", folder / f"{name}.summary.json"
                toolserving("bench", cases, *target, *files, "--repair", repairs, "--min-calls", 1)
    results = [folder / f"{name}.jsonl" for runs in RUNS.values() for name in runs]
    if all(path.exists() for path in results):
        toolserving("compare", *results, "--format", "markdown")


if __name__ == "__main__":
    main()
