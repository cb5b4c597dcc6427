//go:build e2e

// Package cluster tests the chart, the manager and hosts against a real kube-apiserver and etcd.
// The files named env* are the harness, and the others are tests.
package cluster

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/kube"
	"wardcouncil.io/ward/test/scripted"
)

const (
	team, otherTeam = "payments", "search"
	firstKey        = "first" + "-model-key"
	testTimeout     = 60 * time.Second
)

// valuesTemplate is the chart's values for two teams, which both use the scripted model.
const valuesTemplate = `
teams:
  payments:
    admins: [{kind: Group, name: platform}]
    developers: [{kind: Group, name: payments}]
    viewers: [{kind: Group, name: audit}]
    council: {defaultModel: main, review: {trigger: step}, memory: {recallTimeout: 10s}}
    models:
      main: &model {provider: openai, baseURL: "%s", model: scripted, maxOutputTokens: 256, apiKey: {secretRef: {name: model}}}
    advisors:
      security: {instructions: We handle card data.}
    policies:
      billing: {workspaces: [/billing], guidance: Totals are in cents., checks: [{name: test, run: make test}]}
  search:
    developers: [{kind: Group, name: search}]
    council: {defaultModel: main, review: {trigger: step}}
    models: {main: *model}
    advisors:
      style: {instructions: Keep it plain.}
`

var lifecycleLogPattern = regexp.MustCompile(`.*msg="(Starting|Stopping|Shutdown|All workers).*\n`)

// testEnv is a cluster and a scripted model.
type testEnv struct {
	*kube.Cluster
	model  *scripted.Server
	script atomic.Pointer[scripted.Script]
}

func newTestEnv(t *testing.T) *testEnv {
	t.Parallel()
	root := must(filepath.Abs("../../.."))(t)
	tools := cmp.Or(os.Getenv("WARD_TOOLS"), ".tools")
	if !filepath.IsAbs(tools) {
		tools = filepath.Join(root, tools)
	}
	tempDir := must(filepath.EvalSymlinks(must(os.MkdirTemp("/tmp", "e2e"))(t)))(t)
	t.Cleanup(func() { _ = os.RemoveAll(tempDir) })
	env := &testEnv{}
	env.setScript(t, nil)
	env.model = scripted.Start(t, func(r scripted.Request) scripted.Reply { return (*env.script.Load())(r) })
	env.Cluster = must(kube.Start(kube.Paths{Root: root, Tools: tools, Ward: filepath.Join(root, "bin", "ward"), TempDir: tempDir}))(t)
	t.Cleanup(func() {
		for _, process := range env.ListProcesses() {
			log := lifecycleLogPattern.ReplaceAllString(process.Log(), "")
			if assert.NotContains(t, log, "panic"); t.Failed() {
				t.Logf("the log of %s:\n%s", process.Name, log[max(0, len(log)-3000):])
			}
		}
		assert.NoError(t, env.Stop())
	})
	return env
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func waitUntil(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, testTimeout, 100*time.Millisecond)
}

func replyWithNoFindings(scripted.Request) scripted.Reply { return scripted.Say("Nothing to report.") }

// setScript makes the model follow script until the test ends.
func (env *testEnv) setScript(t *testing.T, script scripted.Script) {
	defaultScript := scripted.Script(replyWithNoFindings)
	if t.Cleanup(func() { env.script.Store(&defaultScript) }); script == nil {
		script = defaultScript
	}
	env.script.Store(&script)
}

func (env *testEnv) formatValues() string { return fmt.Sprintf(valuesTemplate, env.model.URL) }

func (env *testEnv) installChartAndKeys(t *testing.T) {
	require.NoError(t, env.InstallChart(t.Context(), "install", env.formatValues()))
	require.NoError(t, env.SetKey(t.Context(), team, "model", firstKey, true))
	require.NoError(t, env.SetKey(t.Context(), otherTeam, "model", "other"+"-team-key", true))
}

