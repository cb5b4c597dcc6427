---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: lessons.wardcouncil.io
spec:
  group: wardcouncil.io
  names:
    categories:
    - ward
    kind: Lesson
    listKind: LessonList
    plural: lessons
    singular: lesson
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.decision
      name: Decision
      type: string
    - jsonPath: .spec.advisor
      name: Advisor
      type: string
    - jsonPath: .spec.text
      name: Text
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
        description: Lesson is something worth recalling in later sessions. An advisor
          proposes it, or a person writes it.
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
            description: LessonSpec is a lesson, where it applies, and what people
              decided.
            properties:
              advisor:
                description: Advisor names who proposed it.
                maxLength: 253
                type: string
              decision:
                default: approved
                description: Decision is approved to store it, and discarded or forgotten
                  to remove it. Proposals start as pending.
                enum:
                - pending
                - approved
                - discarded
                - forgotten
                type: string
              engines:
                description: Engines names the MemoryEngines to store it in. The default
                  is markdown.
                items:
                  maxLength: 253
                  type: string
                maxItems: 10
                type: array
                x-kubernetes-list-type: set
              scope:
                description: Scope says where it is recalled.
                properties:
                  remote:
                    description: Remote is the origin in the form github.com/acme/shop.
                      It is the scope in MCP and Qdrant engines.
                    maxLength: 1024
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must have the form github.com/acme/shop
                      rule: '!self.contains(''://'') && !self.contains(''@'') && !self.endsWith(''.git'')'
                  workspace:
                    description: Workspace names the one Workspace whose host stores
                      the lesson. Without it, each clone of Remote gets a copy.
                    maxLength: 253
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: scope cannot change
                  rule: self == oldSelf
                - message: set workspace or remote
                  rule: has(self.workspace) || has(self.remote)
              tags:
                description: Tags are additional search terms.
                items:
                  maxLength: 64
                  type: string
                maxItems: 8
                type: array
              text:
                description: Text is the lesson.
                maxLength: 2000
                type: string
                x-kubernetes-validations:
                - message: must not be empty
                  rule: self.trim() != ''
            required:
            - scope
            - text
            type: object
            x-kubernetes-validations:
            - message: 'text can change only while the lesson is pending: forget this
                one and write another'
              rule: oldSelf.decision == 'pending' || self.text == oldSelf.text
            - message: a decided lesson cannot be pending again
              rule: oldSelf.decision == 'pending' || self.decision != 'pending'
          status:
            default:
              observedGeneration: -1
            description: LessonStatus lists the stored copies of a lesson.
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
              engines:
                description: Engines has an entry for each copy. A host writes those
                  of its workspaces, and the manager the rest.
                items:
                  description: LessonCopy is the state of a lesson in one engine.
                  properties:
                    message:
                      description: Message says why it failed or was skipped.
                      type: string
                    name:
                      description: Name is the name of the MemoryEngine.
                      type: string
                    remote:
                      description: Remote is the git remote that the copy is stored
                        under, so that it can be found after the workspace's remote
                        changes.
                      type: string
                    state:
                      description: State is Stored, Forgotten, Failed (and retried),
                        Skipped, or Removed from the engine by someone else.
                      enum:
                      - Stored
                      - Forgotten
                      - Failed
                      - Skipped
                      - Removed
                      type: string
                    workspace:
                      default: ""
                      description: Workspace is set for an engine that runs on a host.
                      type: string
                  required:
                  - name
                  - state
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - name
                - workspace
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
