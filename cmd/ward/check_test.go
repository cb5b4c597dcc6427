package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckFromConsentToComparison(t *testing.T) {
	f, dir := newFixture(t), t.TempDir()
	f.env = []string{"PATH=" + os.Getenv("PATH")}
	runShell := func(script string) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	writePolicy := func(spec string) {
		require.NoError(t, os.WriteFile(dir+"/.ward/policy.yaml", []byte(buildManifest("Policy", "shop", spec)), 0o600))
	}
	runShell(`git init -q -b main; mkdir .ward tests migrations; echo 1 > total; echo 1 > migrations/1.sql
		echo 'touch ran; grep -q 1 total || { echo "not ok 1 - <b>total"; exit 1; }' > tests/run.sh; echo ran > .gitignore`)
	assert.Contains(t, f.runWard(2, "check -C "+dir), "no Policy declares a check")

	const checks = "checks: [{name: test, run: sh tests/run.sh}]"
	writePolicy("{protectedPaths: [migrations/], " + checks + "}")
	runShell("git add .; git -c user.name=a -c user.email=a@example.com commit -qm base")
	assert.Contains(t, f.runWard(2, "check -C "+dir), "ward allow project")
	assert.NoFileExists(t, dir+"/ran")

	f.runWard(0, "allow project --yes -C "+dir)
	assert.Contains(t, f.runWard(0, "check -C "+dir+"/tests"), "passed  test")
	assert.Contains(t, f.runWard(2, "check --base missing -C "+dir), `merge base of "missing"`)

	runShell("echo 2 > total")
	assert.Contains(t, f.runWard(1, "check --base main -o markdown -C "+dir), "Newly failing:\n\n- `<b>total`\n")

	runShell("echo true > tests/run.sh; echo 2 > migrations/1.sql")
	writePolicy("{" + checks + "}")
	f.runWard(0, "allow project --yes -C "+dir)
	report := strings.Join(strings.Fields(f.runWard(1, "check --base main -o json -C "+dir)), "")
	assert.Contains(t, report, `"weakenedTests":["<b>total"]`)
	assert.Contains(t, report, `"protectedPaths":["migrations/1.sql"],"policyFiles":[".ward/policy.yaml"]`)

	writePolicy("{checks: [{name: slow, run: sleep 600, timeout: 1ms}]}")
	f.runWard(0, "allow project --yes -C "+dir)
	assert.Contains(t, f.runWard(2, "check -C "+dir), "timed out after 1ms")
}
