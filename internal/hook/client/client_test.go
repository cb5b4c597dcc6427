package client

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
)

func newHome(t *testing.T) home.Dir {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "hook") // short enough for a socket
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	t.Setenv("WARD_HOME", dir)
	return home.Dir(dir)
}

func startServer(t *testing.T, dir home.Dir, handle http.HandlerFunc) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", dir.Socket())
	require.NoError(t, err)
	server := &http.Server{Handler: handle, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
}

func runHook(t *testing.T, input string) string {
	t.Helper()
	var out bytes.Buffer
	assert.Zero(t, Run([]string{"claude"}, strings.NewReader(input), &out, &out, DefaultIdleTimeout))
	return out.String()
}

func TestRunReportsStoppedDaemonOnlyOnSessionStart(t *testing.T) {
	newHome(t)
	assert.Regexp(t, `^{"systemMessage":"Ward: not running.*ward restart`, runHook(t, `{"hook_event_name":"SessionStart"}`))
	assert.Empty(t, runHook(t, `{"hook_event_name":"Stop"}`))
}

func TestRunPrintsNothingForInvalidInputOrResponse(t *testing.T) {
	var rawResponse atomic.Value
	startServer(t, newHome(t), func(w http.ResponseWriter, _ *http.Request) {
		text, _ := rawResponse.Load().(string)
		if strings.Contains(text, "refused") {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, text)
	})
	for _, text := range []string{`{"decision":"blo`, `{"decision":"refused"}`, "\n\n", "{}"} {
		rawResponse.Store(text)
		assert.Empty(t, runHook(t, `{}`), text)
	}
	rawResponse.Store("\n\n" + `{"decision":"block"}` + "\n")
	assert.JSONEq(t, `{"decision":"block"}`, runHook(t, `{}`))
	for _, input := range []string{"", "text", `{"a":`, "\xff\x00"} {
		assert.Empty(t, runHook(t, input))
	}
	assert.Zero(t, Run([]string{"other"}, nil, io.Discard, io.Discard, DefaultIdleTimeout), "exit code 2 would block the agent's call")
}

func TestRunUsesDegradedTimeoutAfterTimeout(t *testing.T) {
	dir := newHome(t)
	timeouts := make(chan time.Duration, 2)
	startServer(t, dir, func(_ http.ResponseWriter, r *http.Request) {
		var request Request
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
		timeouts <- time.Until(request.Deadline)
		<-t.Context().Done()
	})
	assert.Contains(t, runHook(t, `{"hook_event_name":"SessionStart"}`), "timed out after")
	assert.Greater(t, <-timeouts, degradedTimeout)
	assert.Empty(t, runHook(t, `{}`))
	assert.LessOrEqual(t, <-timeouts, degradedTimeout)
}

func TestRunSendsEnvironmentAndTimeoutWithStop(t *testing.T) {
	requests := make(chan Request, 1)
	startServer(t, newHome(t), func(w http.ResponseWriter, r *http.Request) {
		var request Request
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
		requests <- request
		_, _ = io.WriteString(w, "{}")
	})
	t.Setenv("VIRTUAL_ENV", "/opt/venv")
	for _, c := range []struct {
		flag, input string
		hasEnv      bool
		maxWait     time.Duration
	}{
		{"--timeout=3600", `{"hook_event_name": "Stop"}`, true, 3590 * time.Second},
		{"", `{"hook_event_name":"Stop"}`, true, 30 * time.Second}, // such a hook is killed after 40 s
		{"--timeout=soon", `{"hook_event_name":"UserPromptSubmit","prompt":"Stop"}`, false, 30 * time.Second},
	} {
		assert.Zero(t, Run([]string{"codex", c.flag}, strings.NewReader(c.input), io.Discard, io.Discard, time.Minute))
		request := <-requests
		assert.Equal(t, c.hasEnv, slices.Contains(request.Env, "VIRTUAL_ENV=/opt/venv"), c)
		assert.Equal(t, c.maxWait, request.GetMaxWait(), c)
	}
}
