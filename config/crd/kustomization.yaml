apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- wardcouncil.io_advisors.yaml
- wardcouncil.io_councils.yaml
- wardcouncil.io_lessons.yaml
- wardcouncil.io_memoryengines.yaml
- wardcouncil.io_models.yaml
- wardcouncil.io_outcomereports.yaml
- wardcouncil.io_policies.yaml
- wardcouncil.io_sessions.yaml
- wardcouncil.io_sharedresources.yaml
- wardcouncil.io_skills.yaml
- wardcouncil.io_workspaces.yaml
