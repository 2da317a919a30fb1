"""Each known defect, on real vLLM with a scripted model; and that `make test-families` can fail."""

import json
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

import openai
import pytest

from sandbox.families import engine, trial
from sandbox.families.script import THOUGHT
from sandbox.families.table import FAMILIES, STAND_IN
from toolserving.bench.suites import builtin
from toolserving.bench.suites.answers import PROSE
from toolserving.engine import defects
from toolserving.engine.presets import preset_for

VERSIONS = ["0.31.0", "0.35.0"]
# One preset for each parser.
PRESETS = [
    *("kimi-k3", "kimi-k2-thinking", "deepseek-v4.1", "deepseek-v4", "deepseek-v3.2", "deepseek-v3.1", "deepseek-r1"),
    *("qwen3.5", "qwen3", "glm-4.7", "glm-4.5", "gpt-oss", "llama-4", "llama-3", "mistral", "minimax-m3", "minimax-m2"),
]
BARE = {"adapt": []}
BROKEN = object()

# Whether a call breaks depends on where the text that is held back for a stop string begins.
STOPS = [("\nObservation:", "open_room", {"room": 106}), ("Observation:", "f", {"v": 1})]
TEXT = {"type": "string"}
COUNT = {"type": "integer", "enum": [1, 2]}
DEFINITIONS = {
    "Count": COUNT,
    "Place": {"type": "object", "properties": {"city": {"type": "string"}, "nights": {"$ref": "#/$defs/Count"}}},
    "Task": {"type": "object", "properties": {"title": {"type": "string"}, "after": {"$ref": "#/$defs/Task"}}},
}
REFERENCES = {"Count": 2, "Place": {"city": "Oslo", "nights": 1}, "Task": {"title": "a", "after": {"title": "b"}}}


@pytest.fixture(scope="module", params=VERSIONS)
def release(request):
    with engine.release(request.param) as imported:
        yield imported


@pytest.fixture
def serve(release, tmp_path_factory):
    @contextmanager
    def served(preset, **tool_calling):
        family = FAMILIES[preset]
        if family.tokenizer.vocabulary not in ("harmony", "tekken"):  # it starts sooner
            family = replace(family, tokenizer=replace(family.tokenizer, vocabulary=STAND_IN))
        with trial.candidate(release, family, tmp_path_factory.mktemp("m"), {"toolCalling": tool_calling}) as candidate:
            yield candidate

    with ExitStack() as servers:
        yield lambda *args, **options: servers.enter_context(served(*args, **options))


def exchange(candidate, properties, arguments, name="f", stream=False, **options):
    """The content and the arguments that a client gets, when the model writes this call."""
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    parameters |= {"$defs": DEFINITIONS} if "$ref" in str(properties) else {}
    with openai.OpenAI(base_url=candidate.base_url, api_key="none") as client:
        reply = client.chat.completions.create(
            model=candidate.script.family.model,
            messages=[{"role": "user", "content": f"Call {name} with the arguments {json.dumps(arguments)}."}],
            tools=[{"type": "function", "function": {"name": name, "description": "Do.", "parameters": parameters}}],
            stream=stream,
            **options,
        )
        parts = [one.delta for chunk in reply for one in chunk.choices] if stream else [reply.choices[0].message]
    content = "".join(part.content or "" for part in parts)
    return content, "".join(call.function.arguments or "" for part in parts for call in part.tool_calls or ())


def arrives(candidate, schema, value, **options):
    try:
        return json.loads(exchange(candidate, {"v": schema}, {"v": value}, **options)[1])["v"]
    except (ValueError, KeyError):
        return BROKEN


def breaks_at_a_stop(candidate, stop, name, arguments):
    written = exchange(candidate, {key: {"type": "integer"} for key in arguments}, arguments, name, True, stop=[stop])[
        1
    ]
    return written.replace(" ", "") != json.dumps(arguments).replace(" ", "")


def listed(release, preset):
    return defects.affecting(release.version, preset_for(FAMILIES[preset].model, release.version).parser, preset)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_parser_changes_values_exactly_where_the_table_says_and_inline_refs_mends_references(release, serve, preset):
    def referenced(candidate):
        return {name: arrives(candidate, {"$ref": f"#/$defs/{name}"}, value) for name, value in REFERENCES.items()}

    bare, known = serve(preset, **BARE), listed(release, preset)
    shown = {
        "ref-not-followed": referenced(bare) != REFERENCES,
        "type-guessed": arrives(bare, {"description": "Anything."}, 7) == "7",
        "none-for-null": arrives(bare, {"type": ["string", "null"]}, None) == "None",
        "nested-types-lost": arrives(bare, {"type": "object"}, {"size": 3}) == {"size": "3"},
        "name-not-python": arrives(bare, TEXT, "a", name="go-back") is BROKEN,
        "empty-arguments-lost": exchange(bare, {}, {}, stream=True)[1] == "",
        "stop-breaks-calls": any(breaks_at_a_stop(bare, *case) for case in STOPS),
    }

    assert arrives(bare, TEXT, "a") == "a"
    assert {name for name in shown if shown[name]} == known.keys() & shown.keys()
    if shown["ref-not-followed"]:
        assert referenced(serve(preset)) == REFERENCES


