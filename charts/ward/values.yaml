# The image that you have built from Ward's Dockerfile.
image:
  repository: ward
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2

# The one namespace to serve, which is then the only one that the manager has rights in. Empty serves all.
watchNamespace: ""

link:
  # Where hosts reach the manager, as in https://ward.example.com. It defaults to the Ingress.
  # With neither, hosts use the API server's port-forward.
  url: ""

service:
  type: ClusterIP
  annotations: {}

ingress:
  enabled: false
  host: ""
  className: ""
  # The Secret with the host name's certificate. Empty leaves that to the Ingress controller.
  tlsSecretName: ""
  annotations: {}

# Teams, by their namespace, which must exist. Members are RBAC subjects, and each roster entry is a spec.
teams: {}
#  payments:
#    admins: [{kind: Group, name: platform}]
#    developers: [{kind: Group, name: payments}]
#    viewers: []
#    council: {defaultModel: main}
#    models:
#      main:
#        provider: openai
#        baseURL: https://api.deepseek.com/v1
#        model: deepseek-flash
#        reasoningEffort: low
#        apiKey: {secretRef: {name: deepseek}}
#    advisors:
#      security: {preset: security-auditor}
#    memoryEngines: {}
#    policies: {}
#    skills: {}

# Specs in the release's namespace. Each serves the teams that its namespaceSelector matches.
shared: {}
#  models:
#    main:
#      provider: openai
#      baseURL: https://api.deepseek.com/v1
#      model: deepseek-flash
#      apiKey: {secretRef: {name: deepseek}}
#      teamBudget: {dailyTokens: 200000000}
#  advisors:
#    security: {preset: security-auditor, model: main, required: true, namespaceSelector: {}}
#  policies: {}
#  skills: {}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}

# More variables for the manager, such as HTTPS_PROXY. No Model or MemoryEngine can read them.
env: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}

podDisruptionBudget:
  enabled: true

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# The alerts of monitoring/alerts.yaml. Needs the Prometheus Operator.
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap with monitoring/dashboard.json. Grafana's sidecar finds it by these labels.
grafanaDashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

networkPolicy:
  enabled: false
  # The peers that may reach the link, and the metrics. An empty list admits all to the link, and none to the metrics.
  linkFrom: []
  metricsFrom: []
  # Egress rules, which must admit DNS, the API server, models and memory engines. An empty list leaves egress open.
  egress: []
