# Qwen3 8B on one GPU of 24 GB. The preset gives the hermes and qwen3 parsers.
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: qwen
spec:
  model:
    name: Qwen/Qwen3-8B
    servedNames: [qwen]
  engine:
    version: 0.35.0
    args: [--max-model-len, "16384"]
  podTemplate:
    spec:
      containers:
        - name: engine
          # The weights go to the node's disk, so the pod asks for room there. To download once, use model.cache.
          resources: {requests: {cpu: "2", memory: 12Gi, ephemeral-storage: 40Gi}}
