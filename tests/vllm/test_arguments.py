"""Our table, guard and command lines, held to the argument parsers of real vLLM releases."""

import json
import os
import subprocess
from dataclasses import replace

import pytest
import yaml

from sandbox.tools import ROOT
from sandbox.vllm import environment
from toolserving.api.resource import parse
from toolserving.api.spec import Spec
from toolserving.engine import contract, failures, guard, presets, releases
from toolserving.engine.command import ENV, Launch, command
from toolserving.pod import lora
from toolserving.workloads import adapters, middleware

pytestmark = pytest.mark.timeout(1800)

VERSIONS = ["0.28.0", "0.31.0", "0.32.0", "0.35.0"]
COMMIT = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
TEMPLATE = __file__  # vLLM asks only that the file exists
MODEL = {
    "name": "org/model",
    "adapters": [
        {"name": "support", "model": "acme/support", "revision": COMMIT},
        {"name": "acme/sales:2", "model": "/loras/sales"},
    ],
}
# These build their grammars themselves, and name no structural tag.
OWN_GRAMMARS = ["beam", "cohere_command3", "cohere_command4"]

# Runs in the release's environment. It reads command lines, and writes what vLLM makes of them.
INSPECTOR = """
import argparse, contextlib, io, json, sys, typing
from vllm import envs
from vllm.config.lora import MaxLoRARanks
from vllm.config.model import TokenizerMode
from vllm.entrypoints.cli.serve import ServeSubcommand
from vllm.reasoning import ReasoningParserManager
from vllm.tokenizers.registry import TokenizerRegistry
from vllm.tool_parsers import ToolParserManager
from vllm.utils.argparse_utils import FlexibleArgumentParser

top = FlexibleArgumentParser()
serve = ServeSubcommand().subparser_init(top.add_subparsers(dest="subparser"))

def parsed(line):
    errors = io.StringIO()
    try:
        with contextlib.redirect_stderr(errors):
            args = top.parse_args(line[1:])
        ServeSubcommand().validate(args)
    except SystemExit:
        return {"error": errors.getvalue()}
    return vars(args)

request = json.load(sys.stdin)
lines = {name: parsed(line) for name, line in request["lines"].items()}

class Reached(Exception):
    pass

def stop_at_flag(action, values):
    if action.option_strings:
        raise Reached(next(flag for flag in action.option_strings if flag.startswith("--")))
    return argparse.SUPPRESS

def meaning(args):
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            top.parse_args(["serve", "model", *args])
    except Reached as reached:
        return str(reached)
    except (SystemExit, ValueError):
        return None

def refuse(message):
    raise SystemExit

serve._get_values, serve.error, top.error = stop_at_flag, refuse, refuse
options = serve._option_string_actions
names = {option[:length] for option in options for length in range(2, len(option) + 1)} - {"--"}
forms = [[name, "1"] for name in names]
for option in options:
    forms += [[option + "=1"], [option + ".key", "1"], [option[:2] + option[2:].replace("-", "_"), "1"]]
    forms += [[option + "1"]] if len(option) == 2 else []

parsers = ToolParserManager.list_registered()
with open(sys.argv[1], "w") as output:
    json.dump({
        "lines": lines,
        "meanings": [[form, flag] for form in forms if (flag := meaning(form))],
        "flags": [
            flag
            for action in serve._actions
            for flag in {
                next((option for option in action.option_strings if option.startswith("--")), None),
                *(option for option in action.option_strings if not option.startswith("--")),
            } - {None}
        ],
        "options": list(options),
        "parsers": parsers,
        "grammars": [
            name
            for name in parsers
            if name in request["own_grammars"] or ToolParserManager.get_tool_parser(name).structural_tag_model
        ],
        "reasoning_parsers": ReasoningParserManager.list_registered(),
        "tokenizer_modes": [*typing.get_args(TokenizerMode), *TokenizerRegistry.tokenizers],
        "lora_ranks": typing.get_args(MaxLoRARanks),
        "env": {name: getattr(envs, name) for name in request["env"]},
    }, output, default=str)
"""


