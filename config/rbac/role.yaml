---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ward-manager
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - wardcouncil.io
  resources:
  - advisors
  - councils
  - memoryengines
  - models
  - policies
  - skills
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - wardcouncil.io
  resources:
  - advisors/status
  - lessons/status
  - memoryengines/status
  - models/status
  - policies/status
  - sessions/status
  - sharedresources/status
  - skills/status
  - workspaces/status
  verbs:
  - patch
- apiGroups:
  - wardcouncil.io
  resources:
  - lessons
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - wardcouncil.io
  resources:
  - outcomereports
  - sessions
  verbs:
  - administer
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - wardcouncil.io
  resources:
  - sharedresources
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - wardcouncil.io
  resources:
  - workspaces
  verbs:
  - administer
  - delete
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ward-manager
  namespace: ward-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - ward-link
  resources:
  - configmaps
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - ward-manager
  resources:
  - leases
  verbs:
  - get
  - update
