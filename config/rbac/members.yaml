# The roles for a team's members. Bind each with a RoleBinding in the team's namespace.
# None is aggregated into Kubernetes' own view, edit or admin: a roster decides where transcripts go.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ward-viewer
rules:
- apiGroups: [wardcouncil.io]
  resources: [sharedresources]
  verbs: [get, list, watch]
- apiGroups: [wardcouncil.io]
  resources: [advisors, councils, lessons, memoryengines, models, outcomereports, policies, sessions, skills, workspaces]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ward-developer
rules:
- apiGroups: [wardcouncil.io]
  resources: [sharedresources]
  verbs: [get, list, watch]
- apiGroups: [wardcouncil.io]
  resources: [advisors, councils, lessons, memoryengines, models, outcomereports, policies, sessions, skills, workspaces]
  verbs: [get, list, watch]
# The admission policy narrows these three rules to the developer's own objects.
- apiGroups: [wardcouncil.io]
  resources: [outcomereports]
  verbs: [create, update]
- apiGroups: [wardcouncil.io]
  resources: [sessions, workspaces]
  verbs: [create, update, patch, delete]
- apiGroups: [wardcouncil.io]
  resources: [sessions/status, workspaces/status]
  verbs: [patch]
# The admission policy narrows this to spec.decision. A host reports in the status where it has stored a lesson.
- apiGroups: [wardcouncil.io]
  resources: [lessons, lessons/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ward-admin
rules:
- apiGroups: [wardcouncil.io]
  resources: [sharedresources]
  verbs: [get, list, watch]
- apiGroups: [wardcouncil.io]
  resources: [advisors, councils, lessons, memoryengines, models, outcomereports, policies, sessions, skills, workspaces]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
# The admission policy lets whoever may administer change anyone's objects.
- apiGroups: [wardcouncil.io]
  resources: [outcomereports, sessions, workspaces]
  verbs: [administer]
- apiGroups: [wardcouncil.io]
  resources: [lessons/status, sessions/status, workspaces/status]
  verbs: [patch]
