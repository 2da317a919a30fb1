"""Small workloads to import, and what comes of them."""

import json
from datetime import UTC, datetime

import yaml
from click.testing import CliRunner

from toolserving.api.resource import parse
from toolserving.cli import main
from toolserving.rollout.observed import Site
from toolserving.rollout.revision import settings_for
from toolserving.rollout.validation import validate

MODEL = "moonshotai/Kimi-K2-Instruct"
SECRET = "pl41n-s3cr3t-v4lu3"


def deployment(*, pod=None, name="llm", strategy=None, **container):
    engine = {"name": "vllm", "image": "vllm/vllm-openai:v0.31.0", "resources": {"limits": {"nvidia.com/gpu": 1}}}
    if "command" not in container:
        engine["args"] = [MODEL]
    pod = dict(pod or {})
    pod["containers"] = [*pod.get("containers", []), engine | container]
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"selector": {"matchLabels": {"app": name}}, "strategy": strategy, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def service(name="llm", **spec):
    return {"kind": "Service", "metadata": {"name": name}, "spec": {"selector": {"app": "llm"}} | spec}


def config_map(name, data):
    return {"kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def run(*documents, options=()):
    return CliRunner().invoke(main, ["import", "-", *options], input=json.dumps(documents), catch_exceptions=False)


def imported(*documents, options=()):
    """The spec and the notes, of a result that the operator would accept."""
    result = run(*documents, options=options)
    assert result.exit_code == 0, result.stderr
    resource = yaml.safe_load(result.stdout)
    spec = parse(resource).spec
    validate(spec, settings_for(spec), Site(gate_image="gate"), datetime.now(UTC))
    assert SECRET not in result.output
    return resource["spec"], result.stderr
