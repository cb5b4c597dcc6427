package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/testapi"
)

// fixture calls a Backend as a browser would.
type fixture struct {
	*Backend
	// host shadows Backend.host with the concrete type.
	host *host.Host
	t    *testing.T
}

func newFixture(t *testing.T, config *rest.Config, namespace string, options host.Options) fixture {
	t.Helper()
	options.Home = cmp.Or(options.Home, home.Dir(t.TempDir()))
	options.Name, options.Masker, options.Log, options.Config = "laptop", redact.New(), logr.Discard(), host.Config{Council: manifest.GetDefaultCouncil()}
	h, err := host.New(options)
	require.NoError(t, err)
	t.Cleanup(h.Close)
	backend, err := New(t.Context(), h, config, namespace)
	require.NoError(t, err)
	return fixture{backend, h, t}
}

// call calls method with YAML arguments. On failure, it returns the message and the failure code.
func (f fixture) call(mayWrite bool, method, args string) (value any, code string) {
	encoded, err := yaml.YAMLToJSON([]byte(args))
	assert.NoError(f.t, err)
	result := f.dispatchCall(f.t.Context(), Call{Method: method, Args: encoded}, mayWrite)
	if result.Failure != nil {
		return result.Failure.Message, result.Failure.Code
	}
	return result.Value, ""
}

func (f fixture) mustCall(method, args string) any {
	value, code := f.call(true, method, args)
	assert.Empty(f.t, code, value)
	return value
}

func (f fixture) assertFailure(expected, method, args string) {
	_, code := f.call(true, method, args)
	assert.Equal(f.t, expected, code, args)
}

// waitForState watches the state as a guest until check returns true.
func (f fixture) waitForState(check func(*State) bool) (state *State) {
	f.t.Helper()
	for revision := ""; state == nil || !check(state); revision = state.Revision {
		value, code := f.call(false, "watch", fmt.Sprintf("{revision: %q}", revision))
		require.Empty(f.t, code, value)
		state, _ = value.(*State)
		require.NotNil(f.t, state, "nothing changed")
	}
	return state
}

// createFromYAML creates an object directly in the API, bypassing the backend.
func (f fixture) createFromYAML(kind, rest string) {
	obj := &unstructured.Unstructured{}
	require.NoError(f.t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", v1alpha1.GroupVersion, kind, rest), obj))
	obj.SetNamespace(f.namespace)
	require.NoError(f.t, f.api.Create(f.t.Context(), obj))
}

func (f fixture) getSpec(kind, name string) map[string]any {
	_, spec, err := f.getObject(f.t.Context(), Ref{kind, name})
	require.NoError(f.t, err)
	return spec
}

func TestBackend(t *testing.T) {
	config := testapi.Start(t)
	config.QPS = -1
	for name, test := range map[string]func(*testing.T, fixture){
		"guest-writes-need-pairing":   testGuestWritesNeedPairing,
		"masks-secrets":               testMasksSecrets,
		"concurrent-edits":            testConcurrentEdits,
		"rejects-invalid-writes":      testRejectsInvalidWrites,
		"preserves-empty-list":        testPreservesEmptyList,
		"reports-gitops-owners":       testReportsGitOpsOwners,
		"rename-preserves-references": testRenamePreservesReferences,
		"records-refused-override":    testRecordsRefusedOverride,
		"maps-copies-to-lessons":      testMapsCopiesToLessons,
	} {
		t.Run(name, func(t *testing.T) { test(t, newFixture(t, config, name, host.Options{})) })
	}
}

func testGuestWritesNeedPairing(t *testing.T, f fixture) {
	add := Call{Method: "create", Args: json.RawMessage(`{"kind":"Advisor","name":"a","spec":{}}`), Key: "made up"}
	for _, method := range []string{"create", "edit", "remove", "rename"} {
		result, _ := f.HandleGuestCall(t.Context(), Call{Method: method, Args: add.Args, Key: add.Key})
		require.NotNil(t, result.Failure)
		assert.Equal(t, codeUnpaired, result.Failure.Code)
	}
	key, _ := f.call(false, "pair", fmt.Sprintf("%q", f.Pairing.NewCode()))
	add.Key = fmt.Sprint(key)
	for _, expected := range []string{"a", "a-2"} {
		result, _ := f.HandleGuestCall(t.Context(), add)
		assert.Equal(t, Response{Value: expected}, result)
	}
	assert.False(t, f.waitForState(func(s *State) bool { return len(s.Objects["Advisor"]) == 2 }).MayWrite)
}

func testRecordsRefusedOverride(t *testing.T, f fixture) {
	required := v1alpha1.Advisor{Spec: v1alpha1.AdvisorSpec{Required: true}}
	required.Name = "security"
	f.host.Configure(host.Config{Council: manifest.GetDefaultCouncil(), Advisors: []v1alpha1.Advisor{required}})
	session, err := f.host.Ingest(hostapi.Batch{Session: hostapi.Session{Agent: "dsh", ID: "one", Dir: t.TempDir()}})
	require.NoError(t, err)
	details, err := f.host.GetSessionDetails(session)
	require.NoError(t, err)
	workspace := &v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Host: "laptop", Path: details.Dir}}
	workspace.Namespace, workspace.Name = f.namespace, details.Spec.Workspace
	require.NoError(t, f.api.Create(t.Context(), workspace))
	workspace.Status.Advisors = []v1alpha1.Placement{{Name: "security", Active: true, Required: true}}
	require.NoError(t, f.api.Status().Update(t.Context(), workspace))

	message, _ := f.call(true, "edit", fmt.Sprintf("{kind: Workspace, name: %s, changes: [{path: disable, add: [security]}]}", workspace.Name))
	assert.Contains(t, message, "a required advisor cannot be disabled")
	var audit []v1alpha1.AuditRecord
	for _, record := range f.host.Outcomes.ListOutcomes(outcome.Period{}).Records {
		audit = append(audit, record.Audit...)
	}
	require.Len(t, audit, 1)
	assert.Equal(t, "refused", audit[0].Outcome)
	assert.Equal(t, []string{"security"}, audit[0].Sources)
}

