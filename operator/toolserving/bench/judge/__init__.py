"""Adds a case's labels to what `toolserving.judge` finds, and keeps the result as an outcome."""
