apiVersion: wardcouncil.io/v1alpha1
kind: Model
metadata:
  name: compliance
spec:
  provider: openai
  baseURL: https://api.deepseek.com/v1
  model: deepseek-flash
  apiKey:
    secretRef: {name: deepseek}
  teamBudget:
    dailyTokens: 200000000
---
apiVersion: wardcouncil.io/v1alpha1
kind: Advisor
metadata:
  name: privacy
spec:
  preset: gdpr-privacy-officer
  additionalInstructions: Customer data must stay in the EU.
  model: compliance
  required: true
  namespaceSelector:
    matchExpressions:
    - {key: wardcouncil.io/team, operator: Exists}
