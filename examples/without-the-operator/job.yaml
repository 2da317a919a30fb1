# Compares a new endpoint with the serving one. Edit the image, the two URLs and the model's name.
# Run it with `kubectl create -f`, or copy it into a chart's templates/ for `helm test`. See docs/without-the-operator.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: tool-call-gate
  annotations:
    helm.sh/hook: test
spec:
  # An inconclusive run (exit status 3) is tried once more. A failure (1) and bad input (2) are final.
  backoffLimit: 1
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {containerName: gate, operator: In, values: [1, 2]}
  activeDeadlineSeconds: 7200
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gate
          image: registry.example/team/toolserving:0.1.0
          args:
            - gate
            - builtin:default@2
            - --base-url=http://qwen-preview:8000/v1
            - --model=qwen
            - --baseline-url=http://qwen:8000/v1 # Leave it empty when nothing is serving yet.
            - --strict-level=parameter # What `toolserving probe --api chat` finds on the serving endpoint.
            - --verdict-file=/dev/termination-log
          env:
            - name: OPENAI_API_KEY
              valueFrom:
                secretKeyRef: {name: tool-call-gate, key: api-key, optional: true}
            - name: BASELINE_API_KEY
              valueFrom:
                secretKeyRef: {name: tool-call-gate, key: baseline-api-key, optional: true}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
