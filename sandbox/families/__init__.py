"""A scripted model of each family, behind real vLLM and before the real gate. `make test-families` runs it."""
