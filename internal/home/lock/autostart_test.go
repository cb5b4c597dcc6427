package lock

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/test/formats"
)

const samples = "../../../test/formats/testdata/"

// starterScript replaces `ward autostart`. It records each run, and runs for as long as the file "block" exists.
const starterScript = `#!/bin/sh
env > "$WARD_HOME/env"
echo "$1 $(pwd)" >> "$WARD_HOME/runs"
while [ -e "$WARD_HOME/block" ]; do sleep 0.02; done
`

func newAutostartHome(t *testing.T) home.Dir {
	t.Helper()
	dir := home.Dir(t.TempDir())
	require.NoError(t, os.WriteFile(dir.Path("starter"), []byte(starterScript), 0o700))
	launch := Launch{Program: dir.Path("starter"), Env: map[string]string{"PATH": "/usr/bin:/bin"}, SavedEnv: map[string]string{"SAVED_KEY": "saved"}}
	require.NoError(t, launch.write(dir))
	require.NoError(t, EnableAutostart(dir, "/bin/ward-hook"))
	return dir
}

// listRuns waits for the starter to exit, and returns a line for each time that it ran.
func listRuns(t *testing.T, dir home.Dir) []string {
	t.Helper()
	require.Eventually(t, func() bool { return GetStartTime(dir).IsZero() }, time.Minute, 10*time.Millisecond)
	runs, _ := os.ReadFile(dir.Path("runs"))
	return strings.FieldsFunc(string(runs), func(r rune) bool { return r == '\n' })
}

func TestConcurrentAutostartsRunOneStarterWithTheRecordedEnvironment(t *testing.T) {
	dir := newAutostartHome(t)
	t.Setenv("ANTHROPIC_BASE_URL", "from-the-project")
	require.NoError(t, os.WriteFile(dir.Path("block"), nil, 0o600))
	var hooks sync.WaitGroup
	for range 30 {
		hooks.Go(func() { assert.NoError(t, Autostart(dir, time.Now())) })
	}
	hooks.Wait()
	assert.False(t, GetStartTime(dir).IsZero(), "the starter holds the lock")
	require.NoError(t, os.Remove(dir.Path("block")))

	assert.Equal(t, []string{"autostart /"}, listRuns(t, dir))
	env, err := os.ReadFile(dir.Path("env"))
	require.NoError(t, err)
	assert.Contains(t, string(env), "SAVED_KEY=saved\n")
	assert.NotContains(t, string(env), "from-the-project")
}

func TestAutostartStopsAfterRepeatedFailures(t *testing.T) {
	dir, now := newAutostartHome(t), time.Now()
	for expectedCount := 1; expectedCount <= maxAutostarts; expectedCount++ {
		require.NoError(t, Autostart(dir, now))
		require.Len(t, listRuns(t, dir), expectedCount)
	}
	require.ErrorContains(t, Autostart(dir, now), "3 autostarts within 10 minutes")

	release, err := AcquireStartLock(t.Context(), dir)
	require.NoError(t, err)
	release()
	require.NoError(t, Autostart(dir, now), "a manual start resets the count")
	assert.Len(t, listRuns(t, dir), maxAutostarts+1)
}

func TestAutostartStartsNothingWhenSuspendedDisabledOrRunning(t *testing.T) {
	dir := newAutostartHome(t)
	release, err := AcquireLock(dir)
	require.NoError(t, err)
	require.NoError(t, Autostart(dir, time.Now()))
	release()

	require.NoError(t, SuspendAutostart(dir))
	require.ErrorIs(t, Autostart(dir, time.Now()), ErrAutostartOff)
	require.NoError(t, ResumeAutostart(dir))
	require.NoError(t, DisableAutostart(dir))
	require.ErrorIs(t, Autostart(dir, time.Now()), ErrAutostartOff)
	assert.Empty(t, listRuns(t, dir))
}

func TestRecordLaunchStoresOnlyInheritedAndSavedVariables(t *testing.T) {
	dir := home.Dir(t.TempDir())
	require.NoError(t, SaveVariables(dir, map[string]string{"ROTATED_KEY": "old", "UNSET_KEY": "kept"}))
	t.Setenv("ROTATED_KEY", "new")
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("NO_PROXY", "localhost")
	require.NoError(t, RecordLaunch(dir, nil))

	launch, err := ReadLaunch(dir)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"ROTATED_KEY": "new", "UNSET_KEY": "kept"}, launch.SavedEnv)
	assert.Equal(t, "localhost", launch.Env["NO_PROXY"])
	assert.NotContains(t, launch.Env, "OPENAI_API_KEY")
	info, err := os.Stat(GetLaunchPath(dir))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestStoredFormatsAreRead(t *testing.T) {
	formats.AssertFields(t, samples+"launch.fields", Launch{})
	formats.AssertFields(t, samples+"start.fields", startHistory{})
	launch, err := ReadLaunch(samples)
	require.NoError(t, err)
	assert.Contains(t, launch.Flags, "--namespace=payments")
	assert.Equal(t, "payments", launch.SavedEnv["AWS_PROFILE"])

	history, err := os.ReadFile(samples + startLockFile)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), startLockFile)
	require.NoError(t, os.WriteFile(path, history, 0o600))
	firstAttempt := time.Date(2027, 1, 8, 17, 0, 0, 0, time.UTC)
	require.Error(t, recordAttempt(path, firstAttempt.Add(time.Minute)))
	require.NoError(t, recordAttempt(path, firstAttempt.Add(autostartWindow)))
}

func TestAutostartKeepsOptOutsAndEndpointsButNoCredentials(t *testing.T) {
	dir := newAutostartHome(t)
	settings := map[string]string{
		"DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1", "DISABLE_ERROR_REPORTING": "yes", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		"ANTHROPIC_BASE_URL": "https://gateway.example", "OPENAI_BASE_URL": "https://gateway.example/v1", "CODEX_HOME": "/codex",
		"CLAUDE_CODE_USE_BEDROCK": "1", "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "true", "AWS_PROFILE": "team", "CLOUD_ML_REGION": "global",
		"GOOGLE_APPLICATION_CREDENTIALS": dir.Path("starter"),
	}
	for name, value := range settings {
		t.Setenv(name, value)
	}
	for _, name := range []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY",
		"AWS_SECRET_ACCESS_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_CLIENT_SECRET", "OTEL_EXPORTER_OTLP_HEADERS", "DATABASE_URL",
	} {
		t.Setenv(name, "/confidential")
	}
	require.NoError(t, RecordLaunch(dir, nil))
	launch, err := ReadLaunch(dir)
	require.NoError(t, err)
	launch.Program = dir.Path("starter")
	require.NoError(t, launch.write(dir))

	require.NoError(t, Autostart(dir, time.Now()))
	require.Len(t, listRuns(t, dir), 1)
	env, err := os.ReadFile(dir.Path("env"))
	require.NoError(t, err)
	assert.Subset(t, strings.Split(string(env), "\n"), FormatEnvironment(settings))
	assert.NotContains(t, string(env), "confidential")
}
