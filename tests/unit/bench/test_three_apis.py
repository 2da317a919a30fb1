"""`--api`, and the checks that are named after the APIs, against the simulator."""

import base64
import json
import sys
import urllib.request
from pathlib import Path

import pytest

from sandbox.vllm import server as engines
from sandbox.vllm.environment import MODEL
from tests.unit.bench.shapes import line, saved
from toolserving.bench.cases.apis import spread
from toolserving.bench.cases.suite import open_suite
from toolserving.bench.cases.traits import traits_of
from toolserving.bench.checks.apis import check_api
from toolserving.bench.checks.terms import Terms
from toolserving.bench.run.records import read_report
from toolserving.bench.wire import forms


class Faulty:
    """Middleware that gives the simulator the fault last asked for at /fault/NAME."""

    def __init__(self, app):
        self.app, self.fault = app, ""

    async def __call__(self, scope, receive, send):
        path = scope.get("path", "")
        if path.startswith("/fault/"):
            self.fault, scope = path.removeprefix("/fault/"), scope | {"path": "/health"}
        if (self.fault, path) in [("absent", "/v1/messages"), ("misnames-without-chat", "/v1/chat/completions")]:
            scope = scope | {"path": "/nowhere"}
        swap = {
            ("misnames", "/v1/responses"): (b'"web_search"', b'"web_sEarch"'),
            ("misnames-without-chat", path): (b'"web_search"', b'"web_sEarch"'),
            ("empty-names", "/v1/chat/completions"): (b'{"arguments":', b'{"name":"","arguments":'),
            ("ends-turn", "/v1/messages"): (b'_reason":"tool_use"', b'_reason":"end_turn"'),
        }.get((self.fault, path), (b"", b""))

        async def changed(message):
            await send(message | {"body": message["body"].replace(*swap)} if "body" in message else message)

        await self.app(scope, receive, changed)


@pytest.fixture(scope="module")
def engine():
    arguments = ["--middleware", "tests.unit.bench.test_three_apis.Faulty"]
    with engines.start(args=arguments, program=[sys.executable, "-m", "sandbox.simulator"]) as started:
        yield started


@pytest.fixture
def run(toolserving, engine):
    def command(name, *args, fault=""):
        urllib.request.urlopen(f"{engine.address}/fault/{fault}").close()
        return toolserving(name, "--base-url", engine.base_url, "--model", MODEL, *args)

    asked = 'Call web_search with the arguments {{"q": "owls {}"}}.'
    label = {"calls": [{"name": "web_search"}]}
    write(*(line(asked.format(number), stream=number % 2 == 0, expect=label) for number in range(40)))
    return command


def write(*lines):
    Path("suite.jsonl").write_text("\n".join(map(json.dumps, lines)))


@pytest.fixture
def gate(run):
    def command(*args, fault="", store="report.gz"):
        result = run("gate", "suite.jsonl", "--min-calls", 10, "--verdict-file", "verdict.json", *args, fault=fault)
        Path(store).write_bytes(base64.b64decode(result.output.split()[-1]))
        return read_report(Path(store)).run.assessment

    return command


def test_a_defect_that_the_baseline_shares_is_reported_and_does_not_block(gate):
    first = gate(store="baseline.gz")
    second = gate("--baseline", "baseline.gz", "--api", "chat", "--api", "responses", "--api", "messages")

    assert (first.verdict, second.verdict) == ("pass", "pass")
    assert (second.checks["responses"].status, second.checks["messages"].status) == ("warn", "pass")
    assert "another in `response.completed`; the baseline shares this" in second.checks["responses"].message
    assert "With tools in a namespace: Schemas are not enforced" in second.checks["responses"].message
    assert (first.checks["messages"].total, second.checks["messages"].total) == (10, 40)
    assert saved("verdict.json")["calls"] == 120


@pytest.mark.parametrize(
    ("fault", "api", "said"),
    [("misnames", "responses", "web_sEarch"), ("ends-turn", "messages", "end_turn"), ("absent", "messages", "has no")],
)
def test_an_api_blocks_if_it_regresses_or_must_pass_and_otherwise_does_not(gate, fault, api, said):
    write(*(line(f'Call web_search with the arguments {{"q": "{n}"}}.') for n in range(64)))
    gate(store="good.gz")
    alone = gate(fault=fault, store="bad.gz")
    regressed = gate("--baseline", "good.gz", fault=fault)
    required = gate("--api", "chat", "--api", api, fault=fault)

    assert (alone.verdict, alone.checks[api].status) == ("pass", "skipped" if fault == "absent" else "warn")
    assert gate("--baseline", "bad.gz", fault=fault).verdict == "pass"
    for found in (regressed, required):
        assert (found.verdict, found.decided_by) == ("fail", api)
        assert said in found.reason


