import re

import pytest
import yaml

from sandbox.tools import ROOT
from toolserving.api.resource import parse
from toolserving.engine import contract, guard, releases
from toolserving.engine.presets import families, preset_for

MODELS = {
    "moonshotai/Kimi-K2-Instruct-0905": ("kimi_k2", None),
    "moonshotai/Kimi-K2-Thinking": ("kimi_k2", "kimi_k2"),
    "moonshotai/Kimi-K2.6": ("kimi_k2", "kimi_k2"),
    "moonshotai/Kimi-K3.1": ("kimi_k3", "kimi_k3"),
    "deepseek-ai/DeepSeek-R1-0528": ("deepseek_v3", "deepseek_r1"),
    "deepseek-ai/DeepSeek-V3-0324": ("deepseek_v3", None),
    "deepseek-ai/DeepSeek-V3.1-Terminus": ("deepseek_v31", "deepseek_v3"),
    "deepseek-ai/DeepSeek-V3.2-Exp": ("deepseek_v32", "deepseek_v3"),
    "deepseek-ai/DeepSeek-V4-Pro": ("deepseek_v4", "deepseek_v4"),
    "deepseek-ai/DeepSeek-V4.1-Flash": ("deepseek_v41", "deepseek_v41"),
    "Qwen/Qwen2.5-7B-Instruct": ("hermes", None),
    "Qwen/QwQ-32B": ("hermes", "deepseek_r1"),
    "Qwen/Qwen3-8B": ("hermes", "qwen3"),
    "Qwen/Qwen3-0.6B": ("hermes", "qwen3"),
    "Qwen/Qwen3-235B-A22B-Instruct-2507": ("hermes", None),
    "Qwen/Qwen3-Coder-480B-A35B-Instruct": ("qwen3_coder", None),
    "Qwen/Qwen3.5-2B": ("qwen3_coder", "qwen3"),
    "Qwen/Qwen3.5-9B": ("qwen3_coder", "qwen3"),
    "Qwen/Qwen3.8-2.4T-A95B": ("qwen3_coder", "qwen3"),
    "zai-org/GLM-4.5-Air": ("glm45", "glm45"),
    "zai-org/GLM-4.6V": ("glm45", "glm45"),
    "zai-org/GLM-4.7": ("glm47", "glm47"),
    "zai-org/GLM-5.1-FP8": ("glm47", "glm47"),
    "zai-org/GLM-5.3": ("glm47", "glm47"),
    "openai/gpt-oss-120b": ("openai", "openai_gptoss"),
    "meta-llama/Llama-3.1-8B-Instruct": ("llama3_json", None),
    "meta-llama/Llama-3.3-70B-Instruct": ("llama3_json", None),
    "meta-llama/Llama-4-Scout-17B-16E-Instruct": ("llama4_pythonic", None),
    "mistralai/Devstral-2-123B-Instruct-2512": ("mistral", None),
    "mistralai/Ministral-3-8B-Reasoning-2512": ("mistral", "mistral"),
    "mistralai/Mistral-Large-4-1T-A52B": ("mistral", "mistral"),
    "mistralai/Mistral-Nemo-Instruct-2407": ("mistral", None),
    "MiniMaxAI/MiniMax-M2.7": ("minimax_m2", "minimax_m2"),
    "MiniMaxAI/MiniMax-M3": ("minimax_m3", "minimax_m3"),
}
EXAMPLES = ["kimi", "deepseek", "qwen", "glm", "gpt-oss", "llama", "mistral", "minimax"]


def refusals(preset, version):
    level = preset.strict_level or "parameter"
    return contract.refusals(
        version,
        parser=preset.parser,
        reasoning_parser=preset.reasoning_parser,
        strict_level=level,
        nodes=1,
        marks_tools=True,
    )


@pytest.mark.parametrize(("model", "parsers"), MODELS.items())
def test_a_name_gives_parsers_that_vllm_has_and_a_promise_that_it_can_keep(model, parsers):
    preset, has = preset_for(model, "0.35.0"), releases.features_of("0.35.0")
    assert (preset.parser, preset.reasoning_parser) == parsers
    assert preset.parser in has.parsers
    assert preset.reasoning_parser in {None, *has.reasoning_parsers}
    assert refusals(preset, "0.35.0") == []


