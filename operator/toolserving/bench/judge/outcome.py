"""What is kept of a case once it is judged. Stored reports hold these for good: add fields, and rename none."""

import msgspec

from toolserving.judge.apis import Api
from toolserving.judge.faults import Fault
from toolserving.judge.reply import Usage


class Repair(msgspec.Struct, frozen=True):
    """The further turns that `--repair` took, and where they ended."""

    turns: int
    prompt_tokens: int
    completion_tokens: int
    duration_ms: int
    valid: bool
    correct: bool | None
    faults: tuple[Fault, ...] = ()
    """Those of the last turn."""


class Example(msgspec.Struct, frozen=True):
    """The end of the prompt and the reply cut short, for a person to read."""

    prompt: str
    reply: str


class Prompting(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a server turns a conversation into a prompt."""

    reached: dict[str, bool] = {}
    """Whether each part of a conversation reaches the model. Empty if the server's token counts cannot show it."""
    text: str | None = None
    """One fixed conversation as the model reads it, where the server can show that."""


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    key: str
    sampling: str = ""
    label: str = ""
    """A hash of the label, so that a baseline's right answer is not taken for one to another question."""
    name: str = ""
    builtin: bool = False
    probe: bool = False
    answered: bool = True
    failed: bool = False
    """There is no completion to judge."""
    finish_reason: str | None = None
    wanted: bool | None = None
    called: bool = False
    valid: bool | None = None
    """None unless the reply holds a call, or says that it does."""
    correct: bool | None = None
    overran: bool = False
    """Its only fault is that it ran out of tokens outside a call."""
    faults: tuple[Fault, ...] = ()
    usage: Usage = Usage()
    duration_ms: int | None = None
    ttft_ms: int | None = None
    repair: Repair | None = None
    example: Example | None = None
    api: Api = "chat"
    thought_aloud: bool | None = None
    """Its content holds thoughts, with their tags. None in the first release's reports."""
    traits: tuple[str, ...] = ()
    question: str = ""
    """A hash of its last message and its label. A model tends to err on all cases that share it, or on none."""
    optional: bool = False
    """A healthy server may fail this case, so it counts toward no floor."""
    live: bool = False
    """Its prompt holds the server's own earlier replies, and so differs from run to run."""
    confirmed: bool | None = None
    """A baseline got it right and this run did not: whether it went wrong each time that it was sent again."""
    held_back: bool | None = None
    """Its long arguments came in one piece. None unless it streamed such a call."""
    thought: bool = False
    """It holds thoughts, apart from its content."""

    @property
    def is_right(self) -> bool:
        if self.failed or self.correct is False:
            return False
        return not self.faults or all(fault.minor for fault in self.faults)

    def has(self, kinds: frozenset[str] | set[str]) -> bool:
        return bool(self.faults) and any(fault.kind in kinds and not fault.minor for fault in self.faults)