def test_a_streamed_call_without_arguments_is_json_by_default(serve):
    assert exchange(serve("llama-3"), {}, {}, stream=True) == ("", "{}")


def test_minimax_m3s_thoughts_stay_out_of_the_content_only_as_we_start_it(release, serve):
    adaptive = {"chat_template_kwargs": {"thinking_mode": "adaptive"}}
    candidate = serve("minimax-m3")

    assert exchange(candidate, {}, {}, stream=True)[0].strip() == ""
    leaks = "<mm:think>" in exchange(candidate, {}, {}, stream=True, extra_body=adaptive)[0]
    assert leaks == ("thoughts-in-content" in listed(release, "minimax-m3"))


@pytest.mark.parametrize("args", [(), ("--default-chat-template-kwargs={}",)])
def test_a_small_qwens_answer_reaches_the_content_only_as_we_start_it(release, tmp_path, args):
    family = FAMILIES["qwen3.5-small"]
    family = replace(family, tokenizer=replace(family.tokenizer, vocabulary=STAND_IN), args=args)
    with (
        trial.candidate(release, family, tmp_path) as candidate,
        openai.OpenAI(base_url=candidate.base_url, api_key="none") as client,
    ):
        ask = partial(client.chat.completions.create, model=family.model, messages=[{"role": "user", "content": "Hi."}])
        plain, reasoned = (ask(**options).choices[0].message for options in ({}, {"reasoning_effort": "low"}))

    is_lost = bool(args) and "answer-in-reasoning" in listed(release, "qwen3.5-small")
    assert (plain.content, plain.reasoning) == ((None, PROSE) if is_lost else (PROSE, None))
    assert (reasoned.content.strip(), reasoned.reasoning.strip()) == (PROSE, THOUGHT)


def test_kimi_k3s_grammar_lets_bad_arguments_through(release, serve):
    assert "arguments-not-enforced" in listed(release, "kimi-k3")
    candidate = serve("kimi-k3")

    assert json.loads(exchange(candidate, {"a": TEXT, "b": TEXT}, {"b": "x"})[1]) == {"b": "x"}
    assert json.loads(exchange(candidate, {"a": COUNT, "b": {}}, {"a": "x", "b": 1})[1])["a"] == "x"


def test_an_older_mistral_cannot_be_forced_to_call_a_recursive_tool(release, serve):
    candidate = serve("mistral-older")

    assert "recursion-refused" in listed(release, "mistral-older")
    assert arrives(candidate, {"$ref": "#/$defs/Count"}, 2, tool_choice="required") == 2
    with pytest.raises(openai.BadRequestError, match="does not exist"):
        arrives(candidate, {"$ref": "#/$defs/Task"}, {"title": "a"}, tool_choice="required")


def test_mistral_holds_a_call_to_its_schema_only_with_mark_strict(release, serve):
    assert "level-ignored" in listed(release, "mistral")
    assert arrives(serve("mistral", **BARE), COUNT, 7) == 7
    assert arrives(serve("mistral"), COUNT, 7) in COUNT["enum"]


def test_the_call_that_llama_3_3_writes_escapes_the_grammar(release, serve):
    assert "grammar-not-triggered" in listed(release, "llama-3.3")
    assert arrives(serve("llama-3.3", strictLevel="parameter"), COUNT, 7) == 7
    assert arrives(serve("llama-3"), COUNT, 7) in COUNT["enum"]


def test_the_gate_rejects_a_perfect_glm_without_inline_refs_and_names_the_defect(serve):
    cases = [line for line in builtin("default") if "$ref" in json.dumps(line.get("tools"))][:60]

    bare, adapted = (serve("glm-4.7", **options).gate(cases).run.assessment for options in (BARE, {}))

    assert (bare.verdict, adapted.verdict) == ("fail", "pass")
    assert "known defect ref-not-followed" in bare.warnings[0]


def test_the_gate_rejects_a_careless_model_whose_grammar_is_off(serve):
    candidate = serve("qwen2.5", strictLevel="auto")
    candidate.script.is_careless = True

    report = candidate.gate(builtin("default")[:30])

    assert report.run.assessment.checks["schema"].status == "fail"
    assert candidate.script.bad_calls["stopped"] < candidate.script.bad_calls["tried"] / 2
