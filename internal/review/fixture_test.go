package review

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/roster"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/scripted"
)

const testTimeout = time.Minute

var (
	masker          = sync.OnceValue(redact.New)
	councilPolicy   = sync.OnceValue(manifest.GetDefaultCouncil)
	noFindingsReply = scripted.Say("Nothing to report.")
)

// fixture is a real host with one session, a scripted model, and the resources of a Plan.
type fixture struct {
	t          *testing.T
	host       *host.Host
	server     *scripted.Server
	pool       *Pool
	session    hostapi.Session
	name       string
	supervisor *Supervisor

	council   v1alpha1.CouncilSpec
	advisors  []v1alpha1.Advisor
	model     v1alpha1.Model
	fallbacks []v1alpha1.Model
	spec      v1alpha1.SessionSpec
	live      bool
}

func newFixture(t *testing.T, script scripted.Script, advisors ...string) *fixture {
	t.Helper()
	council := councilPolicy()
	f := &fixture{t: t, server: scripted.Start(t, script), pool: NewPool(model.Keys{}), council: *council.DeepCopy()}
	f.council.DefaultModel = "main"
	f.council.Retry.Delay.Duration.Duration = time.Millisecond
	f.model = v1alpha1.Model{
		ObjectMeta: metav1.ObjectMeta{Name: "main"},
		Spec:       v1alpha1.ModelSpec{Provider: v1alpha1.ProviderOpenAI, BaseURL: f.server.URL, Model: "scripted"},
	}
	require.NoError(t, manifest.ApplyDefaults(&f.model))
	for _, name := range advisors {
		f.addAdvisor(name)
	}
	var err error
	f.host, err = host.New(host.Options{Home: home.Dir(t.TempDir()), Name: "test", Masker: masker(), Log: logr.Discard(), Config: host.Config{Council: f.council}, Replay: true})
	require.NoError(t, err)
	t.Cleanup(f.host.Close)
	f.openSession("first")
	return f
}

func (f *fixture) openSession(id string) {
	f.session = hostapi.Session{Agent: "test", ID: id, Dir: f.t.TempDir()}
	f.ingest()
}

// newSiblingSession opens another session on the same host and pool.
func (f *fixture) newSiblingSession() *fixture {
	other := *f
	other.openSession("second")
	return &other
}

func (f *fixture) addAdvisor(name string) {
	advisor := v1alpha1.Advisor{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.AdvisorSpec{Instructions: "You are " + name + "."}}
	require.NoError(f.t, manifest.ApplyDefaults(&advisor))
	f.advisors = append(f.advisors, advisor)
}

func (f *fixture) buildRoster() roster.Roster {
	return roster.Roster{Own: roster.Resources{Council: *f.council.DeepCopy(), Advisors: f.advisors, Models: append([]v1alpha1.Model{f.model}, f.fallbacks...)}}
}

func (f *fixture) buildPlan() Plan {
	f.host.Configure(host.Config{Council: *f.council.DeepCopy(), Advisors: (&v1alpha1.AdvisorList{Items: f.advisors}).DeepCopy().Items})
	require.NoError(f.t, f.host.ApplyRequests(f.name, f.spec))
	plan := NewPlan(f.buildRoster(), &v1alpha1.Workspace{}, f.spec)
	plan.Live = f.live
	return plan
}

func (f *fixture) start() *fixture {
	supervisor, err := Start(f.t.Context(), f.host.Reviews, f.name, f.pool, f.buildPlan())
	require.NoError(f.t, err)
	f.t.Cleanup(supervisor.Stop)
	f.supervisor = supervisor
	return f
}

// applyConfig passes the current resources to the Supervisor, and waits until it is idle.
func (f *fixture) applyConfig() {
	f.supervisor.Configure(f.buildPlan())
	f.waitUntilIdle()
}

func (f *fixture) ingest(events ...transcript.Event) {
	var err error
	f.name, err = f.host.Ingest(hostapi.Batch{Session: f.session, Events: events})
	require.NoError(f.t, err)
}

