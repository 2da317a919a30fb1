"""What runs in vLLM's own environment. It imports nothing of `toolserving`, which only the pod's files may bring."""
