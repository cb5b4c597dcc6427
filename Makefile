VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BIN ?= bin
PREFIX ?= $(HOME)/.local
# Where the pinned linters and the end-to-end tests' programs are installed.
WARD_TOOLS ?= $(CURDIR)/.tools
export WARD_TOOLS

# Builds, linters and end-to-end tests take the same settings, so that the libraries are compiled once for them all.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# The race detector needs a C compiler. CI must have one; elsewhere the tests run without.
RACE := $(if $(CI)$(shell command -v "$$(go env CC)"),CGO_ENABLED=1 go test -race,go test)

.PHONY: build
build: ## Build every command into bin/
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $(BIN)/ ./cmd/...

.PHONY: install
install: build ## Copy the commands to PREFIX/bin (default ~/.local)
	install -d "$(PREFIX)/bin"
	install $(BIN)/ward $(BIN)/ward-hook "$(PREFIX)/bin"

.PHONY: dist
dist: ## Build the archives, the chart and their checksums into dist/
	hack/dist.sh $(VERSION)

.PHONY: run
run: build ## Start Ward and run the demo session
	@bin/ward get councils >/dev/null 2>&1 || bin/ward restart
	@echo
	@bin/ward demo

.PHONY: test
test: ## Run the tests that need only Go and git
	$(RACE) -timeout 30m ./...

.PHONY: e2e
e2e: build ## Install the pinned tools and test against real agents
	hack/tools.sh
	go test -tags e2e -count=1 -timeout 45m ./test/e2e/...
	go test -tags e2e -count=1 -run WithRealRunners ./internal/check

.PHONY: bench
bench: ## Run the benchmarks; SHARED names the directory with their baselines and recordings

.PHONY: bench-checks
bench: bench-checks
bench-checks: build ## Measure what a Policy sends back; needs Python with pytest, Node.js, Rust, Java and Maven
	go run ./test/bench/checks -ward bin/ward

.PHONY: bench-cost
bench: bench-cost
bench-cost: build ## Measure the input cost of reviews, and their coverage of changed lines
	go run ./test/bench/cost -shared "$(SHARED)" -ward bin/ward

.PHONY: bench-daemon
bench: bench-daemon
bench-daemon: build ## Measure Ward's start, memory and latency, and every command and UI call
	go run ./test/bench/daemon -ward bin/ward

.PHONY: bench-grep
bench: bench-grep
bench-grep: ## Measure the advisor's grep against ripgrep
	hack/tools.sh ripgrep
	go run ./test/bench/grep -rg "$(WARD_TOOLS)/bin/rg"

.PHONY: bench-hook
bench: bench-hook
bench-hook: build ## Measure a call of ward-hook
	go run ./test/bench/hook -ward bin/ward

.PHONY: bench-mask
bench: bench-mask
bench-mask: build ## Measure masking against gitleaks, and hook calls with large results and writes
	hack/tools.sh gitleaks
	go run ./test/bench/mask -ward bin/ward -gitleaks "$(WARD_TOOLS)/bin/gitleaks"

.PHONY: bench-recall
bench: bench-recall
bench-recall: ## Measure recall from 10,000 lessons
	go run ./test/bench/recall

.PHONY: bench-rules
bench: bench-rules
bench-rules: build ## Measure the completion gate and the rules
	go run ./test/bench/rules -shared "$(SHARED)" -ward bin/ward

.PHONY: bench-snapshot
bench: bench-snapshot
bench-snapshot: build ## Measure the latency of a restore point
	go run ./test/bench/snapshot -shared "$(SHARED)" -ward bin/ward

.PHONY: bench-stops
bench: bench-stops
bench-stops: build ## Measure how often checks run, and what a stop with nothing to run costs
	go run ./test/bench/stops -shared "$(SHARED)" -ward bin/ward

.PHONY: bench-undo
bench: bench-undo
bench-undo: build ## Measure ward undo, ward points and ward diff
	go run ./test/bench/undo -ward bin/ward

.PHONY: bench-cluster
bench: bench-cluster
bench-cluster: build ## Measure two managers under up to 3,000 live sessions
	hack/tools.sh kube_apiserver helm
	go run ./test/bench/cluster --ward bin/ward --tools "$(WARD_TOOLS)"

.PHONY: lint
lint: ## Lint the Go code
	hack/golangci.sh run

.PHONY: lint-shim
lint-shim: ## Type-check and lint the shim
	hack/lint-shim.sh

.PHONY: generate
generate: ## Regenerate the deep-copy code, the CRDs, the RBAC, the chart's copies and the kinds' pages
	go tool controller-gen object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=config/crd
	go tool controller-gen rbac:roleName=ward-manager paths='./controllers/manager;./internal/daemon/cluster;./internal/daemon' output:rbac:dir=config/rbac
	rm -rf charts/ward/crds charts/ward/files && mkdir charts/ward/crds charts/ward/files
	cp config/crd/*_*.yaml charts/ward/crds
	cp config/rbac/role.yaml config/rbac/members.yaml config/rbac/link.yaml config/policy/ownership.yaml charts/ward/files
	go run ./hack/kinddocs

.PHONY: bundle
bundle: ## Rebuild the committed bundles of the shim and the UI
	hack/tools.sh shim_packages
	go run ./hack/bundle

.PHONY: verify
verify: ## Fail if a generated file is stale
	hack/verify.sh $(MAKE) generate bundle

.PHONY: help
help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
