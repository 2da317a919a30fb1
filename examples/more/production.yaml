# What most teams end up with: a weights cache, an API key, a daily check, and upgrades on weekday nights.
# First: kubectl create secret generic qwen --from-literal=key-1="$(openssl rand -hex 24)"
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: qwen
spec:
  replicas: 3
  model:
    name: Qwen/Qwen3-8B
    servedNames: [qwen]
    cache: {claimName: qwen-weights}
  engine:
    version: 0.35.0
    args: [--max-model-len, "32768"]
  apiKeySecretRef: {name: qwen, key: key-1}
  rollout: {maxSurge: 1, maxUnavailable: 1}  # a spare GPU if there is one, else a replica's
  verification: {interval: 24h}
  upgrade:
    range: ">=0.35,<1"
    window: {schedule: "0 2 * * 1-4", duration: 3h, timeZone: Europe/Berlin}
  networkPolicy: {enabled: true}
  podTemplate:
    spec:
      containers:
        - name: engine
          resources:
            requests: {cpu: "4", memory: 32Gi}
---
# The default StorageClass often cannot be shared. If so, name one that can, as storageClassName.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: qwen-weights
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 100Gi}}
