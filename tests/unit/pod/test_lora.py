"""The init container that fetches and checks LoRA adapters."""

import json
import sys

import pytest

from sandbox.simulated_hub import huggingface_hub
from toolserving.engine import failures
from toolserving.pod import lora

Q_PROJ = "base_model.model.model.layers.0.self_attn.q_proj.lora_A.weight"


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    """Gives what vLLM is told."""
    monkeypatch.setitem(sys.modules, "huggingface_hub", huggingface_hub)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    (tmp_path / "config.json").write_text('{"text_config": {"hidden_size": 4096}}')

    def prepare(*words):
        lora.main([f"--into={tmp_path}", f"--model={tmp_path}", *words])
        return (tmp_path / "vllm.yaml").read_text()

    return prepare


@pytest.fixture
def adapter(tmp_path):
    def adapter(name="a", width=4096, files=None, **config):
        (folder := tmp_path / name).mkdir()
        header = json.dumps({"__metadata__": {}, Q_PROJ: {"shape": [8, width]}}).encode()
        contents = {
            "adapter_config.json": json.dumps({"r": 8, "base_model_name_or_path": "org/small"} | config).encode(),
            "adapter_model.safetensors": len(header).to_bytes(8, "little") + header,
        }
        for file, content in (contents | (files or {})).items():
            if content is not None:
                (folder / file).write_bytes(content)
        return f"{name}={folder}"

    return adapter


@pytest.mark.parametrize(
    ("config", "rank"), [({}, 16), ({"r": 64}, 64), ({"r": 48}, 64), ({"rank_pattern": {"q_proj": 300}}, 320)]
)
def test_vllm_is_told_the_least_rank_that_it_takes_and_that_holds_them_all(prepare, adapter, config, rank):
    assert prepare(adapter("a", **config), adapter("b")) == f"max-lora-rank: {rank}\n"


def test_one_from_the_hub_is_copied_to_the_folder_of_its_commit_however_often_the_container_runs(prepare, tmp_path):
    for _ in range(2):
        assert prepare("a=acme/a-lora@c0ffee", "b=acme/a-lora@c0ffee") == "max-lora-rank: 32\n"

    copied = {file.name for file in (tmp_path / "acme/a-lora@c0ffee").iterdir()}
    assert copied == {"adapter_config.json", "adapter_model.safetensors"}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"files": {"adapter_config.json": None}}, "has no adapter_config.json"),
        ({"files": {"adapter_config.json": b"[\xff"}}, "not a JSON object"),
        ({"files": {"adapter_model.safetensors": None}}, "has no weights"),
        ({"files": {"adapter_model.safetensors": b"version https://git-lfs"}}, "Git LFS pointer"),
        ({"r": None}, "is no LoRA adapter"),
        ({"r": 64}, "has rank 64, and engine.args sets --max-lora-rank to 32"),
        ({"r": 1024}, "takes none above 512"),
        ({"width": 2048}, "trained on org/small, whose hidden size is 2048, and that of model.name is 4096"),
    ],
)
def test_one_that_is_unfit_is_named_in_the_words_that_reach_the_status(prepare, adapter, given, words):
    with pytest.raises(SystemExit) as ended:
        prepare("--max-lora-rank=32", adapter("good"), adapter("support", **given))

    told = failures.last_error(ended.value.code)
    assert "the adapter support" in told and words in told and not failures.is_bad_luck(ended.value.code)


def test_a_path_that_is_not_mounted_is_told(prepare):
    with pytest.raises(SystemExit, match="Mount its volume"):
        prepare("a=/nowhere/a")


def test_a_hub_that_is_down_is_no_fault_of_the_revision(prepare, monkeypatch):
    def down(*_, **__):
        raise ConnectionError("no\nroute")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", down)
    with pytest.raises(SystemExit, match=r"the adapter a \(acme/a@main\) cannot be fetched") as ended:
        prepare("a=acme/a@main")

    assert failures.is_bad_luck(ended.value.code)
