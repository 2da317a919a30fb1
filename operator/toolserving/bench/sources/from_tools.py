"""A suite for a tool list: cases that dictate a valid call, and probes that dictate an invalid one."""

import itertools
from collections.abc import Iterator, Sequence

from toolserving.bench.cases.case import parse_case
from toolserving.bench.cases.probes import argument_probes
from toolserving.bench.checks.enforcement import LEAST_COMPLETED
from toolserving.bench.checks.terms import Thresholds
from toolserving.bench.errors import InputError
from toolserving.bench.lint import lint_schema
from toolserving.bench.sources import config_map
from toolserving.bench.sources.dictations import Arguments, Dictations
from toolserving.bench.sources.made import Line, Made
from toolserving.bench.sources.tools import Tool
from toolserving.bench.suites.catalogue import MAX_TOKENS
from toolserving.bench.suites.order import SEED, draw, run_order
from toolserving.bench.wire.forms.chat import as_text
from toolserving.judge.text import counted

# Two broken probes fail a server however many are sent, so there are no more than it takes to reach every tool.
ENOUGH_PROBES = 16
# A model that makes only the share of wanted calls that the gate asks for still makes enough for a verdict.
ENOUGH_CASES = int(Thresholds().min_calls / Thresholds().min_trigger_rate) + 2
MOST_CASES = 600
# About 6,000 tokens, which fit a context of 16k with the reply. Gzip looks back 32 KiB, so it finds them repeated.
GROUP_SIZE = 24 * 1024
_FEWEST_PROBES = 2 * LEAST_COMPLETED
_WITH_EVERY_TOOL = 4
_DRAWS = 20
_SYSTEM = "Make the call that the user asks for at once, with exactly the arguments given."
_REPEATS = "These tools take few different arguments, so some cases repeat a call under another request number."
_PROBE = argument_probes()[0].body
_WAYS = [(choice, stream) for choice in ("auto", "required", "named") for stream in (True, False)]


