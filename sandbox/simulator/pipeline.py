"""The stages between a request and its reply. A subclass that overrides one is a server with that one fault."""

from collections.abc import Iterable, Iterator

from sandbox.simulator import model, prompts
from sandbox.simulator.apis import APIS
from sandbox.simulator.faults import Faults, amount
from sandbox.simulator.options import Options
from sandbox.simulator.wire import Completion, Json, Query, Refusal, Reply, Usage, has_image, invalid
from toolserving.bench.cases.schemas import BadSchema


class Pipeline:
    def __init__(self, options: Options) -> None:
        self.options = options
        self._cache = prompts.PrefixCache()

    def read(self, path: str, body: Json) -> Query:
        """Raises a `Refusal`."""
        return Query(path, body, APIS[path].read(body))

    def name_for(self, query: Query) -> str:
        """The adapter that the request names, or else the model's first name."""
        asked: str = query.body.get("model", "")
        return asked if asked in self.options.adapters else self.options.served_names[0]

    def render(self, chat: Json) -> str:
        return prompts.render(chat)

    def caches(self) -> bool:
        return self.options.prefix_caching

    def generate(self, query: Query, prompt: str, faults: Faults) -> Reply:
        return model.reply(query, prompt, self.options, faults)

    def deltas(self, query: Query, reply: Reply) -> Iterable[Json]:
        """What the parser streams for each token. A whole reply takes only their number."""
        return reply.tokens()

    def finish_reason(self, query: Query, reply: Reply) -> str:
        return "tool_calls" if reply.calls and not query.named_tool else "stop"

    def pace(self, usage: Usage, faults: Faults) -> tuple[float, float]:
        """Seconds to read the prompt, and seconds for each token of the reply."""
        return amount(faults, "prompt-delay") * (usage.prompt - usage.cached) / 1000, amount(faults, "token-delay")

    def events(self, query: Query, completion: Completion) -> Iterator[list[Json | None]]:
        return APIS[query.path].events(query, completion)

    def complete(self, query: Query, faults: Faults, fingerprint: str) -> Completion:
        options = self.options
        if "text-only" in faults and any(map(has_image, query.messages)):
            raise Refusal(f"{options.served_names[0]} is not a multimodal model")
        prompt = self.render(query.chat)
        prompt_tokens = prompts.tokenize(prompt)
        limit = _token_limit(query, len(prompt_tokens), options.max_model_len)
        cached, stored = self._cache.take(prompt_tokens, query.body.get("cache_salt")) if self.caches() else (0, 0)

        try:
            reply = self.generate(query, prompt, faults)
        except BadSchema as error:
            raise Refusal(f"Invalid structural tag specification: {error}") from None
        tokens, finish_reason = list(self.deltas(query, reply)), self.finish_reason(query, reply)
        if query.chat.get("ignore_eos"):
            tokens += [{"content": " and"}] * limit
        if len(tokens) > limit:
            tokens = tokens[:limit]
            mislabelled = query.streamed and not options.since("0.31") and any("tool_calls" in each for each in tokens)
            reply, finish_reason = reply.cut(tokens), finish_reason if mislabelled else "length"
        reasoning = sum("reasoning" in token for token in tokens) if options.reasons else None
        usage = Usage(len(prompt_tokens), len(tokens), cached, stored, reasoning, options.prompt_tokens_details)
        return Completion(reply, tokens, finish_reason, usage, self.name_for(query), fingerprint)


def _token_limit(query: Query, prompt_tokens: int, context: int) -> int:
    asked = query.max_tokens or 0
    if asked > context:
        advice = "Please request fewer output tokens."
        raise invalid(f"max_tokens={asked} cannot be greater than max_model_len={context}. {advice}", "max_tokens")
    if prompt_tokens + max(asked, 1) > context:
        raise invalid(
            f"This model's maximum context length is {context} tokens. However, you requested {asked} output tokens "
            f"and your prompt contains {prompt_tokens} input tokens, for a total of {prompt_tokens + asked} tokens. "
            "Please reduce the length of the input prompt or the number of requested output tokens.",
            "input_tokens",
        )
    return asked or context - prompt_tokens
