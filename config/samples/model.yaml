# Any endpoint that speaks OpenAI's chat completions. The key is read from the environment of `ward up`.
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
    env: DEEPSEEK_API_KEY
---
# The watched DSH session's own model, which needs no second key.
apiVersion: wardcouncil.io/v1alpha1
kind: Model
metadata:
  name: same-as-agent
spec:
  provider: agent