func testMasksSecrets(t *testing.T, f fixture) {
	const plaintext = "opensesame"
	token := "ghp_" + "x7Kq2LmN9pR4sT6vW8yZ1aB3cD5eF0gH2jK4"
	f.createFromYAML("MemoryEngine", `metadata: {name: local, annotations: {kubectl.kubernetes.io/last-applied-configuration: `+plaintext+`}},
  spec: {mcp: {command: notes, args: [--key, `+plaintext+`], env: [{name: X, value: `+plaintext+`}], recall: {tool: find, arguments: {q: "{query}", as: {who: `+plaintext+`}}}}}`)
	f.createFromYAML("MemoryEngine", `metadata: {name: remote}, spec: {mcp: {url: "https://notes.example/mcp?k=`+plaintext+`", recall: {tool: find}}}`)
	f.createFromYAML("MemoryEngine", `metadata: {name: hosted}, spec: {mcp: {url: "https://notes.example/s/`+plaintext+plaintext+`/mcp", recall: {tool: find}}}`)
	f.createFromYAML("Advisor", `metadata: {name: a}, spec: {instructions: "Use `+token+`."}`)
	state, err := json.Marshal(f.waitForState(func(s *State) bool { return len(s.Objects["MemoryEngine"])+len(s.Objects["Advisor"]) == 4 }))
	require.NoError(t, err)
	masked := fmt.Sprint(string(state), f.mustCall("yaml", "{kind: MemoryEngine, name: local}"))

	assert.NotContains(t, masked, plaintext)
	assert.NotContains(t, masked, token)
	for _, kept := range []string{"command: notes", "{query}", "https://notes.example/mcp"} {
		assert.Contains(t, masked, kept)
	}
	f.assertFailure(codeConflict, "edit", `{kind: MemoryEngine, name: remote, changes: [{path: mcp.url, was: "https://notes.example/mcp?", value: "https://notes.example/v2?"}]}`)
}

