package host

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/transcript"
)

var testMasker = redact.New()

// fixture is a host with one session, in which the test plays both the shim and the review workers.
type fixture struct {
	*Host
	t          testing.TB
	options    Options
	info       hostapi.Session
	name       string
	lease      link.Lease
	commands   <-chan hostapi.Command
	disconnect context.CancelFunc
}

func newFixture(t testing.TB, advisors ...string) *fixture {
	t.Helper()
	config := Config{Council: manifest.GetDefaultCouncil()}
	for _, name := range advisors {
		var advisor v1alpha1.Advisor
		advisor.Name = name
		require.NoError(t, manifest.ApplyDefaults(&advisor))
		config.Advisors = append(config.Advisors, advisor)
	}
	f := &fixture{
		t:       t,
		options: Options{Home: home.Dir(t.TempDir()), Name: "laptop", Masker: testMasker, Log: logr.Discard(), Config: config},
		info:    hostapi.Session{Agent: "dsh", ID: "one", Dir: t.TempDir(), Shim: "shim", CanWakeAgent: true},
	}
	f.start()
	t.Cleanup(func() { f.Close() })
	return f
}

func (f *fixture) start() {
	f.t.Helper()
	var err error
	f.Host, err = New(f.options)
	require.NoError(f.t, err)
	var ctx context.Context
	ctx, f.disconnect = context.WithCancel(f.t.Context())
	f.commands = f.Listen(ctx, f.info.Shim)
	f.sendEvents()
	attachment, err := f.Reviews.AcquireLease(ctx, link.LeaseRequest{Session: f.name})
	require.NoError(f.t, err)
	f.lease = attachment.Lease
}

// simulateCrash starts again from what is on disk now, with no chance to save.
func (f *fixture) simulateCrash() {
	f.t.Helper()
	f.Points.WaitForJobs() // a copy cannot follow files that are being renamed
	copied := f.t.TempDir()
	require.NoError(f.t, os.CopyFS(copied, os.DirFS(string(f.options.Home))))
	f.Close()
	f.options.Home = home.Dir(copied)
	f.start()
}

func (f *fixture) configure(change func(*Config)) {
	f.t.Helper()
	saved, err := json.Marshal(f.options.Config)
	require.NoError(f.t, err)
	f.options.Config = Config{}
	require.NoError(f.t, json.Unmarshal(saved, &f.options.Config))
	change(&f.options.Config)
	f.Configure(f.options.Config)
}

func (f *fixture) sendEvents(events ...transcript.Event) {
	f.t.Helper()
	var err error
	f.name, err = f.Ingest(hostapi.Batch{Session: f.info, Events: events})
	require.NoError(f.t, err)
}

func newUserEvent(text string) transcript.Event {
	return transcript.Event{Type: transcript.User, Text: text}
}

func newTurnEndEvent(reason string) transcript.Event {
	return transcript.Event{Type: transcript.TurnEnd, Reason: reason}
}

func newCallEvent(tool string, args map[string]string) transcript.Event {
	encoded, _ := json.Marshal(args)
	return transcript.Event{Type: transcript.ToolCall, ID: "call", Tool: tool, Args: encoded}
}

func (f *fixture) getDetails() hostapi.SessionDetails {
	f.t.Helper()
	record, err := f.GetSessionDetails(f.name)
	require.NoError(f.t, err)
	return record
}

func (f *fixture) writeFile(path, text string) {
	f.t.Helper()
	require.NoError(f.t, os.WriteFile(filepath.Join(f.info.Dir, path), []byte(text), 0o600))
}

// startReview starts a review of all that the journal holds. The returned function submits notes and ends the review.
func (f *fixture) startReview(advisor string) (link.ReviewContext, func(...advice.Note) []link.ToolResult) {
	f.t.Helper()
	endSeq := f.getDetails().Events
	reviewContext, err := f.Reviews.GetReviewContext(f.t.Context(), link.ReviewContextRequest{Lease: f.lease, Advisor: advisor, EndSeq: endSeq})
	require.NoError(f.t, err)
	return reviewContext, func(notes ...advice.Note) (results []link.ToolResult) {
		for _, note := range notes {
			result, err := f.Reviews.SubmitNote(f.t.Context(), link.NoteRequest{Lease: f.lease, Advisor: advisor, EndSeq: endSeq, Note: note})
			require.NoError(f.t, err)
			results = append(results, result)
		}
		f.reportProgress(link.ProgressReport{Advisor: advisor, State: v1alpha1.AdvisorWatching, EndSeq: endSeq, Reviewed: true})
		return results
	}
}

func (f *fixture) runReview(advisor string, notes ...advice.Note) []link.ToolResult {
	f.t.Helper()
	_, finish := f.startReview(advisor)
	return finish(notes...)
}

func (f *fixture) reportProgress(report link.ProgressReport) {
	f.t.Helper()
	report.Lease = f.lease
	_, err := f.Reviews.ReportProgress(f.t.Context(), report)
	require.NoError(f.t, err)
}

// drainCommands drains the shim's pending commands.
func (f *fixture) drainCommands() (commands []hostapi.Command) {
	for len(f.commands) > 0 {
		commands = append(commands, <-f.commands)
	}
	return commands
}

// confirmDeliveries drains the shim's pending deliveries, and sends a receipt for each. As a shim does, it drops a repeated
// id: a background commit may send a message just before the batch that makes the host resend the unconfirmed ones.
func (f *fixture) confirmDeliveries() (deliveries []hostapi.Delivery) {
	f.t.Helper()
	for _, command := range f.drainCommands() {
		if command.Deliver != nil && !slices.ContainsFunc(deliveries, func(seen hostapi.Delivery) bool { return seen.ID == command.Deliver.ID }) {
			deliveries = append(deliveries, *command.Deliver)
			f.sendEvents(transcript.Event{Type: transcript.Receipt, ID: command.Deliver.ID})
		}
	}
	return deliveries
}

func (f *fixture) decideCall(call transcript.Event) hostapi.ToolDecision {
	f.t.Helper()
	decision, err := f.DecideToolCall(f.t.Context(), hostapi.ToolRequest{
		Batch: hostapi.Batch{Session: f.info, Events: []transcript.Event{call}}, CallID: call.ID, Tool: call.Tool, Args: call.Args,
	})
	require.NoError(f.t, err)
	return decision
}
