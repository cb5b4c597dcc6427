//go:build e2e

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

// dshKey is the API key of DSH's model.
const dshKey = "held-by-dsh"

// dshOfflinePatch disables the DSH plugins that use the network or make additional model calls.
const dshOfflinePatch = `
- {id: session-telemetry-otel, disabled: true}
- {id: web-search-deepseek, disabled: true}
- {id: tool-web, disabled: true}
- {id: session-title-llm, disabled: true}
`

// dshTemplate is a DSH home on which `ward setup dsh` has run. Copying it is quicker than running that again.
var dshTemplate struct {
	sync.Mutex
	dir string
}

// withDSH sets up a DSH home that has the shim and uses the scripted model.
func (env *testEnv) withDSH() *testEnv {
	env.t.Helper()
	dshTemplate.Lock()
	defer dshTemplate.Unlock()
	if dshTemplate.dir == "" {
		template := newSerialTestEnv(env.t)
		template.runCommand("ward", "setup", "dsh")
		dshTemplate.dir = template.dshHome
	}
	output, err := exec.CommandContext(env.t.Context(), "cp", "-RP", dshTemplate.dir, env.dshHome).CombinedOutput() //nolint:gosec // the tests' own files
	require.NoError(env.t, err, string(output))
	env.configureDSH("")
	return env
}

// configureDSH points DSH at the scripted model, and adds entries to its configuration.
func (env *testEnv) configureDSH(patch string) {
	env.t.Helper()
	require.NoError(env.t, os.MkdirAll(env.dshHome, 0o700))
	require.NoError(env.t, os.WriteFile(filepath.Join(env.dshHome, "cordis.patch.yml"), []byte(dshOfflinePatch+patch), 0o600))
	// DSH's sandbox depends on the kernel, and its commands here are the tests' own.
	env.environ = append(env.environ, "DEEPSEEK_API_KEY="+dshKey, "DEEPSEEK_BASE_URL="+env.model.URL, "DSH_PERMISSION_MODE=danger-full-access")
}

// startHeadlessDSH starts DSH on task. The test answers its model calls with respondToAgent or waitForAgentCall.
func (env *testEnv) startHeadlessDSH(task string) *process {
	env.t.Helper()
	return env.startProcess("dsh", "--profile", "headless", task)
}

// requireSuccess checks that a headless run succeeds with the given answer.
func (p *process) requireSuccess(answer string) {
	p.t.Helper()
	require.Zero(p.t, p.waitForExit())
	require.Equal(p.t, answer+"\n", p.readStdout())
}

func newBashCall(command string) scripted.Reply {
	return scripted.Use("bash", args{"command": command, "description": "Run a command"})
}

func newWriteCall(path, content string) scripted.Reply {
	return scripted.Use("write", args{"file_path": path, "content": content})
}

// dshWebServer is a process of DSH's web profile, which keeps running between turns.
type dshWebServer struct {
	*process
	url string
}

var loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

func (env *testEnv) startDSHWeb(flags ...string) *dshWebServer {
	env.t.Helper()
	server := &dshWebServer{process: env.startProcess("dsh", append([]string{"web", "--host", "127.0.0.1", "--port", "0", "--no-open"}, flags...)...)}
	env.waitUntil(func(c *assert.CollectT) {
		server.url = loopbackURL.FindString(readAllFiles(c, server.outputDir))
		assert.NotEmpty(c, server.url)
	})
	return server
}

// callAPI calls a method of the DSH web UI's RPC API.
func (s *dshWebServer) callAPI(method string, payload args) args {
	s.t.Helper()
	body, err := json.Marshal(args{"type": "client-request", "rpcId": rand.Text(), "method": method, "payload": payload})
	require.NoError(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+"/api/"+method, bytes.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: testTimeout}).Do(request)
	require.NoError(s.t, err)
	defer func() { _ = response.Body.Close() }()
	var answer struct{ Result struct{ Value, Error args } }
	require.NoError(s.t, json.NewDecoder(response.Body).Decode(&answer))
	require.Empty(s.t, answer.Result.Error)
	return answer.Result.Value
}

// createSession opens a session in the project, and returns its id.
func (s *dshWebServer) createSession() any {
	s.t.Helper()
	return s.callAPI("session.create", args{"cwd": s.cmd.Dir})["sessionId"]
}

// runSlashCommand runs line as the agent itself could, and returns the result as text.
func (s *dshWebServer) runSlashCommand(session any, line string) string {
	s.t.Helper()
	return fmt.Sprint(s.callAPI("commands/execute", args{"args": args{"agentId": session, "line": line, "images": []any{}}}))
}

// sendPrompt sends the user's message, and resumes the session if need be.
func (s *dshWebServer) sendPrompt(session any, text string) {
	s.t.Helper()
	s.callAPI("session.prompt", args{"sessionId": session, "mode": "queue", "content": []args{{"type": "text", "text": text}}})
}
