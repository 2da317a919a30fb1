# Generated from operator/toolserving/api by `python -m manifests.generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: toolservings.toolserving.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: toolserving.dev
  names:
    kind: ToolServing
    plural: toolservings
    singular: toolserving
    shortNames:
    - tsv
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
        labelSelectorPath: .status.selector
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Version
      type: string
      jsonPath: .status.stable.version
    - name: Accuracy
      type: string
      jsonPath: .status.accuracy
    - name: Ready
      type: integer
      jsonPath: .status.readyReplicas
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Live
      type: string
      jsonPath: .status.liveAccuracy
    - name: Model
      type: string
      jsonPath: .spec.model.name
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: A model served on vLLM. No revision gets traffic until it has proved that its tool calls work.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              replicas:
                default: 1
                description: How many replicas serve.
                maximum: 10000
                minimum: 0
                type: integer
              model:
                properties:
                  name:
                    description: A name on the model hub, or an absolute path on a volume that `podTemplate` mounts.
                    maxLength: 256
                    pattern: ^[A-Za-z0-9/_][-A-Za-z0-9._/:@+=]*$
                    type: string
                  revision:
                    default: main
                    description: A branch or tag, resolved once to a commit. Given a full commit, no hub is asked.
                    maxLength: 256
                    pattern: ^[A-Za-z0-9_][-A-Za-z0-9._/]*$
                    type: string
                  servedNames:
                    description: 'The names that clients use as `model`. Default: `name`.'
                    items:
                      maxLength: 256
                      pattern: ^[A-Za-z0-9/_][-A-Za-z0-9._/:@+=]*$
                      type: string
                    maxItems: 16
                    type: array
                  trustRemoteCode:
                    default: false
                    description: Lets vLLM run the Python code in the model's repository, at the pinned commit.
                    type: boolean
                  tokenSecretRef:
                    properties:
                      name:
                        description: The object's name, in this namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      key:
                        description: The key that holds the value.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                    description: The hub token, for gated and private models.
                  cache:
                    properties:
                      claimName:
                        description: A PersistentVolumeClaim in this namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - claimName
                    type: object
                    description: A volume for the weights. A Job fills it before any GPU is taken.
                  adapters:
                    description: LoRA adapters that are served beside the model. Each must pass the gate under its own name.
                    items:
                      properties:
                        name:
                          description: The name that clients use as `model` to get this adapter.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9_][-A-Za-z0-9._/:@+]*$
                          type: string
                        model:
                          description: The adapter's name on the model hub, or an absolute path on a volume that `podTemplate`
                            mounts.
                          maxLength: 256
                          pattern: ^[A-Za-z0-9/_][-A-Za-z0-9._/:@+=]*$
                          type: string
                        revision:
                          default: main
                          description: A branch or tag, resolved once to a commit. Given a full commit, no hub is asked.
                          maxLength: 256
                          pattern: ^[A-Za-z0-9_][-A-Za-z0-9._/]*$
                          type: string
                      required:
                      - name
                      - model
                      type: object
                    maxItems: 16
                    type: array
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: each adapter needs a name of its own
                  rule: '!has(self.adapters) || self.adapters.all(a, self.adapters.exists_one(b, b.name == a.name))'
                - message: an adapter cannot have the model's name, or one of its servedNames
                  rule: '!has(self.adapters) || self.adapters.all(a, a.name != self.name && !(has(self.servedNames) && a.name
                    in self.servedNames))'
                description: The model to serve.
              engine:
                properties:
                  version:
                    description: The exact vLLM version, such as `0.31.0`.
                    maxLength: 32
                    type: string
                  image:
                    default: vllm/vllm-openai
                    description: The image's repository, with no tag.
                    maxLength: 255
                    type: string
                  tag:
                    pattern: ^[A-Za-z0-9_][-A-Za-z0-9_.]{0,127}$
                    type: string
                    description: 'The tag of a fork or a variant. Default: `v<version>`. It is resolved once to a digest.'
                  digest:
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                    description: Pins the image by hand; no registry is asked.
                  gpus:
                    default: 1
                    description: Accelerators for each pod; 0 runs on CPUs. Those that no other parallelism takes go to tensor
                      parallelism.
                    maximum: 1024
                    minimum: 0
                    type: integer
                  accelerator:
                    default: nvidia.com/gpu
                    description: The accelerators' resource name, such as `amd.com/gpu`. The pods tolerate the taint of that
                      name.
                    maxLength: 253
                    pattern: ^[a-z0-9][-a-z0-9.]*/[-A-Za-z0-9_.]+$
                    type: string
                  resourceClaimTemplate:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                    description: A ResourceClaimTemplate that gives each pod its accelerators, by Dynamic Resource Allocation,
                      in place of a limit on `accelerator`. `gpus` must be the number that it gives.
                  nodes:
                    default: 1
                    description: Pods in each replica, for a model larger than a node. Above 1 it needs LeaderWorkerSet.
                    maximum: 1024
                    minimum: 1
                    type: integer
                  pipelineParallel:
                    default: 1
                    description: Pipeline stages in each replica.
                    maximum: 1024
                    minimum: 1
                    type: integer
                  dataParallel:
                    default: 1
                    description: Data-parallel ranks in each replica.
                    maximum: 1024
                    minimum: 1
                    type: integer
                  args:
                    description: More arguments for `vllm serve`. Those that the operator owns are refused.
                    items:
                      type: string
                    maxItems: 256
                    type: array
                  env:
                    description: 'More environment for vLLM. Variables that the operator owns are refused. The operator adds
                      its middleware to PYTHONPATH: if your image sets that variable, repeat its value here.'
                    items:
                      properties:
                        name:
                          description: The variable's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        value:
                          type: string
                          description: Its value.
                        valueFrom:
                          type: object
                          description: Its source, as in a container.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                  closeConnections:
                    default: true
                    description: Closes each connection after its reply, so that no client stays with a pod that is losing
                      its traffic.
                    type: boolean
                required:
                - version
                type: object
                x-kubernetes-validations:
                - message: 'version must be exact, such as 0.31.0: no v, no latest and no range (for a range, use upgrade.range)'
                  rule: self.version.matches('^[0-9]+[.][0-9]+[.][0-9]+([.][0-9]+|rc[0-9]+|[.]post[0-9]+)?$')
                - message: image must be a repository such as vllm/vllm-openai; its tag and digest go in tag and digest
                  rule: self.image.matches('^([A-Za-z0-9][-A-Za-z0-9.]*(:[0-9]+)?/)?[a-z0-9][-a-z0-9._/]*$')
                - message: gpus times nodes must be a multiple of pipelineParallel times dataParallel
                  rule: (self.gpus * self.nodes) % (self.pipelineParallel * self.dataParallel) == 0
                - message: nodes above 1 needs gpus above 0
                  rule: self.nodes == 1 || self.gpus > 0
                - message: 'resourceClaimTemplate needs gpus above 0: the number of accelerators that it gives each pod'
                  rule: '!has(self.resourceClaimTemplate) || self.gpus > 0'
                description: The vLLM release, and its hardware.
              toolCalling:
                properties:
                  parser:
                    maxLength: 64
                    pattern: ^[a-z0-9][-a-z0-9_.]*$
                    type: string
                    description: 'vLLM''s tool-call parser. Default: the model''s preset.'
                  reasoningParser:
                    maxLength: 64
                    pattern: ^[a-z0-9][-a-z0-9_.]*$
                    type: string
                    description: 'vLLM''s reasoning parser, or `none`. Default: the model''s preset.'
                  strictLevel:
                    enum:
                    - parameter
                    - function
                    - auto
                    type: string
                    description: 'What the grammar forces: `parameter`, the arguments'' schema; `function`, only the call''s
                      form; `auto`, what the client asks for. Default: `parameter`, or the preset''s level where the family
                      has no grammar.'
                  chatTemplate:
                    properties:
                      name:
                        description: The object's name, in this namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      key:
                        description: The key that holds the value.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                    description: A chat template in a ConfigMap. An edit to it is gated like any change.
                  adapt:
                    items:
                      enum:
                      - inlineRefs
                      - markStrict
                      - flattenNamespaces
                      - freeText
                      - requiredFirst
                      - emptyArguments
                      type: string
                    maxItems: 16
                    type: array
                    description: 'Rewrites of each request''s tools that work around defects of vLLM. A list replaces the
                      default, and `[]` turns all off. Default: those that the parser and the version need.'
                type: object
                default: {}
                description: How vLLM parses and constrains tool calls.
              gate:
                properties:
                  suites:
                    default:
                    - builtin: default
                    description: The cases to run.
                    items:
                      properties:
                        builtin:
                          pattern: ^default(@[12])?$
                          type: string
                          description: The built-in suite. `default` stays on the version that the resource first met; `default@2`
                            names one.
                        configMap:
                          properties:
                            name:
                              description: The object's name, in this namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                          description: A ConfigMap whose every key is a suite file. An edit to it counts as a change of the
                            gate.
                        volume:
                          properties:
                            claimName:
                              description: A PersistentVolumeClaim in this namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            path:
                              description: A file or a directory, from the volume's root.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - claimName
                          - path
                          type: object
                          description: Suite files on a volume. The operator cannot see edits to them.
                        url:
                          maxLength: 2048
                          pattern: ^https?://[^\s/@#?]+([/?][^\s#]*)?$
                          type: string
                          description: A suite file for the gate to download.
                        sha256:
                          pattern: ^[0-9a-f]{64}$
                          type: string
                          description: The checksum of the file at `url`.
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of builtin, configMap, volume, url
                        rule: '[has(self.builtin), has(self.configMap), has(self.volume), has(self.url)].exists_one(given,
                          given)'
                      - message: url and sha256 go together
                        rule: has(self.url) == has(self.sha256)
                    maxItems: 16
                    minItems: 1
                    type: array
                  apis:
                    default:
                    - chat
                    description: The APIs that must pass the whole suite. The others get a sample of it, and may not regress.
                    items:
                      enum:
                      - chat
                      - responses
                      - messages
                      type: string
                    maxItems: 3
                    minItems: 1
                    type: array
                  sampling:
                    properties:
                      temperature:
                        maximum: 2
                        minimum: 0
                        type: number
                        description: 'Replaces each case''s temperature. Default: the model''s preset, else the case''s own.'
                      maxTokens:
                        maximum: 1000000000
                        minimum: 1
                        type: integer
                        description: 'Replaces each case''s token limit. Default: the model''s preset, else the case''s own.'
                      extraBody:
                        type: object
                        description: 'Added to each request''s body. Default: the model''s preset.'
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    default: {}
                    description: Sampling settings for every request.
                  baseline:
                    properties:
                      url:
                        maxLength: 2048
                        pattern: ^https?://[^\s/@#?]+([/?][^\s#]*)?$
                        type: string
                        description: The base URL of a running server, such as `http://vllm.default.svc:8000/v1`. It takes
                          one run of the suites.
                      model:
                        maxLength: 256
                        minLength: 1
                        type: string
                        description: 'The model''s name at `url`. Default: the first served name.'
                      apiKeySecretRef:
                        properties:
                          name:
                            description: The object's name, in this namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key that holds the value.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: The key for `url`.
                      configMap:
                        properties:
                          name:
                            description: The object's name, in this namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key that holds the value.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: A results file from `toolserving bench` or K2VV.
                      volume:
                        properties:
                          claimName:
                            description: A PersistentVolumeClaim in this namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                          path:
                            description: A file or a directory, from the volume's root.
                            maxLength: 1024
                            minLength: 1
                            type: string
                        required:
                        - claimName
                        - path
                        type: object
                        description: A results file too large for a ConfigMap.
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of url, configMap, volume
                      rule: '[has(self.url), has(self.configMap), has(self.volume)].exists_one(given, given)'
                    description: What the first gate compares with. Later gates compare with the stable revision.
                  minSchemaAccuracy:
                    default: 0.99
                    description: The least share of responses with a call whose calls must all be valid.
                    maximum: 1
                    minimum: 0
                    type: number
                  minCalls:
                    default: 100
                    description: With fewer responses that hold a call, the run is inconclusive.
                    maximum: 1000000000
                    minimum: 1
                    type: integer
                  maxIntegrityFaultRate:
                    default: 0.01
                    description: The greatest share of responses that may be leaked, cut short, malformed or failed.
                    maximum: 1
                    minimum: 0
                    type: number
                  minTriggerRate:
                    default: 0.7
                    description: The least share of wanted calls that must be made.
                    maximum: 1
                    minimum: 0
                    type: number
                  minTriggerF1:
                    maximum: 1
                    minimum: 0
                    type: number
                    description: The least agreement (F1) with the baseline on when to call. Unset, it is only reported.
                  minCorrectness:
                    maximum: 1
                    minimum: 0
                    type: number
                    description: 'The least share of labelled cases with the right tool and arguments. Unset: 0.6 on the built-in
                      suite only.'
                  minTraitRate:
                    maximum: 1
                    minimum: 0
                    type: number
                    description: 'The least share right within each basic trait, such as `after_result`. Unset: 0.5 on the
                      built-in suite only.'
                  skipTraits:
                    description: Cases with one of these traits are skipped and counted, beside those that the model's preset
                      cannot do.
                    items:
                      enum:
                      - streamed
                      - not_streamed
                      - text_answer
                      - choice_required
                      - choice_named
                      - choice_none
                      - after_result
                      - needs_result
                      - null_content
                      - over_8k
                      - over_16k
                      - over_32k
                      - empty_tools
                      - no_tools
                      - many_tools
                      - strict_tool
                      - bare_tool
                      - response_format
                      - one_call_only
                      - stop_strings
                      - thinking_option
                      - image
                      - content_parts
                      - developer_role
                      - late_system
                      - repeated_user
                      - user_after_result
                      - earlier_answer
                      - empty_calls
                      - text_beside_call
                      - thoughts
                      - broken_call
                      - several_rounds
                      - many_rounds
                      - error_result
                      - empty_result
                      - parallel_calls
                      - text_and_call
                      - markup_in_answer
                      - odd_tool_name
                      - no_arguments
                      - ref_schema
                      - union_schema
                      - edge_whitespace
                      - null_like_string
                      - typed_like_string
                      - escapes
                      - line_breaks
                      - markup
                      - non_ascii
                      - large_argument
                      - empty_value
                      - boolean
                      - odd_number
                      - list
                      - object
                      type: string
                    maxItems: 64
                    type: array
                  maxCostRatio:
                    default: 1.5
                    description: The most completion tokens that the median case may take, as a multiple of the baseline's.
                    minimum: 1
                    type: number
                  maxSlowdown:
                    minimum: 1
                    type: number
                    description: 'How many times slower than the baseline the server may be. Unset: 1.25, or 2.5 for an engine
                      with no GPU.'
                  significance:
                    default: 0.002
                    description: The chance, for each check, of calling an equal server worse than its baseline.
                    exclusiveMinimum: true
                    maximum: 0.5
                    type: number
                    minimum: 0
                  concurrency:
                    default: 16
                    description: Requests in flight. Runs against the serving revision use a quarter of this.
                    maximum: 1024
                    minimum: 1
                    type: integer
                  stallTimeout:
                    default: 10m
                    description: A run that makes no progress for this long is inconclusive.
                    maxLength: 24
                    pattern: ^([0-9]{1,5}[smhd]){1,4}$
                    type: string
                  podTemplate:
                    description: Merged over the gate's pod, as `kubectl patch` would merge it. The gate's container is named
                      `gate`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                default: {}
                description: What a revision must prove before it gets traffic. A change here restarts nothing.
              rollout:
                properties:
                  maxSurge:
                    default: 1
                    description: How many replicas may exist above `replicas`, warm and terminating ones included.
                    maximum: 10000
                    minimum: 0
                    type: integer
                  maxUnavailable:
                    default: 0
                    description: How many of `replicas` a rollout may stop, to borrow their GPUs.
                    maximum: 10000
                    minimum: 0
                    type: integer
                  keepPrevious:
                    default: 10m
                    description: How long the previous revision stays warm, within `maxSurge`, for a rollback that takes seconds.
                    maxLength: 24
                    pattern: ^([0-9]{1,5}[smhd]){1,4}$
                    type: string
                  startTimeout:
                    default: 60m
                    description: How long a candidate may take to load.
                    maxLength: 24
                    pattern: ^([0-9]{1,5}[smhd]){1,4}$
                    type: string
                  drainTimeout:
                    default: 5m
                    description: How long a stopping pod may take to finish its requests. It is part of the pod, so a change
                      is a new revision.
                    maxLength: 24
                    pattern: ^([0-9]{1,5}[smhd]){1,4}$
                    type: string
                  probation:
                    default: 24h
                    description: For this long after a promotion, a revision is rolled back if it keeps crashing or does worse
                      on real traffic.
                    maxLength: 24
                    pattern: ^([0-9]{1,5}[smhd]){1,4}$
                    type: string
                  approval:
                    default: automatic
                    description: With `manual`, a candidate that passed waits for `kubectl toolserving promote`.
                    enum:
                    - automatic
                    - manual
                    type: string
                  fetchResources:
                    description: '`requests` and `limits` for the Job that fetches the image and the weights, merged over
                      its own.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  shadow:
                    properties:
                      requests:
                        default: 300
                        description: How many copies the two revisions are compared on.
                        maximum: 1000000
                        minimum: 1
                        type: integer
                      timeout:
                        default: 30m
                        description: How long to wait for them. The rollout then goes on, with a warning.
                        maxLength: 24
                        pattern: ^([0-9]{1,5}[smhd]){1,4}$
                        type: string
                    type: object
                    description: After its gate, the candidate answers copies of real requests, and is rejected if it does
                      worse on them.
                  canary:
                    properties:
                      steps:
                        default:
                        - 10
                        - 50
                        description: The candidate's shares of the traffic, as percentages. They are taken from the smallest
                          to the largest.
                        items:
                          maximum: 99
                          minimum: 1
                          type: integer
                        maxItems: 16
                        minItems: 1
                        type: array
                      calls:
                        default: 300
                        description: How many replies with a tool call the candidate must serve at each step.
                        maximum: 1000000
                        minimum: 1
                        type: integer
                      timeout:
                        default: 1h
                        description: How long one step may take. The rollout then goes on, with a warning.
                        maxLength: 24
                        pattern: ^([0-9]{1,5}[smhd]){1,4}$
                        type: string
                    type: object
                    description: Before its promotion, the candidate serves a growing share of the users, and is rejected
                      if it does worse.
                type: object
                x-kubernetes-validations:
                - message: 'maxSurge and maxUnavailable cannot both be 0: a candidate would have nowhere to run'
                  rule: self.maxSurge > 0 || self.maxUnavailable > 0
                default:
                  maxSurge: 1
                  maxUnavailable: 0
                  keepPrevious: 10m
                  startTimeout: 60m
                  drainTimeout: 5m
                  probation: 24h
                  approval: automatic
                  fetchResources: {}
                description: How one revision replaces another.
              service:
                properties:
                  name:
                    maxLength: 63
                    pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                    type: string
                    description: 'The Service''s name. Default: the resource''s.'
                  port:
                    default: 8000
                    description: The Service's port.
                    maximum: 65535
                    minimum: 1
                    type: integer
                  type:
                    default: ClusterIP
                    description: The Service's type.
                    enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    type: string
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Service.
                    type: object
                type: object
                default: {}
                description: The Service that clients use.
              inferencePool:
                properties:
                  endpointPicker:
                    properties:
                      name:
                        description: The endpoint picker's Service.
                        maxLength: 63
                        pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      port:
                        default: 9002
                        description: Its port.
                        maximum: 65535
                        minimum: 1
                        type: integer
                      failureMode:
                        default: FailOpen
                        description: Whether the gateway picks a pod itself, or refuses the request, while the picker is down.
                        enum:
                        - FailOpen
                        - FailClose
                        type: string
                    required:
                    - name
                    type: object
                    description: The endpoint picker that you run for this pool.
                required:
                - endpointPicker
                type: object
                description: Also keeps a Gateway API InferencePool, named as the resource, that selects the same pods as
                  the Service.
              route:
                properties:
                  parentRefs:
                    description: The Gateways that serve the route.
                    items:
                      properties:
                        name:
                          description: The Gateway's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        namespace:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                          description: 'Its namespace. Default: the resource''s.'
                        sectionName:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                          description: 'One of its listeners, by name. Default: all.'
                        port:
                          maximum: 65535
                          minimum: 1
                          type: integer
                          description: 'Its listeners on this port. Default: all.'
                        group:
                          maxLength: 253
                          type: string
                          description: The API group of a parent that is not a Gateway.
                        kind:
                          maxLength: 63
                          minLength: 1
                          type: string
                          description: The kind of a parent that is not a Gateway.
                      required:
                      - name
                      type: object
                    maxItems: 32
                    minItems: 1
                    type: array
                  hostnames:
                    description: 'The host names that it answers to. Default: those of the Gateway''s listeners.'
                    items:
                      maxLength: 253
                      pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 16
                    type: array
                required:
                - parentRefs
                type: object
                description: Also keeps a Gateway API HTTPRoute for `/v1`, named as the resource. It gives a canary its exact
                  share.
              networkPolicy:
                properties:
                  enabled:
                    default: false
                    description: Lets nothing but the resource's own pods and the operator reach a candidate.
                    type: boolean
                type: object
                default: {}
                description: A NetworkPolicy for candidates.
              live:
                properties:
                  enabled:
                    default: true
                    description: Each pod judges the replies that it serves. It is part of the pod, so a change is a new revision.
                      A revision that was made before this field existed has no judge.
                    type: boolean
                  onRegression:
                    default: rollback
                    description: What happens when a revision in probation does worse on real traffic than the one before
                      it. With `alert`, it keeps serving and is no longer `Verified`.
                    enum:
                    - rollback
                    - alert
                    type: string
                type: object
                default: {}
                description: Judging the tool calls that users get.
              verification:
                properties:
                  interval:
                    maxLength: 24
                    pattern: ^([0-9]{1,5}[smhd]){1,4}$
                    type: string
                    description: 'How often the gate runs again on the serving revision. Two failures in a row roll it back.
                      Unset: never.'
                type: object
                default: {}
                description: Repeated checks of the serving revision.
              upgrade:
                properties:
                  range:
                    description: The versions to consider, such as `>=0.31,<1`.
                    maxLength: 128
                    minLength: 1
                    type: string
                  mode:
                    default: automatic
                    description: With `notify`, new releases are only reported.
                    enum:
                    - automatic
                    - notify
                    type: string
                  interval:
                    default: 6h
                    description: How often the registry is asked.
                    maxLength: 24
                    pattern: ^([0-9]{1,5}[smhd]){1,4}$
                    type: string
                  minAge:
                    default: 72h
                    description: How old a release must be.
                    maxLength: 24
                    pattern: ^([0-9]{1,5}[smhd]){1,4}$
                    type: string
                  window:
                    properties:
                      schedule:
                        description: When the window opens, in cron's five fields.
                        maxLength: 128
                        pattern: ^\S+( +\S+){4}$
                        type: string
                      duration:
                        description: How long it stays open.
                        maxLength: 24
                        pattern: ^([0-9]{1,5}[smhd]){1,4}$
                        type: string
                      timeZone:
                        default: UTC
                        description: The schedule's time zone, such as `Europe/Berlin`.
                        maxLength: 64
                        type: string
                    required:
                    - schedule
                    - duration
                    type: object
                    description: 'When upgrades may run. Unset: at any time.'
                  allowDowntime:
                    default: false
                    description: Lets an upgrade stop the only replica when there is no spare GPU set.
                    type: boolean
                required:
                - range
                type: object
                description: Finds new vLLM releases, and rolls them out through the gate.
              apiKeySecretRef:
                properties:
                  name:
                    description: The object's name, in this namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  key:
                    description: The key that holds the value.
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                required:
                - name
                - key
                type: object
                description: The key that vLLM demands of clients.
              podTemplate:
                description: Merged over the engine pod, as `kubectl patch` would merge it. vLLM's container is named `engine`.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - model
            - engine
            type: object
            description: What to serve, and what it must prove.
          status:
            properties:
              observedGeneration:
                description: The generation of the spec that this status describes.
                type: integer
              phase:
                enum:
                - Pending
                - Fetching
                - Starting
                - Gating
                - AwaitingApproval
                - Shifting
                - Verifying
                - Scaling
                - Ready
                - Rejected
                - RolledBack
                - Stalled
                - Shadowing
                - Canary
                type: string
                description: The state of the rollout, in one word.
              conditions:
                description: '`Ready`: the current spec is verified and serving. `Available`: some verified revision is serving.'
                items:
                  properties:
                    type:
                      description: '`Ready`, `Available`, `Reconciling`, `Stalled` or `Verified`.'
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      type: string
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  - observedGeneration
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              warnings:
                description: What deserves attention and stops nothing.
                items:
                  type: string
                type: array
              url:
                type: string
                description: The base URL for clients in the cluster.
              replicas:
                description: Replicas behind the Service.
                type: integer
              readyReplicas:
                description: Those of them that are ready.
                type: integer
              accuracy:
                type: string
                description: The stable revision's schema accuracy as a percentage, for `kubectl get`.
              liveAccuracy:
                type: string
                description: The same on real traffic.
              selector:
                type: string
                description: Selects the pods behind the Service, for autoscalers.
              stable:
                properties:
                  revision:
                    description: A hash of what was asked of the engine pod, with its pins and its ConfigMaps' content.
                    type: string
                  version:
                    description: The vLLM version.
                    type: string
                  image:
                    description: The image, with its digest.
                    type: string
                  model:
                    description: The model.
                    type: string
                  modelRevision:
                    type: string
                    description: The model's commit.
                  servedName:
                    description: The name under which the gate calls the model.
                    type: string
                  adapters:
                    items:
                      properties:
                        name:
                          description: The name under which it is served.
                          type: string
                        model:
                          description: Its name on the hub, or its path.
                          type: string
                        modelRevision:
                          type: string
                          description: Its commit.
                      required:
                      - name
                      - model
                      type: object
                    type: array
                    description: The LoRA adapters that it serves beside the model.
                  gpus:
                    description: Accelerators in each replica.
                    type: integer
                  settings:
                    properties:
                      preset:
                        type: string
                        description: The preset that the model's name matched.
                      parser:
                        description: The tool-call parser.
                        type: string
                      reasoningParser:
                        type: string
                        description: The reasoning parser.
                      tokenizerMode:
                        type: string
                        description: The preset's tokenizer mode.
                      strictLevel:
                        description: The strict level.
                        type: string
                      adapt:
                        items:
                          type: string
                        type: array
                        description: The rewrites of each request's tools that are on.
                      sampling:
                        description: The preset's sampling settings for the gate.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      chatTemplate:
                        type: string
                        description: The preset's chat template, as a path in the engine's image.
                      skipTraits:
                        items:
                          type: string
                        type: array
                        description: The traits of cases that the family cannot do by design, which the gate skips.
                      knownDefects:
                        items:
                          type: string
                        type: array
                        description: The names of vLLM's known defects that clients of this revision can meet.
                    required:
                    - parser
                    - strictLevel
                    type: object
                    description: What the spec and the preset chose.
                  since:
                    description: When it became the candidate, or the stable revision.
                    format: date-time
                    type: string
                  change:
                    type: string
                    description: How it differs from the revision that was serving when it became the candidate.
                  gate:
                    properties:
                      verdict:
                        description: The run's verdict.
                        enum:
                        - pass
                        - fail
                        - inconclusive
                        type: string
                      message:
                        description: The verdict, for people.
                        type: string
                      schemaAccuracy:
                        type: number
                        description: Of the responses that hold a call, the share whose calls were all valid.
                      calls:
                        description: How many responses hold a call.
                        type: integer
                      failures:
                        description: One line for each failed check.
                        items:
                          type: string
                        type: array
                      warnings:
                        description: What was noticed and did not fail the run.
                        items:
                          type: string
                        type: array
                      waivers:
                        items:
                          type: string
                        type: array
                        description: One line for each floor that was missed, and excused because the baseline misses it too.
                      unanswered:
                        type: boolean
                        description: The gate ran, and the engine gave it no call at all.
                      scores:
                        additionalProperties:
                          type: number
                        description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                          schema accuracy.
                        type: object
                      at:
                        description: When the run ended.
                        format: date-time
                        type: string
                      seconds:
                        description: How long it took.
                        type: integer
                      key:
                        description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                        type: string
                      suiteKey:
                        description: A hash of the suites and sampling alone. Runs that share it can be compared.
                        type: string
                      suiteDigest:
                        type: string
                        description: The digest of the cases that ran.
                      report:
                        type: string
                        description: The ConfigMap that holds the run's report.
                    required:
                    - verdict
                    - message
                    - at
                    - key
                    - suiteKey
                    type: object
                    description: The verdict that counts, and the next gate's baseline.
                  verification:
                    properties:
                      verdict:
                        description: The run's verdict.
                        enum:
                        - pass
                        - fail
                        - inconclusive
                        type: string
                      message:
                        description: The verdict, for people.
                        type: string
                      schemaAccuracy:
                        type: number
                        description: Of the responses that hold a call, the share whose calls were all valid.
                      calls:
                        description: How many responses hold a call.
                        type: integer
                      failures:
                        description: One line for each failed check.
                        items:
                          type: string
                        type: array
                      warnings:
                        description: What was noticed and did not fail the run.
                        items:
                          type: string
                        type: array
                      waivers:
                        items:
                          type: string
                        type: array
                        description: One line for each floor that was missed, and excused because the baseline misses it too.
                      unanswered:
                        type: boolean
                        description: The gate ran, and the engine gave it no call at all.
                      scores:
                        additionalProperties:
                          type: number
                        description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                          schema accuracy.
                        type: object
                      at:
                        description: When the run ended.
                        format: date-time
                        type: string
                      seconds:
                        description: How long it took.
                        type: integer
                      key:
                        description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                        type: string
                      suiteKey:
                        description: A hash of the suites and sampling alone. Runs that share it can be compared.
                        type: string
                      suiteDigest:
                        type: string
                        description: The digest of the cases that ran.
                      report:
                        type: string
                        description: The ConfigMap that holds the run's report.
                    required:
                    - verdict
                    - message
                    - at
                    - key
                    - suiteKey
                    type: object
                    description: The latest run after that one that passed or failed.
                  inconclusive:
                    properties:
                      verdict:
                        description: The run's verdict.
                        enum:
                        - pass
                        - fail
                        - inconclusive
                        type: string
                      message:
                        description: The verdict, for people.
                        type: string
                      schemaAccuracy:
                        type: number
                        description: Of the responses that hold a call, the share whose calls were all valid.
                      calls:
                        description: How many responses hold a call.
                        type: integer
                      failures:
                        description: One line for each failed check.
                        items:
                          type: string
                        type: array
                      warnings:
                        description: What was noticed and did not fail the run.
                        items:
                          type: string
                        type: array
                      waivers:
                        items:
                          type: string
                        type: array
                        description: One line for each floor that was missed, and excused because the baseline misses it too.
                      unanswered:
                        type: boolean
                        description: The gate ran, and the engine gave it no call at all.
                      scores:
                        additionalProperties:
                          type: number
                        description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                          schema accuracy.
                        type: object
                      at:
                        description: When the run ended.
                        format: date-time
                        type: string
                      seconds:
                        description: How long it took.
                        type: integer
                      key:
                        description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                        type: string
                      suiteKey:
                        description: A hash of the suites and sampling alone. Runs that share it can be compared.
                        type: string
                      suiteDigest:
                        type: string
                        description: The digest of the cases that ran.
                      report:
                        type: string
                        description: The ConfigMap that holds the run's report.
                    required:
                    - verdict
                    - message
                    - at
                    - key
                    - suiteKey
                    type: object
                    description: The latest run, if it was inconclusive.
                  live:
                    properties:
                      calls:
                        description: How many replies to users held a call.
                        type: integer
                      schemaAccuracy:
                        type: number
                        description: The share of them whose calls were all valid.
                      faults:
                        additionalProperties:
                          type: integer
                        description: How many faults of each kind there were, in replies with or without a call.
                        type: object
                      since:
                        description: When the counting began.
                        format: date-time
                        type: string
                      adapters:
                        additionalProperties:
                          properties:
                            calls:
                              description: How many replies to users held a call.
                              type: integer
                            schemaAccuracy:
                              type: number
                              description: The share of them whose calls were all valid.
                            faults:
                              additionalProperties:
                                type: integer
                              description: How many faults of each kind there were, in replies with or without a call.
                              type: object
                          type: object
                        type: object
                        description: The part of these figures that belongs to each LoRA adapter that has been called, by
                          its name.
                    required:
                    - since
                    type: object
                    description: What the judge in its pods has counted of real traffic. Unset if they have no judge.
                  finding:
                    properties:
                      reason:
                        description: What is wrong, in one word.
                        enum:
                        - LiveRegression
                        - BelowFloor
                        - SickPods
                        type: string
                      message:
                        description: What is wrong, for people, with the figures as they stood then.
                        type: string
                      since:
                        description: When it was found.
                        format: date-time
                        type: string
                    required:
                    - reason
                    - message
                    - since
                    type: object
                    description: What real traffic has shown to be wrong with it.
                  replacedAt:
                    items:
                      format: date-time
                      type: string
                    type: array
                    description: When real traffic last showed pods of it to be sick.
                  recheck:
                    type: boolean
                    description: A user asked for another verification.
                  failedVerifications:
                    type: integer
                    description: Periodic runs that failed in a row.
                  attempts:
                    type: integer
                    description: Runs that were inconclusive in a row.
                  crashes:
                    items:
                      properties:
                        id:
                          description: Tells this crash from others.
                          type: string
                        replica:
                          description: The replica that crashed.
                          type: string
                        node:
                          description: Its node.
                          type: string
                        message:
                          description: The pod's own reason.
                          type: string
                      required:
                      - id
                      - replica
                      - node
                      - message
                      type: object
                    type: array
                    description: Recent crashes that bad luck does not explain.
                  excused:
                    items:
                      type: string
                    type: array
                    description: Crashes from before it became the candidate, or the stable revision. They do not count.
                  podTests:
                    properties:
                      cause:
                        properties:
                          verdict:
                            description: The run's verdict.
                            enum:
                            - pass
                            - fail
                            - inconclusive
                            type: string
                          message:
                            description: The verdict, for people.
                            type: string
                          schemaAccuracy:
                            type: number
                            description: Of the responses that hold a call, the share whose calls were all valid.
                          calls:
                            description: How many responses hold a call.
                            type: integer
                          failures:
                            description: One line for each failed check.
                            items:
                              type: string
                            type: array
                          warnings:
                            description: What was noticed and did not fail the run.
                            items:
                              type: string
                            type: array
                          waivers:
                            items:
                              type: string
                            type: array
                            description: One line for each floor that was missed, and excused because the baseline misses
                              it too.
                          unanswered:
                            type: boolean
                            description: The gate ran, and the engine gave it no call at all.
                          scores:
                            additionalProperties:
                              type: number
                            description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                              schema accuracy.
                            type: object
                          at:
                            description: When the run ended.
                            format: date-time
                            type: string
                          seconds:
                            description: How long it took.
                            type: integer
                          key:
                            description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                            type: string
                          suiteKey:
                            description: A hash of the suites and sampling alone. Runs that share it can be compared.
                            type: string
                          suiteDigest:
                            type: string
                            description: The digest of the cases that ran.
                          report:
                            type: string
                            description: The ConfigMap that holds the run's report.
                        required:
                        - verdict
                        - message
                        - at
                        - key
                        - suiteKey
                        type: object
                        description: The run on all replicas together, which did not pass.
                      pods:
                        description: The replicas that have been tested alone since.
                        items:
                          properties:
                            pod:
                              description: The pod that was tested alone, or judged on its own traffic.
                              type: string
                            verdict:
                              description: That run's verdict.
                              enum:
                              - pass
                              - fail
                              - inconclusive
                              type: string
                            sick:
                              description: It failed, or did not answer.
                              type: boolean
                            message:
                              description: The verdict, for people.
                              type: string
                            serves:
                              type: boolean
                              description: It still answers users, so it counts towards the least number of ready replicas.
                          required:
                          - pod
                          - verdict
                          - sick
                          - message
                          type: object
                        type: array
                      passed:
                        properties:
                          verdict:
                            description: The run's verdict.
                            enum:
                            - pass
                            - fail
                            - inconclusive
                            type: string
                          message:
                            description: The verdict, for people.
                            type: string
                          schemaAccuracy:
                            type: number
                            description: Of the responses that hold a call, the share whose calls were all valid.
                          calls:
                            description: How many responses hold a call.
                            type: integer
                          failures:
                            description: One line for each failed check.
                            items:
                              type: string
                            type: array
                          warnings:
                            description: What was noticed and did not fail the run.
                            items:
                              type: string
                            type: array
                          waivers:
                            items:
                              type: string
                            type: array
                            description: One line for each floor that was missed, and excused because the baseline misses
                              it too.
                          unanswered:
                            type: boolean
                            description: The gate ran, and the engine gave it no call at all.
                          scores:
                            additionalProperties:
                              type: number
                            description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                              schema accuracy.
                            type: object
                          at:
                            description: When the run ended.
                            format: date-time
                            type: string
                          seconds:
                            description: How long it took.
                            type: integer
                          key:
                            description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                            type: string
                          suiteKey:
                            description: A hash of the suites and sampling alone. Runs that share it can be compared.
                            type: string
                          suiteDigest:
                            type: string
                            description: The digest of the cases that ran.
                          report:
                            type: string
                            description: The ConfigMap that holds the run's report.
                        required:
                        - verdict
                        - message
                        - at
                        - key
                        - suiteKey
                        type: object
                        description: The first of those runs that passed.
                    required:
                    - cause
                    type: object
                    description: Its replicas are being tested one by one.
                  sick:
                    items:
                      properties:
                        pod:
                          description: The pod that was tested alone, or judged on its own traffic.
                          type: string
                        verdict:
                          description: That run's verdict.
                          enum:
                          - pass
                          - fail
                          - inconclusive
                          type: string
                        sick:
                          description: It failed, or did not answer.
                          type: boolean
                        message:
                          description: The verdict, for people.
                          type: string
                        serves:
                          type: boolean
                          description: It still answers users, so it counts towards the least number of ready replicas.
                      required:
                      - pod
                      - verdict
                      - sick
                      - message
                      type: object
                    type: array
                    description: The pods that are to be replaced.
                  loading:
                    properties:
                      process:
                        description: The pod, and how often it has restarted.
                        type: string
                      since:
                        description: When the operator first saw it running.
                        format: date-time
                        type: string
                    required:
                    - process
                    - since
                    type: object
                    description: Its engine runs, and is not ready yet.
                  shadow:
                    properties:
                      since:
                        description: When it began.
                        format: date-time
                        type: string
                      countedFrom:
                        type: integer
                        description: The copies or calls that its pods had answered before. A canary's step has none until
                          its replicas are ready.
                      outcome:
                        enum:
                        - passed
                        - failed
                        - inconclusive
                        - skipped
                        type: string
                        description: How it ended. Unset while it goes on.
                      message:
                        type: string
                        description: The outcome, for people.
                    required:
                    - since
                    type: object
                    description: Its trial on copies of real requests.
                  canary:
                    properties:
                      since:
                        description: When the latest step began.
                        format: date-time
                        type: string
                      countedFrom:
                        type: integer
                        description: The copies or calls that its pods had answered before. A canary's step has none until
                          its replicas are ready.
                      outcome:
                        enum:
                        - passed
                        - failed
                        - inconclusive
                        - skipped
                        type: string
                        description: How it ended. Unset while it goes on.
                      message:
                        type: string
                        description: The outcome, for people.
                      percent:
                        description: The share that this step asks for. `status.sharing` has the real one.
                        type: integer
                    required:
                    - since
                    - percent
                    type: object
                    description: Its trial on a share of the users.
                  hold:
                    properties:
                      outcome:
                        description: How the revision's turn ended.
                        enum:
                        - Rejected
                        - Inconclusive
                        - Aborted
                        - RolledBack
                        type: string
                      reason:
                        description: Why, in one word.
                        type: string
                      message:
                        description: Why, for people.
                        type: string
                      key:
                        type: string
                        description: A hash of the settings whose change lifts the hold. Unset, only a retry lifts it.
                      report:
                        type: string
                        description: The ConfigMap that holds the engine's last log lines, if it crashed or never became ready.
                    required:
                    - outcome
                    - reason
                    - message
                    type: object
                    description: Why it is not tried again.
                  pinning:
                    type: boolean
                    description: The registry could not be asked, so a pod must report the image's digest before the gate.
                  fetched:
                    type: boolean
                    description: Its image was pulled, and its weights are in the cache.
                  borrowed:
                    type: integer
                    description: How many stable replicas were stopped to make room for it.
                  borrowedAt:
                    format: date-time
                    type: string
                    description: When they were.
                  shortSince:
                    format: date-time
                    type: string
                    description: Since when it has lacked GPUs that only the stable revision can give up.
                  startSeconds:
                    type: integer
                    description: How long its first replica took to become ready.
                  approved:
                    type: boolean
                    description: A user approved its promotion.
                  forced:
                    type: string
                    description: The reason that a user gave for promoting it past the gate.
                  restored:
                    type: boolean
                    description: It serves because of a rollback, so it is never rolled back automatically.
                  automatic:
                    type: boolean
                    description: An automatic upgrade made it.
                  upgradedFrom:
                    type: string
                    description: The image in the spec, which this revision's newer one stands in for.
                required:
                - revision
                - version
                - image
                - model
                - servedName
                - settings
                - since
                type: object
                description: The revision that has the traffic, or is taking it over.
              candidate:
                properties:
                  revision:
                    description: A hash of what was asked of the engine pod, with its pins and its ConfigMaps' content.
                    type: string
                  version:
                    description: The vLLM version.
                    type: string
                  image:
                    description: The image, with its digest.
                    type: string
                  model:
                    description: The model.
                    type: string
                  modelRevision:
                    type: string
                    description: The model's commit.
                  servedName:
                    description: The name under which the gate calls the model.
                    type: string
                  adapters:
                    items:
                      properties:
                        name:
                          description: The name under which it is served.
                          type: string
                        model:
                          description: Its name on the hub, or its path.
                          type: string
                        modelRevision:
                          type: string
                          description: Its commit.
                      required:
                      - name
                      - model
                      type: object
                    type: array
                    description: The LoRA adapters that it serves beside the model.
                  gpus:
                    description: Accelerators in each replica.
                    type: integer
                  settings:
                    properties:
                      preset:
                        type: string
                        description: The preset that the model's name matched.
                      parser:
                        description: The tool-call parser.
                        type: string
                      reasoningParser:
                        type: string
                        description: The reasoning parser.
                      tokenizerMode:
                        type: string
                        description: The preset's tokenizer mode.
                      strictLevel:
                        description: The strict level.
                        type: string
                      adapt:
                        items:
                          type: string
                        type: array
                        description: The rewrites of each request's tools that are on.
                      sampling:
                        description: The preset's sampling settings for the gate.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      chatTemplate:
                        type: string
                        description: The preset's chat template, as a path in the engine's image.
                      skipTraits:
                        items:
                          type: string
                        type: array
                        description: The traits of cases that the family cannot do by design, which the gate skips.
                      knownDefects:
                        items:
                          type: string
                        type: array
                        description: The names of vLLM's known defects that clients of this revision can meet.
                    required:
                    - parser
                    - strictLevel
                    type: object
                    description: What the spec and the preset chose.
                  since:
                    description: When it became the candidate, or the stable revision.
                    format: date-time
                    type: string
                  change:
                    type: string
                    description: How it differs from the revision that was serving when it became the candidate.
                  gate:
                    properties:
                      verdict:
                        description: The run's verdict.
                        enum:
                        - pass
                        - fail
                        - inconclusive
                        type: string
                      message:
                        description: The verdict, for people.
                        type: string
                      schemaAccuracy:
                        type: number
                        description: Of the responses that hold a call, the share whose calls were all valid.
                      calls:
                        description: How many responses hold a call.
                        type: integer
                      failures:
                        description: One line for each failed check.
                        items:
                          type: string
                        type: array
                      warnings:
                        description: What was noticed and did not fail the run.
                        items:
                          type: string
                        type: array
                      waivers:
                        items:
                          type: string
                        type: array
                        description: One line for each floor that was missed, and excused because the baseline misses it too.
                      unanswered:
                        type: boolean
                        description: The gate ran, and the engine gave it no call at all.
                      scores:
                        additionalProperties:
                          type: number
                        description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                          schema accuracy.
                        type: object
                      at:
                        description: When the run ended.
                        format: date-time
                        type: string
                      seconds:
                        description: How long it took.
                        type: integer
                      key:
                        description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                        type: string
                      suiteKey:
                        description: A hash of the suites and sampling alone. Runs that share it can be compared.
                        type: string
                      suiteDigest:
                        type: string
                        description: The digest of the cases that ran.
                      report:
                        type: string
                        description: The ConfigMap that holds the run's report.
                    required:
                    - verdict
                    - message
                    - at
                    - key
                    - suiteKey
                    type: object
                    description: The verdict that counts, and the next gate's baseline.
                  verification:
                    properties:
                      verdict:
                        description: The run's verdict.
                        enum:
                        - pass
                        - fail
                        - inconclusive
                        type: string
                      message:
                        description: The verdict, for people.
                        type: string
                      schemaAccuracy:
                        type: number
                        description: Of the responses that hold a call, the share whose calls were all valid.
                      calls:
                        description: How many responses hold a call.
                        type: integer
                      failures:
                        description: One line for each failed check.
                        items:
                          type: string
                        type: array
                      warnings:
                        description: What was noticed and did not fail the run.
                        items:
                          type: string
                        type: array
                      waivers:
                        items:
                          type: string
                        type: array
                        description: One line for each floor that was missed, and excused because the baseline misses it too.
                      unanswered:
                        type: boolean
                        description: The gate ran, and the engine gave it no call at all.
                      scores:
                        additionalProperties:
                          type: number
                        description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                          schema accuracy.
                        type: object
                      at:
                        description: When the run ended.
                        format: date-time
                        type: string
                      seconds:
                        description: How long it took.
                        type: integer
                      key:
                        description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                        type: string
                      suiteKey:
                        description: A hash of the suites and sampling alone. Runs that share it can be compared.
                        type: string
                      suiteDigest:
                        type: string
                        description: The digest of the cases that ran.
                      report:
                        type: string
                        description: The ConfigMap that holds the run's report.
                    required:
                    - verdict
                    - message
                    - at
                    - key
                    - suiteKey
                    type: object
                    description: The latest run after that one that passed or failed.
                  inconclusive:
                    properties:
                      verdict:
                        description: The run's verdict.
                        enum:
                        - pass
                        - fail
                        - inconclusive
                        type: string
                      message:
                        description: The verdict, for people.
                        type: string
                      schemaAccuracy:
                        type: number
                        description: Of the responses that hold a call, the share whose calls were all valid.
                      calls:
                        description: How many responses hold a call.
                        type: integer
                      failures:
                        description: One line for each failed check.
                        items:
                          type: string
                        type: array
                      warnings:
                        description: What was noticed and did not fail the run.
                        items:
                          type: string
                        type: array
                      waivers:
                        items:
                          type: string
                        type: array
                        description: One line for each floor that was missed, and excused because the baseline misses it too.
                      unanswered:
                        type: boolean
                        description: The gate ran, and the engine gave it no call at all.
                      scores:
                        additionalProperties:
                          type: number
                        description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                          schema accuracy.
                        type: object
                      at:
                        description: When the run ended.
                        format: date-time
                        type: string
                      seconds:
                        description: How long it took.
                        type: integer
                      key:
                        description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                        type: string
                      suiteKey:
                        description: A hash of the suites and sampling alone. Runs that share it can be compared.
                        type: string
                      suiteDigest:
                        type: string
                        description: The digest of the cases that ran.
                      report:
                        type: string
                        description: The ConfigMap that holds the run's report.
                    required:
                    - verdict
                    - message
                    - at
                    - key
                    - suiteKey
                    type: object
                    description: The latest run, if it was inconclusive.
                  live:
                    properties:
                      calls:
                        description: How many replies to users held a call.
                        type: integer
                      schemaAccuracy:
                        type: number
                        description: The share of them whose calls were all valid.
                      faults:
                        additionalProperties:
                          type: integer
                        description: How many faults of each kind there were, in replies with or without a call.
                        type: object
                      since:
                        description: When the counting began.
                        format: date-time
                        type: string
                      adapters:
                        additionalProperties:
                          properties:
                            calls:
                              description: How many replies to users held a call.
                              type: integer
                            schemaAccuracy:
                              type: number
                              description: The share of them whose calls were all valid.
                            faults:
                              additionalProperties:
                                type: integer
                              description: How many faults of each kind there were, in replies with or without a call.
                              type: object
                          type: object
                        type: object
                        description: The part of these figures that belongs to each LoRA adapter that has been called, by
                          its name.
                    required:
                    - since
                    type: object
                    description: What the judge in its pods has counted of real traffic. Unset if they have no judge.
                  finding:
                    properties:
                      reason:
                        description: What is wrong, in one word.
                        enum:
                        - LiveRegression
                        - BelowFloor
                        - SickPods
                        type: string
                      message:
                        description: What is wrong, for people, with the figures as they stood then.
                        type: string
                      since:
                        description: When it was found.
                        format: date-time
                        type: string
                    required:
                    - reason
                    - message
                    - since
                    type: object
                    description: What real traffic has shown to be wrong with it.
                  replacedAt:
                    items:
                      format: date-time
                      type: string
                    type: array
                    description: When real traffic last showed pods of it to be sick.
                  recheck:
                    type: boolean
                    description: A user asked for another verification.
                  failedVerifications:
                    type: integer
                    description: Periodic runs that failed in a row.
                  attempts:
                    type: integer
                    description: Runs that were inconclusive in a row.
                  crashes:
                    items:
                      properties:
                        id:
                          description: Tells this crash from others.
                          type: string
                        replica:
                          description: The replica that crashed.
                          type: string
                        node:
                          description: Its node.
                          type: string
                        message:
                          description: The pod's own reason.
                          type: string
                      required:
                      - id
                      - replica
                      - node
                      - message
                      type: object
                    type: array
                    description: Recent crashes that bad luck does not explain.
                  excused:
                    items:
                      type: string
                    type: array
                    description: Crashes from before it became the candidate, or the stable revision. They do not count.
                  podTests:
                    properties:
                      cause:
                        properties:
                          verdict:
                            description: The run's verdict.
                            enum:
                            - pass
                            - fail
                            - inconclusive
                            type: string
                          message:
                            description: The verdict, for people.
                            type: string
                          schemaAccuracy:
                            type: number
                            description: Of the responses that hold a call, the share whose calls were all valid.
                          calls:
                            description: How many responses hold a call.
                            type: integer
                          failures:
                            description: One line for each failed check.
                            items:
                              type: string
                            type: array
                          warnings:
                            description: What was noticed and did not fail the run.
                            items:
                              type: string
                            type: array
                          waivers:
                            items:
                              type: string
                            type: array
                            description: One line for each floor that was missed, and excused because the baseline misses
                              it too.
                          unanswered:
                            type: boolean
                            description: The gate ran, and the engine gave it no call at all.
                          scores:
                            additionalProperties:
                              type: number
                            description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                              schema accuracy.
                            type: object
                          at:
                            description: When the run ended.
                            format: date-time
                            type: string
                          seconds:
                            description: How long it took.
                            type: integer
                          key:
                            description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                            type: string
                          suiteKey:
                            description: A hash of the suites and sampling alone. Runs that share it can be compared.
                            type: string
                          suiteDigest:
                            type: string
                            description: The digest of the cases that ran.
                          report:
                            type: string
                            description: The ConfigMap that holds the run's report.
                        required:
                        - verdict
                        - message
                        - at
                        - key
                        - suiteKey
                        type: object
                        description: The run on all replicas together, which did not pass.
                      pods:
                        description: The replicas that have been tested alone since.
                        items:
                          properties:
                            pod:
                              description: The pod that was tested alone, or judged on its own traffic.
                              type: string
                            verdict:
                              description: That run's verdict.
                              enum:
                              - pass
                              - fail
                              - inconclusive
                              type: string
                            sick:
                              description: It failed, or did not answer.
                              type: boolean
                            message:
                              description: The verdict, for people.
                              type: string
                            serves:
                              type: boolean
                              description: It still answers users, so it counts towards the least number of ready replicas.
                          required:
                          - pod
                          - verdict
                          - sick
                          - message
                          type: object
                        type: array
                      passed:
                        properties:
                          verdict:
                            description: The run's verdict.
                            enum:
                            - pass
                            - fail
                            - inconclusive
                            type: string
                          message:
                            description: The verdict, for people.
                            type: string
                          schemaAccuracy:
                            type: number
                            description: Of the responses that hold a call, the share whose calls were all valid.
                          calls:
                            description: How many responses hold a call.
                            type: integer
                          failures:
                            description: One line for each failed check.
                            items:
                              type: string
                            type: array
                          warnings:
                            description: What was noticed and did not fail the run.
                            items:
                              type: string
                            type: array
                          waivers:
                            items:
                              type: string
                            type: array
                            description: One line for each floor that was missed, and excused because the baseline misses
                              it too.
                          unanswered:
                            type: boolean
                            description: The gate ran, and the engine gave it no call at all.
                          scores:
                            additionalProperties:
                              type: number
                            description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                              schema accuracy.
                            type: object
                          at:
                            description: When the run ended.
                            format: date-time
                            type: string
                          seconds:
                            description: How long it took.
                            type: integer
                          key:
                            description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                            type: string
                          suiteKey:
                            description: A hash of the suites and sampling alone. Runs that share it can be compared.
                            type: string
                          suiteDigest:
                            type: string
                            description: The digest of the cases that ran.
                          report:
                            type: string
                            description: The ConfigMap that holds the run's report.
                        required:
                        - verdict
                        - message
                        - at
                        - key
                        - suiteKey
                        type: object
                        description: The first of those runs that passed.
                    required:
                    - cause
                    type: object
                    description: Its replicas are being tested one by one.
                  sick:
                    items:
                      properties:
                        pod:
                          description: The pod that was tested alone, or judged on its own traffic.
                          type: string
                        verdict:
                          description: That run's verdict.
                          enum:
                          - pass
                          - fail
                          - inconclusive
                          type: string
                        sick:
                          description: It failed, or did not answer.
                          type: boolean
                        message:
                          description: The verdict, for people.
                          type: string
                        serves:
                          type: boolean
                          description: It still answers users, so it counts towards the least number of ready replicas.
                      required:
                      - pod
                      - verdict
                      - sick
                      - message
                      type: object
                    type: array
                    description: The pods that are to be replaced.
                  loading:
                    properties:
                      process:
                        description: The pod, and how often it has restarted.
                        type: string
                      since:
                        description: When the operator first saw it running.
                        format: date-time
                        type: string
                    required:
                    - process
                    - since
                    type: object
                    description: Its engine runs, and is not ready yet.
                  shadow:
                    properties:
                      since:
                        description: When it began.
                        format: date-time
                        type: string
                      countedFrom:
                        type: integer
                        description: The copies or calls that its pods had answered before. A canary's step has none until
                          its replicas are ready.
                      outcome:
                        enum:
                        - passed
                        - failed
                        - inconclusive
                        - skipped
                        type: string
                        description: How it ended. Unset while it goes on.
                      message:
                        type: string
                        description: The outcome, for people.
                    required:
                    - since
                    type: object
                    description: Its trial on copies of real requests.
                  canary:
                    properties:
                      since:
                        description: When the latest step began.
                        format: date-time
                        type: string
                      countedFrom:
                        type: integer
                        description: The copies or calls that its pods had answered before. A canary's step has none until
                          its replicas are ready.
                      outcome:
                        enum:
                        - passed
                        - failed
                        - inconclusive
                        - skipped
                        type: string
                        description: How it ended. Unset while it goes on.
                      message:
                        type: string
                        description: The outcome, for people.
                      percent:
                        description: The share that this step asks for. `status.sharing` has the real one.
                        type: integer
                    required:
                    - since
                    - percent
                    type: object
                    description: Its trial on a share of the users.
                  hold:
                    properties:
                      outcome:
                        description: How the revision's turn ended.
                        enum:
                        - Rejected
                        - Inconclusive
                        - Aborted
                        - RolledBack
                        type: string
                      reason:
                        description: Why, in one word.
                        type: string
                      message:
                        description: Why, for people.
                        type: string
                      key:
                        type: string
                        description: A hash of the settings whose change lifts the hold. Unset, only a retry lifts it.
                      report:
                        type: string
                        description: The ConfigMap that holds the engine's last log lines, if it crashed or never became ready.
                    required:
                    - outcome
                    - reason
                    - message
                    type: object
                    description: Why it is not tried again.
                  pinning:
                    type: boolean
                    description: The registry could not be asked, so a pod must report the image's digest before the gate.
                  fetched:
                    type: boolean
                    description: Its image was pulled, and its weights are in the cache.
                  borrowed:
                    type: integer
                    description: How many stable replicas were stopped to make room for it.
                  borrowedAt:
                    format: date-time
                    type: string
                    description: When they were.
                  shortSince:
                    format: date-time
                    type: string
                    description: Since when it has lacked GPUs that only the stable revision can give up.
                  startSeconds:
                    type: integer
                    description: How long its first replica took to become ready.
                  approved:
                    type: boolean
                    description: A user approved its promotion.
                  forced:
                    type: string
                    description: The reason that a user gave for promoting it past the gate.
                  restored:
                    type: boolean
                    description: It serves because of a rollback, so it is never rolled back automatically.
                  automatic:
                    type: boolean
                    description: An automatic upgrade made it.
                  upgradedFrom:
                    type: string
                    description: The image in the spec, which this revision's newer one stands in for.
                required:
                - revision
                - version
                - image
                - model
                - servedName
                - settings
                - since
                type: object
                description: The revision that is on trial, or that the spec asks for in vain.
              previous:
                description: Revisions that served before, newest first. A rollback can restore any of them.
                items:
                  properties:
                    revision:
                      description: A hash of what was asked of the engine pod, with its pins and its ConfigMaps' content.
                      type: string
                    version:
                      description: The vLLM version.
                      type: string
                    image:
                      description: The image, with its digest.
                      type: string
                    model:
                      description: The model.
                      type: string
                    modelRevision:
                      type: string
                      description: The model's commit.
                    servedName:
                      description: The name under which the gate calls the model.
                      type: string
                    adapters:
                      items:
                        properties:
                          name:
                            description: The name under which it is served.
                            type: string
                          model:
                            description: Its name on the hub, or its path.
                            type: string
                          modelRevision:
                            type: string
                            description: Its commit.
                        required:
                        - name
                        - model
                        type: object
                      type: array
                      description: The LoRA adapters that it serves beside the model.
                    gpus:
                      description: Accelerators in each replica.
                      type: integer
                    settings:
                      properties:
                        preset:
                          type: string
                          description: The preset that the model's name matched.
                        parser:
                          description: The tool-call parser.
                          type: string
                        reasoningParser:
                          type: string
                          description: The reasoning parser.
                        tokenizerMode:
                          type: string
                          description: The preset's tokenizer mode.
                        strictLevel:
                          description: The strict level.
                          type: string
                        adapt:
                          items:
                            type: string
                          type: array
                          description: The rewrites of each request's tools that are on.
                        sampling:
                          description: The preset's sampling settings for the gate.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        chatTemplate:
                          type: string
                          description: The preset's chat template, as a path in the engine's image.
                        skipTraits:
                          items:
                            type: string
                          type: array
                          description: The traits of cases that the family cannot do by design, which the gate skips.
                        knownDefects:
                          items:
                            type: string
                          type: array
                          description: The names of vLLM's known defects that clients of this revision can meet.
                      required:
                      - parser
                      - strictLevel
                      type: object
                      description: What the spec and the preset chose.
                    since:
                      description: When it became the candidate, or the stable revision.
                      format: date-time
                      type: string
                    change:
                      type: string
                      description: How it differs from the revision that was serving when it became the candidate.
                    gate:
                      properties:
                        verdict:
                          description: The run's verdict.
                          enum:
                          - pass
                          - fail
                          - inconclusive
                          type: string
                        message:
                          description: The verdict, for people.
                          type: string
                        schemaAccuracy:
                          type: number
                          description: Of the responses that hold a call, the share whose calls were all valid.
                        calls:
                          description: How many responses hold a call.
                          type: integer
                        failures:
                          description: One line for each failed check.
                          items:
                            type: string
                          type: array
                        warnings:
                          description: What was noticed and did not fail the run.
                          items:
                            type: string
                          type: array
                        waivers:
                          items:
                            type: string
                          type: array
                          description: One line for each floor that was missed, and excused because the baseline misses it
                            too.
                        unanswered:
                          type: boolean
                          description: The gate ran, and the engine gave it no call at all.
                        scores:
                          additionalProperties:
                            type: number
                          description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                            schema accuracy.
                          type: object
                        at:
                          description: When the run ended.
                          format: date-time
                          type: string
                        seconds:
                          description: How long it took.
                          type: integer
                        key:
                          description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                          type: string
                        suiteKey:
                          description: A hash of the suites and sampling alone. Runs that share it can be compared.
                          type: string
                        suiteDigest:
                          type: string
                          description: The digest of the cases that ran.
                        report:
                          type: string
                          description: The ConfigMap that holds the run's report.
                      required:
                      - verdict
                      - message
                      - at
                      - key
                      - suiteKey
                      type: object
                      description: The verdict that counts, and the next gate's baseline.
                    verification:
                      properties:
                        verdict:
                          description: The run's verdict.
                          enum:
                          - pass
                          - fail
                          - inconclusive
                          type: string
                        message:
                          description: The verdict, for people.
                          type: string
                        schemaAccuracy:
                          type: number
                          description: Of the responses that hold a call, the share whose calls were all valid.
                        calls:
                          description: How many responses hold a call.
                          type: integer
                        failures:
                          description: One line for each failed check.
                          items:
                            type: string
                          type: array
                        warnings:
                          description: What was noticed and did not fail the run.
                          items:
                            type: string
                          type: array
                        waivers:
                          items:
                            type: string
                          type: array
                          description: One line for each floor that was missed, and excused because the baseline misses it
                            too.
                        unanswered:
                          type: boolean
                          description: The gate ran, and the engine gave it no call at all.
                        scores:
                          additionalProperties:
                            type: number
                          description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                            schema accuracy.
                          type: object
                        at:
                          description: When the run ended.
                          format: date-time
                          type: string
                        seconds:
                          description: How long it took.
                          type: integer
                        key:
                          description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                          type: string
                        suiteKey:
                          description: A hash of the suites and sampling alone. Runs that share it can be compared.
                          type: string
                        suiteDigest:
                          type: string
                          description: The digest of the cases that ran.
                        report:
                          type: string
                          description: The ConfigMap that holds the run's report.
                      required:
                      - verdict
                      - message
                      - at
                      - key
                      - suiteKey
                      type: object
                      description: The latest run after that one that passed or failed.
                    inconclusive:
                      properties:
                        verdict:
                          description: The run's verdict.
                          enum:
                          - pass
                          - fail
                          - inconclusive
                          type: string
                        message:
                          description: The verdict, for people.
                          type: string
                        schemaAccuracy:
                          type: number
                          description: Of the responses that hold a call, the share whose calls were all valid.
                        calls:
                          description: How many responses hold a call.
                          type: integer
                        failures:
                          description: One line for each failed check.
                          items:
                            type: string
                          type: array
                        warnings:
                          description: What was noticed and did not fail the run.
                          items:
                            type: string
                          type: array
                        waivers:
                          items:
                            type: string
                          type: array
                          description: One line for each floor that was missed, and excused because the baseline misses it
                            too.
                        unanswered:
                          type: boolean
                          description: The gate ran, and the engine gave it no call at all.
                        scores:
                          additionalProperties:
                            type: number
                          description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                            schema accuracy.
                          type: object
                        at:
                          description: When the run ended.
                          format: date-time
                          type: string
                        seconds:
                          description: How long it took.
                          type: integer
                        key:
                          description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                          type: string
                        suiteKey:
                          description: A hash of the suites and sampling alone. Runs that share it can be compared.
                          type: string
                        suiteDigest:
                          type: string
                          description: The digest of the cases that ran.
                        report:
                          type: string
                          description: The ConfigMap that holds the run's report.
                      required:
                      - verdict
                      - message
                      - at
                      - key
                      - suiteKey
                      type: object
                      description: The latest run, if it was inconclusive.
                    live:
                      properties:
                        calls:
                          description: How many replies to users held a call.
                          type: integer
                        schemaAccuracy:
                          type: number
                          description: The share of them whose calls were all valid.
                        faults:
                          additionalProperties:
                            type: integer
                          description: How many faults of each kind there were, in replies with or without a call.
                          type: object
                        since:
                          description: When the counting began.
                          format: date-time
                          type: string
                        adapters:
                          additionalProperties:
                            properties:
                              calls:
                                description: How many replies to users held a call.
                                type: integer
                              schemaAccuracy:
                                type: number
                                description: The share of them whose calls were all valid.
                              faults:
                                additionalProperties:
                                  type: integer
                                description: How many faults of each kind there were, in replies with or without a call.
                                type: object
                            type: object
                          type: object
                          description: The part of these figures that belongs to each LoRA adapter that has been called, by
                            its name.
                      required:
                      - since
                      type: object
                      description: What the judge in its pods has counted of real traffic. Unset if they have no judge.
                    finding:
                      properties:
                        reason:
                          description: What is wrong, in one word.
                          enum:
                          - LiveRegression
                          - BelowFloor
                          - SickPods
                          type: string
                        message:
                          description: What is wrong, for people, with the figures as they stood then.
                          type: string
                        since:
                          description: When it was found.
                          format: date-time
                          type: string
                      required:
                      - reason
                      - message
                      - since
                      type: object
                      description: What real traffic has shown to be wrong with it.
                    replacedAt:
                      items:
                        format: date-time
                        type: string
                      type: array
                      description: When real traffic last showed pods of it to be sick.
                    recheck:
                      type: boolean
                      description: A user asked for another verification.
                    failedVerifications:
                      type: integer
                      description: Periodic runs that failed in a row.
                    attempts:
                      type: integer
                      description: Runs that were inconclusive in a row.
                    crashes:
                      items:
                        properties:
                          id:
                            description: Tells this crash from others.
                            type: string
                          replica:
                            description: The replica that crashed.
                            type: string
                          node:
                            description: Its node.
                            type: string
                          message:
                            description: The pod's own reason.
                            type: string
                        required:
                        - id
                        - replica
                        - node
                        - message
                        type: object
                      type: array
                      description: Recent crashes that bad luck does not explain.
                    excused:
                      items:
                        type: string
                      type: array
                      description: Crashes from before it became the candidate, or the stable revision. They do not count.
                    podTests:
                      properties:
                        cause:
                          properties:
                            verdict:
                              description: The run's verdict.
                              enum:
                              - pass
                              - fail
                              - inconclusive
                              type: string
                            message:
                              description: The verdict, for people.
                              type: string
                            schemaAccuracy:
                              type: number
                              description: Of the responses that hold a call, the share whose calls were all valid.
                            calls:
                              description: How many responses hold a call.
                              type: integer
                            failures:
                              description: One line for each failed check.
                              items:
                                type: string
                              type: array
                            warnings:
                              description: What was noticed and did not fail the run.
                              items:
                                type: string
                              type: array
                            waivers:
                              items:
                                type: string
                              type: array
                              description: One line for each floor that was missed, and excused because the baseline misses
                                it too.
                            unanswered:
                              type: boolean
                              description: The gate ran, and the engine gave it no call at all.
                            scores:
                              additionalProperties:
                                type: number
                              description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                                schema accuracy.
                              type: object
                            at:
                              description: When the run ended.
                              format: date-time
                              type: string
                            seconds:
                              description: How long it took.
                              type: integer
                            key:
                              description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                              type: string
                            suiteKey:
                              description: A hash of the suites and sampling alone. Runs that share it can be compared.
                              type: string
                            suiteDigest:
                              type: string
                              description: The digest of the cases that ran.
                            report:
                              type: string
                              description: The ConfigMap that holds the run's report.
                          required:
                          - verdict
                          - message
                          - at
                          - key
                          - suiteKey
                          type: object
                          description: The run on all replicas together, which did not pass.
                        pods:
                          description: The replicas that have been tested alone since.
                          items:
                            properties:
                              pod:
                                description: The pod that was tested alone, or judged on its own traffic.
                                type: string
                              verdict:
                                description: That run's verdict.
                                enum:
                                - pass
                                - fail
                                - inconclusive
                                type: string
                              sick:
                                description: It failed, or did not answer.
                                type: boolean
                              message:
                                description: The verdict, for people.
                                type: string
                              serves:
                                type: boolean
                                description: It still answers users, so it counts towards the least number of ready replicas.
                            required:
                            - pod
                            - verdict
                            - sick
                            - message
                            type: object
                          type: array
                        passed:
                          properties:
                            verdict:
                              description: The run's verdict.
                              enum:
                              - pass
                              - fail
                              - inconclusive
                              type: string
                            message:
                              description: The verdict, for people.
                              type: string
                            schemaAccuracy:
                              type: number
                              description: Of the responses that hold a call, the share whose calls were all valid.
                            calls:
                              description: How many responses hold a call.
                              type: integer
                            failures:
                              description: One line for each failed check.
                              items:
                                type: string
                              type: array
                            warnings:
                              description: What was noticed and did not fail the run.
                              items:
                                type: string
                              type: array
                            waivers:
                              items:
                                type: string
                              type: array
                              description: One line for each floor that was missed, and excused because the baseline misses
                                it too.
                            unanswered:
                              type: boolean
                              description: The gate ran, and the engine gave it no call at all.
                            scores:
                              additionalProperties:
                                type: number
                              description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                                schema accuracy.
                              type: object
                            at:
                              description: When the run ended.
                              format: date-time
                              type: string
                            seconds:
                              description: How long it took.
                              type: integer
                            key:
                              description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                              type: string
                            suiteKey:
                              description: A hash of the suites and sampling alone. Runs that share it can be compared.
                              type: string
                            suiteDigest:
                              type: string
                              description: The digest of the cases that ran.
                            report:
                              type: string
                              description: The ConfigMap that holds the run's report.
                          required:
                          - verdict
                          - message
                          - at
                          - key
                          - suiteKey
                          type: object
                          description: The first of those runs that passed.
                      required:
                      - cause
                      type: object
                      description: Its replicas are being tested one by one.
                    sick:
                      items:
                        properties:
                          pod:
                            description: The pod that was tested alone, or judged on its own traffic.
                            type: string
                          verdict:
                            description: That run's verdict.
                            enum:
                            - pass
                            - fail
                            - inconclusive
                            type: string
                          sick:
                            description: It failed, or did not answer.
                            type: boolean
                          message:
                            description: The verdict, for people.
                            type: string
                          serves:
                            type: boolean
                            description: It still answers users, so it counts towards the least number of ready replicas.
                        required:
                        - pod
                        - verdict
                        - sick
                        - message
                        type: object
                      type: array
                      description: The pods that are to be replaced.
                    loading:
                      properties:
                        process:
                          description: The pod, and how often it has restarted.
                          type: string
                        since:
                          description: When the operator first saw it running.
                          format: date-time
                          type: string
                      required:
                      - process
                      - since
                      type: object
                      description: Its engine runs, and is not ready yet.
                    shadow:
                      properties:
                        since:
                          description: When it began.
                          format: date-time
                          type: string
                        countedFrom:
                          type: integer
                          description: The copies or calls that its pods had answered before. A canary's step has none until
                            its replicas are ready.
                        outcome:
                          enum:
                          - passed
                          - failed
                          - inconclusive
                          - skipped
                          type: string
                          description: How it ended. Unset while it goes on.
                        message:
                          type: string
                          description: The outcome, for people.
                      required:
                      - since
                      type: object
                      description: Its trial on copies of real requests.
                    canary:
                      properties:
                        since:
                          description: When the latest step began.
                          format: date-time
                          type: string
                        countedFrom:
                          type: integer
                          description: The copies or calls that its pods had answered before. A canary's step has none until
                            its replicas are ready.
                        outcome:
                          enum:
                          - passed
                          - failed
                          - inconclusive
                          - skipped
                          type: string
                          description: How it ended. Unset while it goes on.
                        message:
                          type: string
                          description: The outcome, for people.
                        percent:
                          description: The share that this step asks for. `status.sharing` has the real one.
                          type: integer
                      required:
                      - since
                      - percent
                      type: object
                      description: Its trial on a share of the users.
                    hold:
                      properties:
                        outcome:
                          description: How the revision's turn ended.
                          enum:
                          - Rejected
                          - Inconclusive
                          - Aborted
                          - RolledBack
                          type: string
                        reason:
                          description: Why, in one word.
                          type: string
                        message:
                          description: Why, for people.
                          type: string
                        key:
                          type: string
                          description: A hash of the settings whose change lifts the hold. Unset, only a retry lifts it.
                        report:
                          type: string
                          description: The ConfigMap that holds the engine's last log lines, if it crashed or never became
                            ready.
                      required:
                      - outcome
                      - reason
                      - message
                      type: object
                      description: Why it is not tried again.
                    pinning:
                      type: boolean
                      description: The registry could not be asked, so a pod must report the image's digest before the gate.
                    fetched:
                      type: boolean
                      description: Its image was pulled, and its weights are in the cache.
                    borrowed:
                      type: integer
                      description: How many stable replicas were stopped to make room for it.
                    borrowedAt:
                      format: date-time
                      type: string
                      description: When they were.
                    shortSince:
                      format: date-time
                      type: string
                      description: Since when it has lacked GPUs that only the stable revision can give up.
                    startSeconds:
                      type: integer
                      description: How long its first replica took to become ready.
                    approved:
                      type: boolean
                      description: A user approved its promotion.
                    forced:
                      type: string
                      description: The reason that a user gave for promoting it past the gate.
                    restored:
                      type: boolean
                      description: It serves because of a rollback, so it is never rolled back automatically.
                    automatic:
                      type: boolean
                      description: An automatic upgrade made it.
                    upgradedFrom:
                      type: string
                      description: The image in the spec, which this revision's newer one stands in for.
                  required:
                  - revision
                  - version
                  - image
                  - model
                  - servedName
                  - settings
                  - since
                  type: object
                type: array
              quarantine:
                description: Revisions that are not tried again, newest first.
                items:
                  properties:
                    revision:
                      description: A hash of what was asked of the engine pod, with its pins and its ConfigMaps' content.
                      type: string
                    version:
                      description: The vLLM version.
                      type: string
                    image:
                      description: The image, with its digest.
                      type: string
                    model:
                      description: The model.
                      type: string
                    modelRevision:
                      type: string
                      description: The model's commit.
                    servedName:
                      description: The name under which the gate calls the model.
                      type: string
                    adapters:
                      items:
                        properties:
                          name:
                            description: The name under which it is served.
                            type: string
                          model:
                            description: Its name on the hub, or its path.
                            type: string
                          modelRevision:
                            type: string
                            description: Its commit.
                        required:
                        - name
                        - model
                        type: object
                      type: array
                      description: The LoRA adapters that it serves beside the model.
                    gpus:
                      description: Accelerators in each replica.
                      type: integer
                    settings:
                      properties:
                        preset:
                          type: string
                          description: The preset that the model's name matched.
                        parser:
                          description: The tool-call parser.
                          type: string
                        reasoningParser:
                          type: string
                          description: The reasoning parser.
                        tokenizerMode:
                          type: string
                          description: The preset's tokenizer mode.
                        strictLevel:
                          description: The strict level.
                          type: string
                        adapt:
                          items:
                            type: string
                          type: array
                          description: The rewrites of each request's tools that are on.
                        sampling:
                          description: The preset's sampling settings for the gate.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        chatTemplate:
                          type: string
                          description: The preset's chat template, as a path in the engine's image.
                        skipTraits:
                          items:
                            type: string
                          type: array
                          description: The traits of cases that the family cannot do by design, which the gate skips.
                        knownDefects:
                          items:
                            type: string
                          type: array
                          description: The names of vLLM's known defects that clients of this revision can meet.
                      required:
                      - parser
                      - strictLevel
                      type: object
                      description: What the spec and the preset chose.
                    since:
                      description: When it became the candidate, or the stable revision.
                      format: date-time
                      type: string
                    change:
                      type: string
                      description: How it differs from the revision that was serving when it became the candidate.
                    gate:
                      properties:
                        verdict:
                          description: The run's verdict.
                          enum:
                          - pass
                          - fail
                          - inconclusive
                          type: string
                        message:
                          description: The verdict, for people.
                          type: string
                        schemaAccuracy:
                          type: number
                          description: Of the responses that hold a call, the share whose calls were all valid.
                        calls:
                          description: How many responses hold a call.
                          type: integer
                        failures:
                          description: One line for each failed check.
                          items:
                            type: string
                          type: array
                        warnings:
                          description: What was noticed and did not fail the run.
                          items:
                            type: string
                          type: array
                        waivers:
                          items:
                            type: string
                          type: array
                          description: One line for each floor that was missed, and excused because the baseline misses it
                            too.
                        unanswered:
                          type: boolean
                          description: The gate ran, and the engine gave it no call at all.
                        scores:
                          additionalProperties:
                            type: number
                          description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                            schema accuracy.
                          type: object
                        at:
                          description: When the run ended.
                          format: date-time
                          type: string
                        seconds:
                          description: How long it took.
                          type: integer
                        key:
                          description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                          type: string
                        suiteKey:
                          description: A hash of the suites and sampling alone. Runs that share it can be compared.
                          type: string
                        suiteDigest:
                          type: string
                          description: The digest of the cases that ran.
                        report:
                          type: string
                          description: The ConfigMap that holds the run's report.
                      required:
                      - verdict
                      - message
                      - at
                      - key
                      - suiteKey
                      type: object
                      description: The verdict that counts, and the next gate's baseline.
                    verification:
                      properties:
                        verdict:
                          description: The run's verdict.
                          enum:
                          - pass
                          - fail
                          - inconclusive
                          type: string
                        message:
                          description: The verdict, for people.
                          type: string
                        schemaAccuracy:
                          type: number
                          description: Of the responses that hold a call, the share whose calls were all valid.
                        calls:
                          description: How many responses hold a call.
                          type: integer
                        failures:
                          description: One line for each failed check.
                          items:
                            type: string
                          type: array
                        warnings:
                          description: What was noticed and did not fail the run.
                          items:
                            type: string
                          type: array
                        waivers:
                          items:
                            type: string
                          type: array
                          description: One line for each floor that was missed, and excused because the baseline misses it
                            too.
                        unanswered:
                          type: boolean
                          description: The gate ran, and the engine gave it no call at all.
                        scores:
                          additionalProperties:
                            type: number
                          description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                            schema accuracy.
                          type: object
                        at:
                          description: When the run ended.
                          format: date-time
                          type: string
                        seconds:
                          description: How long it took.
                          type: integer
                        key:
                          description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                          type: string
                        suiteKey:
                          description: A hash of the suites and sampling alone. Runs that share it can be compared.
                          type: string
                        suiteDigest:
                          type: string
                          description: The digest of the cases that ran.
                        report:
                          type: string
                          description: The ConfigMap that holds the run's report.
                      required:
                      - verdict
                      - message
                      - at
                      - key
                      - suiteKey
                      type: object
                      description: The latest run after that one that passed or failed.
                    inconclusive:
                      properties:
                        verdict:
                          description: The run's verdict.
                          enum:
                          - pass
                          - fail
                          - inconclusive
                          type: string
                        message:
                          description: The verdict, for people.
                          type: string
                        schemaAccuracy:
                          type: number
                          description: Of the responses that hold a call, the share whose calls were all valid.
                        calls:
                          description: How many responses hold a call.
                          type: integer
                        failures:
                          description: One line for each failed check.
                          items:
                            type: string
                          type: array
                        warnings:
                          description: What was noticed and did not fail the run.
                          items:
                            type: string
                          type: array
                        waivers:
                          items:
                            type: string
                          type: array
                          description: One line for each floor that was missed, and excused because the baseline misses it
                            too.
                        unanswered:
                          type: boolean
                          description: The gate ran, and the engine gave it no call at all.
                        scores:
                          additionalProperties:
                            type: number
                          description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                            schema accuracy.
                          type: object
                        at:
                          description: When the run ended.
                          format: date-time
                          type: string
                        seconds:
                          description: How long it took.
                          type: integer
                        key:
                          description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                          type: string
                        suiteKey:
                          description: A hash of the suites and sampling alone. Runs that share it can be compared.
                          type: string
                        suiteDigest:
                          type: string
                          description: The digest of the cases that ran.
                        report:
                          type: string
                          description: The ConfigMap that holds the run's report.
                      required:
                      - verdict
                      - message
                      - at
                      - key
                      - suiteKey
                      type: object
                      description: The latest run, if it was inconclusive.
                    live:
                      properties:
                        calls:
                          description: How many replies to users held a call.
                          type: integer
                        schemaAccuracy:
                          type: number
                          description: The share of them whose calls were all valid.
                        faults:
                          additionalProperties:
                            type: integer
                          description: How many faults of each kind there were, in replies with or without a call.
                          type: object
                        since:
                          description: When the counting began.
                          format: date-time
                          type: string
                        adapters:
                          additionalProperties:
                            properties:
                              calls:
                                description: How many replies to users held a call.
                                type: integer
                              schemaAccuracy:
                                type: number
                                description: The share of them whose calls were all valid.
                              faults:
                                additionalProperties:
                                  type: integer
                                description: How many faults of each kind there were, in replies with or without a call.
                                type: object
                            type: object
                          type: object
                          description: The part of these figures that belongs to each LoRA adapter that has been called, by
                            its name.
                      required:
                      - since
                      type: object
                      description: What the judge in its pods has counted of real traffic. Unset if they have no judge.
                    finding:
                      properties:
                        reason:
                          description: What is wrong, in one word.
                          enum:
                          - LiveRegression
                          - BelowFloor
                          - SickPods
                          type: string
                        message:
                          description: What is wrong, for people, with the figures as they stood then.
                          type: string
                        since:
                          description: When it was found.
                          format: date-time
                          type: string
                      required:
                      - reason
                      - message
                      - since
                      type: object
                      description: What real traffic has shown to be wrong with it.
                    replacedAt:
                      items:
                        format: date-time
                        type: string
                      type: array
                      description: When real traffic last showed pods of it to be sick.
                    recheck:
                      type: boolean
                      description: A user asked for another verification.
                    failedVerifications:
                      type: integer
                      description: Periodic runs that failed in a row.
                    attempts:
                      type: integer
                      description: Runs that were inconclusive in a row.
                    crashes:
                      items:
                        properties:
                          id:
                            description: Tells this crash from others.
                            type: string
                          replica:
                            description: The replica that crashed.
                            type: string
                          node:
                            description: Its node.
                            type: string
                          message:
                            description: The pod's own reason.
                            type: string
                        required:
                        - id
                        - replica
                        - node
                        - message
                        type: object
                      type: array
                      description: Recent crashes that bad luck does not explain.
                    excused:
                      items:
                        type: string
                      type: array
                      description: Crashes from before it became the candidate, or the stable revision. They do not count.
                    podTests:
                      properties:
                        cause:
                          properties:
                            verdict:
                              description: The run's verdict.
                              enum:
                              - pass
                              - fail
                              - inconclusive
                              type: string
                            message:
                              description: The verdict, for people.
                              type: string
                            schemaAccuracy:
                              type: number
                              description: Of the responses that hold a call, the share whose calls were all valid.
                            calls:
                              description: How many responses hold a call.
                              type: integer
                            failures:
                              description: One line for each failed check.
                              items:
                                type: string
                              type: array
                            warnings:
                              description: What was noticed and did not fail the run.
                              items:
                                type: string
                              type: array
                            waivers:
                              items:
                                type: string
                              type: array
                              description: One line for each floor that was missed, and excused because the baseline misses
                                it too.
                            unanswered:
                              type: boolean
                              description: The gate ran, and the engine gave it no call at all.
                            scores:
                              additionalProperties:
                                type: number
                              description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                                schema accuracy.
                              type: object
                            at:
                              description: When the run ended.
                              format: date-time
                              type: string
                            seconds:
                              description: How long it took.
                              type: integer
                            key:
                              description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                              type: string
                            suiteKey:
                              description: A hash of the suites and sampling alone. Runs that share it can be compared.
                              type: string
                            suiteDigest:
                              type: string
                              description: The digest of the cases that ran.
                            report:
                              type: string
                              description: The ConfigMap that holds the run's report.
                          required:
                          - verdict
                          - message
                          - at
                          - key
                          - suiteKey
                          type: object
                          description: The run on all replicas together, which did not pass.
                        pods:
                          description: The replicas that have been tested alone since.
                          items:
                            properties:
                              pod:
                                description: The pod that was tested alone, or judged on its own traffic.
                                type: string
                              verdict:
                                description: That run's verdict.
                                enum:
                                - pass
                                - fail
                                - inconclusive
                                type: string
                              sick:
                                description: It failed, or did not answer.
                                type: boolean
                              message:
                                description: The verdict, for people.
                                type: string
                              serves:
                                type: boolean
                                description: It still answers users, so it counts towards the least number of ready replicas.
                            required:
                            - pod
                            - verdict
                            - sick
                            - message
                            type: object
                          type: array
                        passed:
                          properties:
                            verdict:
                              description: The run's verdict.
                              enum:
                              - pass
                              - fail
                              - inconclusive
                              type: string
                            message:
                              description: The verdict, for people.
                              type: string
                            schemaAccuracy:
                              type: number
                              description: Of the responses that hold a call, the share whose calls were all valid.
                            calls:
                              description: How many responses hold a call.
                              type: integer
                            failures:
                              description: One line for each failed check.
                              items:
                                type: string
                              type: array
                            warnings:
                              description: What was noticed and did not fail the run.
                              items:
                                type: string
                              type: array
                            waivers:
                              items:
                                type: string
                              type: array
                              description: One line for each floor that was missed, and excused because the baseline misses
                                it too.
                            unanswered:
                              type: boolean
                              description: The gate ran, and the engine gave it no call at all.
                            scores:
                              additionalProperties:
                                type: number
                              description: Each measured check's score, from 0 to 1. That of `adapter NAME` is that LoRA adapter's
                                schema accuracy.
                              type: object
                            at:
                              description: When the run ended.
                              format: date-time
                              type: string
                            seconds:
                              description: How long it took.
                              type: integer
                            key:
                              description: 'A hash of the gate that the verdict counts for: suites, sampling and thresholds.'
                              type: string
                            suiteKey:
                              description: A hash of the suites and sampling alone. Runs that share it can be compared.
                              type: string
                            suiteDigest:
                              type: string
                              description: The digest of the cases that ran.
                            report:
                              type: string
                              description: The ConfigMap that holds the run's report.
                          required:
                          - verdict
                          - message
                          - at
                          - key
                          - suiteKey
                          type: object
                          description: The first of those runs that passed.
                      required:
                      - cause
                      type: object
                      description: Its replicas are being tested one by one.
                    sick:
                      items:
                        properties:
                          pod:
                            description: The pod that was tested alone, or judged on its own traffic.
                            type: string
                          verdict:
                            description: That run's verdict.
                            enum:
                            - pass
                            - fail
                            - inconclusive
                            type: string
                          sick:
                            description: It failed, or did not answer.
                            type: boolean
                          message:
                            description: The verdict, for people.
                            type: string
                          serves:
                            type: boolean
                            description: It still answers users, so it counts towards the least number of ready replicas.
                        required:
                        - pod
                        - verdict
                        - sick
                        - message
                        type: object
                      type: array
                      description: The pods that are to be replaced.
                    loading:
                      properties:
                        process:
                          description: The pod, and how often it has restarted.
                          type: string
                        since:
                          description: When the operator first saw it running.
                          format: date-time
                          type: string
                      required:
                      - process
                      - since
                      type: object
                      description: Its engine runs, and is not ready yet.
                    shadow:
                      properties:
                        since:
                          description: When it began.
                          format: date-time
                          type: string
                        countedFrom:
                          type: integer
                          description: The copies or calls that its pods had answered before. A canary's step has none until
                            its replicas are ready.
                        outcome:
                          enum:
                          - passed
                          - failed
                          - inconclusive
                          - skipped
                          type: string
                          description: How it ended. Unset while it goes on.
                        message:
                          type: string
                          description: The outcome, for people.
                      required:
                      - since
                      type: object
                      description: Its trial on copies of real requests.
                    canary:
                      properties:
                        since:
                          description: When the latest step began.
                          format: date-time
                          type: string
                        countedFrom:
                          type: integer
                          description: The copies or calls that its pods had answered before. A canary's step has none until
                            its replicas are ready.
                        outcome:
                          enum:
                          - passed
                          - failed
                          - inconclusive
                          - skipped
                          type: string
                          description: How it ended. Unset while it goes on.
                        message:
                          type: string
                          description: The outcome, for people.
                        percent:
                          description: The share that this step asks for. `status.sharing` has the real one.
                          type: integer
                      required:
                      - since
                      - percent
                      type: object
                      description: Its trial on a share of the users.
                    hold:
                      properties:
                        outcome:
                          description: How the revision's turn ended.
                          enum:
                          - Rejected
                          - Inconclusive
                          - Aborted
                          - RolledBack
                          type: string
                        reason:
                          description: Why, in one word.
                          type: string
                        message:
                          description: Why, for people.
                          type: string
                        key:
                          type: string
                          description: A hash of the settings whose change lifts the hold. Unset, only a retry lifts it.
                        report:
                          type: string
                          description: The ConfigMap that holds the engine's last log lines, if it crashed or never became
                            ready.
                      required:
                      - outcome
                      - reason
                      - message
                      type: object
                      description: Why it is not tried again.
                    pinning:
                      type: boolean
                      description: The registry could not be asked, so a pod must report the image's digest before the gate.
                    fetched:
                      type: boolean
                      description: Its image was pulled, and its weights are in the cache.
                    borrowed:
                      type: integer
                      description: How many stable replicas were stopped to make room for it.
                    borrowedAt:
                      format: date-time
                      type: string
                      description: When they were.
                    shortSince:
                      format: date-time
                      type: string
                      description: Since when it has lacked GPUs that only the stable revision can give up.
                    startSeconds:
                      type: integer
                      description: How long its first replica took to become ready.
                    approved:
                      type: boolean
                      description: A user approved its promotion.
                    forced:
                      type: string
                      description: The reason that a user gave for promoting it past the gate.
                    restored:
                      type: boolean
                      description: It serves because of a rollback, so it is never rolled back automatically.
                    automatic:
                      type: boolean
                      description: An automatic upgrade made it.
                    upgradedFrom:
                      type: string
                      description: The image in the spec, which this revision's newer one stands in for.
                  required:
                  - revision
                  - version
                  - image
                  - model
                  - servedName
                  - settings
                  - since
                  type: object
                type: array
              outgoing:
                description: Revisions that share the traffic until the stable one has taken over.
                items:
                  type: string
                type: array
              sharing:
                properties:
                  revision:
                    description: The canary.
                    type: string
                  percent:
                    type: integer
                    description: 'Its real share: its weight on the route, or else its part of the ready replicas behind the
                      Service.'
                required:
                - revision
                type: object
                description: The canary that has some of the traffic. If it is among `outgoing`, that traffic is being taken
                  back.
              warm:
                properties:
                  revision:
                    description: The previous revision.
                    type: string
                  until:
                    description: When its pods are retired.
                    format: date-time
                    type: string
                required:
                - revision
                - until
                type: object
                description: The revision that is kept running without traffic.
              waitingSince:
                format: date-time
                type: string
                description: Since when the rollout has been on its way without getting further.
              veto:
                type: string
                description: A hash of the engine that the spec asked for when a user rolled back. It is held once it has
                  been resolved.
              recoveringSince:
                format: date-time
                type: string
                description: Since when the operator has waited for a ledger to come back, and has changed nothing.
              downtime:
                properties:
                  since:
                    description: When the last serving replica went.
                    format: date-time
                    type: string
                  until:
                    format: date-time
                    type: string
                    description: When one was ready again.
                  seconds:
                    type: integer
                    description: How long that took.
                required:
                - since
                type: object
                description: The latest time without a ready replica.
              run:
                properties:
                  job:
                    description: The gate Job.
                    type: string
                  uid:
                    type: string
                    description: The Job's UID, once it has been seen.
                  revision:
                    description: The revision under test.
                    type: string
                  purpose:
                    description: A candidate's gate, the stable revision under a changed gate, or its periodic check.
                    enum:
                    - gate
                    - reverify
                    - periodic
                    type: string
                  key:
                    description: A hash of the gate.
                    type: string
                  since:
                    description: When the run began.
                    format: date-time
                    type: string
                  endedAt:
                    format: date-time
                    type: string
                    description: When the operator first saw that the gate had ended, while its report is not stored yet.
                  pod:
                    type: string
                    description: The one pod under test, if the run does not go through a Service.
                  replicas:
                    description: The processes under test. If one goes, the run is inconclusive.
                    items:
                      type: string
                    type: array
                required:
                - job
                - revision
                - purpose
                - key
                - since
                - replicas
                type: object
                description: The benchmark run in progress.
              runs:
                description: How many runs have begun.
                type: integer
              gateKey:
                type: string
                description: A hash of the current gate.
              builtinSuite:
                type: string
                description: The version of the built-in suite that `default` means here.
              firstPasses:
                description: The first passing run for each recent model and suite, so that accuracy cannot sink by small
                  steps.
                items:
                  properties:
                    key:
                      description: A hash of the model and the suites.
                      type: string
                    report:
                      description: The ConfigMap that holds the report.
                      type: string
                    adapter:
                      type: string
                      description: The LoRA adapter whose first pass this is. Unset for the model's own.
                  required:
                  - key
                  - report
                  type: object
                type: array
              pins:
                description: What tags and branches were resolved to.
                items:
                  properties:
                    name:
                      description: An image with its tag, or a model with its branch.
                      type: string
                    value:
                      description: Its digest or commit. Empty for an image that was loaded onto the node and has no digest.
                      type: string
                    stale:
                      type: boolean
                      description: A user asked for it to be resolved again.
                  required:
                  - name
                  - value
                  type: object
                type: array
              upgrade:
                properties:
                  available:
                    description: Newer releases in range, newest first.
                    items:
                      type: string
                    type: array
                  next:
                    type: string
                    description: The release to be tried next.
                  tried:
                    description: Releases that are passed over.
                    items:
                      properties:
                        version:
                          description: The release.
                          type: string
                        reason:
                          description: Why it is not serving.
                          type: string
                        retryAt:
                          format: date-time
                          type: string
                          description: When it gets another turn, if it only met bad luck.
                      required:
                      - version
                      - reason
                      type: object
                    type: array
                  message:
                    description: What happens next, or what is in the way.
                    type: string
                type: object
                description: Automatic upgrades.
              requests:
                additionalProperties:
                  properties:
                    value:
                      description: The annotation's value. A request is handled once for each value.
                      type: string
                    accepted:
                      description: Whether it was carried out.
                      type: boolean
                    message:
                      description: What was done, or why not.
                      type: string
                  required:
                  - value
                  - accepted
                  - message
                  type: object
                description: The latest request of each kind.
                type: object
              history:
                description: Recent events, oldest first. Forced promotions are kept for good.
                items:
                  properties:
                    at:
                      description: When it happened.
                      format: date-time
                      type: string
                    event:
                      description: What happened, in one word.
                      enum:
                      - Started
                      - Superseded
                      - Passed
                      - Rejected
                      - Inconclusive
                      - Aborted
                      - Promoted
                      - Forced
                      - RolledBack
                      - Verified
                      - VerificationFailed
                      - Requested
                      - Recovered
                      - ShadowStarted
                      - ShadowEnded
                      - CanaryStep
                      - CanaryEnded
                      - LiveFailure
                      - LiveRecovery
                      - SickPod
                      type: string
                    message:
                      description: What happened, for people.
                      type: string
                    revision:
                      type: string
                      description: The revision concerned.
                    version:
                      type: string
                      description: Its vLLM version.
                    automatic:
                      type: boolean
                      description: An automatic upgrade made that revision.
                    verdict:
                      enum:
                      - pass
                      - fail
                      - inconclusive
                      type: string
                      description: The verdict of the run that ended with this event.
                    schemaAccuracy:
                      type: number
                      description: The schema accuracy of the run concerned.
                    report:
                      type: string
                      description: The ConfigMap that holds that run's report, or a crashed engine's last log lines, while
                        it is kept.
                    change:
                      type: string
                      description: How that revision differs from the one that was serving before it.
                    check:
                      type: string
                      description: The first check that the run failed, with its figures.
                  required:
                  - at
                  - event
                  - message
                  type: object
                type: array
            type: object
            description: What is serving, and why.
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must suit a Service: at most 63 lower-case letters, digits and dashes, a letter first'
          rule: size(self.metadata.name) <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
