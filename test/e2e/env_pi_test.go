//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

// piKey is the API key of pi's model.
const piKey = "held-by-pi"

// withPi points pi at the scripted model, with extraTools enabled. It does not install Ward's extension.
func (env *testEnv) withPi(extraTools ...string) *testEnv {
	env.t.Helper()
	dir := filepath.Join(env.home, ".pi", "agent")
	require.NoError(env.t, os.MkdirAll(dir, 0o700))
	for name, content := range map[string]args{
		"models.json": {"providers": args{"scripted": args{"baseUrl": env.model.URL + "/v1", "api": "openai-completions", "apiKey": piKey, "models": []args{{"id": "main"}}}}},
		"settings.json": {
			"defaultProvider": "scripted", "defaultModel": "main", "defaultTools": append([]string{"read", "bash", "edit", "write"}, extraTools...),
			"compaction": args{"keepRecentTokens": 1},
		},
	} {
		data, err := json.Marshal(content)
		require.NoError(env.t, err)
		require.NoError(env.t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	env.environ = append(env.environ, "PI_OFFLINE=1")
	return env
}

func newPiShellCall(command string) scripted.Reply {
	return scripted.Use("bash", args{"command": command})
}

// piRPC is pi in RPC mode, which like its terminal UI keeps running between prompts.
type piRPC struct {
	*process
	env    *testEnv
	input  *os.File
	lastID int
}

func (env *testEnv) startPiRPC(flags ...string) *piRPC {
	env.t.Helper()
	reader, writer, err := os.Pipe()
	require.NoError(env.t, err)
	pi := &piRPC{process: env.startProcessWithInput(reader, "pi", append([]string{"--mode", "rpc"}, flags...)...), env: env, input: writer}
	require.NoError(env.t, reader.Close())
	return pi
}

func (p *piRPC) send(message args) {
	p.t.Helper()
	require.NoError(p.t, json.NewEncoder(p.input).Encode(message))
}

// call sends a command, and waits for its success.
func (p *piRPC) call(command args) {
	p.t.Helper()
	p.lastID++
	command["id"] = strconv.Itoa(p.lastID)
	p.send(command)
	require.Contains(p.t, p.waitForLine(`"type":"response"`, fmt.Sprintf(`"id":"%d"`, p.lastID)), `"success":true`)
}

func (p *piRPC) sendPrompt(text string) {
	p.t.Helper()
	p.call(args{"type": "prompt", "message": text})
}

// waitForLine returns the first line of pi's output that contains every part.
func (p *piRPC) waitForLine(parts ...string) (found string) {
	p.t.Helper()
	p.env.waitUntil(func(c *assert.CollectT) {
	lines:
		for found = range strings.Lines(p.readStdout()) {
			for _, part := range parts {
				if !strings.Contains(found, part) {
					continue lines
				}
			}
			return
		}
		c.Errorf("pi has printed no line with %q", parts)
	})
	return found
}

// waitForRuns waits until count runs have ended.
func (p *piRPC) waitForRuns(count int) {
	p.t.Helper()
	p.env.waitUntil(func(c *assert.CollectT) {
		assert.Equal(c, count, strings.Count(p.readStdout(), `"type":"agent_settled"`))
	})
}

func (p *piRPC) quit() {
	p.t.Helper()
	require.NoError(p.t, p.input.Close())
	p.waitForSuccess()
}