func (f *fixture) waitUntilIdle() {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), testTimeout)
	defer cancel()
	require.NoError(f.t, f.supervisor.WaitUntilIdle(ctx, f.getDetails().Events))
}

// ingestAndWait ingests events and waits for their reviews.
func (f *fixture) ingestAndWait(events ...transcript.Event) {
	f.t.Helper()
	f.ingest(events...)
	f.waitUntilIdle()
}

func (f *fixture) getDetails() hostapi.SessionDetails {
	record, err := f.host.GetSessionDetails(f.name)
	require.NoError(f.t, err)
	return record
}

func (f *fixture) getProgress(advisor string) v1alpha1.AdvisorProgress {
	for _, progress := range f.getDetails().Advisors {
		if progress.Name == advisor {
			return progress
		}
	}
	return v1alpha1.AdvisorProgress{}
}

func (f *fixture) getActivityText() string {
	var lines []string
	for _, line := range f.getDetails().Activity {
		lines = append(lines, line.Text)
	}
	return strings.Join(lines, "\n")
}

func (f *fixture) waitUntil(condition func() bool) {
	f.t.Helper()
	require.Eventually(f.t, condition, testTimeout, 5*time.Millisecond)
}

func (f *fixture) waitForState(advisor string, state v1alpha1.AdvisorState) {
	f.t.Helper()
	f.waitUntil(func() bool { return f.getProgress(advisor).State == state })
}

func (f *fixture) countCalls() int { return len(f.server.Requests()) }

func (f *fixture) getLastRequest() scripted.Request { return f.server.Requests()[f.countCalls()-1] }

func (f *fixture) writeFile(name, text string) {
	require.NoError(f.t, os.WriteFile(filepath.Join(f.session.Dir, name), []byte(text), 0o600))
}

func replyAlways(reply scripted.Reply) scripted.Script { return scripted.Sequence(reply) }

// newBlockingScript returns a script that blocks each request until release is called.
func newBlockingScript(t *testing.T, reply scripted.Reply) (script scripted.Script, release func()) {
	ctx, release := context.WithCancel(t.Context())
	return func(scripted.Request) scripted.Reply {
		<-ctx.Done()
		return reply
	}, release
}

func newUserEvent(text string) transcript.Event {
	return transcript.Event{Type: transcript.User, Text: text}
}

func newAssistantEvent(text string) transcript.Event {
	return transcript.Event{Type: transcript.Assistant, Text: text}
}

func newTurnEndEvent(reason string) transcript.Event {
	return transcript.Event{Type: transcript.TurnEnd, Reason: reason}
}

// buildTurn returns a turn that describes work, so that it is reviewed at once.
func buildTurn(request string, work ...transcript.Event) []transcript.Event {
	events := append([]transcript.Event{newUserEvent(request)}, work...)
	return append(events, newAssistantEvent("I updated the code.\nThat is my answer to: "+request), newTurnEndEvent(transcript.Completed))
}

func buildToolStep(tool string, args map[string]string, output string, exit int) []transcript.Event {
	encoded, _ := json.Marshal(args)
	return []transcript.Event{
		{Type: transcript.ToolCall, ID: "call", Tool: tool, Args: encoded},
		{Type: transcript.ToolResult, ID: "call", Text: output, ExitCode: &exit},
		{Type: transcript.StepEnd},
	}
}

func buildReadStep(path string) []transcript.Event {
	return buildToolStep("read", map[string]string{"file_path": path}, generateText(3000), 0)
}

// buildWriteStep writes with a command, so that the content stays in the history.
func buildWriteStep(path string, size int) []transcript.Event {
	return buildShellStep("cat > "+path+" <<EOF\n"+generateText(size)+"EOF", "written", 0)
}

func buildShellStep(command, output string, exit int) []transcript.Event {
	return buildToolStep("bash", map[string]string{"command": command}, output, exit)
}

func generateText(size int) string { return strings.Repeat("some text\n", size/10) }

func formatNumber(format string, n int) string { return fmt.Sprintf(format, n) }
