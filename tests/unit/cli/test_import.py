import json
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from tests.unit.cli.importing import MODEL, SECRET, config_map, deployment, imported, run, service
from toolserving.cli import main

SCRIPT = Path(__file__).parent / "deployments" / "script.yaml"


def test_a_deployment_with_a_script_and_a_service_is_carried_over_whole():
    result = CliRunner().invoke(main, ["import", str(SCRIPT)], catch_exceptions=False)
    resource = yaml.safe_load(result.stdout)

    assert resource["metadata"] == {"name": "qwen", "namespace": "models"}
    key = {"name": "clients", "key": "key"}
    assert resource["spec"] == {
        "replicas": 2,
        "model": {
            "name": "Qwen/Qwen3-32B",
            "servedNames": ["qwen", "qwen-latest"],
            "cache": {"claimName": "weights"},
            "tokenSecretRef": {"name": "qwen-secrets", "key": "HF_TOKEN"},
        },
        "engine": {
            "version": "0.31.0",
            "gpus": 4,
            "args": ["--max-model-len", "32768", "--override-generation-config", '{"temperature": 0.6}'],
            "env": [
                {"name": "MODEL", "value": "Qwen/Qwen3-32B"},
                {"name": "NCCL_DEBUG", "value": "WARN"},
            ],
        },
        "toolCalling": {
            "parser": "hermes",
            "reasoningParser": "qwen3",
            "strictLevel": "parameter",
            "chatTemplate": {"name": "templates", "key": "qwen.jinja"},
        },
        "gate": {"baseline": {"url": "http://llm.models.svc:80/v1", "apiKeySecretRef": key}},
        "rollout": {"drainTimeout": "900s"},
        "service": {"name": "llm", "port": 80, "type": "ClusterIP"},
        "apiKeySecretRef": key,
        "podTemplate": {
            "metadata": {
                "labels": {"azure.workload.identity/use": "true"},
                "annotations": {"prometheus.io/scrape": "true"},
            },
            "spec": {
                "nodeSelector": {"pool": "h100"},
                "containers": [{"name": "engine", "resources": {"limits": {"memory": "200Gi"}}}],
            },
        },
    }
    assert "written-in-plain-text" not in result.output
    for said in "`pip`", "kubectl annotate service llm toolserving.dev/adopt=qwen -n models", "readinessProbe":
        assert said in result.stderr
        assert said in result.stdout


LINE = f"{MODEL} --trust-remote-code --seed 7"


@pytest.mark.parametrize(
    "container",
    [
        {"args": LINE.split()},
        {"args": ["serve", *LINE.split()]},
        {"args": ["--model", MODEL, "--trust_remote_code", "--seed", 7]},
        {"args": [f"--model={MODEL}", "--trust-rem", "--seed 7"]},
        {"args": ["--trust-remote-code", MODEL, "--seed", "7"]},
        {
            "args": ["$(M)", "--trust-remote-code", "--seed", "$(S)"],
            "env": [{"name": "M", "value": MODEL}, {"name": "S", "value": "7"}],
        },
        {"command": ["/usr/local/bin/vllm"], "args": ["serve", *LINE.split()]},
        {"command": ["python3", "-u", "-m", "vllm.entrypoints.openai.api_server"], "args": ["--model", *LINE.split()]},
        {"command": ["tini", "--", "bash", "-lc", f"vllm serve {LINE} > /tmp/log 2>&1"]},
        {"command": ["bash", "-c", "--"], "args": [f"echo vllm serve is starting && vllm serve {LINE}; echo done"]},
        {"command": ["sh", "-c", f"vllm serve {MODEL} \\ --trust-remote-code \\ --seed 7\n"]},
        {"command": ["sh", "-c", f"vllm serve {MODEL} \\\r\n --trust-remote-code\\\r\n --seed '7'\r\n"]},
        {"command": ["sh", "-c", f'A="--seed 7"; vllm serve {MODEL} --trust-remote-code $A']},
        {"command": ["sh", "-c", 'exec vllm serve "$@"', "sh"], "args": LINE.split()},
    ],
)
def test_every_way_of_starting_vllm_gives_the_same_spec(container):
    spec, notes = imported(deployment(**container))
    assert spec["model"] == {"name": MODEL, "trustRemoteCode": True}
    assert spec["engine"]["args"] == ["--seed", "7"]
    assert "start-up script" not in notes


