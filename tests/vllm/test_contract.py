"""The simulator's contract, held against real vLLM: here `start_engine` starts the official release."""

from tests.unit.simulator.test_contract import TestEnforcement, TestMiddleware, TestShutdown, TestWire
from tests.unit.simulator.test_contract_apis import TestApis, TestStrictTools

__all__ = ["TestApis", "TestEnforcement", "TestMiddleware", "TestShutdown", "TestStrictTools", "TestWire"]
