# Generated from manifests/chart by `python -m manifests.generate`. Do not edit.
apiVersion: v1
kind: ConfigMap
metadata:
  name: toolserving-dashboard
  namespace: toolserving-system
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: toolserving
    grafana_dashboard: '1'
data:
  toolserving.json: |
    {
      "uid": "toolserving",
      "title": "ToolServing",
      "tags": ["toolserving", "vllm"],
      "schemaVersion": 39,
      "time": {"from": "now-24h", "to": "now"},
      "refresh": "1m",
      "templating": {
        "list": [
          {"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"},
          {
            "name": "namespace",
            "label": "Namespace",
            "type": "query",
            "datasource": {"type": "prometheus", "uid": "${datasource}"},
            "query": "label_values(toolserving_phase, namespace)",
            "refresh": 2,
            "sort": 1,
            "multi": true,
            "includeAll": true,
            "allValue": ".+",
            "current": {"text": "All", "value": "$__all"}
          },
          {
            "name": "name",
            "label": "ToolServing",
            "type": "query",
            "datasource": {"type": "prometheus", "uid": "${datasource}"},
            "query": "label_values(toolserving_phase{namespace=~\"$namespace\"}, name)",
            "refresh": 2,
            "sort": 1,
            "multi": true,
            "includeAll": true,
            "allValue": ".+",
            "current": {"text": "All", "value": "$__all"}
          }
        ]
      },
      "panels": [
        {"id": 1, "type": "row", "title": "Overview", "gridPos": {"x": 0, "y": 0, "w": 24, "h": 1}, "collapsed": false},
        {
          "id": 2,
          "type": "stat",
          "title": "Ready",
          "description": "Resources whose current spec is verified and serving.",
          "gridPos": {"x": 0, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {
            "defaults": {
              "unit": "none",
              "thresholds": {"mode": "absolute", "steps": [{"color": "blue", "value": null}]},
              "decimals": 0
            },
            "overrides": []
          },
          "targets": [
            {
              "refId": "A",
              "expr": "sum(max by (namespace, name) (toolserving_condition{condition=\"Ready\", namespace=~\"$namespace\", name=~\"$name\"}))",
              "instant": true
            }
          ]
        },
        {
          "id": 3,
          "type": "stat",
          "title": "Stalled",
          "description": "Resources that cannot serve what their spec asks for.",
          "gridPos": {"x": 4, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {
            "defaults": {
              "unit": "none",
              "thresholds": {
                "mode": "absolute",
                "steps": [{"color": "green", "value": null}, {"color": "red", "value": 1}]
              },
              "decimals": 0
            },
            "overrides": []
          },
          "targets": [
            {
              "refId": "A",
              "expr": "sum(max by (namespace, name) (toolserving_condition{condition=\"Stalled\", namespace=~\"$namespace\", name=~\"$name\"}))",
              "instant": true
            }
          ]
        },
        {
          "id": 4,
          "type": "stat",
          "title": "Rejections",
          "gridPos": {"x": 8, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {
            "defaults": {
              "unit": "none",
              "thresholds": {
                "mode": "absolute",
                "steps": [{"color": "green", "value": null}, {"color": "orange", "value": 1}]
              },
              "decimals": 0
            },
            "overrides": []
          },
          "targets": [
            {
              "refId": "A",
              "expr": "sum(increase(toolserving_rollouts_total{outcome=\"rejected\", namespace=~\"$namespace\", name=~\"$name\"}[$__range]))",
              "instant": true
            }
          ]
        },
        {
          "id": 5,
          "type": "stat",
          "title": "Rollbacks",
          "gridPos": {"x": 12, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {
            "defaults": {
              "unit": "none",
              "thresholds": {
                "mode": "absolute",
                "steps": [{"color": "green", "value": null}, {"color": "red", "value": 1}]
              },
              "decimals": 0
            },
            "overrides": []
          },
          "targets": [
            {
              "refId": "A",
              "expr": "sum(increase(toolserving_rollbacks_total{namespace=~\"$namespace\", name=~\"$name\"}[$__range]))",
              "instant": true
            }
          ]
        },
        {
          "id": 6,
          "type": "stat",
          "title": "Automatic upgrades",
          "gridPos": {"x": 16, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {
            "defaults": {
              "unit": "none",
              "thresholds": {"mode": "absolute", "steps": [{"color": "blue", "value": null}]},
              "decimals": 0
            },
            "overrides": []
          },
          "targets": [
            {
              "refId": "A",
              "expr": "sum(increase(toolserving_upgrades_total{outcome=\"promoted\", namespace=~\"$namespace\", name=~\"$name\"}[$__range]))",
              "instant": true
            }
          ]
        },
        {
          "id": 7,
          "type": "stat",
          "title": "Newer release in range",
          "description": "Resources that could upgrade.",
          "gridPos": {"x": 20, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {
            "defaults": {
              "unit": "none",
              "thresholds": {"mode": "absolute", "steps": [{"color": "blue", "value": null}]},
              "decimals": 0
            },
            "overrides": []
          },
          "targets": [
            {
              "refId": "A",
              "expr": "sum(max by (namespace, name) (toolserving_available_upgrades{namespace=~\"$namespace\", name=~\"$name\"}) > bool 0)",
              "instant": true
            }
          ]
        },
        {
          "id": 8,
          "type": "table",
          "title": "Resources",
          "gridPos": {"x": 0, "y": 5, "w": 24, "h": 6},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "none"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (namespace, name, phase) (toolserving_phase{namespace=~\"$namespace\", name=~\"$name\"}) * on (namespace, name) group_left (model, version, revision) topk by (namespace, name) (1, toolserving_info{namespace=~\"$namespace\", name=~\"$name\"}) or on (namespace, name) max by (namespace, name, phase) (toolserving_phase{namespace=~\"$namespace\", name=~\"$name\"})",
              "instant": true,
              "format": "table"
            }
          ],
          "transformations": [
            {
              "id": "organize",
              "options": {
                "excludeByName": {"Time": true, "Value": true},
                "indexByName": {"namespace": 0, "name": 1, "phase": 2, "model": 3, "version": 4, "revision": 5}
              }
            }
          ]
        },
        {"id": 9, "type": "row", "title": "Tool calls", "gridPos": {"x": 0, "y": 11, "w": 24, "h": 1}, "collapsed": false},
        {
          "id": 10,
          "type": "timeseries",
          "title": "Schema accuracy",
          "description": "From each revision's latest benchmark run, not from live traffic.",
          "gridPos": {"x": 0, "y": 12, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "percentunit", "max": 1}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (namespace, name, role) (toolserving_schema_accuracy_ratio{namespace=~\"$namespace\", name=~\"$name\"})",
              "legendFormat": "{{namespace}}/{{name}} {{role}}"
            }
          ]
        },
        {
          "id": 11,
          "type": "timeseries",
          "title": "Stable revision's score, by check",
          "gridPos": {"x": 8, "y": 12, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "percentunit", "max": 1}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (namespace, name, check) (toolserving_check_score_ratio{role=\"stable\", namespace=~\"$namespace\", name=~\"$name\"})",
              "legendFormat": "{{namespace}}/{{name}} {{check}}"
            }
          ]
        },
        {
          "id": 12,
          "type": "timeseries",
          "title": "Time since the last pass",
          "gridPos": {"x": 16, "y": 12, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "s"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "time() - max by (namespace, name) (toolserving_last_verified_timestamp_seconds{namespace=~\"$namespace\", name=~\"$name\"})",
              "legendFormat": "{{namespace}}/{{name}}"
            }
          ]
        },
        {
          "id": 13,
          "type": "timeseries",
          "title": "Verdicts in the last hour",
          "gridPos": {"x": 0, "y": 20, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "none"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "round(sum by (verdict) (increase(toolserving_verdicts_total{namespace=~\"$namespace\", name=~\"$name\"}[1h])))",
              "legendFormat": "{{verdict}}"
            }
          ]
        },
        {
          "id": 14,
          "type": "timeseries",
          "title": "Length of the latest run",
          "gridPos": {"x": 8, "y": 20, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "s"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (namespace, name, role) (toolserving_run_duration_seconds{namespace=~\"$namespace\", name=~\"$name\"})",
              "legendFormat": "{{namespace}}/{{name}} {{role}}"
            }
          ]
        },
        {
          "id": 15,
          "type": "timeseries",
          "title": "Replicas",
          "gridPos": {"x": 16, "y": 20, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "none", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (namespace, name) (toolserving_ready_replicas{namespace=~\"$namespace\", name=~\"$name\"})",
              "legendFormat": "{{namespace}}/{{name}} ready"
            },
            {
              "refId": "B",
              "expr": "max by (namespace, name) (toolserving_desired_replicas{namespace=~\"$namespace\", name=~\"$name\"})",
              "legendFormat": "{{namespace}}/{{name}} desired"
            }
          ]
        },
        {"id": 25, "type": "row", "title": "Real traffic", "gridPos": {"x": 0, "y": 28, "w": 24, "h": 1}, "collapsed": false},
        {
          "id": 26,
          "type": "timeseries",
          "title": "Real calls",
          "description": "Replies to users that held a call.",
          "gridPos": {"x": 0, "y": 29, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "ops"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "sum by (namespace, name, revision) (rate(toolserving_live_replies_total{namespace=~\"$namespace\", name=~\"$name\", calls!=\"none\"}[$__rate_interval]))",
              "legendFormat": "{{name}} {{revision}}"
            }
          ]
        },
        {
          "id": 27,
          "type": "timeseries",
          "title": "Live schema accuracy, by revision",
          "description": "Of the replies that held a call, the share whose calls were all valid.",
          "gridPos": {"x": 8, "y": 29, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "percentunit"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "sum by (namespace, name, revision) (rate(toolserving_live_replies_total{namespace=~\"$namespace\", name=~\"$name\", calls=\"valid\"}[$__rate_interval])) / (sum by (namespace, name, revision) (rate(toolserving_live_replies_total{namespace=~\"$namespace\", name=~\"$name\", calls!=\"none\"}[$__rate_interval])) > 0)",
              "legendFormat": "{{name}} {{revision}}"
            }
          ]
        },
        {
          "id": 28,
          "type": "timeseries",
          "title": "Live faults, by kind",
          "gridPos": {"x": 16, "y": 29, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "ops"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "sum by (namespace, name, kind) (rate(toolserving_live_faults_total{namespace=~\"$namespace\", name=~\"$name\"}[$__rate_interval]))",
              "legendFormat": "{{name}} {{kind}}"
            }
          ]
        },
        {
          "id": 29,
          "type": "timeseries",
          "title": "Tools with most faults",
          "gridPos": {"x": 0, "y": 37, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "ops"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "topk(10, sum by (namespace, name, tool) (rate(toolserving_live_faults_total{namespace=~\"$namespace\", name=~\"$name\"}[$__rate_interval])))",
              "legendFormat": "{{name}} {{tool}}"
            }
          ]
        },
        {
          "id": 30,
          "type": "timeseries",
          "title": "Pods with most faults",
          "description": "One pod that stands apart from its siblings is replaced.",
          "gridPos": {"x": 8, "y": 37, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "ops"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "topk(10, sum by (namespace, name, pod) (rate(toolserving_live_faults_total{namespace=~\"$namespace\", name=~\"$name\"}[$__rate_interval])))",
              "legendFormat": "{{name}} {{pod}}"
            }
          ]
        },
        {
          "id": 31,
          "type": "timeseries",
          "title": "Replies that were not judged",
          "description": "Excused ones went wrong by the client's doing. Skipped ones could not be judged within bounds.",
          "gridPos": {"x": 16, "y": 37, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "ops"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "sum by (cause) (rate(toolserving_live_excused_total{namespace=~\"$namespace\", name=~\"$name\"}[$__rate_interval]))",
              "legendFormat": "excused: {{cause}}"
            },
            {
              "refId": "B",
              "expr": "sum by (cause) (rate(toolserving_live_skipped_total{namespace=~\"$namespace\", name=~\"$name\"}[$__rate_interval]))",
              "legendFormat": "skipped: {{cause}}"
            }
          ]
        },
        {"id": 16, "type": "row", "title": "Engines", "gridPos": {"x": 0, "y": 45, "w": 24, "h": 1}, "collapsed": false},
        {
          "id": 17,
          "type": "timeseries",
          "title": "Requests",
          "gridPos": {"x": 0, "y": 46, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "none"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "sum by (namespace, name, revision) (vllm:num_requests_running{namespace=~\"$namespace\", name=~\"$name\", revision!=\"\"})",
              "legendFormat": "{{namespace}}/{{name}} {{revision}} running"
            },
            {
              "refId": "B",
              "expr": "sum by (namespace, name, revision) (vllm:num_requests_waiting{namespace=~\"$namespace\", name=~\"$name\", revision!=\"\"})",
              "legendFormat": "{{namespace}}/{{name}} {{revision}} waiting"
            }
          ]
        },
        {
          "id": 18,
          "type": "timeseries",
          "title": "KV cache in use, fullest replica",
          "gridPos": {"x": 8, "y": 46, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "percentunit", "min": 0, "max": 1}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "max by (namespace, name, revision) (vllm:kv_cache_usage_perc{namespace=~\"$namespace\", name=~\"$name\", revision!=\"\"})",
              "legendFormat": "{{namespace}}/{{name}} {{revision}}"
            }
          ]
        },
        {
          "id": 19,
          "type": "timeseries",
          "title": "Time to first token, 95th percentile",
          "gridPos": {"x": 16, "y": 46, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "s"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "histogram_quantile(0.95, sum by (namespace, name, revision, le) (rate(vllm:time_to_first_token_seconds_bucket{namespace=~\"$namespace\", name=~\"$name\", revision!=\"\"}[$__rate_interval])))",
              "legendFormat": "{{namespace}}/{{name}} {{revision}}"
            }
          ]
        },
        {"id": 20, "type": "row", "title": "Operator", "gridPos": {"x": 0, "y": 54, "w": 24, "h": 1}, "collapsed": false},
        {
          "id": 21,
          "type": "timeseries",
          "title": "Reconciliations",
          "gridPos": {"x": 0, "y": 55, "w": 6, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "ops"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "sum(rate(toolserving_operator_reconcile_duration_seconds_count[$__rate_interval]))",
              "legendFormat": "all"
            },
            {
              "refId": "B",
              "expr": "sum(rate(toolserving_operator_reconcile_errors_total[$__rate_interval]))",
              "legendFormat": "failed"
            }
          ]
        },
        {
          "id": 22,
          "type": "timeseries",
          "title": "Queue and leaders",
          "gridPos": {"x": 6, "y": 55, "w": 6, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "none"}, "overrides": []},
          "targets": [
            {"refId": "A", "expr": "sum(toolserving_operator_queue_depth)", "legendFormat": "waiting"},
            {"refId": "B", "expr": "sum(toolserving_operator_leader)", "legendFormat": "leaders"}
          ]
        },
        {
          "id": 23,
          "type": "timeseries",
          "title": "Writes",
          "description": "A settled resource costs none.",
          "gridPos": {"x": 12, "y": 55, "w": 6, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "ops"}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "sum by (kind) (rate(toolserving_operator_writes_total[$__rate_interval]))",
              "legendFormat": "{{kind}}"
            }
          ]
        },
        {
          "id": 24,
          "type": "timeseries",
          "title": "Memory",
          "gridPos": {"x": 18, "y": 55, "w": 6, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "fieldConfig": {"defaults": {"unit": "bytes", "min": 0}, "overrides": []},
          "targets": [
            {
              "refId": "A",
              "expr": "process_resident_memory_bytes and on (job, instance) toolserving_operator_info",
              "legendFormat": "{{instance}}"
            }
          ]
        }
      ]
    }
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: toolserving-operator
  namespace: toolserving-system
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: toolserving
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: toolserving
      app.kubernetes.io/component: operator
  podMetricsEndpoints:
  - port: http
    honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: toolserving-engines
  namespace: toolserving-system
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: toolserving
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: toolserving
      toolserving.dev/role: engine
  podMetricsEndpoints:
  - port: http
    relabelings:
    - action: replace
      sourceLabels:
      - __meta_kubernetes_pod_label_toolserving_dev_name
      targetLabel: name
    - action: replace
      sourceLabels:
      - __meta_kubernetes_pod_label_toolserving_dev_revision
      targetLabel: revision
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: toolserving
  namespace: toolserving-system
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: toolserving
spec:
  groups:
  - name: toolserving
    rules:
    - alert: ToolServingUnavailable
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} has no ready replica.'
      expr: |
        max by (namespace, name) (toolserving_ready_replicas) == 0
        and max by (namespace, name) (toolserving_desired_replicas) > 0
        and max by (namespace, name) (toolserving_info)
        unless max by (namespace, name) (toolserving_awaiting_hand_over)
      for: 2m
      labels:
        severity: critical
    - alert: ToolServingUnresponsive
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} has ready replicas that do not answer.'
      expr: |
        max by (namespace, name) (toolserving_condition{condition="Available"}) == 0
        and max by (namespace, name) (toolserving_ready_replicas) > 0
      for: 2m
      labels:
        severity: critical
    - alert: ToolServingReplicasMissing
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} has had too few ready replicas for an hour.'
      expr: |
        max by (namespace, name) (toolserving_ready_replicas) > 0
        < max by (namespace, name) (toolserving_desired_replicas)
      for: 1h
      labels:
        severity: warning
    - alert: ToolServingStalled
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} cannot serve what its spec asks for.'
      expr: max by (namespace, name) (toolserving_condition{condition="Stalled"}) == 1
      for: 5m
      labels:
        severity: warning
    - alert: ToolServingUnverified
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} serves a revision that is not verified.'
      expr: |
        max by (namespace, name) (toolserving_condition{condition="Verified"}) == 0
        and max by (namespace, name) (toolserving_info)
      for: 5m
      labels:
        severity: warning
    - alert: ToolServingLiveFailure
      annotations:
        description: 'See: kubectl toolserving top {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} fails on real traffic ({{ $labels.reason }}).'
      expr: max by (namespace, name, reason) (toolserving_live_finding)
      labels:
        severity: warning
    - alert: ToolServingToolFailing
      annotations:
        description: 'See: kubectl toolserving top {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} fails over a tenth of the calls to {{ $labels.tool }}.'
      expr: |
        (sum by (namespace, name, tool) (increase(toolserving_live_calls_total{valid="false"}[30m])) >= 10)
        > 0.1 * sum by (namespace, name, tool) (increase(toolserving_live_calls_total[30m]))
      for: 5m
      labels:
        severity: warning
    - alert: ToolServingSickPod
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} has a sick pod, or had one within the last hour.'
      expr: |
        max by (namespace, name) (toolserving_sick_pods) > 0
        or time() - max by (namespace, name) (toolserving_last_event_timestamp_seconds{event="SickPod"}) < 3600
      labels:
        severity: warning
    - alert: ToolServingVerificationOverdue
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} has passed no verification in two intervals.'
      expr: |
        time() - max by (namespace, name) (toolserving_last_verified_timestamp_seconds)
        > 2 * max by (namespace, name) (toolserving_verification_interval_seconds) + 3600
        and max by (namespace, name) (toolserving_ready_replicas) > 0
      for: 15m
      labels:
        severity: warning
    - alert: ToolServingRolledBack
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} was rolled back within the last hour.'
      expr: time() - max by (namespace, name) (toolserving_last_event_timestamp_seconds{event="RolledBack"}) < 3600
      labels:
        severity: warning
    - alert: ToolServingUpgradeRejected
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} rejected a new vLLM release.'
      expr: sum by (namespace, name) (increase(toolserving_upgrades_total{outcome="rejected"}[1h])) > 0
      labels:
        severity: info
    - alert: ToolServingAwaitingApproval
      annotations:
        description: 'See: kubectl describe toolserving {{ $labels.name }} -n {{ $labels.namespace }}'
        summary: '{{ $labels.namespace }}/{{ $labels.name }} has a candidate that holds GPUs and waits for approval.'
      expr: max by (namespace, name) (toolserving_phase{phase="AwaitingApproval"})
      for: 1h
      labels:
        severity: info
  - name: toolserving-operator
    rules:
    - alert: ToolServingOperatorDown
      annotations:
        description: Models keep serving, but nothing is rolled out, scaled or rolled back, and no other rule can fire.
        summary: No replica of the ToolServing operator leads.
      expr: absent(toolserving_operator_leader == 1)
      for: 5m
      labels:
        severity: critical
    - alert: ToolServingOperatorFailing
      annotations:
        description: The operator's log names the resource and the cause.
        summary: Over a quarter of the ToolServing operator's reconciliations fail.
      expr: |
        sum(rate(toolserving_operator_reconcile_errors_total[10m]))
        / sum(rate(toolserving_operator_reconcile_duration_seconds_count[10m])) > 0.25
      for: 15m
      labels:
        severity: warning
    - alert: ToolServingOperatorStale
      annotations:
        description: Its log says whether the API server refuses it or cannot be reached.
        summary: The ToolServing operator has not listed its resources for ten minutes.
      expr: time() - max(toolserving_operator_last_resync_timestamp_seconds and toolserving_operator_leader == 1) > 600
      for: 5m
      labels:
        severity: warning