DIGEST = "sha256:" + "a" * 64


@pytest.mark.parametrize(
    ("image", "version", "engine"),
    [
        ("docker.io/vllm/vllm-openai:v0.31.0", None, {}),
        ("vllm/vllm-openai:v0.31.0-cu129", None, {"tag": "v0.31.0-cu129"}),
        (f"vllm/vllm-openai:v0.31.0@{DIGEST}", None, {"digest": DIGEST}),
        (f"vllm/vllm-openai@{DIGEST}", "0.31.0", {"digest": DIGEST}),
        ("vllm/vllm-openai:latest", "v0.31.0", {}),
        (f"vllm/vllm-openai:v0.28.0-cu129@{DIGEST}", "0.31.0", {"tag": "v0.31.0-cu129"}),
        ("mirror.test:5000/vllm-openai:v0.31.0", None, {"image": "mirror.test:5000/vllm-openai"}),
        ("mirror.test:5000/team/llm", "0.31.0", {"image": "mirror.test:5000/team/llm", "tag": "latest"}),
    ],
)
def test_the_image_becomes_a_version_and_its_pins(image, version, engine):
    spec, _ = imported(deployment(image=image), options=["--version", version] if version else [])
    assert spec["engine"] == {"version": "0.31.0", "gpus": 1} | engine


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([deployment(image="vllm/vllm-openai:latest")], "--version"),
        ([deployment(image="vendor.test/vllm-cuda:3.2.0")], "--version"),
        ([deployment(image="team/llm:0.31.0")], "--version"),
        ([deployment(args=["team/own-model"])], "--parser"),
        ([deployment(args=["--seed", "1"])], "names no model"),
        ([deployment(args=["$(MODEL)"])], "--model comes from $(MODEL)"),
        ([deployment(args=[MODEL, "-tp", "two"])], "whole number"),
        ([deployment(args=[MODEL, "--config", "/etc/vllm.yaml"])], "--config"),
        ([deployment(args=[MODEL, True])], "args.1"),
        ([deployment(command=["/start.sh"])], "does not start `vllm serve`"),
        ([deployment(command=["sh", "-c", "vllm serve a || vllm serve b"])], "more than once"),
        ([deployment(command=["sh", "-c", "vllm serve 'a"])], "never closes"),
        ([deployment(pod={"containers": [{"name": "twin", "image": "vllm/vllm-openai:v0.31.0"}]})], "--container"),
        ([deployment(name="llm; reboot")], "metadata.name is not valid"),
        ([service()], "no Deployment. It has: Service"),
        ([{"kind": "Deployment", "metadata": {"name": "x"}}], "spec is not valid"),
    ],
)
def test_what_cannot_be_known_is_asked_for_and_never_guessed(documents, message):
    result = run(*documents)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def script(line):
    return {"command": ["sh", "-c", line.format(model=MODEL, secret=SECRET)]}


@pytest.mark.parametrize(
    "container",
    [
        {"args": [MODEL, "--api-key", SECRET]},
        {"args": [MODEL, f"--api_key={SECRET}"]},
        {"args": [MODEL, "--api-k", SECRET]},
        {"args": [MODEL, "--api-key", "first", SECRET]},
        {"args": [MODEL, "--api-key", "$(K)"], "env": [{"name": "K", "value": SECRET}]},
        {"env": [{"name": "VLLM_API_KEY", "value": SECRET}]},
        script("vllm serve {model} --api-key \\\n '{secret}'"),
        script("export VLLM_API_KEY={secret}; vllm serve {model}"),
        script('VLLM_API_KEY="{secret}" vllm serve {model}'),
        script("export K={secret}; vllm serve {model} --api-key $K"),
    ],
)
def test_an_api_key_in_plain_text_moves_to_a_secret(container):
    spec, notes = imported(deployment(**container))
    assert spec["apiKeySecretRef"]["name"] == "llm-secrets"
    assert f"kubectl create secret generic llm-secrets --from-literal={spec['apiKeySecretRef']['key']}" in notes


