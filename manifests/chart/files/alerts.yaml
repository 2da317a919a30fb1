# A Prometheus rule file. Each rule drops the operator pod's labels, so that a change of leader resets no alert.
groups:
  - name: toolserving
    rules:
      - alert: ToolServingUnavailable
        expr: |
          max by (namespace, name) (toolserving_ready_replicas) == 0
          and max by (namespace, name) (toolserving_desired_replicas) > 0
          and max by (namespace, name) (toolserving_info)
          unless max by (namespace, name) (toolserving_awaiting_hand_over)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has no ready replica."
          description: &status "See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}"

      - alert: ToolServingUnresponsive
        expr: |
          max by (namespace, name) (toolserving_condition{condition="Available"}) == 0
          and max by (namespace, name) (toolserving_ready_replicas) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has ready replicas that do not answer."
          description: *status

      - alert: ToolServingReplicasMissing
        expr: |
          max by (namespace, name) (toolserving_ready_replicas) > 0
          < max by (namespace, name) (toolserving_desired_replicas)
        for: 1h  # A large model takes most of that to load.
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has had too few ready replicas for an hour."
          description: *status

      - alert: ToolServingStalled
        expr: max by (namespace, name) (toolserving_condition{condition="Stalled"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} cannot serve what its spec asks for."
          description: *status

      - alert: ToolServingUnverified
        expr: |
          max by (namespace, name) (toolserving_condition{condition="Verified"}) == 0
          and max by (namespace, name) (toolserving_info)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} serves a revision that is not verified."
          description: *status

      - alert: ToolServingLiveFailure
        expr: max by (namespace, name, reason) (toolserving_live_finding)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} fails on real traffic ({{ $labels.reason }})."
          description: &top "See: kubectl toolserving top {{ $labels.name }} -n {{ $labels.namespace }}"

      # From the engines' own counters, so that it needs no operator, and sees a tool that is seldom called.
      - alert: ToolServingToolFailing
        expr: |
          (sum by (namespace, name, tool) (increase(toolserving_live_calls_total{valid="false"}[30m])) >= 10)
          > 0.1 * sum by (namespace, name, tool) (increase(toolserving_live_calls_total[30m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} fails over a tenth of the calls to {{ $labels.tool }}."
          description: *top

      - alert: ToolServingSickPod
        expr: |
          max by (namespace, name) (toolserving_sick_pods) > 0
          or time() - max by (namespace, name) (toolserving_last_event_timestamp_seconds{event="SickPod"}) < 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has a sick pod, or had one within the last hour."
          description: *status

      - alert: ToolServingVerificationOverdue
        expr: |
          time() - max by (namespace, name) (toolserving_last_verified_timestamp_seconds)
          > 2 * max by (namespace, name) (toolserving_verification_interval_seconds) + 3600
          and max by (namespace, name) (toolserving_ready_replicas) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has passed no verification in two intervals."
          description: *status

      - alert: ToolServingRolledBack
        expr: time() - max by (namespace, name) (toolserving_last_event_timestamp_seconds{event="RolledBack"}) < 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} was rolled back within the last hour."
          description: *status

      # A rejected automatic upgrade leaves the resource ready, so no other rule tells of it.
      - alert: ToolServingUpgradeRejected
        expr: sum by (namespace, name) (increase(toolserving_upgrades_total{outcome="rejected"}[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} rejected a new vLLM release."
          description: *status

      - alert: ToolServingAwaitingApproval
        expr: max by (namespace, name) (toolserving_phase{phase="AwaitingApproval"})
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has a candidate that holds GPUs and waits for approval."
          description: *status

  - name: toolserving-operator
    rules:
      - alert: ToolServingOperatorDown
        expr: absent(toolserving_operator_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the ToolServing operator leads.
          description: Models keep serving, but nothing is rolled out, scaled or rolled back, and no other rule can fire.

      - alert: ToolServingOperatorFailing
        expr: |
          sum(rate(toolserving_operator_reconcile_errors_total[10m]))
          / sum(rate(toolserving_operator_reconcile_duration_seconds_count[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the ToolServing operator's reconciliations fail.
          description: The operator's log names the resource and the cause.

      - alert: ToolServingOperatorStale
        expr: time() - max(toolserving_operator_last_resync_timestamp_seconds and toolserving_operator_leader == 1) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The ToolServing operator has not listed its resources for ten minutes.
          description: Its log says whether the API server refuses it or cannot be reached.
