"""Known defects, templates and the context's length: what a spec is told before a GPU is spent."""

import re

import pytest

from sandbox.families.table import FAMILIES
from sandbox.tools import ROOT
from tests.unit.rollout.test_render import pod, rendered, run
from tests.unit.rollout.world import World
from toolserving.bench.cases.traits import TRAITS
from toolserving.bench.suites.catalogue import MAX_TOKENS
from toolserving.engine import context, defects, releases
from toolserving.engine.presets import families, preset_for

GLM = {"name": "zai-org/GLM-4.7"}
DEEPSEEK = {"name": "deepseek-ai/DeepSeek-V3.1"}


def gate_args(**changes):
    return rendered("gate", **changes)["spec"]["template"]["spec"]["containers"][0]["args"]


def test_the_tables_name_only_what_exists():
    parsers = set().union(*(has.parsers for has in releases.table().values()))
    for defect in defects.table().values():
        assert set().union(*defect.parsers.values()) <= parsers
        assert (defect.presets or set()) <= families().keys()
        assert set(defect.strikes) <= {*TRAITS, "enforcement", "schema", "integrity", "prompt"}
    assert {trait for row in families().values() for trait in row.get("cannot", ())} <= TRAITS.keys()


def test_every_defect_is_documented():
    section = (ROOT / "docs/vllm-versions.md").read_text().partition("## Known defects")[2].partition("\n## ")[0]

    assert re.findall(r"^\| `([-a-z]+)` \|", section, re.MULTILINE) == list(defects.table())


def test_every_preset_has_a_scripted_family_that_it_matches():
    assert [preset_for(family.model, "0.35.0").name for family in map(FAMILIES.get, families())] == list(families())


def test_a_defect_is_named_only_where_nothing_works_round_it():
    bare = {"model": GLM, "toolCalling": {"adapt": []}}

    assert "ref-not-followed" not in run(model=GLM).output
    assert "known defect ref-not-followed" in run(**bare).stderr
    assert "Add inlineRefs" in run(**bare).stderr and "vllm/issues/46924" in run(**bare).stderr
    assert any(arg.startswith("--note=ref_schema=vLLM has the known defect ref-not") for arg in gate_args(**bare))


@pytest.mark.parametrize(
    ("version", "preset", "is_met"),
    [
        ("0.35.0", "llama-3.3", True),
        ("0.24.0rc1", "llama-3.3", True),
        ("0.99.0+ours", "llama-3.3", True),
        ("0.23.0", "llama-3.3", False),
        ("0.35.0", "llama-3", False),
    ],
)
def test_a_defect_applies_by_version_and_family(version, preset, is_met):
    assert ("grammar-not-triggered" in defects.met(version, "llama3_json", preset, [])) == is_met


def test_a_flag_works_round_a_defect_unless_the_user_sets_it():
    model, flag = {"name": "MiniMaxAI/MiniMax-M3"}, "--default-chat-template-kwargs"
    theirs = {"model": model, "engine": {"args": [f"{flag}.a=1"]}}

    assert flag in pod(model=model)["containers"][0]["command"]
    assert "thoughts-in-content" not in run(model=model).stderr
    assert flag not in pod(model=model, engine={"version": "0.35.0"})["containers"][0]["command"]
    assert flag not in pod(**theirs)["containers"][0]["command"]
    assert "thoughts-in-content" in run(**theirs).stderr


@pytest.mark.parametrize(("size", "is_off"), [("0.8B", True), ("2B", True), ("4B", False), ("122B-A10B", False)])
def test_vllm_is_told_which_qwens_do_not_reason_unless_asked(size, is_off):
    command = pod(model={"name": f"Qwen/Qwen3.5-{size}"})["containers"][0]["command"]

    assert ('{"enable_thinking": false}' in command) == is_off


def test_a_name_from_another_release_does_not_break_status_or_the_gate():
    assert defects.described(["new"]) == ["vLLM has the known defect new."]
    assert defects.gate_notes(["new"]) == []


def test_the_gate_skips_what_the_family_cannot_do_and_what_the_user_names():
    args = gate_args(model={"name": "openai/gpt-oss-20b"}, gate={"skipTraits": ["image", "parallel_calls"]})

    assert [arg for arg in args if "skip" in arg] == ["--skip-trait=image", "--skip-trait=parallel_calls"]
    assert "--skip-trait=parallel_calls" in gate_args(model={"name": "openai/gpt-oss-20b"})


def test_a_preset_gets_vllms_template_from_the_official_image_unless_the_spec_names_one():
    def template(**changes):
        command = pod(model=DEEPSEEK, **changes)["containers"][0]["command"]
        return command[command.index("--chat-template") + 1]

    own = {"toolCalling": {"chatTemplate": {"name": "templates", "key": "t.jinja"}}}
    assert template() == "/vllm-workspace/examples/tool_chat_template_deepseekv31.jinja"
    assert template(**own) == template(engine={"image": "acme/vllm"}, **own) == "/chat-template/t.jinja"


@pytest.mark.parametrize(("model", "exit_code"), [(DEEPSEEK, 2), ({"name": "/models/deepseek-v3.1"}, 0)])
def test_another_image_is_told_how_to_get_the_template(model, exit_code):
    result = run(model=model, engine={"image": "acme/vllm"})

    assert result.exit_code == exit_code
    assert "--from-file=template=tool_chat_template_deepseekv31.jinja" in result.stderr


def test_a_model_that_already_serves_without_the_template_is_only_warned():
    spec = {"model": DEEPSEEK | {"revision": "a" * 40}, "engine": {"image": "acme/vllm"}}
    assert World(**spec, toolCalling={"parser": "deepseek_v31"}).run().reason == "InvalidSpec"
    world = World(**spec).run()

    world.edit(toolCalling={"parser": "deepseek_v31"}).run()

    assert world.reason == "Serving"
    assert any("needs vLLM's examples/" in warning for warning in world.status.warnings)


@pytest.mark.parametrize(
    ("args", "length"),
    [
        (["--max-model-len", "8192"], 8192),
        (["--max_model_len=32k"], 32000),
        (["--max-model-l", "4096", "--max-model-len", "32K"], 32768),
        (["--max-model-len=1.5m"], 1_500_000),
        (["--max-model-len=auto"], None),
        (["--max-model-len", "-1"], None),
        (["--max-model-len=$(LENGTH)"], None),
        ([], None),
    ],
)
def test_the_contexts_length_is_read_as_vllm_reads_it(args, length):
    assert context.length_of("0.35.0", args) == length


def test_render_names_a_context_that_is_too_small_and_either_fix_mends_it():
    def said(length, **gate):
        return run(engine={"args": [f"--max-model-len={length}"]}, gate=gate).stderr

    assert context.REPLY_TOKENS == MAX_TOKENS
    assert "--max-model-len 12000 is too small for the built-in suite" in said(12000)
    assert "Raise it to 16384 or more, or set gate.sampling.maxTokens to 3808 or less." in said(12000)
    assert "too small" not in said(16384) + said(12000, sampling={"maxTokens": 3808})
    assert "too small" not in said(4096, suites=[{"configMap": {"name": "ours"}}])
