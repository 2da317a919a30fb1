# Routes by prefix cache. Needs the Gateway API Inference Extension, a Gateway, and an endpoint picker for this pool.
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: qwen
spec:
  replicas: 4
  model: {name: Qwen/Qwen3-8B}
  engine: {version: 0.35.0, args: [--max-model-len, "32768"]}
  podTemplate:
    spec:
      containers: [{name: engine, resources: {requests: {cpu: "2", memory: 12Gi, ephemeral-storage: 40Gi}}}]
  inferencePool:
    endpointPicker: {name: qwen-epp}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: qwen
spec:
  parentRefs: [{name: inference-gateway}]
  rules:
    - matches: [{path: {type: PathPrefix, value: /v1}}]
      backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: qwen}]
