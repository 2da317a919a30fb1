"""Rewrites a request's tools before vLLM sees them. `engine/adaptations.py` says which rewrites a revision needs."""
