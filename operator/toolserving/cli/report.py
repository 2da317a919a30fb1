"""`toolserving report`."""

import base64
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from toolserving.api.base import Json
from toolserving.api.names import LOG_KEY, REPORT_KEY
from toolserving.api.status import Entry, Status
from toolserving.cli import BadInput, _no_verdict
from toolserving.cli._cluster import Cluster
from toolserving.cli._options import complete_names, completing_revisions, kubectl_options, resource_name
from toolserving.cli._results import FORMS, form_of, render_report
from toolserving.cli._revisions import choose, known
from toolserving.cli._terminal import moment, plain

_ENDINGS = ("Rejected", "Inconclusive")


def _complete(ctx: click.Context, parameter: click.Parameter, incomplete: str) -> list[CompletionItem]:
    names = [] if set(incomplete) & set("./~") else complete_names(ctx, parameter, incomplete)
    return [CompletionItem(name) for name in names] or [CompletionItem(incomplete, type="file")]


@click.command("report")
@click.argument("name", metavar="FILE|NAME", shell_complete=_complete)
@click.option(
    "--revision",
    shell_complete=completing_revisions(known),
    help="The latest report of this revision: its hash, the start of it, or its vLLM version.",
)
@click.option("--adapter", metavar="NAME", help="The whole report of this LoRA adapter, in place of the model's.")
@click.option("-o", "--format", "form", type=click.Choice(FORMS), help="Default: by --output's extension, or text.")
@click.option("--output", type=click.Path(dir_okay=False, allow_dash=True), help="Write to this file.")
@kubectl_options
def command(
    cluster: Cluster, name: str, revision: str | None, adapter: str | None, form: str | None, output: str | None
) -> None:
    """Show a run's checks and failing cases: those of a results FILE, or the latest stored for the ToolServing NAME.

    For a revision that crashed, it shows the engine's last log lines.
    A file of that name comes first; toolserving/NAME always means the resource.
    """
    if output in FORMS:  # kubectl's spelling of the format
        form, output = form or output, None
    target = None if output in (None, "-") else Path(str(output))
    form = form or (form_of(target) if target else "text")
    source = Path(name)
    if source.exists() and not source.is_dir():
        if revision is not None:
            raise BadInput(f"{name} is a file, and --revision is for a resource. Did you mean toolserving/{name}?")
        if target and target.exists() and target.samefile(source):
            raise BadInput(f"--output would overwrite the results in {name}.")
        text = render_report(source, form, adapter)
    else:
        text = _stored(cluster, _resource(name), revision, adapter, form)
    text = text.removesuffix("\n") + "\n"
    if target is None:
        click.echo(text, nl=False)
        return
    try:
        target.write_text(click.unstyle(text), encoding="utf-8")
    except OSError as error:
        raise BadInput(f"{target}: {error.strerror}") from None


def _resource(given: str) -> str:
    try:
        return resource_name(given)
    except BadInput:
        raise BadInput(f"{given!r} is neither a results file nor the name of a ToolServing.") from None


def _stored(cluster: Cluster, name: str, revision: str | None, adapter: str | None, form: str) -> str:
    runs = _runs(cluster.serving(name).status)
    if revision is not None:
        chosen = choose(revision, runs, f"a revision of {name} with a stored report")
        runs = [run for run in runs if run.revision == chosen]
    for run in runs:
        which = plain(f"{run.revision} (vLLM {run.version}), from {moment(run.at)}")
        stored = (cluster.find("ConfigMap", run.report) if run.report else None) or {}
        packed = stored.get("binaryData", {}).get(REPORT_KEY)
        log = stored.get("data", {}).get(LOG_KEY)
        # Of a revision that ended with no verdict there is always something to say, and an older pass would mislead.
        if packed or log is not None or (run.event in _ENDINGS and not run.verdict):
            click.echo(f"The report of {which}:", err=True)
            if packed:
                return render_report(base64.b64decode(packed), form, adapter)
            return _no_verdict.render(run, log or "", form)
        click.echo(f"The report of {which}, is no longer stored.", err=True)
    raise click.ClickException(
        f"{name} has no stored report. See: {cluster.command_line('toolserving', 'status', name)}"
    )


def _runs(status: Status) -> list[Entry]:
    """One entry for each report, newest first. A later event may cite an old report, so its first mention dates it."""
    mentions = [entry for entry in status.history if entry.report]
    for found in known(status):
        about: Json = {"revision": found.revision, "version": found.version}
        runs = [run for run in (found.gate, found.verification, found.inconclusive) if run and run.report]
        mentions += [Entry(at=run.at, event="Verified", message="", report=run.report, **about) for run in runs]
        if (hold := found.hold) and (hold.report or (hold.outcome in _ENDINGS and not runs)):
            at = max([found.since, *(entry.at for entry in status.history if entry.revision == found.revision)])
            mentions.append(Entry(at=at, event=hold.outcome, message=hold.message, report=hold.report, **about))
    first: dict[object, Entry] = {}
    for mention in sorted(mentions, key=lambda entry: entry.at):
        first.setdefault(mention.report or (mention.revision, mention.at), mention)
    return list(reversed(first.values()))
