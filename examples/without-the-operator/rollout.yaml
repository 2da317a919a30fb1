# A blue-green Rollout of the Deployment `qwen`. Its Service switches only when analysis-template.yaml has passed.
# The Services `qwen` and `qwen-preview` must exist, and both select `app: qwen`.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: qwen
spec:
  replicas: 2
  selector:
    matchLabels: {app: qwen}
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: qwen, scaleDown: onsuccess}
  # The analysis counts against this deadline, which is otherwise 10 minutes.
  progressDeadlineSeconds: 7200
  strategy:
    blueGreen:
      activeService: qwen
      previewService: qwen-preview
      previewReplicaCount: 1
      prePromotionAnalysis:
        templates:
          - templateName: tool-call-gate
        args:
          - {name: base-url, value: "http://qwen-preview:8000/v1"}
          - {name: model, value: qwen}
          - {name: baseline-url, value: "http://qwen:8000/v1"}
