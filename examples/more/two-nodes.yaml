# A model on two nodes of 8 GPUs: tensor parallelism within a node, and a pipeline across them. Needs LeaderWorkerSet.
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: kimi
spec:
  model:
    name: moonshotai/Kimi-K2.6
    servedNames: [kimi]
    trustRemoteCode: true
    cache: {claimName: kimi-weights}
  engine:
    version: 0.35.0
    gpus: 8
    nodes: 2
    pipelineParallel: 2
    args: [--max-model-len, "131072"]
  rollout:
    startTimeout: 2h
  podTemplate:
    spec:
      containers:
        - name: engine
          resources: {requests: {cpu: "32", memory: 128Gi}}
---
# The default StorageClass often cannot be shared. If so, name one that can, as storageClassName.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: kimi-weights
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 750Gi}}
