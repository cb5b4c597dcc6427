apiVersion: wardcouncil.io/v1alpha1
kind: Council
metadata:
  name: default
spec:
  defaultModel: main
  budget:
    dailyTokens: 200000000
---
apiVersion: wardcouncil.io/v1alpha1
kind: Model
metadata:
  name: main
spec:
  provider: openai
  baseURL: https://api.deepseek.com/v1
  model: deepseek-flash
  reasoningEffort: low
  apiKey:
    secretRef: {name: deepseek}
---
apiVersion: wardcouncil.io/v1alpha1
kind: Advisor
metadata:
  name: security
spec:
  preset: security-auditor
  additionalInstructions: We handle card data.
---
apiVersion: wardcouncil.io/v1alpha1
kind: Advisor
metadata:
  name: database
spec:
  instructions: Review schema changes and queries.
  skills: [safe-migrations, n-plus-one-query-audit]
---
apiVersion: wardcouncil.io/v1alpha1
kind: Skill
metadata:
  name: safe-migrations
spec:
  description: Schema changes that must not lock a table or lose data.
  triggers: [migration, alter table]
  body: |
    A migration runs while the previous release still serves traffic.
    Flag a dropped or renamed column that the previous release reads, and an index built without CONCURRENTLY.
