# A component for the kustomization that installs Argo CD: it adds Ward's health check to argocd-cm.
# A Council has no status, and so no check.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
- name: argocd-cm
  behavior: merge
  options: {disableNameSuffixHash: true}
  files:
  - resource.customizations.health.wardcouncil.io_Advisor=health.lua
  - resource.customizations.health.wardcouncil.io_MemoryEngine=health.lua
  - resource.customizations.health.wardcouncil.io_Model=health.lua
  - resource.customizations.health.wardcouncil.io_Policy=health.lua
  - resource.customizations.health.wardcouncil.io_Skill=health.lua
