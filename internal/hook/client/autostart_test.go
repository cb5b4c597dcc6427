package client

import (
	"io"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home/lock"
)

func TestRunWaitsForSlowStartupOnlyOnStop(t *testing.T) {
	dir := newHome(t)
	require.NoError(t, lock.EnableAutostart(dir, "/bin/ward-hook"))
	release, err := lock.AcquireStartLock(t.Context(), dir)
	require.NoError(t, err)
	defer release()
	startTime := time.Now().Add(-toolStartupTimeout)
	require.NoError(t, os.Chtimes(dir.Path("start.lock"), startTime, startTime))

	stopResponse := make(chan string, 1)
	go func() { stopResponse <- runHook(t, `{"hook_event_name":"Stop"}`) }()
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "SessionEnd"} {
		assert.Empty(t, runHook(t, `{"hook_event_name":"`+event+`","transcript_path":"/transcript"}`), event)
	}
	startServer(t, dir, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"decision":"block"}`) })
	assert.JSONEq(t, `{"decision":"block"}`, <-stopResponse)
}

func TestRunReportsAutostartFailureOnSessionStart(t *testing.T) {
	require.NoError(t, lock.EnableAutostart(newHome(t), "/bin/ward-hook"))
	assert.Regexp(t, "autostart failed: .*launch.json is missing", runHook(t, `{"hook_event_name":"SessionStart"}`))
	assert.Empty(t, runHook(t, `{"hook_event_name":"Stop"}`))
}
