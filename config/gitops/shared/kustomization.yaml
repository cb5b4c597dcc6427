# What the platform team shares with every Namespace that has the label wardcouncil.io/team. The Secret is kept out of git.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ward-system
resources:
- shared.yaml
