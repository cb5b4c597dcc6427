package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/paths"
)

func (f fixture) writeProjectFile(name, content string) {
	f.t.Helper()
	require.NoError(f.t, os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o700))
	require.NoError(f.t, os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600))
}

func TestAllowProjectShowsWhatItAllows(t *testing.T) {
	f := newFixture(t)
	f.dir = paths.ResolveSymlinks(t.TempDir())
	assert.Contains(t, f.runWard(1, "allow project"), "has no .ward/*.yaml")
	f.writeProjectFile(".ward/policy.yaml", buildManifest("Policy", "shop", "{checks: [{name: test}]}"))
	assert.Contains(t, f.runWard(1, "allow project --yes"), ".ward/policy.yaml:4: Policy shop: spec.checks[0].run: Required")
	assert.Regexp(t, `fault +project +.ward/policy.yaml:4`, f.runWard(1, "doctor"))

	f.writeProjectFile(".ward/policy.yaml", buildManifest("Policy", "shop", `{checks: [{name: test, run: "make\e[2K test"}]}`))
	assert.Regexp(t, `(?s)\| kind: Policy.*test: make\\x1b\[2K test.*not allowed`, f.runWard(1, "allow project", "n\n"))
	assert.Regexp(t, `note +project +.*not allowed yet`, f.runWard(1, "doctor"))
	assert.Contains(t, f.runWard(0, "allow project", "y\n"), "Allowed for "+f.dir)
	assert.Contains(t, f.runWard(0, "allow project"), "already allowed")

	f.writeProjectFile(".ward/policy.yaml", buildManifest("Policy", "shop", "{checks: [{name: test, run: make, sandbox: {network: true, readablePaths: [~/.aws]}}]}"))
	assert.Regexp(t, `(?s)\n- \| spec: .*\n\+ \| spec: .*any network address.*also read ~/.aws`, f.runWard(0, "allow project --yes"))

	f.runWard(0, "allow folder .")
	assert.Regexp(t, `project +`+f.dir+`/.ward +.ward/policy.yaml`, f.runWard(0, "allow"))
	f.runWard(0, "allow revoke .ward")
	assert.NotContains(t, f.runWard(0, "allow"), "policy.yaml")
	assert.Contains(t, f.runWard(0, "allow"), "sharing with a cluster")
}

func TestInitWritesChecksOnceAndGivesNoConsent(t *testing.T) {
	f, _ := newInitFixture(t)
	f.writeProjectFile("go.mod", "module shop\n")
	assert.Contains(t, f.runWard(2, "init"), "`go test ./...`")
	assert.NoDirExists(t, filepath.Join(f.dir, ".ward"))

	assert.Contains(t, f.runWard(0, "init --yes"), "run `ward allow project`")
	assert.Equal(t, "Nothing is allowed.\n", f.runWard(0, "allow"))
	assert.NotContains(t, f.runWard(0, "init --yes"), "  - ")
	assert.Contains(t, f.runWard(0, "allow project --yes"), "test: go test ./...")

	f.runWard(0, "apply -f -", buildManifest("Policy", "team", "{checks: [{name: lint, run: make lint}]}"))
	assert.Contains(t, f.runWard(1, "doctor"), "run `ward allow policy team`")
	assert.Contains(t, f.runWard(0, "allow policy team --yes"), "lint: make lint")
	assert.NotContains(t, f.runWard(1, "doctor"), "check lint is not allowed")
	f.runWard(0, "allow revoke policy/team")
	assert.Contains(t, f.runWard(1, "doctor"), "check lint is not allowed")
	assert.Contains(t, f.runWard(0, "get policies"), "team")
	assert.Equal(t, "policy/team deleted\n", f.runWard(0, "delete policy team"))
}
