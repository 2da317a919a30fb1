# OpenShift assigns each pod's user and fsGroup, and refuses the ones that the operator would choose.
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
    args: [--max-model-len, "32768"]
    env:  # The image does not know the assigned user. Its own user's home is writable for group 0.
      - {name: HOME, value: /home/vllm}
      - {name: USER, value: vllm}
  podTemplate:
    spec:
      securityContext: {$patch: replace, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: engine
          resources: {requests: {cpu: "2", memory: 12Gi, ephemeral-storage: 40Gi}}