func testConcurrentEdits(t *testing.T, f fixture) {
	// The Council does not exist yet.
	f.mustCall("edit", "{kind: Council, name: default, changes: [{path: retention, was: 336h0m0s, value: 48h}]}")
	f.mustCall("edit", "{kind: Council, name: default, changes: [{path: maxAdvisors, was: 5, value: 3}]}")
	f.assertFailure(codeConflict, "edit", "{kind: Council, name: default, changes: [{path: enabled, was: true, value: false}, {path: maxAdvisors, was: 5, value: 9}]}")
	assert.Subset(t, f.getSpec("Council", "default"), map[string]any{"retention": "48h0m0s", "maxAdvisors": 3.0, "enabled": true})

	f.createFromYAML("Advisor", "metadata: {name: a}, spec: {workspaces: [old, kept]}")
	var editors sync.WaitGroup
	for _, change := range []string{"add: [a]", "add: [b]", "add: [b]", "add: [c]", "remove: [old]"} {
		editors.Go(func() { f.mustCall("edit", "{kind: Advisor, name: a, changes: [{path: workspaces, "+change+"}]}") })
	}
	editors.Wait()
	assert.ElementsMatch(t, []any{"kept", "a", "b", "c"}, f.getSpec("Advisor", "a")["workspaces"])
}

// An empty list is not an absent one, which would bring back the preset's skills.
func testPreservesEmptyList(_ *testing.T, f fixture) {
	f.createFromYAML("Advisor", "metadata: {name: a}, spec: {preset: security-auditor, skills: [last]}")
	f.mustCall("edit", "{kind: Advisor, name: a, changes: [{path: skills, remove: [last]}]}")
	specContains := func(part string, expected bool) func(*State) bool {
		return func(s *State) bool { return strings.Contains(string(s.Objects["Advisor"][0].Spec), part) == expected }
	}
	f.waitForState(func(s *State) bool { return len(s.Objects["Advisor"]) == 1 })
	f.waitForState(specContains(`"skills":[]`, true))
	f.mustCall("edit", "{kind: Advisor, name: a, changes: [{path: skills, was: []}]}")
	f.waitForState(specContains(`"skills"`, false))
}

func testRejectsInvalidWrites(t *testing.T, f fixture) {
	f.createFromYAML("Model", "metadata: {name: main}, spec: {provider: openai, model: m}")
	f.createFromYAML("Advisor", "metadata: {name: a}")
	f.assertFailure(codeForbidden, "edit", `{kind: Model, name: main, changes: [{path: baseURL, value: "https://other.example"}]}`)
	f.assertFailure(codeForbidden, "create", "{kind: Model, name: other, spec: {provider: openai, model: m}}")
	f.assertFailure(codeForbidden, "remove", "{kind: Session, name: any}")
	f.assertFailure(codeFailed, "edit", "{kind: Advisor, name: a, changes: [{path: maxTurns, was: 4, value: 11}]}")
	f.assertFailure(codeFailed, "edit", "{kind: Advisor, name: a, changes: [{path: maxTurn, value: 1}]}")
	assert.InDelta(t, 4, f.getSpec("Advisor", "a")["maxTurns"], 0)
}

func testRenamePreservesReferences(t *testing.T, f fixture) {
	f.createFromYAML("Advisor", "metadata: {name: old}, spec: {preset: security-auditor, skills: [], maxTurns: 7}")
	f.createFromYAML("Advisor", "metadata: {name: owned, labels: {app.kubernetes.io/managed-by: Helm}}")
	f.createFromYAML("Workspace", "metadata: {name: quiet}, spec: {host: laptop, path: /a, disable: [old, owned]}")
	f.createFromYAML("Workspace", "metadata: {name: loud}, spec: {host: laptop, path: /b, enable: [old]}")
	before := f.getSpec("Advisor", "old")
	f.assertFailure(codeForbidden, "rename", "{from: owned, to: mine}")
	f.assertFailure(codeFailed, "rename", "{from: old, to: owned}")
	f.assertFailure(codeFailed, "rename", "{from: old, to: Not A Name}")

	f.mustCall("rename", "{from: old, to: new}")
	assert.Equal(t, before, f.getSpec("Advisor", "new"))
	assert.Equal(t, []any{"owned", "new"}, f.getSpec("Workspace", "quiet")["disable"])
	assert.Equal(t, []any{"new"}, f.getSpec("Workspace", "loud")["enable"])
	f.assertFailure(codeFailed, "rename", "{from: old, to: newer}")
}