def beside(**container):
    return {"pod": {"initContainers": [{"name": "other", "image": "other"} | container]}}


@pytest.mark.parametrize(
    "container",
    [
        {"env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": SECRET}]},
        {"env": [{"name": "HTTPS_PROXY", "value": f"http://me:{SECRET}@proxy.test"}]},
        {"args": [MODEL, "--hf-token", SECRET]},
        {"args": [MODEL, "--model-loader-extra-config", json.dumps({"s3_secret_access_key": SECRET})]},
        beside(env=[{"name": "DB_PASSWORD", "value": SECRET}]),
        beside(args=[f"--client-secret={SECRET}"]),
        beside(command=["sh", "-c", f"hf auth login --token {SECRET} && hf download x"]),
        beside(command=["curl", "-H", f"Authorization: Bearer {SECRET}"]),
        beside(readinessProbe={"httpGet": {"httpHeaders": [{"name": "X-Api-Key", "value": SECRET}]}}),
    ],
)
def test_no_other_plain_secret_is_printed(container):
    spec, notes = imported(deployment(**container))
    assert "llm-secrets" in str(spec) or "REDACTED" in str(spec)
    assert "plain text" in notes or "create secret" in notes


def test_what_only_sounds_secret_is_kept():
    args = ["--max-num-batched-tokens", "8192", "--tokenizer-mode", "slow", "--hf-overrides", '{"eos_token": "</s>"}']
    env = [{"name": "TOKENIZERS_PARALLELISM", "value": "no"}, {"name": "HF_HUB_DISABLE_IMPLICIT_TOKEN", "value": "1"}]
    spec, _ = imported(deployment(args=[MODEL, *args], env=env))
    assert (spec["engine"]["args"], spec["engine"]["env"]) == (args, env)


def test_keys_in_secrets_become_references():
    env = [{"name": "HUGGING_FACE_HUB_TOKEN", "valueFrom": {"secretKeyRef": {"name": "hub", "key": "token"}}}]
    spec, notes = imported(
        deployment(args=[MODEL, "--api-key=$(KEY)"], env=env, envFrom=[{"secretRef": {"name": "all"}}])
    )
    assert spec["model"]["tokenSecretRef"] == {"name": "hub", "key": "token"}
    assert spec["apiKeySecretRef"] == {"name": "all", "key": "KEY"}
    assert "create secret" not in notes


def test_variables_and_configuration_files_are_read_from_config_maps():
    source = deployment(
        args=["--tool-call-parser", "$(PARSER)", "--config", "/etc/vllm/config.yaml"],
        envFrom=[{"configMapRef": {"name": "env"}}],
        volumeMounts=[{"name": "file", "mountPath": "/etc/vllm/config.yaml", "subPath": "v.yaml"}],
        pod={"volumes": [{"name": "file", "configMap": {"name": "file"}}]},
    )
    file = f"model: {MODEL}\ntool_call_parser: loses\nenforce-eager: true\nenable-lora: false\napi-key: {SECRET}"
    spec, _ = imported(source, config_map("env", {"PARSER": "hermes"}), config_map("file", {"v.yaml": file}))
    assert (spec["model"]["name"], spec["toolCalling"]["parser"]) == (MODEL, "hermes")
    assert spec["engine"]["args"] == ["--enforce-eager"]
    assert spec["apiKeySecretRef"] == {"name": "llm-secrets", "key": "VLLM_API_KEY"}


