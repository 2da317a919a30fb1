"""Tests that need real vLLM or torch. `make test-vllm` runs them."""

import pytest

from sandbox.vllm import environment, server


def pytest_itemcollected(item):
    # The first test of a release installs it. A test's own limit comes first.
    if not item.get_closest_marker("timeout"):
        item.add_marker(pytest.mark.timeout(1200))


@pytest.fixture(scope="session")
def start_engine():
    environment.download_model()
    return server.start