def launches(version):
    full = Launch(
        version=version,
        model="org/model",
        served_names=["first", "second"],
        model_revision=COMMIT,
        trust_remote_code=True,
        parser="hermes",
        reasoning_parser="qwen3",
        tokenizer_mode="deepseek_v32",
        strict_level="parameter",
        chat_template=TEMPLATE,
        tensor_parallel=8,
        pipeline_parallel=2,
        data_parallel=3,
        nodes=6,
        port=8123,
        shutdown_timeout=300,
        args=["--max-model-len", "4096", "--api-server-count=2", "--ignore-patterns", "a", "b"],
    )
    small = replace(full, tensor_parallel=1, pipeline_parallel=1, data_parallel=1, nodes=1, chat_template=None, args=[])
    lines = {
        "leader": command(full),
        "worker": command(full, worker=True),
        "own tokenizer": command(replace(small, args=["--tokenizer", "other/repo", "--tokenizer_mode=hf"])),
        "mistyped": command(replace(small, args=["--max-model-length", "1"])),
    }
    for name, own in {"adapters": [], "adapters tuned": ["--max-lora-rank=128", "--max_loras", "1"]}.items():
        ours = adapters.arguments(Spec.model_validate({"model": MODEL, "engine": {"version": version, "args": own}}))
        ours = [word.replace(adapters.FOLDER, ".") for word in ours]
        lines[name] = command(replace(full, args=[*own, *ours]))
        lines[f"{name} worker"] = command(replace(full, args=[*own, *ours]), worker=True)
    for path in (ROOT / "examples").glob("*.yaml"):
        for document in yaml.safe_load_all(path.read_text()):
            spec = parse(document).spec if document["kind"] == "ToolServing" else None
            if spec and (preset := presets.preset_for(spec.model.name, version)):
                chosen = {name: getattr(preset, name) for name in ("parser", "reasoning_parser", "tokenizer_mode")}
                lines[f"example {path.stem}"] = command(replace(small, args=spec.engine.args, **chosen))
    # As the kubelet expands them.
    values = {"$(LWS_WORKER_INDEX)": "1", "$(LWS_LEADER_ADDRESS)": "leader.engine.default"}
    return {name: [values.get(word, word) for word in line] for name, line in lines.items()}


def prepare_adapters(version, folder):
    """Runs the init container's command on the release's own hub client, from a cache and with no hub."""
    for adapter in folder / "sales", folder / f"hub/models--acme--support/snapshots/{COMMIT}":
        adapter.mkdir(parents=True)
        (adapter / "adapter_config.json").write_text('{"r": 48}')
        (adapter / "adapter_model.safetensors").touch()
    (folder / middleware.ZIP).write_bytes(middleware.archive())
    spec = Spec.model_validate({"model": MODEL, "engine": {"version": version}})
    words = adapters.init_container(spec, COMMIT, adapters.adapters_of(spec), {})["command"][1:]
    words = [word.replace(adapters.FOLDER, ".").replace("/loras", str(folder)) for word in words]
    env = os.environ | {"PYTHONPATH": middleware.ZIP, "HF_HUB_CACHE": "hub", "HF_HUB_OFFLINE": "1"}
    subprocess.run([environment.program(version).with_name("python"), *words], env=env, cwd=folder, check=True)
    assert (folder / f"acme/support@{COMMIT}/adapter_config.json").is_file()


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def real(version, tmp_path_factory):
    output = tmp_path_factory.mktemp("vllm") / "facts.json"
    prepare_adapters(version, output.parent)
    subprocess.run(
        [environment.program(version).with_name("python"), "-c", INSPECTOR, output],
        input=json.dumps({"lines": launches(version), "env": list(ENV), "own_grammars": OWN_GRAMMARS}),
        env=os.environ | environment.ENV | ENV,
        cwd=output.parent,
        text=True,
        check=True,
    )
    return json.loads(output.read_text())


def test_the_table_has_the_flags_of_the_release(real, version):
    listed = releases.features_of(version).flags
    assert set(real["flags"]) - listed == set(), "add these to releases.toml"
    assert listed - set(real["options"]) == set(), "remove these in releases.toml"


@pytest.mark.parametrize("kind", ["parsers", "reasoning_parsers", "tokenizer_modes"])
def test_the_table_has_the_names_of_the_release(real, version, kind):
    assert getattr(releases.features_of(version), kind) == set(real[kind])


def test_the_table_knows_which_parsers_have_a_grammar(real, version):
    assert releases.features_of(version).grammars == set(real["grammars"])


