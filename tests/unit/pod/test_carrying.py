import ast
import base64
import io
import subprocess
import sys
import zipfile

import pytest

from toolserving.api.resource import InvalidSpec, parse
from toolserving.api.spec import LiveSpec
from toolserving.rollout.observed import Site
from toolserving.rollout.render import render
from toolserving.rollout.revision import settings_for
from toolserving.workloads import middleware

QWEN, GLM = "Qwen/Qwen3-8B", "zai-org/GLM-4.7"


def resource(model=QWEN, version="0.31.0", env=(), **tool_calling):
    spec = {"model": {"name": model}, "engine": {"version": version, "env": [*env]}, "toolCalling": tool_calling}
    return parse(
        {"apiVersion": "toolserving.dev/v1alpha1", "kind": "ToolServing", "metadata": {"name": "m"}, "spec": spec}
    )


def rendered(kind, **given):
    return next(body for body in render(resource(**given), {}, Site("toolserving")) if body["kind"] == kind)


def engine(**given):
    return rendered("Deployment", **given)["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize(
    ("given", "adapt"),
    [
        ({}, ["flattenNamespaces", "freeText"]),
        ({"model": GLM}, ["inlineRefs", "flattenNamespaces", "freeText"]),
        ({"version": "0.24.0"}, ["markStrict", "flattenNamespaces", "freeText"]),
        ({"version": "0.30.0"}, ["markStrict", "flattenNamespaces", "freeText"]),
        ({"version": "0.28.0", "strictLevel": "auto"}, []),
        ({"parser": "mistral", "strictLevel": "parameter"}, ["inlineRefs", "markStrict", "flattenNamespaces"]),
        ({"model": GLM, "adapt": []}, []),
        ({"adapt": ["freeText", "freeText"]}, ["freeText"]),
    ],
)
def test_only_what_the_parser_and_version_need_is_on(given, adapt):
    assert settings_for(resource(**given).spec).adapt == adapt
    env = {variable["name"]: variable.get("value") for variable in engine(**given)["env"]}
    assert env.get("TOOLSERVING_ADAPT") == (",".join(adapt) or None)


@pytest.mark.parametrize("given", [{"adapt": []}, {"strictLevel": "function"}])
def test_a_level_that_only_marked_tools_would_keep_is_refused_with_that_fix(given):
    with pytest.raises(InvalidSpec, match=r"strictLevel: parameter and markStrict in toolCalling\.adapt"):
        settings_for(resource(version="0.28.0", **given).spec)


def test_a_python_path_from_a_secret_is_kept():
    source = {"secretKeyRef": {"name": "paths", "key": "python"}}

    assert engine(env=[{"name": "PYTHONPATH", "valueFrom": source}])["env"][-2:] == [
        {"name": "GIVEN_PYTHONPATH", "valueFrom": source},
        {"name": "PYTHONPATH", "value": "$(GIVEN_PYTHONPATH):/toolserving-middleware/toolserving.zip"},
    ]


def test_the_judge_is_on_by_default_and_turning_it_off_is_a_new_revision():
    off = resource()
    off = off.model_copy(update={"spec": off.spec.model_copy(update={"live": LiveSpec(enabled=False)})})
    (without,) = (body for body in render(off, {}, Site("toolserving")) if body["kind"] == "Deployment")

    assert middleware.has_judge(engine())
    assert not middleware.has_judge(without["spec"]["template"]["spec"]["containers"][0])
    assert without["metadata"]["name"] != rendered("Deployment")["metadata"]["name"]


def test_new_middleware_makes_no_new_revision(monkeypatch):
    before = rendered("Deployment")["metadata"]["name"]
    monkeypatch.setattr(middleware, "config_map", lambda: {"binaryData": {middleware.ZIP: "UEs="}})

    assert rendered("Deployment")["metadata"]["name"] == before


def test_each_middleware_on_the_command_line_loads_from_the_pods_zip_alone(tmp_path):
    command = engine()["command"]
    named = [command[at + 1] for at, word in enumerate(command) if word == "--middleware"]
    (tmp_path / "pod.zip").write_bytes(base64.b64decode(rendered("ConfigMap")["binaryData"][middleware.ZIP]))
    script = "import pkgutil, sys; sys.modules['toolserving'] = None; [*map(pkgutil.resolve_name, sys.argv[1:])]"

    subprocess.run([sys.executable, "-c", script, *named], env={"PYTHONPATH": tmp_path / "pod.zip"}, check=True)
    assert len(named) >= 2


def test_the_zip_is_in_the_syntax_of_the_oldest_python_of_vllm():
    with zipfile.ZipFile(io.BytesIO(middleware.archive())) as zipped:
        modules = [ast.parse(zipped.read(name), name, feature_version=(3, 10)) for name in zipped.namelist()]

    assert len(modules) > 5
