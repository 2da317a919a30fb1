"""`pod/connections.py` as one file, for a program that gives it to a vLLM of its own. Release 0.1.0 offered these."""

from importlib.resources import files

MODULE = "toolserving_connections"
ARGS = ["--middleware", f"{MODULE}.CloseAfterReply"]
SOURCE = files("toolserving.pod").joinpath("connections.py").read_text(encoding="utf-8")
