# An Argo Rollouts analysis that compares a new endpoint with the serving one. Edit the image.
# rollout.yaml shows how a Rollout uses it. See docs/without-the-operator.md.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: tool-call-gate
spec:
  args:
    - {name: base-url}
    - {name: model}
    - {name: baseline-url}
    - {name: baseline-model, value: ""} # Empty means the same as `model`.
    - {name: strict-level, value: parameter} # What `toolserving probe --api chat` finds on the serving endpoint.
    - {name: suite, value: "builtin:default@2"}
    - {name: secret, value: tool-call-gate}
  metrics:
    - name: tool-calls
      provider:
        job:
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
                      - "{{args.suite}}"
                      - --base-url={{args.base-url}}
                      - --model={{args.model}}
                      - --baseline-url={{args.baseline-url}}
                      - --baseline-model={{args.baseline-model}}
                      - --strict-level={{args.strict-level}}
                      - --verdict-file=/dev/termination-log
                    env:
                      - name: OPENAI_API_KEY
                        valueFrom:
                          secretKeyRef: {name: "{{args.secret}}", key: api-key, optional: true}
                      - name: BASELINE_API_KEY
                        valueFrom:
                          secretKeyRef: {name: "{{args.secret}}", key: baseline-api-key, optional: true}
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