def test_every_preset_is_tested_and_documented():
    assert {preset_for(model, "0.35.0").name for model in MODELS} == set(families())
    rows = re.findall(r"^\| `([^`]+)` \|[^|]+\| `(\w+)` \|", (ROOT / "docs/models.md").read_text(), re.MULTILINE)
    assert dict(rows) == {name: row["parser"] for name, row in families().items()}


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("nvidia/Kimi-K2.6-NVFP4", "kimi-k2-thinking"),
        ("RedHatAI/Meta-Llama-3.1-8B-Instruct-quantized.w4a16", "llama-3"),
        ("bartowski/Qwen_Qwen3-8B-GGUF", "qwen3"),
        ("/cache/hub/models--deepseek-ai--DeepSeek-V3.2/snapshots/0a1b", "deepseek-v3.2"),
        ("/models/deepseek_v3_1/", "deepseek-v3.1"),
        ("/models/qwen3_8b", "qwen3"),
        ("/models/qwen3_coder_30b", "qwen3-coder"),
        ("/models/qwen3-5-9b", "qwen3.5"),
        ("/models/qwen3_5_0_8b", "qwen3.5-small"),
        ("unsloth/Qwen3.5-0.8B-GGUF", "qwen3.5-small"),
        ("Qwen/Qwen3.5-27B-FP8", "qwen3.5"),
        ("/mnt/llama-4/gpt-oss-20b/fp8", "gpt-oss"),
    ],
)
def test_re_uploads_and_paths_are_recognised(model, name):
    assert preset_for(model, "0.35.0").name == name


@pytest.mark.parametrize(
    "model",
    [
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "/models/current",
        "qwen3-fans/our-model",
        "deepseek-ai/DeepSeek-R1-Distill-Llama-70B",
        "deepseek-ai/DeepSeek-R1-0528-Qwen3-8B",
        "nvidia/Llama-3.3-Nemotron-Super-49B-v1",
        "NousResearch/Hermes-3-Llama-3.1-8B",
        "meta-llama/Meta-Llama-3-8B-Instruct",
        "Qwen/Qwen3-Embedding-0.6B",
        "zai-org/glm-4-9b-chat",
        "moonshotai/Kimi-K4",
    ],
)
def test_a_model_whose_form_of_call_we_do_not_know_gets_no_guess(model):
    assert preset_for(model, "0.35.0") is None


@pytest.mark.parametrize("version", ["0.20.0", "0.26.0", "0.28.0", "0.35.0", "0.99.0"])
def test_only_a_family_without_a_grammar_gets_a_weaker_level(version):
    presets = [preset_for(model, version) for model in MODELS]
    relaxed = {preset.name: preset.strict_level for preset in presets if preset.strict_level}
    unmarked = ["mistral", "mistral-reasoning"] * (version == "0.20.0")
    assert relaxed == dict.fromkeys(["mistral-older", "llama-3.3", "llama-4", "minimax-m3", *unmarked], "auto")


@pytest.mark.parametrize(
    ("model", "level"),
    [
        ("mistralai/Mistral-Small-3.2-24B-Instruct-2506", None),
        ("mistralai/Devstral-Small-2507", None),
        ("mistralai/Devstral-Small-2-24B-Instruct-2512", None),
        ("mistralai/Devstral-Small-2505", "auto"),
        ("mistralai/Ministral-3b-instruct", "auto"),
        ("mistralai/Mistral-Small-3.1-24B-Instruct-2503", "auto"),
        ("someone/Devstral-Small-2507-AWQ", "auto"),
    ],
)
def test_mistral_promises_schemas_only_with_a_tokenizer_that_has_a_grammar(model, level):
    assert preset_for(model, "0.35.0").strict_level == level


def test_a_preset_names_only_what_the_version_has():
    assert preset_for("zai-org/GLM-4.7", "0.23.0").reasoning_parser == "glm45"
    assert preset_for("zai-org/GLM-5.3", "0.33.0").tokenizer_mode is None
    assert preset_for("zai-org/GLM-5.3", "0.34.0").tokenizer_mode == "glm5_next"


def test_mistrals_tokenizer_is_forced_only_where_its_files_are_sure_to_be():
    assert preset_for("mistralai/Devstral-Small-2507", "0.35.0").tokenizer_mode == "mistral"
    assert preset_for("someone/Devstral-Small-2507-AWQ", "0.35.0").tokenizer_mode is None


@pytest.mark.parametrize("family", EXAMPLES)
def test_each_familys_example_is_ready_to_apply(family):
    spec = parse(yaml.safe_load((ROOT / f"examples/{family}.yaml").read_text())).spec
    version, preset = spec.engine.version, preset_for(spec.model.name, spec.engine.version)
    assert preset.name.startswith(family)
    assert refusals(preset, version) == []
    assert guard.refusals(version, spec.engine.args, []) + guard.warnings(version, spec.engine.args) == []
    context = int(spec.engine.args[spec.engine.args.index("--max-model-len") + 1])
    assert context >= 2 * (preset.max_tokens or 0)
