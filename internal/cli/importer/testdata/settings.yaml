# Another plugin's section, which is none of Ward's business.
llm-deepseek:
  apiKey: first-made-up-secret
dsh-omp-advisor:
  enabled: true
  reviewTrigger: step
  interruptSeverities: []
  adviceCoalesceMs: 1500
  autoRetry: false
  autoRetryDelayMs: 20
  autoRetryMax: 0
  interveneOnBlocker: true
  toolGate: {enabled: true, mode: ask, note: Ask the lead., tools: [bash], severities: [concern, blocker], maxDenials: 0}
  restorePoints: false
  restorePointKeep: 40
  restorePointOnMutation: false
  completionGate: false
  minDeltaChars: 300
  futureKey: 1
  memory:
    enabled: true
    writeGate: readonly
    recallMaxPerEngine: 5
    recallBudgetChars: 2000
    presetVersion: 2
    engines:
      - {id: builtin-md, kind: builtin-md, builtin: true, enabled: true}
      - {id: openviking, kind: mcp, builtin: true, enabled: false, transport: stdio, command: node, resolveScript: x}
      - {id: mem0, kind: mcp, transport: http, url: "https://mem0.example.com/mcp?key=second-made-up-secret", enabled: true}
      - id: My Notes
        label: Notes
        kind: mcp
        transport: stdio
        command: notes-server
        args: [--port, 80, --api-key, third-made-up-secret, --token=fourth-made-up-secret]
        cwd: /srv/notes
        env: {NOTES_LOGIN: fifth-made-up-secret, NOTES_DIR: /srv/data}
        tools: {recall: find, store: add, forget: remove, health: ping}
        readOnly: true
      - {id: inner, kind: service}
  advisors:
    - &first
      name: The Red Teamer
      provider: deepseek-official
      model: deepseek-v4-pro
      reasoningEffort: high
      instructions: |
        We handle card data.
        Be brief.
      preset: red-teamer
      maxTurns: 6
      skillMode: lazy
      enabled: true
      skills: [n-plus-one-query-audit, only-in-the-plugin]
      workspaces: [=/src/shop, novels]
      disabledWorkspaces: [=/src/shop/vendor]
      memoryEngines: [builtin-md, My Notes, hindsight, inner]
    - <<: *first
      name: 审稿人
      enabled: false
    - {name: The Red Teamer, provider: deepseek-official, model: deepseek-v4-pro}
    - {name: unfinished}
