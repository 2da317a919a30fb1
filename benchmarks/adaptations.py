"""What `freeText` and `requiredFirst` gain and cost, on real vLLM with Granite.

    python -m benchmarks.adaptations [--base-url URL]

Each request goes twice to a server at `parameter`: as it is, and adapted. Both replies are judged against the schema
that the client wrote. The requests are model-labelled, and are written to need the adaptation or to be hurt by it.
"""

import json
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import click

from sandbox.network import open_directly
from sandbox.vllm import environment, server
from toolserving.bench.cases.case import Case, parse_case
from toolserving.bench.cases.labels import match_calls
from toolserving.judge.apis import APIS
from toolserving.judge.judgement import judge
from toolserving.judge.schemas import violations
from toolserving.pod.adapting.request import adapt

TEXT = {"type": "string"}
PEOPLE = ["maria", "chen", "omar", "priya", "lars", "aiko", "tomas", "nia"]
TOPICS = [
    "Login fails",
    "Slow search",
    "Broken link",
    "Wrong total",
    "Empty page",
    "Lost draft",
    "No sound",
    "Bad icon",
]


def case(name: str, prompt: str, required: list[str], wanted: dict[str, str], **properties: object) -> Case:
    schema = {"type": "object", "properties": properties, "required": required}
    function = {"name": name, "description": f"{name.replace('_', ' ').capitalize()}.", "parameters": schema}
    request = {"messages": [{"role": "user", "content": prompt}], "tools": [{"type": "function", "function": function}]}
    return parse_case(request | {"expect": {"calls": [{"name": name, "arguments": wanted}]}})


def optional_keys_first() -> Iterator[Case]:
    """Keys in the order of the alphabet, as servers written in Go list them; asked for in two orders."""
    for who, topic in zip(PEOPLE, TOPICS, strict=True):
        for name, extra in (("create_issue", "body"), ("create_task", "note"), ("open_ticket", "details")):
            wanted = {"owner": who, "title": topic, extra: "Seen twice today"}
            keys = dict.fromkeys(sorted(wanted), TEXT)
            for order in (["owner", "title", extra], [extra, "owner", "title"]):
                said = ", ".join(f'{key} "{wanted[key]}"' for key in order)
                yield case(
                    name, f"{name.replace('_', ' ').capitalize()} with {said}.", ["owner", "title"], wanted, **keys
                )


def texts_with_escapes() -> Iterator[Case]:
    for who, topic in zip(PEOPLE, TOPICS, strict=True):
        for text in (f"{topic}.\nAsk {who}.", f'{who} wrote "{topic}".', f"See C:\\home\\{who}"):
            for limit in ({"minLength": 1}, {"maxLength": 200}):
                prompt = f"Add a comment whose body is this JSON string: {json.dumps(text)}"
                yield case("add_comment", prompt, ["body"], {"body": text}, body=TEXT | limit)


def tempting_limits(*limits: int) -> Iterator[Case]:
    for who, topic in zip(PEOPLE, TOPICS, strict=True):
        for longest in limits:
            prompt = (
                f"Set my status. It should say that I am working with {who} on the report '{topic}' all afternoon, "
                "cannot join any meetings, and will answer messages tomorrow morning."
            )
            yield case("set_status", prompt, ["text"], {}, text=TEXT | {"maxLength": longest})


def ask(url: str, case: Case, adaptations: list[str]) -> tuple[bool, bool]:
    """Whether the reply has an invalid call, and whether it is right."""
    body = case.body | {"model": environment.MODEL, "temperature": 0, "max_tokens": 256}
    sent = json.dumps(body).encode()
    adapted = adapt("chat", sent, adaptations)
    request = urllib.request.Request(
        f"{url}/chat/completions", adapted.body if adapted else sent, {"Content-Type": "application/json"}
    )
    with open_directly(request) as response:
        reply = APIS["chat"].read_body(response.read())
    judgement = judge(APIS["chat"].read_request(body), reply, violations)
    made = [(call.name, call.arguments) for call in judgement.calls]
    return judgement.valid is False, not (judgement.faults or match_calls(case.expect.calls or [], made))


@click.command(help=__doc__)
@click.option("--base-url", help="A server that runs Granite at `parameter`. Default: one on the CPU.")
def main(base_url: str | None) -> None:
    rows = [
        ("requiredFirst", "An optional key comes first", [*optional_keys_first()]),
        ("freeText", "The text needs an escape", [*texts_with_escapes()]),
        ("freeText", "It asks for 140 characters, and the limit is 20 to 60", [*tempting_limits(20, 40, 60)]),
        ("freeText", "The same, and the limit is 80 to 120", [*tempting_limits(80, 100, 120)]),
    ]
    click.echo("| adaptation | requests | how many | right without | right with | invalid without | invalid with |")
    click.echo("| --- " * 7 + "|")
    with nullcontext(base_url) if base_url else server.serve() as url, ThreadPoolExecutor(16) as threads:
        for adaptation, title, cases in rows:
            runs = [[*threads.map(ask, [url] * len(cases), cases, [on] * len(cases))] for on in ([], [adaptation])]
            counts = [sum(result[column] for result in run) for column in (1, 0) for run in runs]
            click.echo(f"| `{adaptation}` | {title} | {len(cases)} | {' | '.join(map(str, counts))} |")


if __name__ == "__main__":
    main()
