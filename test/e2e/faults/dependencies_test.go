//go:build e2e

package faults

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/scripted"
)

var noFindingsHandler = scripted.Handler(scripted.Sequence(scripted.Say("Nothing to report.")))

// switchableServer is a server whose behaviour the test changes.
type switchableServer struct {
	*httptest.Server
	handler atomic.Pointer[http.Handler]
}

func newSwitchableServer(t *testing.T, first http.Handler) *switchableServer {
	t.Helper()
	s := &switchableServer{}
	s.handler.Store(&first)
	s.Server = httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(writer, r) }))
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	return s
}

func blockUntilDisconnect(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // only then does the server see its client leave
	<-r.Context().Done()
}

// newRepeatingStream sends a chunk again and again, until the client leaves.
func newRepeatingStream(chunk string, pause time.Duration) http.HandlerFunc {
	return func(writer http.ResponseWriter, _ *http.Request) {
		writer.Header().Set("Content-Type", "text/event-stream")
		for err := error(nil); err == nil; err = http.NewResponseController(writer).Flush() {
			_, _ = io.WriteString(writer, chunk) // the flush fails too
			time.Sleep(pause)
		}
	}
}

func startExpiredTLSServer(t *testing.T) *httptest.Server {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotBefore: time.Now().AddDate(-1, 0, 0), NotAfter: time.Now().Add(-time.Minute)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(noFindingsHandler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, MinVersion: tls.VersionTLS13}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

// runTurn sends a turn of an agent that cannot be woken, so Ward may block its stop. It requires that the turn is not continued.
func (env *testEnv) runTurn(t *testing.T, id, dir string) (name, notice string) {
	t.Helper()
	batch := hostapi.Batch{Session: hostapi.Session{Agent: "dsh", ID: id, Dir: dir}}
	batch.Events = []transcript.Event{{Type: transcript.User, Text: "Explain the billing."}, {Type: transcript.Assistant, Text: "I updated the notes."}}
	var decision hostapi.StopDecision
	require.NoError(t, env.Call(t.Context(), hostapi.RouteStop, batch, &decision))
	require.Nil(t, decision.Continue)
	var ack hostapi.Ack
	batch.Events = []transcript.Event{{Type: transcript.TurnEnd, Reason: transcript.Completed}}
	require.NoError(t, env.Call(t.Context(), hostapi.RouteEvents, batch, &ack))
	return ack.Name, decision.Notice
}

// runTurnsUntil sends turns until done returns true, which shows that a configuration change has taken effect.
func (env *testEnv) runTurnsUntil(t *testing.T, id, dir string, done func(name, notice string) bool) string {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); ; time.Sleep(retryDelay) {
		if name, notice := env.runTurn(t, id, dir); done(name, notice) {
			return name
		}
		require.True(t, time.Now().Before(deadline), "timed out waiting for the configuration change")
	}
}

// waitForReadyCondition waits for an object's Ready condition to have a status and a message that match.
func (env *testEnv) waitForReadyCondition(plural, name, pattern string) {
	env.t.Helper()
	env.waitUntil(func(c *assert.CollectT) {
		object := getJSON[struct{ Status v1alpha1.Health }](c, env, buildResourceRoute(plural)+"/"+name)
		var actual string
		for _, condition := range object.Status.Conditions {
			if condition.Type == v1alpha1.ConditionReady {
				actual = fmt.Sprintf("%s %s: %s", condition.Status, condition.Reason, condition.Message)
			}
		}
		assert.Regexp(c, pattern, actual)
	})
}

func (env *testEnv) waitForReview(name string) {
	env.t.Helper()
	env.waitUntil(func(c *assert.CollectT) {
		advisors := getJSON[v1alpha1.Session](c, env, buildResourceRoute("sessions")+"/"+name).Status.Advisors
		require.Len(c, advisors, 1)
		assert.Equal(c, v1alpha1.AdvisorWatching, advisors[0].State)
		assert.Positive(c, advisors[0].Reviews)
	})
}

func buildModelManifest(url string) string {
	return buildManifest("Model", "main", "{provider: openai, baseURL: %q, model: reviewer, timeout: 2s}", url)
}