def test_every_setting_reaches_vllm(real, version):
    expected = {
        "model_tag": "org/model",
        "host": "0.0.0.0",
        "port": 8123,
        "served_model_name": ["first", "second"],
        "revision": COMMIT,
        "tokenizer_revision": COMMIT,
        "code_revision": COMMIT,
        "trust_remote_code": True,
        "enable_auto_tool_choice": True,
        "tool_call_parser": "hermes",
        "reasoning_parser": "qwen3",
        "tokenizer_mode": "deepseek_v32",
        "tool_strict_level": None if version == "0.28.0" else "parameter",
        "chat_template": TEMPLATE,
        "tensor_parallel_size": 8,
        "pipeline_parallel_size": 2,
        "data_parallel_size": 3,
        "nnodes": 6,
        "node_rank": 1,
        "master_addr": "leader.engine.default",
        "shutdown_timeout": 300,
        "max_model_len": 4096,
        "ignore_patterns": ["a", "b"],
    }
    for role, own in [
        ("leader", {"headless": False, "api_server_count": 2}),
        ("worker", {"headless": True, "api_server_count": 0}),
    ]:
        assert {name: real["lines"][role].get(name) for name in expected | own} == expected | own


def test_a_tokenizer_from_another_repository_is_not_sought_at_the_models_commit(real):
    args = real["lines"]["own tokenizer"]
    assert (args["tokenizer"], args["tokenizer_mode"]) == ("other/repo", "hf")
    assert (args["revision"], args["tokenizer_revision"]) == (COMMIT, "main")


@pytest.mark.parametrize("role", ["", " worker"])
def test_adapters_reach_vllm_with_their_rank_unless_the_user_gives_one(real, role):
    args, tuned = real["lines"][f"adapters{role}"], real["lines"][f"adapters tuned{role}"]
    assert (args["model_tag"], args["enable_lora"], args["max_loras"], args["max_lora_rank"]) == (
        "org/model",
        True,
        2,
        64,
    )
    assert (tuned["max_loras"], tuned["max_lora_rank"]) == (1, 128)
    sales, support = args["lora_modules"]
    assert "name='acme/sales:2', path='/loras/sales'" in sales
    assert f"name='support', path='./acme/support@{COMMIT}'" in support
    assert list(lora.RANKS) == [rank for rank in real["lora_ranks"] if rank >= 16]


def test_every_example_is_accepted(real):
    examples = {name: args for name, args in real["lines"].items() if name.startswith("example")}
    assert len(examples) >= 8
    assert {name: args["error"] for name, args in examples.items() if "error" in args} == {}


def test_vllm_reads_our_variables_as_we_mean_them(real):
    assert {name for name, value in real["env"].items() if value} == {"VLLM_ENFORCE_STRICT_TOOL_CALLING"}


def test_the_guard_refuses_every_spelling_of_an_owned_flag(real, version):
    owned = [(args, flag) for args, flag in real["meanings"] if flag in guard.OWNED_FLAGS]
    assert {flag for _, flag in owned} >= {flag for flag in guard.OWNED_FLAGS if contract.has_flag(version, flag)}
    assert [args for args, _ in owned if not guard.refusals(version, args, [])] == []


def test_the_guard_reads_the_other_flags_as_vllm_does_and_lets_them_pass(real, version):
    others = [
        (args, flag)
        for args, flag in real["meanings"]
        # The value 1 is not valid for this flag, and the guard says so.
        if flag not in guard.OWNED_FLAGS and flag != guard.STRUCTURED_OUTPUTS
        # What could be short for an owned flag is refused, even on a release from before that flag.
        if args[0] in real["options"] or not any(owned.startswith(args[0]) for owned in guard.OWNED_FLAGS)
        # The table does not say which flags can be negated, so a shortened negation may look ambiguous to us.
        if args[0] in real["options"] or not args[0].startswith(("--no-", "--dis", "--en"))
    ]
    assert len(others) > 3000
    assert [args for args, flag in others if not guard.sets(version, args, flag)] == []
    assert [args for args, _ in others if guard.refusals(version, args, [])] == []


def test_a_flag_that_we_warn_of_does_stop_vllm_and_its_error_is_found(real, version):
    assert guard.warnings(version, ["--max-model-length", "1"])
    log = real["lines"]["mistyped"]["error"]
    assert "unrecognized arguments: --max-model-length" in failures.last_error(log)
    assert not failures.is_bad_luck(log)
