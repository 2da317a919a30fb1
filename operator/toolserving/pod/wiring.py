"""How a pod is told what to run. The operator imports this, and none of the middleware itself."""

import msgspec

ADAPT_TOOLS = "pod.adapting.middleware.AdaptTools"
JUDGE_REPLIES = "pod.live.middleware.JudgeReplies"
CLOSE_AFTER_REPLY = "pod.connections.CloseAfterReply"
PREPARE_LORA = "pod.lora"

#: The file in which `PREPARE_LORA` leaves settings for vLLM.
LORA_SETTINGS = "vllm.yaml"
#: The names of the LoRA adapters that are served, separated by commas.
LORA_VARIABLE = "TOOLSERVING_LORA"

#: The adaptations that are on, separated by commas.
ADAPT_VARIABLE = "TOOLSERVING_ADAPT"
#: Set if the server has a reasoning parser.
REASONING_VARIABLE = "TOOLSERVING_REASONING_PARSER"
#: The file that holds the operator's order for copies.
ORDER_VARIABLE = "TOOLSERVING_SHADOW_ORDER"


class Order(msgspec.Struct, frozen=True):
    """What the operator writes into a pod's annotation, and the kubelet into a file. It changes with no restart."""

    token: str
    """A copy shows it, so that nobody else can have a pair counted."""
    url: str | None = None
    """The candidate, as `http://HOST:PORT`. The candidate's own order has none."""
    until: float = 0
    """No copy leaves after this time, in seconds since 1970, should the operator be away."""
    share: float = 1
    concurrency: int = 4
    """Copies in flight from each process. Further ones are dropped."""