def from_tools(tools: Sequence[Tool], sample: int | None = None, seed: int = 0) -> Made:
    """Without `sample`, there are enough cases for a verdict and no more than fit a ConfigMap."""
    made = Made()
    usable = _usable(tools, made)
    offered = {tool.name: group for group in _groups(usable) for tool in group}
    callers, probes = [], []
    for tool in usable:
        dictations = Dictations(tool.schema or {}, seed)
        if dictations.least is None:
            made.omit("the cases of tools for which no valid arguments were found", f"{tool.name} at {tool.origin}")
        else:
            callers.append(_Caller(tool, dictations, offered[tool.name]))
        probes.append([_probe(tool, *invalid) for invalid in dictations.invalid()])
        if not probes[-1]:
            made.omit("the probes of tools with no rule that the grammar enforces", f"{tool.name} at {tool.origin}")
    if not callers:
        made.lines = _in_turn(probes)
        return made

    callers.sort(key=lambda caller: draw(f"tool/{seed}", caller.tool.name))
    probes.sort(key=lambda lines: draw(f"probe/{seed}", lines[0]["id"]) if lines else 0)
    cases = _by_importance(callers, seed)
    if len(offered[usable[0].name]) < len(usable):
        whole = [caller.with_every_tool(usable) for caller in callers[:_WITH_EVERY_TOOL]]
        cases[len(callers) : len(callers)] = whole
        made.remarks.append(f"The list is long, so most cases offer a part of it. {len(whole)} offer all of it.")
    possible = len(cases)
    further = _further(callers, cases, made)
    if sample:
        cases += itertools.islice(further, max(0, sample - possible))
        least = wanted = sample
    else:
        cases += itertools.islice(further, max(0, ENOUGH_CASES - len(_required_places(cases))))
        least = _required_places(cases)[ENOUGH_CASES - 1] + 1
        wanted = max(least, min(len(cases), max(MOST_CASES, len(callers))))

    while True:
        made.lines = _enough(probes, wanted) + _in_run_order(cases[:wanted])
        if wanted <= least or config_map.fits(made.lines):
            break
        wanted = max(least, wanted * 3 // 4)
    if wanted < possible:
        reached = f"call {min(wanted, len(callers))} of {counted(len(callers), 'tool')}"
        made.remarks.append(f"Took a sample of {wanted} of {possible} cases, which {reached}. See --sample and --seed.")
    return made


class _Caller:
    """Writes the cases of one tool."""

    def __init__(self, tool: Tool, dictations: Dictations, offered: Sequence[Tool]) -> None:
        self.tool, self._dictations, self._offered = tool, dictations, offered
        self._least, self._full = dictations.least or {}, dictations.full or {}

    def plain(self) -> list[Line]:
        return [
            self._case("full", self._full, "auto", stream=True),
            self._case("least", self._least, "auto", stream=False),
            self._case("required", self._least, "required", stream=True),
            self._case("named", self._full, "named", stream=False),
        ]

    def harmed(self) -> list[Line]:
        lines = []
        for shape, pointer, arguments in self._dictations.harmed():
            lines.append(line := self._case(shape + pointer, arguments, "auto", stream=True))
            # No adaptation mends the order of keys by default, so a healthy server may lose these.
            if shape == "reordered":
                line["expect"]["optional"] = True
        return lines

    def varied(self, number: int, choice: str, *, stream: bool) -> Line:
        return self._case(f"varied-{number}", self._dictations.varied() or self._least, choice, stream=stream)

    def with_every_tool(self, tools: Sequence[Tool]) -> Line:
        """Optional, since the whole list may not fit a context that is ample for a part of it."""
        line = self._case("all-tools", self._full, "auto", stream=True)
        return line | {"tools": [tool.as_openai() for tool in tools], "expect": line["expect"] | {"optional": True}}

    def _case(self, name: str, arguments: Arguments, choice: str, *, stream: bool) -> Line:
        named = {"type": "function", "function": {"name": self.tool.name}}
        return {
            "id": f"{self.tool.name}/{name}",
            "messages": [{"role": "system", "content": _SYSTEM}, _request(self.tool, arguments)],
            "tools": [tool.as_openai() for tool in self._offered],
            "tool_choice": named if choice == "named" else choice,
            "temperature": 0,
            "seed": SEED,
            "max_tokens": MAX_TOKENS,
            "stream": stream,
            "expect": {"calls": [{"name": self.tool.name, "arguments": arguments}]},
        }


def _usable(tools: Sequence[Tool], made: Made) -> list[Tool]:
    usable = []
    places: dict[str, str] = {}
    for tool in tools:
        if tool.name in places:
            raise InputError(f"{tool.origin}: a different tool at {places[tool.name]} is also named {tool.name}")
        places[tool.name] = tool.origin
        if any(finding.kind == "uncompilable" for finding in lint_schema(tool.schema or {})):
            # One such tool would make vLLM refuse every request that offers it.
            made.omit("tools that vLLM cannot compile; see `toolserving lint`", f"{tool.name} at {tool.origin}")
        else:
            parse_case({"messages": [{"role": "user"}], "tools": [tool.as_openai()]}, tool.origin)
            usable.append(tool)
    return usable


def _groups(tools: Sequence[Tool]) -> list[list[Tool]]:
    """Neighbours stay together, since they are the likeliest to be mistaken for each other."""
    groups: list[list[Tool]] = []
    room = 0
    for tool in tools:
        if (size := len(as_text(tool.as_openai()).encode())) > room:
            groups.append([])
            room = GROUP_SIZE
        groups[-1].append(tool)
        room -= size
    return groups


def _by_importance(callers: Sequence[_Caller], seed: int) -> list[Line]:
    """A sample is the start of this list: one case for each tool, the shapes that are harmed, and then the rest."""
    plain = [sorted(caller.plain(), key=lambda line: draw(f"way/{seed}", line["id"])) for caller in callers]
    harmed = _in_turn([caller.harmed() for caller in callers])
    return [lines[0] for lines in plain] + _in_turn([harmed, _in_turn([lines[1:] for lines in plain])])


def _required_places(cases: Sequence[Line]) -> list[int]:
    """The call of an optional case does not count towards a verdict."""
    return [place for place, line in enumerate(cases) if not line["expect"].get("optional")]


def _further(callers: Sequence[_Caller], cases: Sequence[Line], made: Made) -> Iterator[Line]:
    """Without end. Where a schema has no other values to give, only a number in the prompt tells its cases apart."""

    def identity(line: Line) -> str:
        return as_text([line["messages"], line["tool_choice"], line["stream"]])

    seen = set(map(identity, cases))
    for number, (choice, stream) in enumerate(itertools.cycle(_WAYS), 1):
        for _ in range(_DRAWS):
            lines = [caller.varied(number, choice, stream=stream) for caller in callers]
            if fresh := [line for line in lines if identity(line) not in seen]:
                seen.update(map(identity, fresh))
                yield from fresh
                break
        else:
            if _REPEATS not in made.remarks:
                made.remarks.append(_REPEATS)
            for line in lines:
                line["messages"][0]["content"] += f" This is request {number}."
                yield line


def _enough(probes: Sequence[list[Line]], cases: int) -> list[Line]:
    """Where the tools have too few rules to show that schemas are enforced, the built-in probes make up the rest."""
    own = _in_turn(probes)[: max(ENOUGH_PROBES, min(cases, sum(map(bool, probes))))]
    spare = argument_probes()[: max(0, _FEWEST_PROBES - len(own))]
    return own + [{"id": case.id, **case.body, "max_tokens": MAX_TOKENS, "expect": {"probe": True}} for case in spare]


def _in_turn(lists: Sequence[list[Line]]) -> list[Line]:
    return [line for rank in itertools.zip_longest(*lists) for line in rank if line]


def _in_run_order(cases: Sequence[Line]) -> list[Line]:
    groups: dict[tuple[str, int], list[Line]] = {}
    for line in cases:
        groups.setdefault((line["tools"][0]["function"]["name"], len(line["tools"])), []).append(line)
    return run_order(groups.values())


def _probe(tool: Tool, rule: str, arguments: Arguments) -> Line:
    return {
        "id": f"probe/{tool.name}/{rule}",
        **_PROBE,
        "messages": [*_PROBE["messages"][:-1], _request(tool, arguments)],
        "tools": [tool.as_openai()],
        "max_tokens": MAX_TOKENS,
        "expect": {"probe": True},
    }


def _request(tool: Tool, arguments: Arguments) -> dict[str, str]:
    return {"role": "user", "content": f"Call {tool.name} with the arguments {as_text(arguments)}."}
