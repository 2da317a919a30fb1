"""`import` on the shapes that vLLM's chart and docs, production-stack and llm-d render."""

import json

import pytest
import yaml

from tests.unit.cli.importing import MODEL, SECRET, config_map, deployment, imported, run, service


def named(kind, name, **rest):
    return {"kind": kind, "metadata": {"name": name}, **rest}


def specs(result):
    assert result.exit_code == 0, result.stderr
    return {found["metadata"]["name"]: found["spec"] for found in yaml.safe_load_all(result.stdout)}


def labelled(labels, **container):
    source = deployment(**container)
    source["spec"]["template"]["metadata"]["labels"] |= labels
    return source


RAY = named("RayCluster", "big", spec={"head": {"containers": [{"image": "vllm/vllm-openai"}]}})


def test_what_shares_vllms_image_or_is_of_another_kind_is_named_and_does_not_stop_the_import():
    replica_set = RAY | {"kind": "ReplicaSet", "metadata": {"name": "made", "ownerReferences": [{"name": "llm"}]}}
    result = run(deployment(name="kv", command=["/bin/cache_server"]), deployment(), RAY, replica_set)

    assert list(specs(result)) == ["llm"]
    assert "Deployment kv has a vLLM image" in result.stderr and "RayCluster big may run vLLM" in result.stderr
    assert "ReplicaSet" not in result.stderr


def test_a_router_is_not_taken_for_the_server_because_it_is_the_only_deployment():
    result = run(deployment(name="front", image="router", args=["--port", "80"]), RAY)

    assert result.exit_code == 2 and "RayCluster big" in result.stderr


def test_one_workload_of_several_can_be_chosen():
    both = deployment(name="a"), deployment(name="b")

    assert list(specs(run(*both, options=["--only", "b", "--name", "c"]))) == ["c"]
    assert "The input has: Deployment a, Deployment b." in run(*both, options=["--only", "x"]).stderr


def test_with_several_models_the_given_parser_only_fills_a_gap():
    found = specs(run(deployment(name="a"), deployment(name="b", args=["team/own"]), options=["--parser", "hermes"]))

    assert [spec["toolCalling"]["parser"] for spec in found.values()] == ["kimi_k2", "hermes"]
    assert imported(deployment(), options=["--parser", "hermes"])[0]["toolCalling"]["parser"] == "hermes"


@pytest.mark.parametrize("tag", ["v0.3.9post2", "latest"])
def test_a_vendors_image_of_the_same_name_keeps_its_own_tag(tag):
    source = deployment(image=f"vendor/vllm-openai:{tag}")

    assert "--version" in run(source).stderr
    assert imported(source, options=["--version", "0.31.0"])[0]["engine"]["tag"] == tag


@pytest.mark.parametrize(
    "args",
    [
        ["--max-num-batched-token=4096"],
        ["--max-num-batched-token", "8k"],
        ["--kv-events-config", '{"endpoint":"tcp://events:5557","topic":"kv@pod@model"}'],
    ],
)
def test_counts_of_tokens_and_topics_are_no_secrets(args):
    assert imported(deployment(args=[MODEL, *args]))[0]["engine"]["args"] == args


def test_a_secret_in_the_input_tells_which_keys_the_engine_gets():
    secret = named("Secret", "all", data={"HF_TOKEN": SECRET}, stringData={"other": SECRET})
    spec, notes = imported(deployment(envFrom=[{"secretRef": {"name": "all"}}]), secret)

    assert spec["model"]["tokenSecretRef"] == {"name": "all", "key": "HF_TOKEN"}
    assert "apiKeySecretRef" not in spec and "reads all of Secret" not in notes


def test_a_script_that_installs_or_branches_says_so():
    script = f"python -m pip install x\nif true; then\n  . /env\nfi\npython3 -m vllm.entrypoints.cli.main serve {MODEL}"
    notes = imported(deployment(command=["sh", "-c", script]))[1]

    assert "besides vLLM (`python`, `.`)" in notes and "has branches" in notes


SQL, CHAT = {"name": "sql", "model": "acme/sql"}, {"name": "chat", "model": "/adapters/chat"}


@pytest.mark.parametrize(
    "args",
    [
        ["--lora-modules", "sql=acme/sql", "chat=/adapters/chat"],
        ["--lora_modules", '{"name": "sql", "path": "acme/sql", "base_model_name": "x"}', "", "chat=/adapters/chat"],
        ["--lora-modules=old=acme/old", "--lora-mod", "sql=$(SQL)", '{"name": "chat", "path": "/adapters/chat"}'],
        ["--config", "/etc/vllm/c.yaml"],
    ],
)
def test_adapters_in_each_form_become_the_models(args):
    file = {"lora-modules": [{"name": "sql", "path": "acme/sql"}, "chat=/adapters/chat"]}
    source = deployment(
        args=[MODEL, *args, "--max-lora-rank", "64"],
        env=[{"name": "SQL", "value": "acme/sql"}],
        volumeMounts=[{"name": "file", "mountPath": "/etc/vllm"}],
        pod={"volumes": [{"name": "file", "configMap": {"name": "file"}}]},
    )
    spec, _ = imported(source, config_map("file", {"c.yaml": json.dumps(file)}))

    assert (spec["model"]["adapters"], spec["engine"]["args"]) == ([SQL, CHAT], ["--max-lora-rank", "64"])


