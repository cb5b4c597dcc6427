# Prevents developers from changing each other's Sessions, Workspaces and OutcomeReports, which RBAC alone cannot.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ward-ownership
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [wardcouncil.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [outcomereports, sessions, sessions/status, workspaces, workspaces/status]
  variables:
  # The schema keeps spec.owner from changing.
  - name: owner
    expression: "(request.operation == 'CREATE' ? object : oldObject).spec.?owner.orValue('')"
  validations:
  # The last clause is for Kubernetes' own controllers, as they empty a namespace.
  - expression: >-
      variables.owner == request.userInfo.username ||
      authorizer.group('wardcouncil.io').resource(request.resource.resource).namespace(request.namespace).check('administer').allowed() ||
      (request.operation == 'DELETE' &&
      authorizer.group('wardcouncil.io').resource(request.resource.resource).namespace(request.namespace).check('deletecollection').allowed())
    reason: Forbidden
    messageExpression: >-
      'only its owner may write a ' + request.kind.kind + ': spec.owner is "' + variables.owner + '", and you are "' + request.userInfo.username + '"'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ward-ownership
spec:
  policyName: ward-ownership
  validationActions: [Deny]
---
# A lesson's text reaches other people's advisors and files, so developers decide on lessons and admins write them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ward-lessons
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [wardcouncil.io]
      apiVersions: ["*"]
      operations: [UPDATE]
      resources: [lessons]
  variables:
  - {name: after, expression: dyn(object.spec)}
  - {name: before, expression: dyn(oldObject.spec)}
  - {name: afterMeta, expression: dyn(object.metadata)}
  - {name: beforeMeta, expression: dyn(oldObject.metadata)}
  validations:
  - expression: >-
      (size(variables.after) == size(variables.before) &&
      variables.after.all(field, field == 'decision' || (field in variables.before && variables.after[field] == variables.before[field]))) ||
      authorizer.group('wardcouncil.io').resource('lessons').namespace(request.namespace).check('create').allowed()
    reason: Forbidden
    message: only someone who may create Lessons may change more than spec.decision
  # An owner that does not exist would have Kubernetes delete the Lesson, and a finalizer would block its deletion.
  - expression: >-
      ['ownerReferences', 'finalizers', 'labels', 'annotations'].all(field, variables.afterMeta[?field] == variables.beforeMeta[?field]) ||
      authorizer.group('wardcouncil.io').resource('lessons').namespace(request.namespace).check('delete').allowed()
    reason: Forbidden
    message: only someone who may delete Lessons may change their metadata
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ward-lessons
spec:
  policyName: ward-lessons
  validationActions: [Deny]
