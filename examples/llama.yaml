# Llama 3.3 70B on 4 GPUs of 80 GB. The preset gives the llama3_json parser.
# The model is gated. Accept its licence on the hub, then: kubectl create secret generic hub --from-literal=token=…
apiVersion: toolserving.dev/v1alpha1
kind: ToolServing
metadata:
  name: llama
spec:
  model:
    name: meta-llama/Llama-3.3-70B-Instruct
    servedNames: [llama]
    tokenSecretRef: {name: hub, key: token}
  engine:
    version: 0.35.0
    gpus: 4
    args: [--max-model-len, "65536"]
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
              spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 200Gi}}}
