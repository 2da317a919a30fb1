# gpt-oss 20B on one GPU of 24 GB. The preset gives the openai and openai_gptoss parsers.
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: gpt-oss
spec:
  model:
    name: openai/gpt-oss-20b
    servedNames: [gpt-oss]
  engine:
    version: 0.35.0
    args: [--max-model-len, "32768"]
  podTemplate:
    spec:
      containers:
        - name: engine
          # The weights go to the node's disk, so the pod asks for room there. To download once, use model.cache.
          resources: {requests: {cpu: "2", memory: 12Gi, ephemeral-storage: 40Gi}}
