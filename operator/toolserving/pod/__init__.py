"""What runs inside the engine's pod. All but `lora.py` is ASGI middleware of vLLM's own server.

connections.py   closes each connection after its reply
adapting/        rewrites a request's tools, to work around defects of vLLM
live/            judges the replies that users get, and sends a candidate copies of requests
lora.py          fetches and checks LoRA adapters before vLLM starts
wiring.py        the names by which the operator turns those on

`workloads/middleware.py` packs this package and `judge/` into each revision. So both may import only each other, by
relative paths, and what every vLLM image has: Python 3.10, msgspec, jsonschema, regex, prometheus_client and
huggingface_hub.
"""
