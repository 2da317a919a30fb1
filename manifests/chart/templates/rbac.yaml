apiVersion: v1
kind: ServiceAccount
metadata:
  name: toolserving
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolserving.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-operator
  labels: {{- include "toolserving.labels" . | nindent 4 }}
rules:
  # It cannot write a spec.
  - apiGroups: [toolserving.dev]
    resources: [toolservings]
    verbs: [get, list, watch]
  - apiGroups: [toolserving.dev]
    resources: [toolservings/status]
    verbs: [update]
  {{- $children := dict
    "" "services, configmaps"
    "apps" "deployments"
    "batch" "jobs"
    "policy" "poddisruptionbudgets"
    "networking.k8s.io" "networkpolicies"
    "leaderworkerset.x-k8s.io" "leaderworkersets"
    "inference.networking.k8s.io" "inferencepools"
    "gateway.networking.k8s.io" "httproutes"
  }}
  {{- range $group, $resources := $children }}
  - apiGroups: [{{ $group | quote }}]
    resources: [{{ $resources }}]
    verbs: [get, list, watch, create, update, delete]
  {{- end }}
  # It creates pods only by dry run, to learn why one is refused. It deletes one that fails the gate by itself.
  # It updates one only to write or withdraw the annotation that orders copies for a shadow.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, update, delete]
  # One at a time and by name, never as a list.
  - apiGroups: [""]
    resources: [pods/log, secrets, serviceaccounts, persistentvolumeclaims]
    verbs: [get]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaimtemplates]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, list]
{{- range $namespace := .Values.watchNamespaces | uniq | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $.Release.Name }}-operator
  {{- with $namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "toolserving.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $.Release.Name }}-operator
{{ include "toolserving.subjects" $ }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: toolserving
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolserving.labels" . | nindent 4 }}
rules:
  # RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [toolserving]
    verbs: [get, update]
  # Its own pod names the image for gate Jobs.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: toolserving
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolserving.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: toolserving
{{ include "toolserving.subjects" . }}
