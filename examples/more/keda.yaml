# Scales on waiting requests. Needs KEDA, and a Prometheus that scrapes the engines (docs/monitoring.md).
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
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: qwen
spec:
  scaleTargetRef: {apiVersion: toolserving.dev/v1alpha1, kind: ToolServing, name: qwen}
  minReplicaCount: 1
  maxReplicaCount: 8
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: 900}  # a replica takes minutes to come back
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        threshold: "5"
        # The stable revision's alone: a candidate's queue is the gate's doing.
        query: >-
          sum(vllm:num_requests_waiting{namespace="default", name="qwen"}
          and on (namespace, name, revision) toolserving_info)