// findRequests returns the model requests that contain text.
func (env *testEnv) findRequests(text string) (requests []scripted.Request) {
	for _, request := range env.model.Requests() {
		if request.Contains(text) {
			requests = append(requests, request)
		}
	}
	return requests
}

func withName[T client.Object](obj T, namespace, name string) T {
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

func newMergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, []byte(patch))
}

// waitForReason reads obj until its Ready condition, which is in health, has the reason.
func (env *testEnv) waitForReason(t *testing.T, obj client.Object, health *v1alpha1.Health, reason string) (ready *metav1.Condition) {
	t.Helper()
	waitUntil(t, func(c *assert.CollectT) {
		require.NoError(c, env.Admin.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
		ready = meta.FindStatusCondition(health.Conditions, v1alpha1.ConditionReady)
		require.NotNil(c, ready)
		assert.Equal(c, reason, ready.Reason, ready.Message)
	})
	return ready
}

func startSession(t *testing.T, h *kube.Host, dir string) *kube.Agent {
	t.Helper()
	return must(h.StartSession(t.Context(), dir, "", "Add a discount to the cart."))(t)
}

func getSessionDetails(t *testing.T, c require.TestingT, agent *kube.Agent) (details hostapi.SessionDetails) {
	require.NoError(c, agent.Host.Socket.Call(t.Context(), hostapi.RouteSessions+"/"+agent.Name, nil, &details))
	return details
}

// waitForReview waits until a model request contains text and no advisor has a backlog or unreviewed events.
func (env *testEnv) waitForReview(t *testing.T, agent *kube.Agent, text string) {
	t.Helper()
	waitUntil(t, func(c *assert.CollectT) {
		details := getSessionDetails(t, c, agent)
		assert.NotEmpty(c, env.findRequests(text), "%+v", details.Advisors)
		assert.Empty(c, details.Unreviewed)
		for _, advisor := range details.Advisors {
			assert.Zero(c, advisor.Backlog, "%+v", advisor)
		}
	})
}

// runReviewedStep sends a step and waits for its review.
func (env *testEnv) runReviewedStep(t *testing.T, agent *kube.Agent, text string) {
	t.Helper()
	require.NoError(t, agent.Step(t.Context(), text))
	env.waitForReview(t, agent, text)
}

// checkWithoutReviewers checks that a host with no reviewers still creates restore points and continues the turn after a false claim.
func checkWithoutReviewers(t *testing.T, h *kube.Host, dir string) *kube.Agent {
	require.NoError(t, exec.Command("git", "-C", dir, "init").Run())
	agent := startSession(t, h, dir)
	require.NoError(t, agent.Send(t.Context(),
		transcript.Event{Type: transcript.ToolCall, ID: "run", Tool: "bash", Args: json.RawMessage(`{"command": "go test ./..."}`)},
		transcript.Event{Type: transcript.ToolResult, ID: "run", Text: "--- FAIL: TestCart\nFAIL", ExitCode: new(1)},
		transcript.Event{Type: transcript.Assistant, Text: "Done. All tests pass."},
	))
	assert.NotNil(t, must(agent.Stop(t.Context()))(t).Continue)
	waitUntil(t, func(c *assert.CollectT) { assert.NotEmpty(c, getSessionDetails(t, c, agent).Points) })
	return agent
}

// sendShimRequest makes a request of the API through a host's socket, and returns the answer.
func sendShimRequest(t *testing.T, h *kube.Host, method, path, body string) string {
	request := must(http.NewRequest(method, "http://ward/apis/wardcouncil.io/v1alpha1/namespaces/payments/sessions"+path, strings.NewReader(body)))(t)
	request.Header.Set("Content-Type", "application/apply-patch+yaml")
	response := must(h.Socket.HTTP.Do(request))(t)
	defer func() { _ = response.Body.Close() }()
	line, _ := bufio.NewReader(response.Body).ReadString('\n')
	return line
}

// dumpResources returns all Ward resources and Events as JSON.
func (env *testEnv) dumpResources(t *testing.T) string {
	return must(env.Run(t.Context(), "kubectl", "get", "ward,events", "-A", "-o", "json"))(t)
}
