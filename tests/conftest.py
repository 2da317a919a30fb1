import os
import signal

# A shell starts its background jobs with SIGINT ignored, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Hundreds of short processes would each compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# The control plane and kubectl have small heaps, which Go would by default collect over and over.
os.environ["GOGC"] = "200"
