//go:build e2e

package faults

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

func TestCorruptJournalAffectsOnlyItsSession(t *testing.T) {
	env, dir := newTestEnv(t, buildModelManifest(newSwitchableServer(t, noFindingsHandler).URL), buildManifest("Advisor", "security", "{model: main}")), t.TempDir()
	corrupt, _ := env.runTurn(t, "damaged", dir)
	env.waitForReview(corrupt)
	env.killWard()
	file := filepath.Join(env.home.Journals(), corrupt+".db")
	require.NoError(t, os.WriteFile(file, []byte(strings.Repeat("garbage ", 9000)), 0o600))
	env.startWard()
	env.waitForSocket()

	env.waitForReadyCondition("sessions", corrupt, "^False JournalFailed.*"+corrupt+".db")
	intact, _ := env.runTurn(t, "sound", dir)
	env.waitForReview(intact)

	require.NoError(t, os.Remove(file))
	env.runTurn(t, "damaged", dir)
	env.waitForReadyCondition("sessions", corrupt, "^True ")
}

// A shim sends what Ward has missed as soon as the socket answers, which is before the controllers have run.
func TestConfiguredKeysAreMaskedImmediatelyAfterStart(t *testing.T) {
	dir, url := t.TempDir(), newSwitchableServer(t, noFindingsHandler).URL
	keyFile := func(key string) string {
		file, err := os.CreateTemp(dir, "")
		require.NoError(t, err)
		_, err = file.WriteString(key)
		require.NoError(t, errors.Join(err, file.Close()))
		return file.Name()
	}
	const modelKey, engineKey = "plainwordsthatnorulewouldknow", "otherwordsjustasplain"
	env := newTestEnv(t,
		buildManifest("Model", "main", "{provider: openai, baseURL: %q, model: reviewer, apiKey: {file: %q}}", url, keyFile(modelKey)),
		buildManifest("MemoryEngine", "team", "{readOnly: true, mcp: {url: %q, recall: {tool: search}, apiKey: {file: %q}}}", url, keyFile(engineKey)),
	)
	env.killWard()
	env.startWard()

	var ack hostapi.Ack
	batch := hostapi.Batch{Session: hostapi.Session{Agent: "dsh", ID: "one", Dir: t.TempDir()}}
	batch.Events = []transcript.Event{{Type: transcript.ToolResult, Text: modelKey + " and " + engineKey}}
	require.Eventually(t, func() bool { return env.Call(t.Context(), hostapi.RouteEvents, batch, &ack) == nil }, testTimeout, time.Millisecond)
	assert.Equal(t, "[masked] and [masked]", getJSON[[]transcript.Event](t, env, hostapi.RouteSessions+"/"+ack.Name+"/events")[0].Text)
}
