"""`toolserving upgrades`."""

import click

from toolserving.api.base import Json
from toolserving.api.status import UpgradeStatus
from toolserving.cli._cluster import Cluster, Serving
from toolserving.cli._options import everywhere_option, json_option, kubectl_options, name_argument
from toolserving.cli._overview import check_scope, echo_none, listing
from toolserving.cli._terminal import echo_json, moment, table
from toolserving.rollout.wording import without_meanwhile


@click.command("upgrades")
@name_argument(required=False)
@everywhere_option
@json_option
@kubectl_options
def command(cluster: Cluster, name: str | None, everywhere: bool, as_json: bool) -> None:
    """Show which vLLM releases are available, which were tried, and which is next. With no NAME, list them all."""
    check_scope(name, everywhere)
    servings = [cluster.serving(name)] if name else cluster.servings(everywhere)
    if as_json:
        echo_json(_gather(servings[0]) if name else {"items": [_gather(serving) for serving in servings]})
    elif name:
        click.echo(_details(servings[0]))
    elif servings:
        click.echo(listing(servings, everywhere, ("SERVING", "RANGE", "AVAILABLE", "TRIED", "NEXT", "MESSAGE"), _row))
    else:
        echo_none(cluster, everywhere)


def _upgrade(serving: Serving) -> UpgradeStatus:
    if "upgrade" not in serving.spec:
        return UpgradeStatus(message="Automatic upgrades are off. Set spec.upgrade.range to turn them on.")
    return serving.status.upgrade or UpgradeStatus(message="The operator has not looked for releases yet.")


def _gather(serving: Serving) -> Json:
    asked, stable = serving.spec.get("upgrade", {}), serving.status.stable
    facts = {"serving": stable and stable.version, "range": asked.get("range"), "mode": asked.get("mode"), "next": None}
    return serving.identity | facts | _upgrade(serving).as_json()


def _row(serving: Serving) -> list[str]:
    facts, upgrade = _gather(serving), _upgrade(serving)
    tried = ",".join(release.version for release in upgrade.tried)
    cells = [facts["serving"], facts["range"], ",".join(upgrade.available), tried, upgrade.next, upgrade.message]
    return [cell or "-" for cell in cells]


def _details(serving: Serving) -> str:
    facts, upgrade = _gather(serving), _upgrade(serving)
    rows = [("Serving", facts["serving"] or "nothing yet")]
    if asked := serving.spec.get("upgrade"):
        rows.append(("Range", f"{asked['range']} ({asked['mode']}; releases older than {asked['minAge']})"))
        if window := asked.get("window"):
            rows.append(("Window", f"{window['schedule']} ({window['timeZone']}), for {window['duration']}"))
        rows += [("Available", ", ".join(upgrade.available) or "none"), ("Next", upgrade.next or "none")]
    for release in upgrade.tried:
        again = f" It gets another turn after {moment(release.retry_at)}." if release.retry_at else ""
        rows.append(("Tried", f"{release.version}: {without_meanwhile(release.reason)}{again}"))
    return table([*rows, ("Status", upgrade.message)] if upgrade.message else rows)
