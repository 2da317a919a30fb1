# For `make cluster` and docs/tutorial.md. The image is a simulated vLLM, which needs no GPU and no weights.
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: toy
spec:
  model:
    name: /models/Qwen3-8B
    servedNames: [toy]
  engine:
    image: sandbox.invalid/simulator
    version: 0.31.0
  gate:
    concurrency: 1  # One request at a time, so that you get the very figures that the tutorial shows.
