"""Resources as the API server gives them, built through the models so that they cannot drift."""

from datetime import UTC, datetime

from tests.unit.install.states import STATES
from toolserving.api.status import Entry, GateRecord, Live, LiveFinding, Revision, Settings, UpgradeStatus


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def entry(event, seconds=0, message="It happened.", **fields):
    return Entry(at=at(seconds), event=event, message=message, **fields)


def run(verdict, seconds, accuracy=None):
    scores = {} if accuracy is None else {"schema": accuracy, "trigger": 0.9}
    return GateRecord(
        verdict=verdict,
        message="",
        schema_accuracy=accuracy,
        scores=scores,
        at=at(seconds),
        seconds=90,
        key="k",
        suite_key="s",
    )


def revision(name, **fields):
    settings = Settings(parser="hermes", strict_level="parameter")
    return Revision(
        revision=name,
        version="0.31.0",
        image="i",
        model="a/b",
        served_name="b",
        settings=settings,
        since=at(0),
        **fields,
    ).as_json()


def resource(name, **status):
    spec = {"replicas": 2, "verification": {"interval": "1d"}}
    return {"metadata": {"namespace": "models", "name": name}, "spec": spec, "status": STATES["unseen"] | status}


def rejected(name):
    """One that serves a revision and has rejected the next. It has every gauge."""
    live = Live(calls=100, schema_accuracy=0.8, since=at(0))
    finding = LiveFinding(reason="BelowFloor", message="", since=at(0))
    return resource(
        name,
        **{key: STATES["rejected"][key] for key in ("phase", "conditions")},
        readyReplicas=2,
        stable=revision("good", gate=run("pass", 1000, 1.0), live=live, finding=finding),
        candidate=revision("bad", gate=run("fail", 2000, 0.914)),
        upgrade=UpgradeStatus(available=["0.32.0"]).as_json(),
        history=[entry("Rejected", 500).as_json(), entry("Rejected", 2000).as_json()],
    )
