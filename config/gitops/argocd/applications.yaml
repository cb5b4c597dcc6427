# Installs the chart and the roster from your own copy of this repository.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ward
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/ward.git
    targetRevision: main
    path: charts/ward
    helm:
      valuesObject:
        image:
          repository: ward # the image that you have built
        ingress:
          enabled: true
          host: ward.example.com
  destination: {server: "https://kubernetes.default.svc", namespace: ward-system}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ward-roster
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/ward.git
    targetRevision: main
    path: config/gitops/roster
  destination: {server: "https://kubernetes.default.svc", namespace: payments}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [ServerSideApply=true]
    retry: # the first attempt may precede the chart's CRDs
      limit: 10
