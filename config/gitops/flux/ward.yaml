# Installs the chart, then the roster, from your own copy of this repository.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: ward
  namespace: flux-system
spec:
  interval: 5m
  url: https://git.example.com/ward.git
  ref:
    branch: main
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: ward
  namespace: flux-system
spec:
  interval: 30m
  releaseName: ward
  targetNamespace: ward-system
  chart:
    spec:
      chart: charts/ward
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: ward}
  install:
    createNamespace: true
    crds: CreateReplace
  upgrade:
    crds: CreateReplace
  values:
    image:
      repository: ward # the image that you have built
    ingress:
      enabled: true
      host: ward.example.com
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: ward-roster
  namespace: flux-system
spec:
  interval: 10m
  retryInterval: 30s # the first attempt may precede the chart's CRDs
  sourceRef: {kind: GitRepository, name: ward}
  path: config/gitops/roster
  prune: true
  wait: true # a stalled Advisor or Model fails the Kustomization
  timeout: 2m
