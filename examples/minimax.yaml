# MiniMax M2.7 on 4 GPUs of 141 GB. The preset gives the minimax_m2 parsers.
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: minimax
spec:
  model:
    name: MiniMaxAI/MiniMax-M2.7
    servedNames: [minimax]
    trustRemoteCode: true
  engine:
    version: 0.35.0
    gpus: 4
    args: [--max-model-len, "131072"]
    env: [{name: HF_HOME, value: /weights}]
  podTemplate:
    spec:
      containers:
        - name: engine
          resources: {requests: {cpu: "16", memory: 64Gi}}
          volumeMounts: [{name: weights, mountPath: /weights}]
      # Each pod downloads to a volume of its own, on the default StorageClass, so that the node's disk does not fill.
      # To download once, and before any GPU is taken, use model.cache in its place: see more/production.yaml.
      volumes:
        - name: weights
          ephemeral:
            volumeClaimTemplate:
              spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 300Gi}}}
  rollout:
    startTimeout: 2h  # the download counts
