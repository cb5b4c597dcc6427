- id: tool-web
  disabled: !!js process.env.OFFLINE
- id: dsh-advisor
  config:
    evaluateOn: []
    provider: deepseek-official
    model: deepseek-chat
    promptTemplate: |
      Grade turn {turn}.
      {transcript}
