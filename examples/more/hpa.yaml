# Scales on waiting requests. Needs an adapter that serves vLLM's gauge as a pod metric, such as prometheus-adapter.
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: qwen
spec:  # no replicas: the autoscaler sets them
  model: {name: Qwen/Qwen3-8B}
  engine: {version: 0.35.0, args: [--max-model-len, "32768"]}
  podTemplate:
    spec:
      containers: [{name: engine, resources: {requests: {cpu: "2", memory: 12Gi, ephemeral-storage: 40Gi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: qwen
spec:
  scaleTargetRef: {apiVersion: toolserving.dev/v1alpha1, kind: ToolServing, name: qwen}
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: Pods
      pods:
        metric: {name: "vllm:num_requests_waiting"}
        target: {type: AverageValue, averageValue: "5"}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 900}  # a replica takes minutes to come back
