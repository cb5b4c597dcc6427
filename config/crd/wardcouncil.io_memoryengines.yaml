---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: memoryengines.wardcouncil.io
spec:
  group: wardcouncil.io
  names:
    categories:
    - ward
    kind: MemoryEngine
    listKind: MemoryEngineList
    plural: memoryengines
    singular: memoryengine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: MemoryEngine is a storage backend for lessons.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: MemoryEngineSpec says where an engine is.
            properties:
              markdown:
                description: Markdown is a file in each workspace.
                properties:
                  file:
                    default: lessons.md
                    description: File is a file name in the workspace's .ward directory.
                    maxLength: 100
                    type: string
                    x-kubernetes-validations:
                    - message: must be a file name that ends in .md, without a directory
                      rule: self.matches('^[A-Za-z0-9][A-Za-z0-9._-]*[.]md$')
                type: object
              mcp:
                description: MCP is a memory server that speaks the Model Context
                  Protocol.
                properties:
                  apiKey:
                    description: APIKey is sent to the URL as a bearer token.
                    properties:
                      command:
                        description: Command is a program and its arguments, run without
                          a shell, that prints the key. It needs `ward allow`. Only
                          in a Model, and not in a cluster.
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 32
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      env:
                        description: Env names a variable in the environment that
                          `ward up` was started in. Not in a cluster.
                        maxLength: 128
                        type: string
                        x-kubernetes-validations:
                        - message: must be the name of an environment variable, not
                            the key itself
                          rule: self.matches('^[A-Za-z_][A-Za-z0-9_]*$')
                      file:
                        description: 'File is a file that holds the key: an absolute
                          path, or one that starts with ~/. Not in a cluster.'
                        maxLength: 4096
                        type: string
                        x-kubernetes-validations:
                        - message: must be an absolute path or start with ~/
                          rule: self.startsWith('/') || self.startsWith('~/')
                      secretRef:
                        description: SecretRef names a Secret in the same namespace.
                          Only in a cluster.
                        properties:
                          key:
                            default: apiKey
                            description: Key is the entry's name.
                            maxLength: 253
                            type: string
                          name:
                            description: Name is the Secret's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: command is supported only in a Model
                      rule: '!has(self.command)'
                    - message: set exactly one of env, file, command and secretRef
                      rule: '[has(self.env), has(self.file), has(self.command), has(self.secretRef)].filter(x,
                        x).size() == 1'
                  args:
                    description: Args are the command's arguments.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 50
                    type: array
                  command:
                    description: Command is a program to talk to over stdio. It runs
                      only after `ward allow engine NAME` on the host.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  dir:
                    description: Dir is the command's working directory. The default
                      is the user's home directory.
                    maxLength: 4096
                    type: string
                    x-kubernetes-validations:
                    - message: must be an absolute path or start with ~/
                      rule: self.startsWith('/') || self.startsWith('~/')
                  env:
                    description: Env is added to the command's minimal environment.
                    items:
                      description: EnvVar is a variable of a command.
                      properties:
                        name:
                          description: Name is the name of the variable.
                          maxLength: 128
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        value:
                          description: Value is a value that is not secret.
                          maxLength: 4096
                          type: string
                        valueFrom:
                          description: ValueFrom says where a secret is. Not in a
                            cluster.
                          properties:
                            command:
                              description: Command is a program and its arguments,
                                run without a shell, that prints the key. It needs
                                `ward allow`. Only in a Model, and not in a cluster.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            env:
                              description: Env names a variable in the environment
                                that `ward up` was started in. Not in a cluster.
                              maxLength: 128
                              type: string
                              x-kubernetes-validations:
                              - message: must be the name of an environment variable,
                                  not the key itself
                                rule: self.matches('^[A-Za-z_][A-Za-z0-9_]*$')
                            file:
                              description: 'File is a file that holds the key: an
                                absolute path, or one that starts with ~/. Not in
                                a cluster.'
                              maxLength: 4096
                              type: string
                              x-kubernetes-validations:
                              - message: must be an absolute path or start with ~/
                                rule: self.startsWith('/') || self.startsWith('~/')
                            secretRef:
                              description: SecretRef names a Secret in the same namespace.
                                Only in a cluster.
                              properties:
                                key:
                                  default: apiKey
                                  description: Key is the entry's name.
                                  maxLength: 253
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: command is supported only in a Model
                            rule: '!has(self.command)'
                          - message: set exactly one of env, file, command and secretRef
                            rule: '[has(self.env), has(self.file), has(self.command),
                              has(self.secretRef)].filter(x, x).size() == 1'
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set value or valueFrom, not both
                        rule: '!has(self.value) || !has(self.valueFrom)'
                    maxItems: 50
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  forget:
                    description: Forget removes a lesson.
                    properties:
                      arguments:
                        description: |-
                          Arguments may hold {query}, {limit}, {text}, {title}, {tags}, {id} and {scope}. By default Ward sends those of
                          the usual names that the tool declares.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      tool:
                        description: Tool is the name that the server lists.
                        maxLength: 128
                        minLength: 1
                        type: string
                    required:
                    - tool
                    type: object
                  health:
                    description: Health is called by each probe.
                    properties:
                      arguments:
                        description: |-
                          Arguments may hold {query}, {limit}, {text}, {title}, {tags}, {id} and {scope}. By default Ward sends those of
                          the usual names that the tool declares.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      tool:
                        description: Tool is the name that the server lists.
                        maxLength: 128
                        minLength: 1
                        type: string
                    required:
                    - tool
                    type: object
                  preset:
                    description: Preset fills in the command and the tools of a known
                      server.
                    enum:
                    - openviking
                    - hindsight
                    - misakanet
                    - mem0
                    - server-memory
                    - mcp-server-qdrant
                    type: string
                  recall:
                    description: Recall searches the server.
                    properties:
                      arguments:
                        description: |-
                          Arguments may hold {query}, {limit}, {text}, {title}, {tags}, {id} and {scope}. By default Ward sends those of
                          the usual names that the tool declares.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      tool:
                        description: Tool is the name that the server lists.
                        maxLength: 128
                        minLength: 1
                        type: string
                    required:
                    - tool
                    type: object
                  search:
                    description: 'Search is text, to send the query, or substring,
                      for a server that cannot rank: Ward fetches the scope''s lessons
                      and ranks them.'
                    enum:
                    - text
                    - substring
                    type: string
                  store:
                    description: Store adds a lesson. Without it the engine is read-only.
                    properties:
                      arguments:
                        description: |-
                          Arguments may hold {query}, {limit}, {text}, {title}, {tags}, {id} and {scope}. By default Ward sends those of
                          the usual names that the tool declares.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      tool:
                        description: Tool is the name that the server lists.
                        maxLength: 128
                        minLength: 1
                        type: string
                    required:
                    - tool
                    type: object
                  unscoped:
                    description: Unscoped also recalls what Ward did not store, in
                      every workspace. It is on by default for a read-only engine.
                    type: boolean
                  url:
                    description: URL is a streamable HTTP endpoint.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL without credentials
                      rule: self.matches('^https?://[^/@ ]+(/[^ ]*)?$')
                type: object
                x-kubernetes-validations:
                - message: set preset, command or url
                  rule: has(self.preset) || has(self.command) || has(self.url)
                - message: recall is required without a preset
                  rule: has(self.preset) || has(self.recall)
                - message: url excludes command, args, dir and env
                  rule: '!has(self.url) || !(has(self.command) || has(self.args) ||
                    has(self.dir) || has(self.env))'
                - message: 'apiKey needs url: give a command its key in env'
                  rule: has(self.url) || !has(self.apiKey)
                - message: args needs command
                  rule: has(self.command) || !has(self.args)
              qdrant:
                description: Qdrant is a collection in a Qdrant server.
                properties:
                  address:
                    description: Address is the host and port of the gRPC API, such
                      as qdrant.example.com:6334.
                    maxLength: 300
                    type: string
                    x-kubernetes-validations:
                    - message: must be host:port
                      rule: self.matches('^[^/@ ]+:[0-9]{1,5}$')
                  apiKey:
                    description: APIKey says where the key is.
                    properties:
                      command:
                        description: Command is a program and its arguments, run without
                          a shell, that prints the key. It needs `ward allow`. Only
                          in a Model, and not in a cluster.
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 32
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      env:
                        description: Env names a variable in the environment that
                          `ward up` was started in. Not in a cluster.
                        maxLength: 128
                        type: string
                        x-kubernetes-validations:
                        - message: must be the name of an environment variable, not
                            the key itself
                          rule: self.matches('^[A-Za-z_][A-Za-z0-9_]*$')
                      file:
                        description: 'File is a file that holds the key: an absolute
                          path, or one that starts with ~/. Not in a cluster.'
                        maxLength: 4096
                        type: string
                        x-kubernetes-validations:
                        - message: must be an absolute path or start with ~/
                          rule: self.startsWith('/') || self.startsWith('~/')
                      secretRef:
                        description: SecretRef names a Secret in the same namespace.
                          Only in a cluster.
                        properties:
                          key:
                            default: apiKey
                            description: Key is the entry's name.
                            maxLength: 253
                            type: string
                          name:
                            description: Name is the Secret's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: command is supported only in a Model
                      rule: '!has(self.command)'
                    - message: set exactly one of env, file, command and secretRef
                      rule: '[has(self.env), has(self.file), has(self.command), has(self.secretRef)].filter(x,
                        x).size() == 1'
                  caBundle:
                    description: CABundle holds the PEM certificates to trust instead
                      of the system's.
                    maxLength: 65536
                    type: string
                  collection:
                    default: ward-lessons
                    description: Collection holds the lessons of all scopes.
                    maxLength: 200
                    pattern: ^[A-Za-z0-9._-]+$
                    type: string
                  embeddingModel:
                    description: EmbeddingModel names a Model of provider openai.
                      With it the search is hybrid, and without it by keywords.
                    maxLength: 253
                    type: string
                  tls:
                    default: true
                    description: TLS encrypts the connection.
                    type: boolean
                required:
                - address
                type: object
                x-kubernetes-validations:
                - message: caBundle needs tls
                  rule: self.tls || !has(self.caBundle)
              readOnly:
                description: ReadOnly recalls from the engine, and never changes it.
                type: boolean
              rescan:
                description: Rescan is any text. Changing it reconnects and probes
                  the engine immediately.
                maxLength: 64
                type: string
              suspend:
                description: Suspend stops all use of the engine.
                type: boolean
            type: object
            x-kubernetes-validations:
            - message: set exactly one of markdown, mcp and qdrant
              rule: '[has(self.markdown), has(self.mcp), has(self.qdrant)].filter(x,
                x).size() == 1'
          status:
            default:
              observedGeneration: -1
            description: MemoryEngineStatus is the result of the last probe. For an
              engine that runs on hosts, it is the best that any reports.
            properties:
              conditions:
                description: Conditions are Ready and, only while true, Reconciling
                  or Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              messageCodes:
                description: MessageCodes is the conditions' message as codes with
                  arguments, for programs. Only Advisors, Models, MemoryEngines and
                  Policies set it.
                items:
                  description: MessagePart is a code with its arguments. In a list,
                    the parts after the first are its cause.
                  properties:
                    args:
                      additionalProperties:
                        type: string
                      description: Args are the values in the message, by name.
                      maxProperties: 8
                      type: object
                    code:
                      description: Code identifies the message, whatever its wording
                        or language.
                      maxLength: 64
                      type: string
                  required:
                  - code
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              state:
                description: State says whether the engine can be used. The Ready
                  condition has the cause.
                enum:
                - Available
                - NeedsSetup
                - NotInstalled
                - Unavailable
                - Suspended
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name markdown is reserved for the default markdown engine
          rule: self.metadata.name != 'markdown' || has(self.spec.markdown)
    served: true
    storage: true
    subresources:
      status: {}
