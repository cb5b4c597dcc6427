---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sharedresources.wardcouncil.io
spec:
  group: wardcouncil.io
  names:
    categories:
    - ward
    kind: SharedResource
    listKind: SharedResourceList
    plural: sharedresources
    shortNames:
    - shared
    singular: sharedresource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespace
      name: From
      type: string
    - jsonPath: .spec.advisor.required
      name: Required
      type: boolean
    - jsonPath: .status.sessions
      name: Sessions
      type: integer
    - jsonPath: .status.spend.cost
      name: Cost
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
        description: SharedResource shows a team one Advisor, Model, Policy or Skill
          that the manager's namespace shares with it. Only the manager writes it.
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
            description: SharedResourceSpec identifies the shared object, and has
              a copy of what the team may see of it.
            properties:
              advisor:
                description: Advisor is the spec of an Advisor.
                properties:
                  activation:
                    default: auto
                    description: Activation is auto, to run wherever its scope matches,
                      or manual, to run only where a Workspace enables it.
                    enum:
                    - auto
                    - manual
                    type: string
                  additionalInstructions:
                    description: AdditionalInstructions are appended to Instructions,
                      or to the preset's.
                    maxLength: 20000
                    type: string
                  customSkills:
                    description: CustomSkills are your own skills, in addition to
                      Skills.
                    items:
                      description: CustomSkill is a team's own skill.
                      properties:
                        body:
                          description: Body is the skill, in Markdown.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        description:
                          description: Description says in a line when it applies.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        name:
                          description: Name is the skill's id. It overrides a built-in
                            skill with the same id.
                          maxLength: 64
                          pattern: ^[a-z0-9]+(-[a-z0-9]+)*$
                          type: string
                        triggers:
                          description: Triggers are words or phrases that select the
                            skill under auto delivery. They default to the words of
                            its name.
                          items:
                            maxLength: 64
                            type: string
                          maxItems: 30
                          type: array
                      required:
                      - body
                      - description
                      - name
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  disabledWorkspaces:
                    description: DisabledWorkspaces are patterns for directories where
                      it does not apply. They take precedence over Workspaces.
                    items:
                      maxLength: 4096
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  evaluator:
                    description: Evaluator configures the evaluate mode.
                    properties:
                      evaluateOn:
                        description: EvaluateOn lists the turn end reasons that trigger
                          an evaluation. Unset means error; an empty list means none.
                        items:
                          enum:
                          - all
                          - completed
                          - error
                          - aborted
                          - blocked
                          - max-tokens
                          - interrupted
                          type: string
                        maxItems: 8
                        type: array
                      promptTemplate:
                        description: PromptTemplate replaces the built-in prompt.
                          Ward fills in {turn} and {transcript}.
                        maxLength: 20000
                        type: string
                    type: object
                  instructions:
                    description: Instructions tell the advisor what to look for. They
                      replace the preset's.
                    maxLength: 20000
                    type: string
                  maxSeverity:
                    default: blocker
                    description: MaxSeverity is the highest severity that this advisor's
                      findings are delivered with.
                    enum:
                    - nit
                    - concern
                    - blocker
                    type: string
                  maxTurns:
                    default: 4
                    description: MaxTurns limits the model calls of one review.
                    format: int32
                    maximum: 10
                    minimum: 1
                    type: integer
                  memoryEngines:
                    description: MemoryEngines names the engines that it recalls from
                      and proposes lessons for. The default is markdown.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 10
                    type: array
                    x-kubernetes-list-type: set
                  mode:
                    default: advise
                    description: Mode is advise; shadow, whose findings are recorded
                      but never delivered; or evaluate, which grades ended turns for
                      people.
                    enum:
                    - advise
                    - shadow
                    - evaluate
                    type: string
                  model:
                    description: Model names a Model. Without it the advisor uses
                      the Council's default, else the watched session's own model
                      in DSH or pi.
                    maxLength: 253
                    type: string
                  namespaceSelector:
                    description: NamespaceSelector shares it with the teams whose
                      Namespace it matches. It applies only in the namespace of a
                      cluster's manager.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                  preset:
                    description: Preset names a built-in advisor, whose instructions
                      and skills apply wherever this one sets none.
                    maxLength: 64
                    type: string
                  priority:
                    description: Priority decides which advisors run when more than
                      the Council's maxAdvisors match. Higher values come first.
                    format: int32
                    maximum: 1000000
                    minimum: -1000000
                    type: integer
                  reasoningEffort:
                    description: ReasoningEffort overrides the Model's.
                    maxLength: 32
                    type: string
                  remotes:
                    description: Remotes are patterns, as in Workspaces, for the git
                      remote in the form github.com/acme/shop.
                    items:
                      maxLength: 4096
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  required:
                    description: Required prevents a Workspace, a Session or a repository
                      from disabling or pausing it. It is exempt from the Council's
                      maxAdvisors.
                    type: boolean
                  skillDelivery:
                    default: auto
                    description: SkillDelivery is auto, for the bodies that match
                      the work under review and an index of the rest; inject, for
                      all bodies; or lazy, for the index alone.
                    enum:
                    - auto
                    - inject
                    - lazy
                    type: string
                  skills:
                    description: Skills name Skill resources, built-in skills, or
                      a repository's skills, in that order of precedence. An empty
                      list removes the preset's.
                    items:
                      maxLength: 64
                      minLength: 1
                      type: string
                    maxItems: 50
                    type: array
                  suspend:
                    description: Suspend stops the advisor everywhere.
                    type: boolean
                  workspaceSelector:
                    description: WorkspaceSelector matches the labels of the Workspace.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                  workspaces:
                    description: 'Workspaces are patterns for the session''s directory:
                      a substring, or with a leading = the whole path. An empty list
                      matches all.'
                    items:
                      maxLength: 4096
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                type: object
                x-kubernetes-validations:
                - message: 'evaluator needs mode: evaluate'
                  rule: '!has(self.evaluator) || self.mode == ''evaluate'''
                - message: 'required cannot be combined with activation: manual or
                    workspaceSelector, since a Workspace controls both'
                  rule: '!has(self.required) || !self.required || (self.activation
                    == ''auto'' && !has(self.workspaceSelector))'
              createdAt:
                description: CreatedAt is when the shared object was created.
                format: date-time
                type: string
              kind:
                description: Kind is the shared object's kind.
                enum:
                - Advisor
                - Model
                - Policy
                - Skill
                type: string
              model:
                description: Model describes a Model, without its key and headers.
                properties:
                  host:
                    description: Host is the host of the Model's baseURL. It is empty
                      for the provider's own.
                    type: string
                  model:
                    description: Model is the provider's id for the model.
                    type: string
                  prices:
                    description: Prices are as in the Model.
                    properties:
                      cacheWrite:
                        description: CacheWrite is the price of input written to the
                          provider's cache. It defaults to Input.
                        minimum: 0
                        type: number
                      cachedInput:
                        description: CachedInput is the price of input read from the
                          provider's cache. It defaults to Input.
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
                    description: Provider is as in the Model.
                    type: string
                  teamBudget:
                    description: TeamBudget is as in the Model.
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
                required:
                - provider
                type: object
              name:
                description: Name is the shared object's name.
                type: string
              namespace:
                description: Namespace is the manager's.
                type: string
              policy:
                description: Policy is the spec of a Policy.
                properties:
                  checks:
                    description: Checks are commands that must pass when the agent
                      stops. Each runs only after `ward allow`.
                    items:
                      description: Check is a command whose exit code says whether
                        the work passes.
                      properties:
                        name:
                          description: Name identifies the check in results.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][A-Za-z0-9._:-]*$
                          type: string
                        paths:
                          description: Paths are the files whose change makes the
                            check run again. An empty list matches all.
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 100
                          type: array
                          x-kubernetes-list-type: atomic
                        run:
                          description: Run is a shell command. It starts in the repository's
                            root.
                          maxLength: 4096
                          pattern: \S
                          type: string
                        sandbox:
                          description: Sandbox widens the confinement of this check.
                            `ward allow` shows it.
                          properties:
                            disabled:
                              description: Disabled runs the check without confinement,
                                as one that starts containers needs.
                              type: boolean
                            network:
                              description: Network lets the check reach any address,
                                and not only loopback.
                              type: boolean
                            readablePaths:
                              description: ReadablePaths are files or directories
                                that it may read although they are hidden by default,
                                such as ~/.aws.
                              items:
                                maxLength: 4096
                                minLength: 1
                                type: string
                              maxItems: 20
                              type: array
                              x-kubernetes-list-type: atomic
                            writablePaths:
                              description: 'WritablePaths are more files or directories
                                that it may write: absolute, starting with ~/, or
                                relative to the repository''s root.'
                              items:
                                maxLength: 4096
                                minLength: 1
                                type: string
                              maxItems: 20
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        timeout:
                          default: 5m
                          description: Timeout limits one run. A run that exceeds
                            it has an unknown result.
                          maxLength: 32
                          pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                          type: string
                          x-kubernetes-validations:
                          - message: must be greater than 0s
                            rule: duration(self) > duration('0s')
                      required:
                      - name
                      - run
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  disabledWorkspaces:
                    description: DisabledWorkspaces are patterns for directories where
                      it does not apply. They take precedence over Workspaces.
                    items:
                      maxLength: 4096
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  guidance:
                    description: Guidance is added to the prompt of every advisor.
                      Ward never sends it to the agent.
                    maxLength: 20000
                    type: string
                  namespaceSelector:
                    description: NamespaceSelector shares it with the teams whose
                      Namespace it matches. It applies only in the namespace of a
                      cluster's manager.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                  protectedPaths:
                    description: ProtectedPaths are files that the agent must not
                      change without saying so.
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  remotes:
                    description: Remotes are patterns, as in Workspaces, for the git
                      remote in the form github.com/acme/shop.
                    items:
                      maxLength: 4096
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  rules:
                    description: Rules adjusts the findings that need no model.
                    properties:
                      allowedCommands:
                        description: AllowedCommands are commands that raise no finding.
                          A * by itself matches any arguments, and within a word any
                          text of one argument.
                        items:
                          maxLength: 1024
                          minLength: 1
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      disabled:
                        description: Disabled lists the rules that raise no finding.
                        items:
                          enum:
                          - claim
                          - loop
                          - risky-command
                          - tamper
                          type: string
                        maxItems: 10
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  suspend:
                    description: Suspend stops the Policy from applying anywhere.
                    type: boolean
                  workspaceSelector:
                    description: WorkspaceSelector matches the labels of the Workspace.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                  workspaces:
                    description: 'Workspaces are patterns for the session''s directory:
                      a substring, or with a leading = the whole path. An empty list
                      matches all.'
                    items:
                      maxLength: 4096
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                type: object
              skill:
                description: Skill is the spec of a Skill.
                properties:
                  body:
                    description: Body is the skill, in Markdown.
                    maxLength: 16384
                    minLength: 1
                    type: string
                  description:
                    description: Description says in a line when it applies.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  namespaceSelector:
                    description: NamespaceSelector shares it with the teams whose
                      Namespace it matches. It applies only in the namespace of a
                      cluster's manager.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                  triggers:
                    description: Triggers are words or phrases that select the skill
                      under auto delivery. They default to the words of its name.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 30
                    type: array
                required:
                - body
                - description
                type: object
            required:
            - createdAt
            - kind
            - name
            - namespace
            type: object
          status:
            default:
              observedGeneration: -1
            description: SharedResourceStatus is the state of the shared object in
              this team.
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
              sessions:
                description: Sessions counts the team's live sessions that use an
                  Advisor or a Model.
                format: int32
                type: integer
              spend:
                description: Spend is the team's usage and cost of an Advisor or a
                  Model, in the sessions that Ward retains.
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
    selectableFields:
    - jsonPath: .spec.kind
    served: true
    storage: true
    subresources:
      status: {}