def test_bench_sends_the_suite_on_the_api_that_is_named_and_can_resume(run):
    arguments = "bench", "suite.jsonl", "--min-calls", 40, "--api", "messages"
    assert run(*arguments).exit_code == 0
    before = saved()

    assert run(*arguments, "--incremental", fault="ends-turn").exit_code == 0
    assert [row["api"] for row in before] == ["messages"] * 40
    assert run(*arguments, fault="ends-turn").exit_code == 1
    assert run(*arguments, fault="absent").exit_code == 2


def test_bench_holds_a_line_to_the_api_that_it_names(run):
    asked = line('Call web_search with the arguments {"q": "owls"}.')
    write(asked, forms.from_chat("responses", asked) | {"api": "responses"})

    assert run("bench", "suite.jsonl", "--min-calls", 1).exit_code == 0
    assert run("bench", "suite.jsonl", "--min-calls", 1, fault="misnames").exit_code == 1
    write(forms.from_chat("responses", asked) | {"api": "responses"})
    assert "no case that can be sent on the messages API" in run("bench", "suite.jsonl", "--api", "messages").output


def test_the_probe_gives_the_level_of_the_weakest_api(run):
    found = json.loads(run("probe", "--json", fault="absent").stdout)

    levels = {api: finding["level"] for api, finding in found["apis"].items()}
    assert levels.pop("responses, in a namespace") == found["level"] != "parameter"
    assert (levels, found["skipped"]) == ({"chat": "parameter", "responses": "parameter"}, ["messages"])
    assert run("probe", "--api", "chat", "--api", "messages").exit_code == 0
    assert run("probe", "--api", "chat", "--api", "messages", fault="absent").exit_code == 2


def test_the_sample_for_other_apis_has_each_trait_that_a_short_case_has():
    def traits(cases):
        return {trait for case in cases if not case.step for trait in traits_of(case.body, case.expect)}

    with open_suite("builtin:default@2") as written, spread(written, ["chat"], sample_others=True) as suite:
        cases = list(suite)
    sample = [case for case in cases if case.api == "responses" and not case.native]

    assert 100 < len(sample) <= 120
    assert any(case.step for case in sample)
    assert traits(cases) - traits(sample) <= {"over_8k", "over_16k", "over_32k", "many_tools", "many_rounds"}


def test_a_minor_fault_of_chat_completions_fails_only_when_it_is_new(gate):
    assert "chat" not in gate(store="healthy.gz").checks
    assert gate(fault="empty-names").checks["chat"].status == "warn"
    assert gate("--baseline", "healthy.gz", fault="empty-names").decided_by == "chat"


@pytest.mark.parametrize("api", ["responses", "messages"])
@pytest.mark.parametrize("native", [False, True])
def test_a_repair_is_asked_for_on_the_api_of_its_case(run, api, native):
    asked = line('Call web_search with the arguments {"q": "owls"}.')
    write(forms.from_chat(api, asked) | {"api": api} if native else asked)

    run("bench", "suite.jsonl", "--api", api, "--repair", 1, fault="misnames-without-chat")

    [result] = saved()
    assert result["repair"]["turns"] == 1
    assert "request_failed" not in json.dumps(result["repair"])


def test_an_episode_whose_later_step_an_api_cannot_say_is_left_out_there(gate):
    label = {"calls": [{"name": "web_search"}]}
    sound = [{"type": "input_audio", "input_audio": {"data": "", "format": "wav"}}]
    asked = 'Call web_search with the arguments {"q": "owls"}.'
    write(line(asked, expect=label, then=[{"results": [sound]}]), line(asked, stream=True, expect=label))

    checks = gate().checks
    assert (checks["responses"].total, checks["messages"].total) == (1, 1)


def test_an_api_on_which_no_case_was_judged_does_not_pass():
    assert check_api("messages", [], {}, Terms()).status == "skipped"
