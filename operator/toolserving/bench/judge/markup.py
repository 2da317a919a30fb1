"""The judge's search for leaked calls, as the first release offered it: with a case in place of a request."""

from toolserving.bench.cases.case import Case
from toolserving.judge import chat, markup


def leaked(text: str, case: Case) -> str | None:
    return markup.leaked(text, chat.read_request(case.body))
