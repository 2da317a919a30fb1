"""Which keywords of a schema vLLM's grammar, XGrammar, leaves unenforced. Start at gaps.py."""
