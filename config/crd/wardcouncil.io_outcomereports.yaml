---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: outcomereports.wardcouncil.io
spec:
  group: wardcouncil.io
  names:
    kind: OutcomeReport
    listKind: OutcomeReportList
    plural: outcomereports
    singular: outcomereport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.day
      name: Day
      type: string
    - jsonPath: .spec.owner
      name: Owner
      type: string
    - jsonPath: .spec.host
      name: Host
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OutcomeReport holds the outcomes of one host's shared sessions
          on one day, without text. The host writes it, and it outlives the Sessions.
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
            description: OutcomeReportSpec is the content of an OutcomeReport.
            properties:
              audit:
                description: Audit holds the day's first 1,000 audit records, in the
                  order of their arrival.
                items:
                  description: AuditRecord is one intervention of Ward, or one decision
                    of a user.
                  properties:
                    action:
                      description: Action is blocker, send-back, refusal, decline,
                        override or revocation.
                      pattern: ^[a-z][a-z-]{0,31}$
                      type: string
                    finding:
                      description: Finding is the finding's id in that session.
                      maxLength: 32
                      type: string
                    id:
                      description: ID is unique among the records of a host.
                      maxLength: 32
                      type: string
                    kind:
                      description: Kind is advice, or the rule that raised the finding.
                      maxLength: 64
                      type: string
                    outcome:
                      description: Outcome is the action's result, such as denied,
                        asked or disabled.
                      pattern: ^[a-z][a-z-]{0,31}$
                      type: string
                    repository:
                      description: Repository is the git remote, or else the name
                        of the directory.
                      maxLength: 256
                      type: string
                    session:
                      description: Session names the Session, which may no longer
                        exist.
                      maxLength: 253
                      type: string
                    severity:
                      description: Severity is the finding's severity.
                      enum:
                      - nit
                      - concern
                      - blocker
                      type: string
                    sources:
                      description: Sources are the advisors, or rules.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 50
                      type: array
                      x-kubernetes-list-type: atomic
                    time:
                      description: Time is when the finding was first raised, or the
                        action happened.
                      format: date-time
                      type: string
                  required:
                  - action
                  - id
                  - outcome
                  - time
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              day:
                description: Day is the date in UTC, as in 2027-01-09.
                format: date
                maxLength: 10
                type: string
                x-kubernetes-validations:
                - message: day cannot change
                  rule: self == oldSelf
              findings:
                description: Findings are the last 500 that were raised on the day,
                  in their latest state.
                items:
                  description: FindingOutcome is a finding without its text.
                  properties:
                    finding:
                      description: Finding is the finding's id in that session.
                      maxLength: 32
                      type: string
                    kind:
                      description: Kind is advice, or the rule that raised the finding.
                      maxLength: 64
                      type: string
                    rating:
                      description: Rating is useful or not-useful, if the user has
                        rated it.
                      maxLength: 32
                      type: string
                    repository:
                      description: Repository is the git remote, or else the name
                        of the directory.
                      maxLength: 256
                      type: string
                    session:
                      description: Session names the Session, which may no longer
                        exist.
                      maxLength: 253
                      type: string
                    severity:
                      description: Severity is the finding's severity.
                      enum:
                      - nit
                      - concern
                      - blocker
                      type: string
                    sources:
                      description: Sources are the advisors, or rules.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 50
                      type: array
                      x-kubernetes-list-type: atomic
                    state:
                      description: State is open, delivered, fixed, closed, declined,
                        withdrawn or shadow.
                      maxLength: 32
                      type: string
                    time:
                      description: Time is when the finding was first raised, or the
                        action happened.
                      format: date-time
                      type: string
                  required:
                  - state
                  - time
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              host:
                description: Host is the machine that the sessions ran on.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: host cannot change
                  rule: self == oldSelf
              owner:
                description: Owner is the host's user. Admission verifies it, and
                  prevents other developers from changing the object.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: owner cannot change
                  rule: self == oldSelf
              rows:
                description: Rows hold the day's counts. They also count the findings
                  and audit records that exceed the limits of the lists.
                items:
                  description: OutcomeRow holds the counts of one advisor or one rule
                    in a repository. With neither, it holds the repository's totals.
                  properties:
                    advisor:
                      description: Advisor is the name of the Advisor.
                      maxLength: 253
                      type: string
                    counts:
                      additionalProperties:
                        format: int64
                        type: integer
                      description: Counts maps the name of a counter, such as raised,
                        state.fixed or sendBacks, to its value. Zeros are omitted.
                      maxProperties: 64
                      type: object
                    repository:
                      description: Repository is the git remote, or else the name
                        of the directory.
                      maxLength: 256
                      type: string
                    rule:
                      description: Rule is the name of the rule.
                      maxLength: 64
                      type: string
                    spend:
                      description: Spend is the usage and cost of reviews.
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
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
            required:
            - day
            - host
            - owner
            type: object
            x-kubernetes-validations:
            - message: audit records cannot be removed
              rule: '!has(oldSelf.audit) || has(self.audit) && size(self.audit) >=
                size(oldSelf.audit)'
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
