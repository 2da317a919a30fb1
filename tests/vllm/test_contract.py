"""The simulator's contract, held against real vLLM: here `start_engine` starts the official release."""

from tests.unit.simulator.test_contract import TestEnforcement, TestMiddleware, TestShutdown, TestWire

__all__ = ["TestEnforcement", "TestMiddleware", "TestShutdown", "TestWire"]
