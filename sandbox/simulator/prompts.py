"""The simulated chat template, tokenizer and prefix cache. A token is four bytes, and its id is their value."""

from array import array

import msgspec

from sandbox.simulator.wire import Call, Json, text_of

BYTES_PER_TOKEN = 4
TOKENS_PER_BLOCK = 16
CACHED_BLOCKS = 500_000


def render(chat: Json) -> str:
    """ChatML, with calls in the Hermes form."""
    functions = (tool["function"] for tool in chat.get("tools") or ())
    tools = [{key: function.get(key) for key in ("name", "description", "parameters")} for function in functions]
    turns = [("tools", msgspec.json.encode(tools).decode())] if tools else []
    turns += [(message["role"], _turn(message)) for message in chat["messages"]]
    return "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in turns) + "<|im_start|>assistant\n"


def _turn(message: Json) -> str:
    thoughts = f"<think>{message['reasoning']}</think>\n" if message.get("reasoning") else ""
    functions = (call["function"] for call in message.get("tool_calls") or ())
    calls = (Call(function["name"], _as_object(function["arguments"]), "").markup for function in functions)
    return thoughts + text_of(message.get("content")) + "".join(calls)


def _as_object(arguments: str) -> str:
    """vLLM decodes them for the template, and takes what is not an object for an empty one."""
    try:
        return msgspec.json.encode(msgspec.json.decode(arguments, type=Json)).decode()
    except msgspec.MsgspecError:
        return "{}"


def tokenize(text: str) -> "array[int]":
    data = text.encode()
    return array("I", data + bytes(-len(data) % BYTES_PER_TOKEN))


def detokenize(tokens: list[int]) -> str:
    return array("I", tokens).tobytes().rstrip(b"\0").decode(errors="replace")


class PrefixCache:
    """Whole blocks of prompts, each known by its tokens and all that came before. It is emptied when full."""

    def __init__(self) -> None:
        self._blocks: set[int] = set()

    def take(self, tokens: "array[int]", salt: str | None) -> tuple[int, int]:
        """How many of these tokens it held, and how many more it holds now."""
        if len(self._blocks) > CACHED_BLOCKS:
            self._blocks.clear()
        data, size = tokens.tobytes(), TOKENS_PER_BLOCK * BYTES_PER_TOKEN
        chain, before = hash(salt), len(self._blocks)
        self._blocks.update(chain := hash((chain, data[at - size : at])) for at in range(size, len(data) + 1, size))
        stored = len(self._blocks) - before
        # The last token is always computed.
        held = min(len(tokens) // TOKENS_PER_BLOCK - stored, (len(tokens) - 1) // TOKENS_PER_BLOCK)
        return held * TOKENS_PER_BLOCK, stored * TOKENS_PER_BLOCK
