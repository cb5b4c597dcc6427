---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: councils.wardcouncil.io
spec:
  group: wardcouncil.io
  names:
    categories:
    - ward
    kind: Council
    listKind: CouncilList
    plural: councils
    singular: council
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.enabled
      name: Enabled
      type: boolean
    - jsonPath: .spec.review.trigger
      name: Trigger
      type: string
    - jsonPath: .spec.defaultModel
      name: Default model
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Council is a namespace's policy. Without one, its defaults apply.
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
            default: {}
            description: CouncilSpec is the policy for all sessions of a namespace.
            properties:
              budget:
                default: {}
                description: Budget limits the tokens and the cost of reviews.
                properties:
                  dailyCost:
                    description: DailyCost limits the cost of each Model in a day
                      (UTC).
                    minimum: 0
                    type: number
                  dailyTokens:
                    description: DailyTokens limits the tokens of each Model in a
                      day (UTC). If it is zero, a claude-cli or codex-cli Model gets
                      1,000,000.
                    format: int64
                    minimum: 0
                    type: integer
                  sessionCost:
                    description: SessionCost limits the cost of all advisors in one
                      session.
                    minimum: 0
                    type: number
                  sessionTokens:
                    default: 20000000
                    description: SessionTokens limits the tokens, cached ones included,
                      of all advisors in one session.
                    format: int64
                    minimum: 0
                    type: integer
                type: object
              completionGate:
                default: {}
                description: CompletionGate checks a claim of success against the
                  evidence.
                properties:
                  enabled:
                    default: true
                    description: Enabled creates a finding for a claim that the evidence
                      does not support. The verdict is shown either way.
                    type: boolean
                type: object
              defaultModel:
                description: DefaultModel names the Model of advisors that name none.
                maxLength: 253
                type: string
              delivery:
                default: {}
                description: Delivery says how findings reach the agent.
                properties:
                  coalesce:
                    default: 0s
                    description: Coalesce is how long notes are batched into one message.
                      An interrupting note ends the wait.
                    maxLength: 32
                    pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 10s
                      rule: duration(self) <= duration('10s')
                  interrupt:
                    default:
                    - concern
                    - blocker
                    description: Interrupt lists the severities that interrupt a running
                      agent. Other findings are delivered with its next step.
                    items:
                      description: Severity says how much a finding matters.
                      enum:
                      - nit
                      - concern
                      - blocker
                      type: string
                    maxItems: 3
                    type: array
                    x-kubernetes-list-type: set
                  maxInterruptions:
                    default: 3
                    description: MaxInterruptions limits the messages that may interrupt
                      the agent between two user prompts, blockers included.
                    format: int32
                    maximum: 20
                    minimum: 1
                    type: integer
                type: object
              enabled:
                default: true
                description: Enabled turns Ward on. When it is false, Ward only records
                  the journal.
                type: boolean
              hostTimeout:
                default: 5m
                description: HostTimeout is how long a host in a cluster may send
                  no heartbeat before its sessions are marked as HostGone.
                maxLength: 32
                pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be at least 4s
                  rule: duration(self) >= duration('4s')
              intervention:
                default: {}
                description: Intervention lets findings stop the agent. All of it
                  is off by default.
                properties:
                  cancelOnBlocker:
                    description: CancelOnBlocker cancels the running step when a blocker
                      arrives. Prompts that the user has queued are kept.
                    type: boolean
                  toolGate:
                    default: {}
                    description: ToolGate blocks tool calls while a finding is unresolved.
                    properties:
                      enabled:
                        description: Enabled turns the gate on.
                        type: boolean
                      maxRefusals:
                        default: 2
                        description: MaxRefusals limits the calls that one finding
                          may block.
                        format: int32
                        maximum: 2
                        minimum: 1
                        type: integer
                      mode:
                        default: deny
                        description: Mode is deny, or ask to leave the call to the
                          user.
                        enum:
                        - deny
                        - ask
                        type: string
                      note:
                        description: Note is added to the reason that the agent is
                          given.
                        maxLength: 1000
                        type: string
                      severities:
                        default:
                        - blocker
                        description: Severities lists the severities that trigger
                          the gate.
                        items:
                          description: Severity says how much a finding matters.
                          enum:
                          - nit
                          - concern
                          - blocker
                          type: string
                        maxItems: 3
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                      tools:
                        description: Tools names the gated tools. The default is all
                          that run commands or change files.
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                type: object
              maxAdvisors:
                default: 5
                description: MaxAdvisors limits the advisors of one session. Required
                  advisors run even beyond it.
                format: int32
                maximum: 25
                minimum: 1
                type: integer
              memory:
                default: {}
                description: Memory says what advisors recall, and who may store lessons.
                properties:
                  budgetChars:
                    default: 6000
                    description: BudgetChars limits the recalled characters of one
                      review.
                    format: int32
                    maximum: 40000
                    minimum: 500
                    type: integer
                  enabled:
                    default: true
                    description: Enabled turns memory on. When it is false, nothing
                      is recalled or stored.
                    type: boolean
                  maxPending:
                    default: 100
                    description: MaxPending limits the pending proposals of one workspace.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  maxPerEngine:
                    default: 3
                    description: MaxPerEngine limits the lessons that one engine adds
                      to a review.
                    format: int32
                    maximum: 10
                    minimum: 1
                    type: integer
                  recallTimeout:
                    default: 500ms
                    description: RecallTimeout is how long a review waits for its
                      engines. An engine that times out is skipped temporarily.
                    maxLength: 32
                    pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be from 10ms to 10s
                      rule: duration(self) >= duration('10ms') && duration(self) <=
                        duration('10s')
                  writeGate:
                    default: approval
                    description: WriteGate is approval, where a proposal waits for
                      a person; auto, where it is stored at once; or read-only.
                    enum:
                    - approval
                    - auto
                    - read-only
                    type: string
                type: object
              outcomeRetention:
                default: 4320h
                description: OutcomeRetention is how long outcomes and audit records
                  are kept, rounded up to whole days.
                maxLength: 32
                pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be at least 24h
                  rule: duration(self) >= duration('24h')
              projectAdvisors:
                description: ProjectAdvisors lets the Advisors in a repository's .ward
                  directory run, after `ward allow project`. Unset means true on a
                  single machine, and false in a cluster.
                type: boolean
              restorePoints:
                default: {}
                description: RestorePoints says when the workspace is saved, so that
                  a wrong step can be undone.
                properties:
                  beforeChanges:
                    default: true
                    description: BeforeChanges also takes one before each tool call
                      that may change files.
                    type: boolean
                  enabled:
                    default: true
                    description: Enabled takes a point at a session's start and at
                      each turn's start and end. Points can be asked for even when
                      it is off.
                    type: boolean
                  keep:
                    default: 20
                    description: Keep is how many of a session's newest points are
                      kept, besides its baseline and those that are pinned.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  maxFileSize:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 10Mi
                    description: MaxFileSize is the size above which an untracked
                      file is omitted.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be at least 1
                      rule: '!quantity(string(self)).isLessThan(quantity(''1''))'
                  quota:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 1Gi
                    description: Quota limits the disk space of the restore points
                      of one workspace.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be at least 1
                      rule: '!quantity(string(self)).isLessThan(quantity(''1''))'
                  wait:
                    default: 1s
                    description: Wait is the longest that a tool call waits for its
                      point. After it the call runs, and the point is reported as
                      missed.
                    maxLength: 32
                    pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be from 1ms to 1500ms
                      rule: duration(self) >= duration('1ms') && duration(self) <=
                        duration('1500ms')
                type: object
              retention:
                default: 336h
                description: Retention is how long an ended session and its journal
                  are kept.
                maxLength: 32
                pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be at least 1s
                  rule: duration(self) >= duration('1s')
              retry:
                default: {}
                description: Retry configures retries after a failed review or a failed
                  turn of the agent.
                properties:
                  delay:
                    default: 5s
                    description: Delay is the wait before a retry, unless the provider
                      asks for a longer one.
                    maxLength: 32
                    pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be from 1s to 5m
                      rule: duration(self) >= duration('1s') && duration(self) <=
                        duration('5m')
                  enabled:
                    default: true
                    description: Enabled retries failed reviews, and asks the agent
                      to continue a turn that ended with a model error.
                    type: boolean
                  maxAttempts:
                    default: 3
                    description: MaxAttempts limits the retries of one failure. Zero
                      means no limit.
                    format: int32
                    maximum: 999
                    minimum: 0
                    type: integer
                type: object
              review:
                default: {}
                description: Review says when advisors review.
                properties:
                  holdStop:
                    description: HoldStop makes a stopping agent wait for the last
                      review even where Ward could wake it later.
                    type: boolean
                  minUpdateChars:
                    description: MinUpdateChars defers a smaller update to the next
                      review, unless it contains a significant event.
                    format: int32
                    maximum: 100000
                    minimum: 0
                    type: integer
                  trigger:
                    default: turn
                    description: Trigger is turn, to review when the agent stops,
                      or step, to review while it works too.
                    enum:
                    - turn
                    - step
                    type: string
                type: object
              rules:
                default: {}
                description: Rules configures the checks that need no model.
                properties:
                  riskyCommands:
                    default: advise
                    description: RiskyCommands is advise to let a destructive command
                      run after a restore point, ask to have the user confirm it,
                      or deny.
                    enum:
                    - advise
                    - ask
                    - deny
                    type: string
                type: object
            type: object
        type: object
        x-kubernetes-validations:
        - message: a Council must be named default
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources: {}
