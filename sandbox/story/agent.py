"""A support agent written with pydantic-ai. It knows nothing of ToolServing, and its tool is in no suite."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import httpx2
from pydantic import BaseModel
from pydantic_ai import Agent, AgentRunError, ModelResponse, ModelSettings, UsageLimits, capture_run_messages
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

APIS = ("chat", "responses", "messages")
TOOL = "file_ticket"
TASKS = [f"File a ticket: my {thing} is broken, and I want a refund." for thing in ("laptop", "phone")]
# Under later versions of the Messages API, pydantic-ai drops the temperature.
_SETTINGS = ModelSettings(temperature=0, max_tokens=400, extra_headers={"anthropic-version": "2023-06-01"})


class Ticket(BaseModel):
    affected_product_line: Literal["laptop", "phone", "tablet"]
    type_of_the_problem: Literal["broken", "late", "missing"]
    what_the_customer_wants: Literal["refund", "repair", "replacement"]
    urgency_of_the_ticket: Literal["low", "normal", "high"]
    preferred_way_of_contact: Literal["email", "phone", "chat"]
    is_still_under_warranty: bool
    has_proof_of_purchase: bool
    needs_a_return_label: bool
    was_reported_once_before: bool
    needs_approval_by_manager: bool


@dataclass
class Task:
    """What the agent saw of one task."""

    api: str
    calls: int = 0
    """Replies that held a call."""
    ticket: Ticket | None = None
    answer: str = ""
    error: str = ""


async def _work(root: str, model: str, api: str, request: str) -> Task:
    task = Task(api)

    def file_ticket(ticket: Ticket) -> str:
        """File a support ticket."""
        task.ticket = ticket
        return "Filed as ticket 4711."

    async with httpx2.AsyncClient(trust_env=False, timeout=600) as http:
        instructions = "File one ticket with your tool, and guess what you are not told. Then give only its number."
        agent = Agent(_model(root, model, api, http), instructions=instructions, tools=[file_ticket], retries=0)
        with capture_run_messages() as messages:
            try:
                limits = UsageLimits(request_limit=2)
                result = await agent.run(request, model_settings=_SETTINGS, usage_limits=limits)
                task.answer = result.output
            except AgentRunError as error:
                task.error = str(error)
    task.calls = sum(bool(message.tool_calls) for message in messages if isinstance(message, ModelResponse))
    return task


def _model(root: str, name: str, api: str, http: httpx2.AsyncClient) -> Model:
    if api == "messages":
        return AnthropicModel(name, provider=AnthropicProvider(base_url=root, api_key="none", http_client=http))
    provider = OpenAIProvider(base_url=f"{root}/v1", api_key="none", http_client=http)
    return OpenAIChatModel(name, provider=provider) if api == "chat" else OpenAIResponsesModel(name, provider=provider)


def work(root: str, model: str, times: int = 1) -> list[Task]:
    """Does each task so many times on each API, all at once. `root` is the server's URL without /v1."""

    async def together() -> list[Task]:
        return await asyncio.gather(*(_work(root, model, api, request) for api in APIS for request in TASKS * times))

    return asyncio.run(together())


@contextmanager
def working(root: str, model: str) -> Iterator[list[Task]]:
    """Works in a thread while the block runs. Tasks that are under way at its end are finished and listed."""
    tasks: list[Task] = []
    stop = threading.Event()

    def keep_working() -> None:
        while not stop.wait(0.2):
            tasks.extend(work(root, model))

    with ThreadPoolExecutor(1) as threads:
        worker = threads.submit(keep_working)
        try:
            yield tasks
        finally:
            stop.set()
        worker.result()
