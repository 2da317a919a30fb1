"""Sends the built-in probes."""

from collections.abc import Sequence

import msgspec

from toolserving.bench.cases.apis import on_api
from toolserving.bench.cases.case import Case
from toolserving.bench.cases.probes import argument_probes, in_a_namespace, name_probes
from toolserving.bench.cases.prompt_probes import CONTROL, MORE_WORDS, PARTS, prompt_probe
from toolserving.bench.checks.strict_level import Finding, find_level, weakest
from toolserving.bench.errors import InputError
from toolserving.bench.judge.judgement import judge
from toolserving.bench.judge.outcome import Outcome, Prompting
from toolserving.bench.run.tasks import for_each
from toolserving.bench.wire.client import Client
from toolserving.bench.wire.forms.chat import picked
from toolserving.bench.wire.request import Sampling
from toolserving.judge.apis import APIS, Api

_TOKENS_TO_CALL = 96
_TOKENS_TO_THINK = 4096
_LONGEST_PROMPT = 20_000


async def send_probes(client: Client, probes: Sequence[Case], sampling: Sampling, concurrency: int) -> list[Outcome]:
    """Each gets room for one short call, and is sent again with more if the model turns out to think first."""
    outcomes: dict[str, Outcome] = {}
    most = sampling.max_tokens or _TOKENS_TO_THINK

    async def send(probe: Case) -> None:
        for limit in sorted({min(_TOKENS_TO_CALL, most), most}):
            request = msgspec.structs.replace(sampling, max_tokens=limit).request(probe, client.server.model)
            reply = await client.send(request)
            outcomes[probe.key] = outcome = judge(probe, request, reply)
            if not (outcome.overran or (reply.reasoning and outcome.has({"truncated"}))):
                return

    await for_each(probes, send, concurrency)
    return [outcomes[probe.key] for probe in probes]


def ways_to_send(probes: Sequence[Case], api: Api) -> dict[str, list[Case]]:
    """A server may enforce an API's plain tools, and not those in a namespace."""
    ways: dict[str, list[Case]] = {api: [on_api(probe, api) for probe in probes]}
    return ways | ({"responses, in a namespace": list(map(in_a_namespace, probes))} if api == "responses" else {})


async def probe_level(client: Client, apis: Sequence[Api], sampling: Sampling, concurrency: int) -> Finding:
    """With no `apis`, probes chat completions and each other API that the server has."""
    required = apis or ["chat"]
    arguments = argument_probes()
    findings: dict[str, Finding] = {}
    skipped: list[str] = []
    for api in apis or APIS:
        # The first request is left to find a wrong URL, key or model.
        if findings and not await client.serves(api):
            if api in required:
                raise InputError(f"{client.server.url} has no {APIS[api].path}")
            skipped.append(api)
            continue
        for way, probes in ways_to_send(arguments + name_probes(), api).items():
            outcomes = await send_probes(client, probes, sampling, concurrency)
            findings[way] = find_level(outcomes[: len(arguments)], outcomes[len(arguments) :])
    return weakest(findings, required, skipped)


async def probe_prompt(client: Client, sampling: Sampling, concurrency: int) -> Prompting:
    """Each request asks for one token, since only the count of its prompt matters."""
    model, brief = client.server.model, msgspec.structs.replace(sampling, max_tokens=1)
    counts: dict[str | None, int] = {}

    async def count(part: str | None) -> None:
        reply = await client.send(brief.request(prompt_probe(part), model))
        if reply.answered:
            counts[part] = reply.usage.prompt or 0

    await for_each([None, *PARTS], count, concurrency)
    plain = counts.get(None)
    reached = {part: counts[part] - plain >= MORE_WORDS // 2 for part in PARTS if plain and part in counts}
    return Prompting(reached if reached.get(CONTROL) else {}, await _rendered(client, sampling))


async def _rendered(client: Client, sampling: Sampling) -> str | None:
    model = {"model": client.server.model}
    options = picked(sampling.extra_body, "chat_template_kwargs")
    tokens = (await client.ask("/tokenize", prompt_probe().body | options | model)).get("tokens")
    text = (await client.ask("/detokenize", {"tokens": tokens} | model)).get("prompt") if tokens else None
    return text[:_LONGEST_PROMPT] if isinstance(text, str) else None
