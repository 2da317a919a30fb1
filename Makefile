# Needs Python 3.11 or later, and nothing else: each target installs what it uses, with no root.
PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: help install demo test lint format generate cluster cluster-down test-vllm test-families test-kind test-node chaos model-check regressions

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' Makefile

$(VENV): pyproject.toml requirements.lock
	@echo "Installing the project and its tools into .venv ..." >&2
	@$(PYTHON) -m venv .venv >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable '.[dev]' >&2
	@touch $@

install: $(VENV) ## Install the project and its tools into .venv

demo: $(VENV) ## Gate real vLLM on a real control plane, reject one regression and roll back another
	@$(BIN)/python -m sandbox.demo

test: $(VENV) ## Unit tests, and tests on a real control plane
	$(BIN)/pytest --numprocesses=4 --dist=loadfile --no-loadscope-reorder tests/stories tests/integration tests/unit

lint: $(VENV) ## ruff, mypy and the import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV) ## Format the code
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

generate: $(VENV) ## Rewrite the CRD and the manifests from the models and the chart
	$(BIN)/python -m manifests.generate

cluster: $(VENV) ## Leave a sandbox running with the operator; writes .sandbox/kubeconfig
	@$(BIN)/python -m sandbox up

cluster-down: $(VENV) ## End it
	@$(BIN)/python -m sandbox down

test-vllm: $(VENV) ## Tests on real vLLM releases, on the CPU
	$(BIN)/pytest tests/vllm

test-families: $(VENV) ## Gate a scripted model of every preset's family, behind real vLLM
	$(BIN)/python -m sandbox.families $(ARGS)

test-kind: $(VENV) ## The stories on a kind cluster; needs Docker and kind
	$(BIN)/python -m sandbox.kind

test-node: $(VENV) ## A promotion and a rejection on a real kubelet, in an emulated machine
	$(BIN)/python -m sandbox.guest

model-check: $(VENV) ## A long search for a broken invariant, with new seeds
	INVARIANT_EXAMPLES=$(or $(EXAMPLES),2000) $(BIN)/pytest --timeout=0 tests/unit/rollout/test_invariants.py

chaos: $(VENV) ## Kill the operator after each of its writes, under traffic
	$(BIN)/python -m benchmarks.chaos

regressions: $(VENV) ## Gate a faulty server for each public report of a broken agent
	$(BIN)/python -m benchmarks.regressions
