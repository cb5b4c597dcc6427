//go:build e2e

package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// codexAppServer is the JSON-RPC server behind Codex's terminal and editor clients. `codex exec` has no plan mode, no
// manual compaction and no /clear.
type codexAppServer struct {
	*process
	env   *testEnv
	input *os.File
	// lastID is the id of the last request, and turnCount the number of turns that have been waited for.
	lastID, turnCount int
}

func startCodexAppServer(env *testEnv) *codexAppServer {
	reader, writer, err := os.Pipe()
	require.NoError(env.t, err)
	server := &codexAppServer{process: env.startProcessWithInput(reader, "codex", "app-server"), env: env, input: writer}
	require.NoError(env.t, reader.Close())
	server.call("initialize", args{"clientInfo": args{"name": "ward-test", "version": "1"}, "capabilities": args{"experimentalApi": true}})
	return server
}

// call returns the result of a request. A thread that it opens trusts the test's hooks, as `codex exec` does in these tests.
func (s *codexAppServer) call(method string, params args) (result args) {
	s.t.Helper()
	if method == "thread/start" || method == "thread/resume" {
		maps.Copy(params, args{"sandbox": "danger-full-access", "approvalPolicy": "never", "config": args{"bypass_hook_trust": true}})
	}
	s.lastID++
	require.NoError(s.t, json.NewEncoder(s.input).Encode(args{"id": s.lastID, "method": method, "params": params}))
	var response struct {
		ID            int
		Result, Error args
	}
	s.env.waitUntil(func(c *assert.CollectT) {
		for line := range strings.Lines(s.readStdout()) {
			if response.Result, response.Error = nil, nil; json.Unmarshal([]byte(line), &response) == nil && response.ID == s.lastID {
				return
			}
		}
		c.Errorf("no response to %s", method)
	})
	require.Empty(s.t, response.Error, method)
	return response.Result
}

func (s *codexAppServer) waitForTurnEnd() {
	s.t.Helper()
	s.turnCount++
	s.env.waitUntil(func(c *assert.CollectT) {
		assert.Equal(c, s.turnCount, strings.Count(s.readStdout(), `"method":"turn/completed"`))
	})
}

// startTurn submits task. The server exits after that turn.
func (s *codexAppServer) startTurn(threadID any, task string, params args) agentRun {
	s.t.Helper()
	maps.Copy(params, args{"threadId": threadID, "input": []args{{"type": "text", "text": task}}})
	s.call("turn/start", params)
	return func() {
		s.waitForTurnEnd()
		require.NoError(s.t, s.input.Close())
		s.waitForSuccess()
	}
}
