import pytest

from tests.unit.rollout.test_render import TEMPLATE, container, rendered
from toolserving.workloads.changes import Difference, differences, headline
from toolserving.workloads.workload import from_workload


def blueprint(*others, **changes):
    return from_workload(rendered("engine", *others, **changes))


def args(*words):
    return {"engine": {"args": list(words)}}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ({}, {"engine": {"version": "0.35.0", "digest": f"sha256:{'a' * 64}"}}, "image v0.31.0 → v0.35.0"),
        ({}, {"model": {"revision": "b" * 40}}, "model revision main → bbbbbbbb"),
        (args("--max-model-len", "65536"), args("--max-model-len=131072"), "--max-model-len 65536 → 131072"),
        (
            args("--enforce-eager"),
            args("--kv-cache-dtype", "fp8"),
            "--kv-cache-dtype fp8 added, --enforce-eager removed",
        ),
        ({}, {"toolCalling": {"reasoningParser": "none"}}, "--reasoning-parser removed"),
        ({}, {"podTemplate": {"spec": {"nodeSelector": {"pool": "h200"}}}}, "nodeSelector.pool added"),
        (
            {},
            {"podTemplate": container(resources={"limits": {"memory": "9Gi"}})},
            "engine.resources.limits.memory added",
        ),
        (
            {},
            args("--seed=1", "--dtype=half", "--enforce-eager", "--block-size=32"),
            "--enforce-eager added, and 1 more",
        ),
        ({}, {"engine": {"closeConnections": False}}, "the operator's middleware"),
        ({"toolCalling": {"adapt": ["freeText"]}}, {"toolCalling": {"adapt": []}}, "toolCalling.adapt freeText → none"),
        ({}, {"replicas": 3}, "nothing in the pod"),
    ],
)
def test_a_headline_names_what_changed(old, new, said):
    assert headline(blueprint(**old), blueprint(**new)).endswith(said)


def test_a_headline_quotes_no_secret():
    def holding(secret):
        return blueprint(engine={"args": ["--hf-token", secret], "env": [{"name": "ANYTHING", "value": secret}]})

    assert headline(holding("hunter1"), holding("hunter2")) == "--hf-token changed, env ANYTHING changed"
    assert "hunter" not in headline(blueprint(), holding("hunter2"))


def test_an_edit_of_the_chat_template_is_one_difference():
    def with_template(text):
        return blueprint(
            {"kind": "ConfigMap", "metadata": {"name": "templates"}, "data": {"t.jinja": text}}, **TEMPLATE
        )

    assert headline(with_template("one"), with_template("two")) == "chat template changed"


def test_a_group_is_compared_with_a_single_pod():
    found = differences(blueprint(), blueprint(engine={"nodes": 2}))

    assert Difference("--nnodes", None, "2") in found