@pytest.mark.parametrize(
    "modules",
    [
        ["sql=./sql"],
        ["sql=acme/a", "sql=acme/b"],
        ['{"name": "sql", "path": "acme/sql", "is_3d_lora_weight": true}'],
        [f"a{number}=acme/a" for number in range(17)],
    ],
)
def test_adapters_that_the_field_cannot_hold_stay_as_they_were_and_are_called_ungated(modules):
    spec, notes = imported(deployment(args=[MODEL, "--lora-modules", *modules]))

    assert "adapters" not in spec["model"] and spec["engine"]["args"] == ["--lora-modules", *modules]
    assert "neither pinned nor gated" in notes


def on_claim(mount=None, **container):
    volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": "weights"}}]
    mounts = [{"name": "v", "mountPath": "/data"} | (mount or {})]
    return deployment(
        env=[{"name": "HF_HOME", "value": "/data"}], volumeMounts=mounts, pod={"volumes": volumes}, **container
    )


def test_the_cache_stays_mounted_where_an_adapter_lies_in_it():
    spec, _ = imported(on_claim(args=[MODEL, "--lora-modules", "sql=/data/sql"]))

    assert spec["podTemplate"]["spec"]["containers"][0]["volumeMounts"] == [{"name": "cache", "mountPath": "/data"}]


def test_adapters_that_a_controller_loads_into_these_pods_are_carried_over():
    def adapter(name, base, **source):
        return named("LoraAdapter", name, spec={"baseModel": base, "adapterSource": {"adapterName": name} | source})

    spec, notes = imported(
        labelled({"model": "ours"}, env=[{"name": "VLLM_ALLOW_RUNTIME_LORA_UPDATING", "value": "True"}]),
        adapter("sql", "ours", type="huggingface", repository="acme/sql", credentialsSecretRef={"name": "s"}),
        adapter("chat", "ours", type="local", adapterPath="/adapters/chat"),
        adapter("far", "ours", type="s3"),
        adapter("other", "theirs", type="huggingface", repository="acme/other"),
    )

    assert spec["model"]["adapters"] == [SQL, CHAT]
    for said in "sql has a hub token of its own", "far: its controller will not find", "loaded while vLLM runs":
        assert said in notes


def claiming(*claims, **resources):
    pod = {"resourceClaims": [{"name": name, "resourceClaimTemplateName": f"{name}-t"} for name in claims]}
    resources["claims"] = [{"name": name} for name in claims]
    return deployment(args=[MODEL, "-tp", "2"], resources=resources, pod=pod)


def template(name, device_class, count, *, exactly=True):
    asked = {"deviceClassName": device_class, "count": count}
    requests = [{"name": "r"} | ({"exactly": asked} if exactly else asked)]
    return named("ResourceClaimTemplate", f"{name}-t", spec={"spec": {"devices": {"requests": requests}}})


@pytest.mark.parametrize(
    ("other", "templates", "said"),
    [
        ("a", [template("a", "rdma.test", 8), template("cards", "gpu.test", 2)], None),
        ("a", [template("cards", "gpu.test", 4, exactly=False)], "gives each pod 4, and vLLM uses 2"),
        ("imex", [], "Check that ResourceClaimTemplate cards-t gives that many"),
    ],
)
def test_the_claim_that_gives_accelerators_goes_to_its_field_and_the_others_stay(other, templates, said):
    spec, notes = imported(claiming(other, "cards"), *templates)

    assert (spec["engine"]["resourceClaimTemplate"], spec["engine"]["gpus"]) == ("cards-t", 2)
    assert spec["podTemplate"]["spec"] == {
        "resourceClaims": [{"name": other, "resourceClaimTemplateName": f"{other}-t"}],
        "containers": [{"name": "engine", "resources": {"claims": [{"name": other}]}}],
    }
    assert said in notes if said else "vLLM uses" not in notes


def test_claims_beside_a_limit_stay_in_the_pod():
    spec, _ = imported(claiming("links", limits={"nvidia.com/gpu": 2}))

    assert "resourceClaimTemplate" not in spec["engine"] and spec["podTemplate"]["spec"]["resourceClaims"]


def test_a_claim_that_all_pods_share_must_become_a_template_and_a_sidecar_follows_it():
    resources = {"claims": [{"name": "cards"}]}
    pod = {
        "resourceClaims": [{"name": "cards", "resourceClaimName": "shared"}],
        "containers": [{"name": "watch", "image": "watch", "resources": resources}],
    }
    spec, notes = imported(deployment(resources=resources, pod=pod))

    assert spec["podTemplate"]["spec"]["containers"][0]["resources"] == {"claims": [{"name": "accelerators"}]}
    assert "Create a ResourceClaimTemplate named shared" in notes


