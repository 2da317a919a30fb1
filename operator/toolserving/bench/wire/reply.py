"""A reply, and how a chat completion is read, under the names that the first release gave them."""

from toolserving.judge.chat import Message, read_body, read_completion
from toolserving.judge.reply import UNREADABLE, Call, Function, Reply, Usage, error_message, failed, text_of, unanswered

__all__ = [
    "UNREADABLE",
    "Call",
    "Function",
    "Message",
    "Reply",
    "Usage",
    "error_message",
    "failed",
    "read_body",
    "read_completion",
    "text_of",
    "unanswered",
]
