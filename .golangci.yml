version: "2"

run:
  build-tags: [e2e]
  allow-serial-runners: true

linters:
  default: standard
  enable: [depguard, errorlint, gosec, misspell, nilerr, revive, unconvert]
  settings:
    depguard:
      # The layers are those of docs/architecture.md. A new package under internal is a part.
      rules:
        product:
          files: ["**/internal/**", "**/controllers/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: wardcouncil.io/ward/internal/cli, desc: only cmd/ward imports the commands}
        no-test-code:
          files: ["**/internal/**", "**/controllers/**", "!$test"]
          deny:
            - {pkg: wardcouncil.io/ward/test, desc: the product imports no test code}
        below-daemon:
          files: ["**/internal/**", "**/controllers/**", "!**/internal/{cli,daemon}/**", "!$test"]
          deny:
            - {pkg: wardcouncil.io/ward/internal/daemon, desc: only the commands import the daemon}
        below-controllers:
          files: ["**/internal/**", "!**/internal/{cli,daemon}/**", "!$test"]
          deny:
            - {pkg: wardcouncil.io/ward/controllers, desc: only the daemon imports the reconcilers}
        below-services:
          files: ["**/internal/**", "**/controllers/**", "!**/internal/{cli,daemon,hook/server,ui}/**", "!$test"]
          deny:
            - {pkg: wardcouncil.io/ward/internal/hook/server, desc: only the daemon imports the host's services}
            - {pkg: wardcouncil.io/ward/internal/ui, desc: only the daemon imports the host's services}
        below-host:
          files: ["**/internal/**", "**/controllers/*.go", "**/controllers/manager/**", "!**/internal/{cli,daemon,hook/server,host,ui}/**", "!$test"]
          deny:
            - {pkg: wardcouncil.io/ward/internal/host$, desc: parts and the manager reach a host through internal/link or internal/hostapi}
            - {pkg: wardcouncil.io/ward/internal/host/, desc: parts and the manager reach a host through internal/link or internal/hostapi}
        host-side:
          files: ["**/internal/host/**", "**/controllers/host/**", "**/controllers/*.go", "!$test"]
          deny:
            - {pkg: wardcouncil.io/ward/internal/review, desc: reviews run on the manager's side}
            - {pkg: wardcouncil.io/ward/controllers/manager, desc: the host's side does not import the manager's}
        pure:
          files: ["**/internal/{advice,diff,evidence,message,redact,textutil,transcript}/**", "!$test"]
          list-mode: lax
          allow:
            - wardcouncil.io/ward/internal/advice
            - wardcouncil.io/ward/internal/diff
            - wardcouncil.io/ward/internal/evidence
            - wardcouncil.io/ward/internal/message
            - wardcouncil.io/ward/internal/model/chat
            - wardcouncil.io/ward/internal/redact
            - wardcouncil.io/ward/internal/textutil
            - wardcouncil.io/ward/internal/transcript
          deny:
            - {pkg: wardcouncil.io/ward, desc: pure packages import only one another}
            - {pkg: k8s.io, desc: pure packages know nothing of Kubernetes}
            - {pkg: sigs.k8s.io, desc: pure packages know nothing of Kubernetes}
            - {pkg: net/http, desc: pure packages use no network}
        api:
          files: ["**/api/v1alpha1/**"]
          deny:
            - {pkg: wardcouncil.io/ward, desc: the kinds import nothing of ours}
        hook:
          files: ["**/cmd/ward-hook/**", "**/internal/{hook/client,home,transcript/excerpt}/**", "!**/internal/home/consent/**", "!$test"]
          deny:
            - {pkg: k8s.io, desc: "it starts for every hook call, and Kubernetes is slow to load"}
            - {pkg: sigs.k8s.io, desc: "it starts for every hook call, and Kubernetes is slow to load"}
            - {pkg: net/http, desc: "it starts for every hook call, and net/http is slow to load"}
    gosec:
      # Ward opens the files, and runs the programs, that its user names.
      excludes: [G204, G304, G702, G703]
    staticcheck:
      # ST1005 would have errors spell Ward in lower case.
      checks: [all, -ST1005, -QF1008]
  exclusions:
    rules:
      - {path: _test\.go, linters: [gosec]}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [wardcouncil.io/ward]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
