# Ministral 3 14B on one GPU of 40 GB. The preset gives the mistral parser and tokenizer mode.
# It also gives strictLevel: auto, as vLLM holds this family to a schema only for tools that a client marks as strict.
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: mistral
spec:
  model:
    name: mistralai/Ministral-3-14B-Instruct-2512
    servedNames: [mistral]
  engine:
    version: 0.35.0
    args: [--max-model-len, "32768", --config-format, mistral, --load-format, mistral]
  podTemplate:
    spec:
      containers:
        - name: engine
          # The weights go to the node's disk, so the pod asks for room there. To download once, use model.cache.
          resources: {requests: {cpu: "2", memory: 12Gi, ephemeral-storage: 40Gi}}