func testMapsCopiesToLessons(t *testing.T, f fixture) {
	f.createFromYAML("Workspace", "metadata: {name: shop}, spec: {host: laptop, path: /shop}")
	for name, stored := range map[string]v1alpha1.LessonCopy{
		"local":  {Name: "markdown", Workspace: "shop", State: v1alpha1.CopyStored},
		"shared": {Name: "team", State: v1alpha1.CopyStored},
		"failed": {Name: "team", State: v1alpha1.CopyFailed},
	} {
		lesson := &v1alpha1.Lesson{Spec: v1alpha1.LessonSpec{Text: name, Scope: v1alpha1.LessonScope{Workspace: "shop"}}}
		lesson.Name, lesson.Namespace = name, f.namespace
		require.NoError(t, f.api.Create(t.Context(), lesson))
		lesson.Status.Engines = []v1alpha1.LessonCopy{stored}
		require.NoError(t, f.api.Status().Update(t.Context(), lesson))
	}
	expected := map[memory.Copy][]string{{Engine: "markdown", ID: memory.ComputeID("local")}: {"local"}, {Engine: "team", ID: memory.ComputeID("shared")}: {"shared"}}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		objects, shared := f.listLessonCopies(t.Context(), "shop")
		assert.Equal(c, expected, objects)
		require.Len(c, shared, 1)
		assert.Equal(c, "shared", shared[0].Text)
	}, time.Minute, 20*time.Millisecond)
}

func testReportsGitOpsOwners(t *testing.T, f fixture) {
	f.createFromYAML("Advisor", "metadata: {name: a, annotations: {argocd.argoproj.io/tracking-id: x}}")
	f.createFromYAML("Advisor", "metadata: {name: b, labels: {helm.toolkit.fluxcd.io/name: x, app.kubernetes.io/managed-by: Helm}}")
	f.createFromYAML("Advisor", "metadata: {name: c, labels: {app.kubernetes.io/managed-by: Helm}}")
	f.createFromYAML("Advisor", "metadata: {name: d}")
	var owners []string
	for _, advisor := range f.waitForState(func(s *State) bool { return len(s.Objects["Advisor"]) == 4 }).Objects["Advisor"] {
		owners = append(owners, advisor.Owner)
	}
	assert.Equal(t, []string{"Argo CD", "Flux", "Helm", ""}, owners)
}

func TestBackendServesActivityAndSpendAfterRestartWithoutAPI(t *testing.T) {
	dir, unreachable := home.Dir(t.TempDir()), &rest.Config{Host: "http://api.invalid", Dial: failDial}
	f := newFixture(t, unreachable, "team", host.Options{Home: dir})
	name, err := f.host.Ingest(hostapi.Batch{
		Session: hostapi.Session{Agent: "dsh", ID: "one", Dir: t.TempDir()},
		Events:  []transcript.Event{{Type: transcript.User, Text: "Add a search."}},
	})
	require.NoError(t, err)
	for range 2 {
		_, err = f.host.Reviews.ReportProgress(t.Context(), link.ProgressReport{
			Lease: link.Lease{Session: name}, Advisor: "a", State: v1alpha1.AdvisorWatching, Activity: "retried", Spend: v1alpha1.Spend{Calls: 1},
		})
		require.NoError(t, err)
	}
	f.host.Close()

	f = newFixture(t, unreachable, "team", host.Options{Home: dir})
	state := f.waitForState(func(*State) bool { return true })
	assert.NotEmpty(t, state.Problems)
	retries := 0
	for _, line := range state.Activity { // a restore point's line may come before or after
		if line.Text == "retried" {
			retries++
		}
	}
	assert.Equal(t, 2, retries)
	var calls int64
	for _, hour := range state.Spending {
		assert.WithinDuration(t, time.Now(), hour.Hour, 2*time.Hour)
		calls += hour.Spend.Calls
	}
	assert.EqualValues(t, 2, calls)
	assert.Contains(t, fmt.Sprint(f.mustCall("steps", "{session: "+name+"}")), "Add a search.")
}

func failDial(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }
