"""A change that a suite cannot see. The suite's calls are short, and the change cuts every reply after 60 tokens.

An agent whose tool takes more than that, as the one in `agent.py` does, can then make no call.
"""

from sandbox.objects import Json
from sandbox.story import small_model
from toolserving.bench.cases.suite import read_cases
from toolserving.bench.sources.config_map import config_map

SHORT_REPLIES = '--override-generation-config={"max_new_tokens": 60}'
#: Cases of the built-in suite that share their tools, and that Granite answers in under 40 tokens.
CASES = (
    "home/heat-in-words",
    "home/light-at-half",
    "home/light-in-tamil",
    "home/light-off",
    "home/music-on-shuffle",
    "home/read-and-not-set",
    "home/shopping-in-korean",
    "home/timer-with-a-correction",
    "home/two-calls-without-arguments",
    "home/warmer-than-now",
)


def objects(image: str, namespace: str) -> list[Json]:
    """The suite, and then Granite, gated on it alone. Revisions share the CPU, so their speeds are not compared."""
    resource = small_model.resource(image, namespace)
    resource["spec"]["gate"] |= {"suites": [{"configMap": {"name": "sample"}}], "minCalls": 8, "maxSlowdown": 100}
    cases = [case for case in read_cases("builtin:default@1") if case.id in CASES]
    return [config_map(cases, "sample", namespace), resource]


def change() -> Json:
    """A patch of `spec.engine`."""
    args = small_model.resource("", "")["spec"]["engine"]["args"]
    return {"args": [SHORT_REPLIES if arg == small_model.LONGEST_REPLY else arg for arg in args]}
