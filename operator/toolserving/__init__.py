"""Serve open-weight models on vLLM, with tool calls proved before a revision gets traffic."""

import sys

from toolserving._moved import Moved

# First, or a moved package's modules would be found in its new folder and loaded a second time.
sys.meta_path.insert(0, Moved())
