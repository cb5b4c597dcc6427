---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sessions.wardcouncil.io
spec:
  group: wardcouncil.io
  names:
    categories:
    - ward
    kind: Session
    listKind: SessionList
    plural: sessions
    singular: session
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.owner
      name: Owner
      priority: 1
      type: string
    - jsonPath: .spec.agent
      name: Agent
      type: string
    - jsonPath: .spec.workspace
      name: Workspace
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.verdict
      name: Verdict
      type: string
    - jsonPath: .status.counts.raised
      name: Findings
      type: integer
    - jsonPath: .status.counts.delivered
      name: Delivered
      type: integer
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
        description: Session is one conversation of a watched agent. The host creates
          it, and it never holds the transcript.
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
            description: SessionSpec names a session and holds people's requests about
              it.
            properties:
              agent:
                description: Agent is the program, such as dsh.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: agent cannot change
                  rule: self == oldSelf
              declined:
                description: Declined lists the ids of findings that the user has
                  rejected. Removing an id undoes its decline.
                items:
                  maxLength: 32
                  type: string
                maxItems: 1000
                type: array
                x-kubernetes-list-type: set
              host:
                description: Host is the machine that the agent runs on.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: host cannot change
                  rule: self == oldSelf
              hostKey:
                description: HostKey is the host's public key in a cluster. Only a
                  host that proves it has the private key gets the reviews.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: hostKey cannot change
                  rule: self == oldSelf
              id:
                description: ID is the agent's own name for the session.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: id cannot change
                  rule: self == oldSelf
              owner:
                description: Owner is the host's user in a cluster. Admission verifies
                  it, and prevents other developers from changing the object.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: owner cannot change
                  rule: self == oldSelf
              parent:
                description: Parent names the Session that this one is a subagent
                  or a fork of.
                maxLength: 253
                type: string
              paused:
                description: Paused lists the advisors that are paused in this session.
                  * means all that are not required.
                items:
                  maxLength: 253
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              resume:
                description: Resume restarts halted advisors whenever its value changes.
                maxLength: 64
                type: string
              reviewNow:
                description: ReviewNow asks for a review whenever its value changes.
                maxLength: 64
                type: string
              workspace:
                description: Workspace names the Workspace.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: workspace cannot change
                  rule: self == oldSelf
            required:
            - agent
            - host
            - id
            - workspace
            type: object
            x-kubernetes-validations:
            - message: owner and hostKey cannot be added or removed
              rule: has(self.owner) == has(oldSelf.owner) && has(self.hostKey) ==
                has(oldSelf.hostKey)
          status:
            default:
              observedGeneration: -1
            description: SessionStatus summarizes a session. The shim writes Agent,
              and the host all other fields.
            properties:
              advisors:
                description: Advisors are those that watch or have watched the session.
                items:
                  description: AdvisorProgress is one advisor's record in a session.
                  properties:
                    backlog:
                      description: Backlog counts the events that it has not processed
                        yet.
                      format: int64
                      type: integer
                    message:
                      description: Message gives the cause of any state but Watching.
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
                    model:
                      description: Model names the Model of its last review, as NAMESPACE/NAME
                        if it is shared. It is empty for the session's own.
                      type: string
                    name:
                      description: Name is the name of the Advisor.
                      type: string
                    required:
                      description: Required is true if it cannot be paused.
                      type: boolean
                    reviews:
                      description: Reviews counts finished reviews.
                      format: int64
                      type: integer
                    spend:
                      description: Spend is its usage and cost.
                      properties:
                        cachedTokens:
                          description: CachedTokens counts input that the provider's
                            cache served.
                          format: int64
                          type: integer
                        calls:
                          description: Calls is the number of model requests.
                          format: int64
                          type: integer
                        cost:
                          description: Cost is in the currency of the Model's prices,
                            and zero for a Model without any.
                          type: number
                        inputTokens:
                          description: InputTokens counts input that the provider's
                            cache did not serve.
                          format: int64
                          type: integer
                        outputTokens:
                          description: OutputTokens counts output, reasoning included.
                          format: int64
                          type: integer
                      type: object
                    spendByModel:
                      description: SpendByModel divides Spend among Models. It is
                        empty while all of Spend belongs to Model.
                      items:
                        description: ModelSpend is what one advisor used of one Model.
                        properties:
                          model:
                            description: Model is the Model's name. It is empty for
                              the session's own.
                            type: string
                          spend:
                            description: Spend is the advisor's usage and cost for
                              this Model.
                            properties:
                              cachedTokens:
                                description: CachedTokens counts input that the provider's
                                  cache served.
                                format: int64
                                type: integer
                              calls:
                                description: Calls is the number of model requests.
                                format: int64
                                type: integer
                              cost:
                                description: Cost is in the currency of the Model's
                                  prices, and zero for a Model without any.
                                type: number
                              inputTokens:
                                description: InputTokens counts input that the provider's
                                  cache did not serve.
                                format: int64
                                type: integer
                              outputTokens:
                                description: OutputTokens counts output, reasoning
                                  included.
                                format: int64
                                type: integer
                            type: object
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    state:
                      description: State is the advisor's state in this session.
                      enum:
                      - Watching
                      - Paused
                      - Retrying
                      - Degraded
                      - CoolingDown
                      - OverBudget
                      - Halted
                      - NoModel
                      - Waiting
                      - Detached
                      type: string
                    suppressed:
                      description: Suppressed counts its notes that were dropped as
                        empty of content or as duplicates.
                      format: int64
                      type: integer
                    unreviewed:
                      description: Unreviewed counts the events that it skipped.
                      format: int64
                      type: integer
                    unreviewedCause:
                      description: UnreviewedCause is the reason that it last skipped
                        events.
                      type: string
                  required:
                  - name
                  - state
                  type: object
                maxItems: 50
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              agent:
                description: Agent is the status that the agent's shim reports.
                properties:
                  model:
                    description: Model is the agent's own model.
                    maxLength: 256
                    type: string
                  route:
                    description: Route is the provider of the agent's own model.
                    maxLength: 256
                    type: string
                  state:
                    description: State is running or idle.
                    maxLength: 32
                    type: string
                  version:
                    description: Version is the agent's version.
                    maxLength: 64
                    type: string
                type: object
              checks:
                description: Checks are the results of the declared checks, for the
                  last turn that changed files.
                items:
                  description: CheckSummary is the result of a declared check, without
                    its output or the names of tests.
                  properties:
                    durationMillis:
                      description: DurationMillis is how long the command ran.
                      format: int64
                      type: integer
                    exitCode:
                      description: ExitCode is the command's exit code.
                      format: int64
                      type: integer
                    failedTests:
                      description: FailedTests counts the failing tests that the output
                        names.
                      format: int64
                      type: integer
                    name:
                      description: Name is the check's name in its Policy.
                      type: string
                    newFailure:
                      description: NewFailure is true if the agent's change caused
                        the failure.
                      type: boolean
                    outcome:
                      description: Outcome is unknown for a check that timed out,
                        could not start, was cancelled or is flaky.
                      enum:
                      - running
                      - passed
                      - failed
                      - unknown
                      type: string
                    vacuousTests:
                      description: VacuousTests counts the new tests that pass without
                        the change.
                      format: int64
                      type: integer
                    weakenedTests:
                      description: WeakenedTests counts the tests that pass only because
                        they were changed.
                      format: int64
                      type: integer
                  required:
                  - name
                  - outcome
                  type: object
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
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
              counts:
                description: Counts are over all of the session's findings.
                properties:
                  delivered:
                    description: Delivered counts those that reached the agent.
                    format: int32
                    type: integer
                  raised:
                    description: Raised counts all findings.
                    format: int32
                    type: integer
                type: object
              events:
                description: Events is the length of the journal.
                format: int64
                type: integer
              findings:
                description: Findings are the newest ones.
                items:
                  description: FindingSummary is the summary of a finding.
                  properties:
                    declineReason:
                      description: DeclineReason is the user's reason for declining
                        it. It is omitted where Note is.
                      type: string
                    id:
                      description: ID is unique within the session.
                      type: string
                    kind:
                      description: Kind is advice, or the rule that reported it.
                      type: string
                    note:
                      description: Note is the start of its text. In a cluster it
                        is omitted, unless the owner has run `ward allow findings`.
                      type: string
                    rating:
                      description: Rating is useful or not-useful, if the user has
                        rated it.
                      type: string
                    severity:
                      description: Severity is what it is delivered with.
                      enum:
                      - nit
                      - concern
                      - blocker
                      type: string
                    sources:
                      description: Sources are the advisors that reported it, or rules.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    state:
                      description: State is open, delivered, fixed, closed, declined,
                        withdrawn or shadow.
                      type: string
                  required:
                  - id
                  - kind
                  - severity
                  - sources
                  - state
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              lastActivity:
                description: LastActivity is when the last event arrived.
                format: date-time
                type: string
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
              phase:
                description: Phase is Running during a turn, Idle between turns, and
                  Ended after the agent has exited.
                enum:
                - Running
                - Idle
                - Ended
                type: string
              resume:
                description: Resume is the last value of spec.resume that was acted
                  on.
                type: string
              reviewNow:
                description: ReviewNow is the last value of spec.reviewNow that was
                  acted on.
                type: string
              spend:
                description: Spend is the usage and cost of the session's reviews.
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
              verdict:
                description: Verdict is the result of checking the last turn's claim
                  of success against the evidence.
                enum:
                - none
                - verified
                - unverified
                - contradicted
                - inconclusive
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.paused
          message: 'a required advisor cannot be paused: its Advisor sets required:
            true'
          reason: FieldValueForbidden
          rule: '!has(self.spec.paused) || !has(self.status) || !has(self.status.advisors)
            || self.status.advisors.all(a, !has(a.required) || !a.required || !(a.name
            in self.spec.paused) || (has(oldSelf.spec.paused) && a.name in oldSelf.spec.paused))'
    selectableFields:
    - jsonPath: .spec.host
    - jsonPath: .spec.owner
    served: true
    storage: true
    subresources:
      status: {}
