---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: models.wardcouncil.io
spec:
  group: wardcouncil.io
  names:
    categories:
    - ward
    kind: Model
    listKind: ModelList
    plural: models
    singular: model
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.provider
      name: Provider
      type: string
    - jsonPath: .spec.model
      name: Model
      type: string
    - jsonPath: .status.spend.cost
      name: Cost
      priority: 1
      type: number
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
        description: Model is a language model endpoint that advisors call.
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
            description: ModelSpec says where a model is and what it may use.
            properties:
              api:
                description: API selects the protocol of provider openai. It defaults
                  to responses at OpenAI and Azure, and to chat elsewhere.
                enum:
                - responses
                - chat
                type: string
              apiKey:
                description: APIKey says where the key is. Without it, none is sent.
                properties:
                  command:
                    description: Command is a program and its arguments, run without
                      a shell, that prints the key. It needs `ward allow`. Only in
                      a Model, and not in a cluster.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  env:
                    description: Env names a variable in the environment that `ward
                      up` was started in. Not in a cluster.
                    maxLength: 128
                    type: string
                    x-kubernetes-validations:
                    - message: must be the name of an environment variable, not the
                        key itself
                      rule: self.matches('^[A-Za-z_][A-Za-z0-9_]*$')
                  file:
                    description: 'File is a file that holds the key: an absolute path,
                      or one that starts with ~/. Not in a cluster.'
                    maxLength: 4096
                    type: string
                    x-kubernetes-validations:
                    - message: must be an absolute path or start with ~/
                      rule: self.startsWith('/') || self.startsWith('~/')
                  secretRef:
                    description: SecretRef names a Secret in the same namespace. Only
                      in a cluster.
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
                - message: set exactly one of env, file, command and secretRef
                  rule: '[has(self.env), has(self.file), has(self.command), has(self.secretRef)].filter(x,
                    x).size() == 1'
              baseURL:
                description: BaseURL is the endpoint. It defaults to the provider's
                  own.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: must be an http or https URL without credentials
                  rule: self.matches('^https?://[^/@ ]+(/[^ ]*)?$')
              contextWindow:
                default: 128000
                description: ContextWindow is the number of tokens that a request
                  and its reply must fit in.
                format: int32
                maximum: 10000000
                minimum: 4096
                type: integer
              fallbacks:
                description: Fallbacks name the Models to use, in order, during an
                  outage, an exhausted quota or a refusal. Their own fallbacks are
                  not followed.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 4
                type: array
                x-kubernetes-list-type: atomic
              headers:
                description: Headers are added to every request, for example for a
                  gateway.
                items:
                  description: Header is an HTTP request header.
                  properties:
                    name:
                      description: Name is the header's name.
                      maxLength: 128
                      pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
                      type: string
                    value:
                      description: Value is a value that is not secret.
                      maxLength: 2048
                      pattern: ^[ -~]+$
                      type: string
                    valueFrom:
                      description: ValueFrom says where a secret value is.
                      properties:
                        command:
                          description: Command is a program and its arguments, run
                            without a shell, that prints the key. It needs `ward allow`.
                            Only in a Model, and not in a cluster.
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
                          - message: must be the name of an environment variable,
                              not the key itself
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
                      - message: set exactly one of env, file, command and secretRef
                        rule: '[has(self.env), has(self.file), has(self.command),
                          has(self.secretRef)].filter(x, x).size() == 1'
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of value and valueFrom
                    rule: has(self.value) != has(self.valueFrom)
                  - message: 'this header holds a secret: use valueFrom'
                    rule: '!has(self.value) || !self.name.matches(''(?i)(auth|authorization|api-?key|subscription-key|token|secret|password|cookie)$'')'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              maxOutputTokens:
                default: 8192
                description: MaxOutputTokens limits each reply, reasoning included.
                  At most a quarter of the context window is requested.
                format: int32
                maximum: 128000
                minimum: 16
                type: integer
              model:
                description: Model is the provider's id for the model. With provider
                  agent it defaults to the session's model, and with a CLI to the
                  program's.
                maxLength: 256
                minLength: 1
                type: string
              namespaceSelector:
                description: NamespaceSelector shares it with the teams whose Namespace
                  it matches. It applies only in the namespace of a cluster's manager.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              prices:
                description: Prices turn tokens into cost. They are required while
                  the Council sets a cost limit; zero prices mean free.
                properties:
                  cacheWrite:
                    description: CacheWrite is the price of input written to the provider's
                      cache. It defaults to Input.
                    minimum: 0
                    type: number
                  cachedInput:
                    description: CachedInput is the price of input read from the provider's
                      cache. It defaults to Input.
                    minimum: 0
                    type: number
                  input:
                    description: Input is the price of input.
                    minimum: 0
                    type: number
                  output:
                    description: Output is the price of output.
                    minimum: 0
                    type: number
                required:
                - input
                - output
                type: object
              provider:
                description: |-
                  Provider is openai or anthropic for an HTTP endpoint, agent to relay calls through DSH or pi, or claude-cli or
                  codex-cli to run the user's signed-in program on the host.
                enum:
                - openai
                - anthropic
                - agent
                - claude-cli
                - codex-cli
                type: string
              reasoningEffort:
                description: ReasoningEffort is passed to the provider as it is, for
                  example low or high.
                maxLength: 32
                type: string
              requestsPerMinute:
                description: RequestsPerMinute limits the request rate. Zero means
                  no limit. In a cluster, each replica gets an equal share.
                format: int32
                minimum: 0
                type: integer
              route:
                description: Route is a provider in the model list of DSH or pi, such
                  as deepseek-official. It defaults to the session's own.
                maxLength: 256
                type: string
              teamBudget:
                description: TeamBudget limits each team that uses this Model from
                  another namespace. A team's Council can only lower it.
                properties:
                  dailyCost:
                    description: DailyCost limits the cost in a day (UTC).
                    minimum: 0
                    type: number
                  dailyTokens:
                    description: DailyTokens limits the tokens in a day (UTC).
                    format: int64
                    minimum: 0
                    type: integer
                type: object
              timeout:
                default: 2m
                description: Timeout is the time limit of one call.
                maxLength: 32
                pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be from 1s to 30m
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('30m')
            required:
            - provider
            type: object
            x-kubernetes-validations:
            - message: model is required for provider openai and anthropic
              rule: '!(self.provider in [''openai'', ''anthropic'']) || has(self.model)'
            - message: 'this provider uses the agent''s own endpoint and credentials:
                remove baseURL, apiKey and headers'
              rule: self.provider in ['openai', 'anthropic'] || (!has(self.baseURL)
                && !has(self.apiKey) && !has(self.headers))
            - message: 'api needs provider: openai'
              rule: self.provider == 'openai' || !has(self.api)
            - message: 'route needs provider: agent'
              rule: self.provider == 'agent' || !has(self.route)
            - message: route needs a model
              rule: '!has(self.route) || has(self.model)'
            - message: teamBudget.dailyCost needs prices
              rule: '!has(self.teamBudget) || !has(self.teamBudget.dailyCost) || has(self.prices)'
          status:
            default:
              observedGeneration: -1
            description: ModelStatus says whether a model works and what it has used.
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
              ledger:
                description: Ledger is the daily budget and the cooldown. The replicas
                  that call the model write it under an optimistic lock.
                properties:
                  cooldown:
                    description: Cooldown is the last pause after a quota error from
                      the provider.
                    properties:
                      cause:
                        description: Cause is the provider's error message. In a cluster,
                          it is only in the manager's log.
                        type: string
                      causeCodes:
                        description: CauseCodes is Cause as codes with arguments,
                          for programs.
                        items:
                          description: MessagePart is a code with its arguments. In
                            a list, the parts after the first are its cause.
                          properties:
                            args:
                              additionalProperties:
                                type: string
                              description: Args are the values in the message, by
                                name.
                              maxProperties: 8
                              type: object
                            code:
                              description: Code identifies the message, whatever its
                                wording or language.
                              maxLength: 64
                              type: string
                          required:
                          - code
                          type: object
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: atomic
                      generation:
                        description: Generation is the generation of the spec that
                          got the error. A change of spec ends the cooldown.
                        format: int64
                        type: integer
                      until:
                        description: Until is when it ends.
                        format: date-time
                        type: string
                    required:
                    - until
                    type: object
                  day:
                    description: Day is the date (UTC) of the reservations. They are
                      recorded while the Council sets a daily limit.
                    type: string
                  reservedCost:
                    description: ReservedCost is the same in the currency of the Model's
                      prices.
                    type: number
                  reservedTokens:
                    description: ReservedTokens counts the tokens that replicas have
                      used or reserved on that day.
                    format: int64
                    type: integer
                  teams:
                    additionalProperties:
                      description: Reservation is what replicas have used or reserved
                        of one team's daily budget.
                      properties:
                        cost:
                          description: Cost is in the currency of the Model's prices.
                          type: number
                        tokens:
                          description: Tokens is the number of tokens.
                          format: int64
                          type: integer
                      type: object
                    description: Teams holds the reservations of that day for a shared
                      Model, by the namespace of each team.
                    type: object
                type: object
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
              spend:
                description: Spend is its usage and cost in the sessions that Ward
                  retains.
                properties:
                  cachedTokens:
                    description: CachedTokens counts input that the provider's cache
                      served.
                    format: int64
                    type: integer
                  calls:
                    description: Calls is the number of model requests.
                    format: int64
                    type: integer
                  cost:
                    description: Cost is in the currency of the Model's prices, and
                      zero for a Model without any.
                    type: number
                  inputTokens:
                    description: InputTokens counts input that the provider's cache
                      did not serve.
                    format: int64
                    type: integer
                  outputTokens:
                    description: OutputTokens counts output, reasoning included.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
