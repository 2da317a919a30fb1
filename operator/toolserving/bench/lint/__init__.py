"""What vLLM's grammar, XGrammar, leaves unenforced in a tool's schema. Only `grammar.py` imports XGrammar itself."""

from toolserving.bench.lint.table import lint_schema, unenforced
from toolserving.judge.grammar.findings import Finding

__all__ = ["Finding", "lint_schema", "unenforced"]
