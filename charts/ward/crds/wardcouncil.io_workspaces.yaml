---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: workspaces.wardcouncil.io
spec:
  group: wardcouncil.io
  names:
    categories:
    - ward
    kind: Workspace
    listKind: WorkspaceList
    plural: workspaces
    singular: workspace
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.owner
      name: Owner
      priority: 1
      type: string
    - jsonPath: .spec.path
      name: Path
      type: string
    - jsonPath: .spec.host
      name: Host
      priority: 1
      type: string
    - jsonPath: .status.git.branch
      name: Branch
      priority: 1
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
        description: Workspace is a directory on a host that an agent has worked in.
          The host creates it.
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
            description: WorkspaceSpec identifies a directory and holds the overrides
              for it.
            properties:
              disable:
                description: Disable lists advisors that do not run here. A required
                  advisor cannot be added.
                items:
                  maxLength: 253
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              enable:
                description: Enable lists advisors that run here regardless of their
                  own patterns.
                items:
                  maxLength: 253
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              host:
                description: Host is the machine that has the directory.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: host cannot change
                  rule: self == oldSelf
              owner:
                description: Owner is the host's user in a cluster. Admission verifies
                  it, and prevents other developers from changing the object.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: owner cannot change
                  rule: self == oldSelf
              path:
                description: 'Path is the directory. Setting it grants no access:
                  only a local session opens a directory.'
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: path cannot change
                  rule: self == oldSelf
              snapshot:
                description: Snapshot requests a restore point whenever it changes.
                  The value is arbitrary, such as a timestamp.
                maxLength: 128
                type: string
            required:
            - host
            - path
            type: object
            x-kubernetes-validations:
            - message: an advisor cannot be in both enable and disable
              rule: '!has(self.enable) || !has(self.disable) || self.enable.all(a,
                !(a in self.disable))'
            - message: owner cannot be added or removed
              rule: has(self.owner) == has(oldSelf.owner)
          status:
            default:
              observedGeneration: -1
            description: WorkspaceStatus is the observed state of a directory.
            properties:
              advisors:
                description: Advisors lists each advisor and whether it runs here.
                items:
                  description: Placement says whether an advisor runs in a workspace.
                  properties:
                    active:
                      description: Active is true if it runs here.
                      type: boolean
                    name:
                      description: Name is the name of the Advisor.
                      type: string
                    reason:
                      description: Reason says why it does not.
                      type: string
                    required:
                      description: Required is true if spec.disable cannot disable
                        it.
                      type: boolean
                  required:
                  - active
                  - name
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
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
              git:
                description: Git describes the repository, if the directory is in
                  one.
                properties:
                  branch:
                    description: Branch is the checked-out branch.
                    type: string
                  head:
                    description: Head is the checked-out commit.
                    type: string
                  remote:
                    description: Remote is the origin in the form github.com/acme/shop.
                    type: string
                type: object
              heartbeat:
                description: Heartbeat is the time of the host's last heartbeat to
                  a cluster.
                format: date-time
                type: string
              mainWorktree:
                description: MainWorktree is set in a linked git worktree, which shares
                  the lessons and overrides of its repository's main worktree.
                properties:
                  disable:
                    description: Disable is that Workspace's spec.disable.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  enable:
                    description: Enable is that Workspace's spec.enable.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels are that Workspace's labels.
                    type: object
                  path:
                    description: Path is the directory.
                    maxLength: 4096
                    type: string
                  workspace:
                    description: Workspace is the name of its Workspace, which need
                      not exist.
                    maxLength: 253
                    type: string
                required:
                - path
                - workspace
                type: object
              memoryEngines:
                description: MemoryEngines is the health of the markdown and stdio
                  engines in this workspace.
                items:
                  description: EngineHealth is what a host found when it probed an
                    engine that it runs.
                  properties:
                    generation:
                      description: Generation is the generation of the spec that was
                        probed.
                      format: int64
                      type: integer
                    message:
                      description: Message describes the error and how to fix it.
                      type: string
                    messageCodes:
                      description: MessageCodes is Message as codes with arguments,
                        for programs. It is omitted in a cluster.
                      items:
                        description: MessagePart is a code with its arguments. In
                          a list, the parts after the first are its cause.
                        properties:
                          args:
                            additionalProperties:
                              type: string
                            description: Args are the values in the message, by name.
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
                    name:
                      description: Name is the name of the MemoryEngine.
                      type: string
                    state:
                      description: State says whether the engine can be used.
                      enum:
                      - Available
                      - NeedsSetup
                      - NotInstalled
                      - Unavailable
                      - Suspended
                      type: string
                  required:
                  - name
                  - state
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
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
              projectAdvisors:
                description: ProjectAdvisors are the Advisors in the repository's
                  .ward directory that the host's user has allowed and the Council
                  permits.
                items:
                  description: ProjectAdvisor is an Advisor that a repository declares.
                  properties:
                    allowedAt:
                      description: AllowedAt is when the user allowed it. It does
                        not review turns that ended before.
                      format: date-time
                      type: string
                    name:
                      description: Name is the Advisor's name.
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                      - message: the name rules is reserved for Ward's own findings
                        rule: self != 'rules'
                    spec:
                      description: Spec is as in an Advisor.
                      properties:
                        activation:
                          default: auto
                          description: Activation is auto, to run wherever its scope
                            matches, or manual, to run only where a Workspace enables
                            it.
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
                          description: CustomSkills are your own skills, in addition
                            to Skills.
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
                                description: Name is the skill's id. It overrides
                                  a built-in skill with the same id.
                                maxLength: 64
                                pattern: ^[a-z0-9]+(-[a-z0-9]+)*$
                                type: string
                              triggers:
                                description: Triggers are words or phrases that select
                                  the skill under auto delivery. They default to the
                                  words of its name.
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
                          description: DisabledWorkspaces are patterns for directories
                            where it does not apply. They take precedence over Workspaces.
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
                              description: EvaluateOn lists the turn end reasons that
                                trigger an evaluation. Unset means error; an empty
                                list means none.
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
                          description: Instructions tell the advisor what to look
                            for. They replace the preset's.
                          maxLength: 20000
                          type: string
                        maxSeverity:
                          default: blocker
                          description: MaxSeverity is the highest severity that this
                            advisor's findings are delivered with.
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
                          description: MemoryEngines names the engines that it recalls
                            from and proposes lessons for. The default is markdown.
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 10
                          type: array
                          x-kubernetes-list-type: set
                        mode:
                          default: advise
                          description: Mode is advise; shadow, whose findings are
                            recorded but never delivered; or evaluate, which grades
                            ended turns for people.
                          enum:
                          - advise
                          - shadow
                          - evaluate
                          type: string
                        model:
                          description: Model names a Model. Without it the advisor
                            uses the Council's default, else the watched session's
                            own model in DSH or pi.
                          maxLength: 253
                          type: string
                        namespaceSelector:
                          description: NamespaceSelector shares it with the teams
                            whose Namespace it matches. It applies only in the namespace
                            of a cluster's manager.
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
                          description: Priority decides which advisors run when more
                            than the Council's maxAdvisors match. Higher values come
                            first.
                          format: int32
                          maximum: 1000000
                          minimum: -1000000
                          type: integer
                        reasoningEffort:
                          description: ReasoningEffort overrides the Model's.
                          maxLength: 32
                          type: string
                        remotes:
                          description: Remotes are patterns, as in Workspaces, for
                            the git remote in the form github.com/acme/shop.
                          items:
                            maxLength: 4096
                            minLength: 1
                            type: string
                          maxItems: 100
                          type: array
                        required:
                          description: Required prevents a Workspace, a Session or
                            a repository from disabling or pausing it. It is exempt
                            from the Council's maxAdvisors.
                          type: boolean
                        skillDelivery:
                          default: auto
                          description: SkillDelivery is auto, for the bodies that
                            match the work under review and an index of the rest;
                            inject, for all bodies; or lazy, for the index alone.
                          enum:
                          - auto
                          - inject
                          - lazy
                          type: string
                        skills:
                          description: Skills name Skill resources, built-in skills,
                            or a repository's skills, in that order of precedence.
                            An empty list removes the preset's.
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
                          description: WorkspaceSelector matches the labels of the
                            Workspace.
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
                          description: 'Workspaces are patterns for the session''s
                            directory: a substring, or with a leading = the whole
                            path. An empty list matches all.'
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
                      - message: 'required cannot be combined with activation: manual
                          or workspaceSelector, since a Workspace controls both'
                        rule: '!has(self.required) || !self.required || (self.activation
                          == ''auto'' && !has(self.workspaceSelector))'
                  required:
                  - allowedAt
                  - name
                  - spec
                  type: object
                maxItems: 25
                type: array
                x-kubernetes-list-type: atomic
              restorePoints:
                description: RestorePoints summarizes the directory's restore points.
                properties:
                  count:
                    description: Count is the number of restore points.
                    format: int64
                    type: integer
                  message:
                    description: Message is the reason for the last missed point,
                      or another error.
                    type: string
                  missed:
                    description: Missed counts the points that could not be created
                      for the workspace's sessions.
                    format: int64
                    type: integer
                  recent:
                    description: Recent lists the newest points, in chronological
                      order.
                    items:
                      description: RestorePoint describes one point.
                      properties:
                        id:
                          description: ID is its commit.
                          type: string
                        leftOut:
                          description: LeftOut counts the paths whose content is omitted.
                            `ward points ID` lists them.
                          format: int64
                          type: integer
                        owner:
                          description: Owner is a Session's name, manual, or restore
                            for a point that undoes a restore.
                          type: string
                        reason:
                          description: Reason says what it was taken for.
                          type: string
                        time:
                          description: Time is when it was taken.
                          format: date-time
                          type: string
                      required:
                      - id
                      - owner
                      - reason
                      - time
                      type: object
                    maxItems: 10
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              snapshot:
                description: Snapshot is the result of the last spec.snapshot request.
                properties:
                  error:
                    description: Error is the reason that no point was created.
                    type: string
                  point:
                    description: Point is the commit that was taken.
                    type: string
                  request:
                    description: Request is the token that was acted on.
                    type: string
                required:
                - request
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.disable
          message: 'a required advisor cannot be disabled: its Advisor sets required:
            true'
          reason: FieldValueForbidden
          rule: '!has(self.spec.disable) || !has(self.status) || !has(self.status.advisors)
            || self.status.advisors.all(a, !has(a.required) || !a.required || !(a.name
            in self.spec.disable) || (has(oldSelf.spec.disable) && a.name in oldSelf.spec.disable))'
    selectableFields:
    - jsonPath: .spec.host
    - jsonPath: .spec.owner
    served: true
    storage: true
    subresources:
      status: {}