def test_a_value_that_only_the_pod_knows_stays_attached_to_its_flag():
    env = [{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]
    spec, notes = imported(deployment(**script("vllm serve {model} --root-path $POD --seed $(date +%s)"), env=env))
    assert spec["engine"]["args"] == ["--root-path=$(POD)"]
    assert "--seed: its value is worked out" in notes


def test_what_the_operator_refuses_is_left_out_and_named():
    env = [{"name": "VLLM_SERVER_DEV_MODE", "value": "1"}]
    spec, notes = imported(deployment(args=[MODEL, "--ssl-keyfile", "/tls/key", "--seed", "1"], env=env))
    assert spec["engine"] == {"version": "0.31.0", "gpus": 1, "args": ["--seed", "1"]}
    assert "--ssl-keyfile" in notes
    assert "VLLM_SERVER_DEV_MODE" in notes


def test_a_version_that_cannot_force_schemas_gets_the_level_that_it_can_keep():
    spec, notes = imported(deployment(image="vllm/vllm-openai:v0.28.0"))
    assert spec["toolCalling"] == {"parser": "kimi_k2", "strictLevel": "auto"}
    assert "cannot force" in notes


def test_a_preset_does_not_quietly_move_the_reasoning_out_of_replies():
    spec, _ = imported(deployment(args=["Qwen/Qwen3-32B"]))
    assert spec["toolCalling"]["reasoningParser"] == "none"


def test_a_template_inside_the_image_must_be_copied_to_a_config_map():
    spec, notes = imported(deployment(args=[MODEL, "--chat-template", "examples/tools.jinja"]))
    assert spec["toolCalling"]["chatTemplate"] == {"name": "llm-chat-template", "key": "tools.jinja"}
    assert "kubectl create configmap llm-chat-template --from-file=tools.jinja" in notes


@pytest.mark.parametrize(
    ("container", "engine"),
    [
        (
            {"args": [MODEL, "-tp", "2", "-pp=2"], "resources": {"limits": {"amd.com/gpu": "4"}}},
            {"gpus": 4, "pipelineParallel": 2, "accelerator": "amd.com/gpu"},
        ),
        ({"resources": {"limits": {"nvidia.com/gpu": 8}}}, {"gpus": 1}),
        ({"resources": {}, "image": "vllm/vllm-openai-cpu:v0.31.0"}, {"gpus": 0, "image": "vllm/vllm-openai-cpu"}),
    ],
)
def test_the_gpus_are_those_that_vllm_uses(container, engine):
    assert imported(deployment(**container))[0]["engine"] == {"version": "0.31.0"} | engine


def test_recreate_means_that_there_is_no_spare_gpu():
    spec, _ = imported(deployment(strategy={"type": "Recreate"}))
    assert spec["rollout"] == {"maxSurge": 0, "maxUnavailable": 1}


@pytest.mark.parametrize(
    "mount", [{"mountPath": "/root/.cache"}, {"mountPath": "/root/.cache/huggingface", "subPath": "hf"}]
)
def test_a_cache_with_another_layout_stays_mounted_as_it_was(mount):
    volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": "weights"}}]
    spec, _ = imported(deployment(volumeMounts=[{"name": "v"} | mount], pod={"volumes": volumes}))
    assert "cache" not in spec["model"]
    assert spec["podTemplate"]["spec"] == {
        "securityContext": {"runAsNonRoot": False, "runAsUser": 0},
        "containers": [{"name": "engine", "volumeMounts": [{"name": "v"} | mount]}],
        "volumes": volumes,
    }


def test_volumes_never_merge_by_name_with_the_operators():
    volumes = [{"name": "cache", "emptyDir": {}}, {"name": "weights", "persistentVolumeClaim": {"claimName": "w"}}]
    mounts = [{"name": "cache", "mountPath": "/scratch"}, {"name": "weights", "mountPath": "/data"}]
    fetch = {"name": "fetch", "image": "fetch", "volumeMounts": mounts[1:]}
    env = [{"name": "HF_HOME", "value": "/data"}]
    spec, _ = imported(deployment(env=env, volumeMounts=mounts, pod={"volumes": volumes, "initContainers": [fetch]}))
    assert spec["model"]["cache"] == {"claimName": "w"}
    assert spec["podTemplate"]["spec"] == {
        "containers": [{"name": "engine", "volumeMounts": [{"name": "imported-cache", "mountPath": "/scratch"}]}],
        "initContainers": [fetch | {"volumeMounts": [{"name": "cache", "mountPath": "/data"}]}],
        "volumes": [{"name": "imported-cache", "emptyDir": {}}],
    }


def test_a_privileged_root_container_does_not_contradict_the_operators_defaults():
    pod = imported(deployment(securityContext={"privileged": True, "runAsUser": 0}))[0]["podTemplate"]["spec"]
    assert pod["securityContext"]["runAsNonRoot"] is False
    assert pod["containers"][0]["securityContext"]["allowPrivilegeEscalation"] is True


def test_a_service_that_leads_to_a_sidecar_is_not_taken_over():
    proxy = {"name": "auth", "image": "proxy", "ports": [{"containerPort": 4180}]}
    spec, notes = imported(deployment(pod={"containers": [proxy]}), service(ports=[{"port": 80, "targetPort": 4180}]))
    assert spec["service"] == {"name": "llm-engine"}
    assert spec["podTemplate"]["spec"]["containers"] == [proxy]
    assert "adopt" not in notes


def test_no_label_that_a_service_selects_reaches_the_new_pods():
    source = deployment()
    source["spec"]["template"]["metadata"]["labels"]["team.test/tier"] = "llm"
    spec, _ = imported(source, service(selector={"team.test/tier": "llm"}, ports=[{"port": 8000}]))
    assert "podTemplate" not in spec
    assert spec["service"]["name"] == "llm"


def test_each_vllm_deployment_of_a_file_is_imported_and_others_are_skipped():
    result = run(deployment(name="a"), deployment(name="ui", image="chat-ui", args=[]), deployment(name="llama-3.1"))
    assert [found["metadata"]["name"] for found in yaml.safe_load_all(result.stdout)] == ["a", "llama-3-1"]


def test_text_from_the_input_cannot_leave_a_comment_or_drive_the_terminal():
    source = deployment()
    source["spec"]["template"]["metadata"]["labels"]["x\nstatus: {}\x1b[2J"] = "y"
    result = run(source)
    assert "status" not in yaml.safe_load(result.stdout)
    assert "\x1b" not in result.output


def test_a_server_that_listens_on_ipv6_goes_on_doing_so():
    assert imported(deployment(args=[MODEL, "--host", "::"]))[0]["engine"]["args"] == ["--host", "::"]


def test_a_server_with_tool_calling_off_is_no_baseline():
    spec, _ = imported(deployment(), service(ports=[{"port": 8000}]))

    assert "gate" not in spec and spec["service"]["name"] == "llm"


def test_a_context_too_small_for_the_suite_is_named():
    assert "4096 is too small" in imported(deployment(args=[MODEL, "--max-model-len", "4096"]))[1]


@pytest.mark.parametrize("words", [["--k8s-label-selector", "app=llm"], ["--k8s-label-selector=app=llm"]])
def test_a_router_that_finds_the_pods_by_label_is_named(words):
    router = deployment(name="front", image="lmcache/lmstack-router:latest", args=words, resources={})
    router["spec"]["template"]["spec"]["containers"][0]["name"] = "router"

    assert "Deployment front finds these pods" in imported(deployment(), router)[1]


def test_the_engine_keeps_a_path_that_it_shares_with_a_sidecar():
    mounts = [{"name": "data", "mountPath": "/data"}]
    pod = {
        "containers": [{"name": "adapters", "image": "sidecar", "volumeMounts": mounts}],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "weights"}}],
    }

    spec, _ = imported(deployment(pod=pod, volumeMounts=mounts, env=[{"name": "HF_HOME", "value": "/data"}]))

    engine, sidecar = spec["podTemplate"]["spec"]["containers"]
    assert engine["volumeMounts"] == sidecar["volumeMounts"] == [{"name": "cache", "mountPath": "/data"}]


def test_a_repeated_key_counts_as_kubectl_counts_it():
    text = yaml.safe_dump(deployment()).replace("\nspec:\n", "\nspec:\n  replicas: 2\n  replicas: 3\n")

    result = CliRunner().invoke(main, ["import", "-"], input=text, catch_exceptions=False)

    assert yaml.safe_load(result.stdout)["spec"]["replicas"] == 3 and "'replicas' is given twice" in result.stderr
