"""The later steps of an episode, as a suite's line gives them under `then`."""

from typing import Any, Literal

import msgspec

from toolserving.bench.cases.labels import Expect


class Step(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What the client adds after the server's reply, and what it then expects."""

    expect: Expect = Expect()
    results: list[str | list[dict[str, Any]] | dict[str, Any]] = []
    """One for each call of the label before, in that label's order: text, content parts, or an object."""
    user: str | None = None
    tool_choice: Literal["auto", "none", "required"] | dict[str, Any] | None = None
    """It holds from this step on."""

    def as_request(self) -> dict[str, Any]:
        """The parts of this step that another API may have no way to say, as a chat request."""
        lists = [result for result in self.results if isinstance(result, list)]
        messages = [{"role": "tool", "tool_call_id": "", "content": parts} for parts in lists]
        return {"messages": messages, "tool_choice": self.tool_choice}


class SendBack(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How the server's reply goes back in a chat request. Clients differ in this."""

    reasoning: Literal["reasoning_content", "reasoning", "never"] = "reasoning_content"
    """The key for the model's thoughts."""
    no_text: Literal["empty", "absent"] | None = None
    """The content of a reply that holds only calls. By default it is null."""
