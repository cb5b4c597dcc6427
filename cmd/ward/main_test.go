package main

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
)

// runAsCommandVariable makes the test binary act as ward, so that the tests drive real processes.
const runAsCommandVariable = "WARD_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(runAsCommandVariable) != "" {
		main()
	}
	os.Exit(m.Run())
}

// fixture runs commands with its own home directory.
type fixture struct {
	t    *testing.T
	home home.Dir
	env  []string
	// dir is the working directory. It defaults to that of the test.
	dir string
}

func newFixture(t *testing.T) fixture {
	f := fixture{t: t, home: home.Dir(t.TempDir())}
	t.Cleanup(func() { f.runWard(0, "down") })
	return f
}

func (f fixture) runWard(expectedCode int, line string, stdin ...string) string {
	f.t.Helper()
	cmd := exec.Command(os.Args[0], strings.Fields(line)...)
	cmd.Env = []string{runAsCommandVariable + "=1", "WARD_HOME=" + string(f.home), "HOME=" + string(f.home), "GORACE=atexit_sleep_ms=0"}
	cmd.Env, cmd.Dir = append(cmd.Env, f.env...), f.dir
	cmd.Stdin = strings.NewReader(strings.Join(stdin, "---\n"))
	output, _ := cmd.CombinedOutput()
	require.Equal(f.t, expectedCode, cmd.ProcessState.ExitCode(), "ward %s: %s", line, output)
	return string(output)
}

func buildManifest(kind, name, spec string) string {
	return "apiVersion: wardcouncil.io/v1alpha1\nkind: " + kind + "\nmetadata: {name: " + name + "}\nspec: " + spec + "\n"
}

func TestResourcesFromApplyToDelete(t *testing.T) {
	f := newFixture(t)
	f.runWard(0, "up -d")
	assert.Equal(t, "No advisors in namespace default.\n", f.runWard(0, "get advisors"))

	advisor, workspace := buildManifest("Advisor", "security", "{maxTurns: 7}"), buildManifest("Workspace", "shop", "{host: other, path: /shop}")
	assert.Equal(t, "advisor/security created\nworkspace/shop created\n", f.runWard(0, "apply -f -", advisor, workspace))
	assert.Equal(t, "advisor/security unchanged\n", f.runWard(0, "apply -f -", advisor))
	assert.Equal(t, "advisor/security configured\n", f.runWard(0, "apply -f -", buildManifest("Advisor", "security", "{mode: shadow}")))
	assert.Contains(t, f.runWard(0, "get advisor/security -o yaml"), "maxTurns: 4", "a field that was removed from the manifest has its default again")
	assert.Regexp(t, `(?s)advisor/security .* shadow .*workspace/shop +/shop`, f.runWard(0, "get"))
	assert.Contains(t, f.runWard(0, "get all"), "workspace/shop")
	assert.NotContains(t, f.runWard(0, "get Advisor security"), "COST")
	assert.Contains(t, f.runWard(0, "get advisors -o wide"), "COST")
	assert.Equal(t, "advisor/security unchanged\n", f.runWard(0, "apply -f -", f.runWard(0, "get advisors -o json")))

	// One invalid object prevents all writes, even if only the server can detect it.
	good := buildManifest("Advisor", "good", "{}")
	assert.Contains(t, f.runWard(1, "apply -f -", good, buildManifest("Advisor", "bad", "{maxTurns: 0}")), "stdin:9: Advisor bad: spec.maxTurns")
	assert.Contains(t, f.runWard(1, "apply -f -", good, buildManifest("Workspace", "shop", "{host: other, path: /moved}")), "path cannot change")
	assert.Contains(t, f.runWard(1, "get advisor good"), "not found")

	assert.Equal(t, "workspace/shop deleted\n", f.runWard(0, "delete -f -", workspace))
	assert.Regexp(t, `(?s)advisor/security deleted.*"gone" not found`, f.runWard(1, "delete advisor gone security"))
}

func TestUpSurvivesAKillAndDownStopsIt(t *testing.T) {
	f := newFixture(t)
	f.runWard(0, "up -d")
	assert.Contains(t, f.runWard(1, "up -d"), "already running")
	assert.Contains(t, f.runWard(1, "up"), "already running")
	f.runWard(0, "apply -f ../../config/samples/advisor.yaml")

	pid, err := lock.FindDaemonPID(f.home)
	require.NoError(t, err)
	require.Positive(t, pid)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	require.Eventually(t, func() bool {
		pid, err := lock.FindDaemonPID(f.home)
		return pid == 0 && err == nil
	}, time.Minute, 20*time.Millisecond)

	f.runWard(0, "up -d")
	assert.Contains(t, f.runWard(0, "get advisors"), "security")
	assert.Equal(t, "Ward has stopped.\n", f.runWard(0, "down"))
	assert.Equal(t, "ward: Ward is not running: start it with `ward up -d`\n", f.runWard(1, "get"))
}

func TestDownIgnoresAStaleProcessID(t *testing.T) {
	f := newFixture(t)
	// A signal would end this test.
	require.NoError(t, os.WriteFile(f.home.Path("ward.pid"), []byte(strconv.Itoa(os.Getpid())), 0o600))
	assert.Equal(t, "Ward is not running.\n", f.runWard(0, "down"))
}

func TestUpDetachedReportsAStartupError(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, os.WriteFile(f.home.Path("etcd"), nil, 0o600))
	assert.Regexp(t, `^ward: start the store in .*not a directory`, f.runWard(1, "up -d"))
}

func TestCommandsThatNeedNoRunningWard(t *testing.T) {
	f := newFixture(t)
	assert.Equal(t, "ward dev\n", f.runWard(0, "version"))
	assert.Equal(t, "model/m is valid\n", f.runWard(0, "apply -f - --dry-run", buildManifest("Model", "m", "{provider: agent}")))
	assert.Contains(t, f.runWard(1, "get pods"), `unknown kind "pods": use one of advisors, `)
	assert.Regexp(t, `Did you mean this\?\s+restart\s+stats\s+up`, f.runWard(2, "start"))
	assert.Contains(t, f.runWard(2, "add security-auditor --name Mine"), "cannot be a name")
	assert.Contains(t, f.runWard(2, "setup dsh --profile="), "needs a name")
	assert.Regexp(t, `missing argument\s+usage: ward add PRESET`, f.runWard(2, "add"))
	assert.Contains(t, f.runWard(2, "add one two"), `unexpected argument "two"`)
	assert.Contains(t, f.runWard(2, "review -", "diff --git a/x b/x\n"), "is a diff")
	for _, line := range []string{"apply", "delete advisor", "get -o xml", "nonsense"} {
		assert.Contains(t, f.runWard(2, line), "--help")
	}
}