def test_an_unknown_makers_accelerator_is_not_joined_by_a_gpu():
    spec, _ = imported(deployment(resources={"limits": {"rdma/ib": 1, "chips.test/X1": 1}}))

    assert spec["engine"]["accelerator"] == "chips.test/X1"
    assert spec["podTemplate"]["spec"]["containers"][0]["resources"] == {"limits": {"rdma/ib": "1"}}


@pytest.mark.parametrize(
    ("mode", "said"),
    [("ReadWriteMany", None), ("ReadWriteOnce", "fit on one node"), ("ReadWriteOncePod", "cannot start")],
)
def test_a_volume_claim_in_the_input_tells_whether_old_and_new_pods_can_share_it(mode, said):
    notes = imported(on_claim(), named("PersistentVolumeClaim", "weights", spec={"accessModes": [mode]}))[1]

    assert said in notes if said else "at the same time" not in notes
    assert "keep what the new pods use: PersistentVolumeClaim weights." in notes


def test_a_read_only_cache_stays_read_only_and_needs_its_commit():
    spec, notes = imported(on_claim({"readOnly": True}))

    assert "cache" not in spec["model"] and spec["podTemplate"]["spec"]["containers"][0]["volumeMounts"][0]["readOnly"]
    assert "Set model.revision" in notes
    assert "Set model.revision" not in imported(on_claim({"readOnly": True}, args=[MODEL, "--revision", "a" * 40]))[1]


def test_a_proxy_on_the_port_that_vllm_will_take_is_left_out_and_other_sidecars_hear_of_the_move():
    proxy = {"name": "proxy", "image": "p", "restartPolicy": "Always", "ports": [{"containerPort": 8000}]}
    loader = {"name": "loader", "image": "l", "restartPolicy": "Always"}
    spec, notes = imported(deployment(args=[MODEL, "--port", "8200"], pod={"initContainers": [proxy, loader]}))

    assert spec["podTemplate"]["spec"] == {"initContainers": [loader]}
    assert "Sidecar proxy is left out" in notes and "which ports loader calls" in notes


def test_one_role_of_a_disaggregated_server_is_called_so():
    args = [MODEL, "--kv-transfer-config", '{"kv_role": "kv_producer"}']

    assert "prefill and decode" in imported(deployment(args=args))[1]


POOL = {"pool.test/serving": "true"}


@pytest.mark.parametrize(
    "finder",
    [
        named("InferencePool", "finder", spec={"selector": POOL}),
        named("InferencePool", "finder", spec={"selector": {"matchLabels": POOL}}),
        deployment(name="finder", image="router", args=["--selector", "pool.test/serving==true"]),
    ],
)
def test_no_label_that_routes_traffic_reaches_the_new_pods_and_its_router_moves_before_the_old_ones_go(finder):
    spec, notes = imported(labelled(POOL), finder)

    assert "podTemplate" not in spec
    assert notes.index("Apply this") < notes.index(f"{finder['kind']} finder") < notes.index("delete deployment llm")


@pytest.mark.parametrize(("selector", "is_named"), [({"app": "llm"}, True), (POOL, False), ({"app": "other"}, False)])
def test_a_network_policy_that_would_lose_the_pods_is_named(selector, is_named):
    policy = named("NetworkPolicy", "fence", spec={"podSelector": {"matchLabels": selector}})

    assert ("NetworkPolicy fence" in imported(labelled(POOL), policy)[1]) == is_named


@pytest.mark.parametrize(
    "joining",
    [
        "--nnodes $(LWS_GROUP_SIZE) --node-rank $(LWS_WORKER_INDEX) --master-addr $(LWS_LEADER_ADDRESS)",
        "--distributed-executor-backend ray",
    ],
)
def test_a_leader_worker_set_becomes_a_model_on_several_nodes(joining):
    line = f"vllm serve {MODEL} -tp 8 -pp $(LWS_GROUP_SIZE) {joining}"
    leader = deployment(command=["sh", "-c", line], resources={"limits": {"nvidia.com/gpu": 8}})["spec"]["template"]
    group = {"size": 2, "leaderTemplate": leader, "workerTemplate": deployment()["spec"]["template"]}
    source = named("LeaderWorkerSet", "big", spec={"replicas": 3, "leaderWorkerTemplate": group})
    front = service(selector={"leaderworkerset.sigs.k8s.io/name": "big"}, ports=[{"port": 8000}])

    spec, notes = imported(source, front)

    assert spec["engine"] == {"version": "0.31.0", "gpus": 8, "pipelineParallel": 2, "nodes": 2}
    assert (spec["replicas"], spec["service"]["name"]) == (3, "llm") and "delete leaderworkerset big" in notes
    assert imported(source)[0]["service"] == {"name": "big-engine"}


def test_each_pod_of_a_stateful_set_still_gets_a_claim_of_its_own():
    source = deployment(volumeMounts=[{"name": "data", "mountPath": "/data"}]) | {"kind": "StatefulSet"}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Ti"}}}
    source["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]

    spec, notes = imported(source)

    volume = {"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": claim}}}
    assert spec["podTemplate"]["spec"]["volumes"] == [volume] and "starts empty" in notes