func TestModelFailureIsReportedAndRetried(t *testing.T) {
	server := newSwitchableServer(t, noFindingsHandler)
	env := newTestEnv(t, buildManifest("Council", "default", "{retry: {enabled: false}}"), buildModelManifest(server.URL), buildManifest("Advisor", "security", "{model: main}"))
	env.runTurnsUntil(t, "first", t.TempDir(), func(name, _ string) bool {
		// A worker may report before the host has received its Advisor, which is Detached until then.
		advisors := getJSON[hostapi.SessionDetails](t, env, hostapi.RouteSessions+"/"+name).Advisors
		return len(advisors) > 0 && advisors[0].State == v1alpha1.AdvisorWatching
	})
	for id, test := range map[string]struct {
		handler         http.HandlerFunc
		expectedMessage string
	}{
		"hangs":     {blockUntilDisconnect, "timeout of 2s"},
		"slow":      {newRepeatingStream(`data: {"choices":[{"delta":{"content":"a"}}]}`+"\n\n", 50*time.Millisecond), "timeout of 2s"},
		"malformed": {newRepeatingStream("data: \x00\xff}{\n\n", time.Millisecond), "invalid character"},
	} {
		dir := t.TempDir()
		server.handler.Store(new(http.Handler(test.handler)))
		name, notice := env.runTurn(t, id, dir)
		assert.Regexp(t, "unreviewed.*"+test.expectedMessage, notice, id)
		env.waitForReadyCondition("sessions", name, "^False Retrying.*"+test.expectedMessage)

		server.handler.Store(&noFindingsHandler)
		env.runTurn(t, id, dir)
		env.waitForReview(name)
		env.waitForReadyCondition("sessions", name, "^True .*some work is unreviewed")
	}

	dir := t.TempDir()
	env.applyManifests(buildModelManifest(startExpiredTLSServer(t).URL))
	name := env.runTurnsUntil(t, "expired", dir, func(_, notice string) bool { return strings.Contains(notice, "certificate has expired") })
	env.waitForReadyCondition("sessions", name, "^False Retrying.*certificate has expired")
	env.applyManifests(buildModelManifest(server.URL))
	env.waitForReadyCondition("sessions", name, "^True .*some work is unreviewed")
	env.runTurn(t, "expired", dir)
	env.waitForReview(name)
}

func TestEngineTimeoutIsReportedAndDoesNotBlockReview(t *testing.T) {
	engine := newSwitchableServer(t, http.HandlerFunc(blockUntilDisconnect))
	env := newTestEnv(t, buildModelManifest(newSwitchableServer(t, noFindingsHandler).URL),
		buildManifest("MemoryEngine", "team", "{readOnly: true, mcp: {url: %q, unscoped: true, recall: {tool: search}}}", engine.URL),
		buildManifest("Advisor", "security", "{model: main, memoryEngines: [team]}"))
	name, _ := env.runTurn(t, "one", t.TempDir())
	env.waitForReview(name)
	env.waitForReadyCondition("memoryengines", "team", "^False Unavailable: request to the engine timed out")

	server := mcp.NewServer(&mcp.Implementation{Name: "team"}, nil)
	server.AddTool(&mcp.Tool{Name: "search", InputSchema: map[string]any{"type": "object"}}, nil)
	engine.handler.Store(new(http.Handler(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))))
	env.waitForReadyCondition("memoryengines", "team", "^True ")
}

func TestDeletedWorkspaceIsReportedUntilRecreated(t *testing.T) {
	env, dir := newTestEnv(t, buildModelManifest(newSwitchableServer(t, noFindingsHandler).URL), buildManifest("Advisor", "security", "{model: main}")), t.TempDir()
	name, _ := env.runTurn(t, "one", dir)
	env.waitForReview(name)
	workspace := getJSON[v1alpha1.Session](t, env, buildResourceRoute("sessions")+"/"+name).Spec.Workspace

	require.NoError(t, os.RemoveAll(dir))
	env.runTurn(t, "one", dir)
	env.waitForReadyCondition("workspaces", workspace, "^False FolderUnavailable")
	require.NoError(t, os.Mkdir(dir, 0o700))
	env.runTurn(t, "one", dir)
	env.waitForReadyCondition("workspaces", workspace, "^True ")
}

func TestSocketRejectsOversizedRequest(t *testing.T) {
	env := newTestEnv(t, buildManifest("Council", "default", "{}"))
	batch := hostapi.Batch{Events: []transcript.Event{{Text: fmt.Sprintf("%*s", 1_000_000, "")}}}
	for len(batch.Events) < 70 {
		batch.Events = append(batch.Events, batch.Events[0])
	}
	require.ErrorContains(t, env.Call(t.Context(), hostapi.RouteEvents, batch, new(any)), "the limit is 64 MiB")
	env.runTurn(t, "one", t.TempDir())
}
