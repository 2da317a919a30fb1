# Generated from manifests/chart by `python -m manifests.generate`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: toolserving-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: toolserving
  namespace: toolserving-system
  labels:
    app.kubernetes.io/name: toolserving
    app.kubernetes.io/component: operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: toolserving-operator
  labels:
    app.kubernetes.io/name: toolserving
    app.kubernetes.io/component: operator
rules:
- apiGroups:
  - toolserving.dev
  resources:
  - toolservings
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - toolserving.dev
  resources:
  - toolservings/status
  verbs:
  - update
- apiGroups:
  - ''
  resources:
  - services
  - configmaps
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - gateway.networking.k8s.io
  resources:
  - httproutes
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - inference.networking.k8s.io
  resources:
  - inferencepools
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - leaderworkerset.x-k8s.io
  resources:
  - leaderworkersets
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - ''
  resources:
  - pods/log
  - secrets
  - serviceaccounts
  - persistentvolumeclaims
  verbs:
  - get
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaimtemplates
  verbs:
  - get
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - create
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: toolserving-view
  labels:
    app.kubernetes.io/name: toolserving
    app.kubernetes.io/component: operator
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
rules:
- apiGroups:
  - toolserving.dev
  resources:
  - toolservings
  - toolservings/status
  - toolservings/scale
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: toolserving-edit
  labels:
    app.kubernetes.io/name: toolserving
    app.kubernetes.io/component: operator
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
rules:
- apiGroups:
  - toolserving.dev
  resources:
  - toolservings
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
  - deletecollection
- apiGroups:
  - toolserving.dev
  resources:
  - toolservings/scale
  verbs:
  - get
  - update
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: toolserving-operator
  labels:
    app.kubernetes.io/name: toolserving
    app.kubernetes.io/component: operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: toolserving-operator
subjects:
- kind: ServiceAccount
  name: toolserving
  namespace: toolserving-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: toolserving
  namespace: toolserving-system
  labels:
    app.kubernetes.io/name: toolserving
    app.kubernetes.io/component: operator
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - toolserving
  verbs:
  - get
  - update
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: toolserving
  namespace: toolserving-system
  labels:
    app.kubernetes.io/name: toolserving
    app.kubernetes.io/component: operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: toolserving
subjects:
- kind: ServiceAccount
  name: toolserving
  namespace: toolserving-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: toolserving
  namespace: toolserving-system
  labels:
    app.kubernetes.io/name: toolserving
    app.kubernetes.io/component: operator
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: toolserving
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/name: toolserving
    spec:
      serviceAccountName: toolserving
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: toolserving
            app.kubernetes.io/component: operator
      containers:
      - name: operator
        image: toolserving:0.1.0
        imagePullPolicy: IfNotPresent
        args:
        - operator
        - --host=0.0.0.0
        - --log-format=json
        - --log-level=info
        - --max-upgrades=2
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: TOOLSERVING_WEBHOOK_URL
          valueFrom:
            secretKeyRef:
              name: toolserving-webhook
              key: url
              optional: true
        ports:
        - name: http
          containerPort: 8080
        startupProbe:
          httpGet:
            path: /healthz
            port: http
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 90
        livenessProbe:
          httpGet:
            path: /healthz
            port: http
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet:
            path: /readyz
            port: http
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 100m
            memory: 256Mi
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - name: tmp
          mountPath: /tmp
      volumes:
      - name: tmp
        emptyDir:
          medium: Memory
          sizeLimit: 16Mi
