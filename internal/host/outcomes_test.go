package host

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/outcome/store"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/formats"
)

var injectionNote = advice.Note{Text: "SQL injection in search.py: the query concatenates term.", Severity: advice.Blocker}

func aggregateRecords(records []outcome.Record) outcome.Stats {
	var reports []v1alpha1.OutcomeReport
	for _, spec := range outcome.BuildReports("", "", records) {
		reports = append(reports, v1alpha1.OutcomeReport{Spec: spec})
	}
	return outcome.Aggregate(reports, outcome.Filter{})
}

func (f *fixture) getStats() outcome.Stats {
	outcomes := f.Outcomes.ListOutcomes(outcome.Period{})
	require.Empty(f.t, outcomes.Warnings)
	return aggregateRecords(outcomes.Records)
}

// listAudit returns "ACTION OUTCOME SOURCE" for each audit record of records.
func listAudit(records []outcome.Record) (lines []string) {
	for _, record := range records {
		for _, entry := range record.Audit {
			lines = append(lines, strings.TrimSpace(entry.Action+" "+entry.Outcome+" "+outcome.FormatSources(entry.OutcomeSubject)))
		}
	}
	return lines
}

func (f *fixture) listAudit() []string {
	return listAudit(f.Outcomes.ListOutcomes(outcome.Period{}).Records)
}

func (f *fixture) reportSpend(advisor string, cost float64) {
	f.reportProgress(link.ProgressReport{Advisor: advisor, State: v1alpha1.AdvisorWatching, Spend: v1alpha1.Spend{Calls: 1, Cost: cost}})
}

// sendFalseClaim makes the rules send the agent back, and confirms the delivery.
func (f *fixture) sendFalseClaim() {
	f.sendCartEdit()
	f.sendTestRun(totalRed)
	continuation, _ := f.stopWithMessage("All tests pass.")
	require.NotEmpty(f.t, continuation)
	f.confirmDeliveries()
}

func TestAdmissionDoesNotFixABlocker(t *testing.T) {
	f := newFixture(t)
	f.sendEvents(newUserEvent("Add tax."))
	f.sendFalseClaim()
	f.stopWithMessage("Sorry, TestTotal still fails.")
	assert.Equal(t, advice.Delivered, f.getDetails().Findings[0].State)

	f.sendEvents(newTurnEndEvent(transcript.Completed), newUserEvent("Try again."))
	f.sendFalseClaim()
	assert.Equal(t, advice.Closed, f.getDetails().Findings[0].State, "newer evidence replaces it")
	total := f.getStats().Total
	assert.Equal(t, []int64{2, 0, 0, 2, 2}, []int64{total.Raised, total.Fixed, total.Withdrawn, total.SendBacks, total.Verdicts[evidence.Contradicted]})
}

func TestAdvisorFixesAFindingOnlyAfterTheAgentActed(t *testing.T) {
	for expected, reaction := range map[advice.State]transcript.Event{
		advice.Closed: {Type: transcript.Assistant, Text: "You are right, sorry."},
		advice.Fixed:  newEditEvent("search.py"),
	} {
		f := newFixture(t, "security")
		f.sendEvents(newUserEvent("Add search."))
		f.runReview("security", injectionNote)
		require.NotEmpty(t, f.confirmDeliveries())
		f.sendEvents(reaction)
		f.simulateCrash()
		_, err := f.Reviews.SubmitNote(t.Context(), link.NoteRequest{Lease: f.lease, Advisor: "security", Closes: "f1"})
		require.NoError(t, err)
		assert.Equal(t, expected, f.getDetails().Findings[0].State)
	}
}

func TestOutcomesSurviveCrashesAndDeletion(t *testing.T) {
	f := newFixture(t, "security")
	f.sendEvents(newUserEvent("Add search."))
	f.reportSpend("security", 0.25)
	f.runReview("security", injectionNote)
	f.confirmDeliveries()
	require.NoError(t, f.Rate(hostapi.RateRequest{Session: f.name, Findings: []string{"f1"}, Rating: advice.Useful}))
	f.sendEvents(newUserEvent("Go on."))
	f.reportProgress(link.ProgressReport{Advisor: "security", State: v1alpha1.AdvisorWatching, EndSeq: f.getDetails().Events, UnreviewedCodes: message.Verbatim("timeout")})
	expected := f.getStats()
	require.Equal(t, []int64{1, 1, 1}, []int64{expected.Total.Raised, expected.Total.Useful, expected.Total.Reviews})
	require.Equal(t, 0.25, expected.Advisors[0].Spend.Cost)
	require.Positive(t, *expected.Total.UnreviewedShare)

	for range 2 {
		f.simulateCrash()
		assert.Equal(t, expected, f.getStats())
		f.Sweep()
	}
	f.Close()
	offline := ReadOutcomes(f.Home, outcome.Period{})
	assert.Equal(t, expected, aggregateRecords(offline.Records))
	assert.Equal(t, injectionNote.Text, offline.Texts[f.name+"/f1"].Note)

	f.start()
	require.NoError(t, f.DeleteSession(f.name))
	assert.Equal(t, expected, f.getStats())
	saved, err := json.Marshal(f.Outcomes.ListOutcomes(outcome.Period{}))
	require.NoError(t, err)
	assert.NotContains(t, string(saved), "injection")

	f.start() // the same name, with a new journal
	f.sendEvents(newUserEvent("Add search."))
	f.runReview("security", injectionNote)
	assert.EqualValues(t, 2, f.getStats().Total.Raised)
}

func TestOutcomesExpire(t *testing.T) {
	f := newFixture(t)
	for _, age := range []int{179, 182} {
		require.NoError(t, f.Outcomes.Store.Put(outcome.Record{Key: "old", Day: outcome.FormatDay(time.Now().AddDate(0, 0, -age))}, ""))
	}
	f.Sweep()
	assert.Len(t, f.Outcomes.ListOutcomes(outcome.Period{}).Records, 1)
}

func TestAuditRecordsEachInterventionAndDecision(t *testing.T) {
	f := newFixture(t, "security")
	var logged []string
	f.Close()
	f.options.Log = funcr.New(func(_, line string) {
		if strings.Contains(line, outcome.AuditLogMessage) {
			logged = append(logged, line)
		}
	}, funcr.Options{})
	f.start()
	f.configure(func(c *Config) { c.Council.Rules.RiskyCommands = v1alpha1.RiskyDeny })
	require.NoError(t, f.ApplyRequests(f.name, v1alpha1.SessionSpec{Paused: v1alpha1.Names{"security"}}))
	f.sendEvents(newUserEvent("Add tax."))
	f.sendFalseClaim()
	require.Equal(t, "deny", f.decideCall(newShellCall("git push --force origin main")).Action)
	require.NoError(t, f.ApplyRequests(f.name, v1alpha1.SessionSpec{Declined: []string{"f1"}}))
	require.NoError(t, f.ApplyRequests(f.name, v1alpha1.SessionSpec{}))
	workspace := v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Path: f.getDetails().Dir, Disable: v1alpha1.Names{"security"}}}
	workspace.Name = f.getDetails().Spec.Workspace
	f.configure(func(c *Config) { c.Workspaces = []v1alpha1.Workspace{workspace} })
	f.configure(func(*Config) {})
	f.simulateCrash()

	expected := []string{
		"override paused security", "blocker raised rules/claim", "send-back continued rules/claim", "refusal denied rules/risky-command",
		"decline session rules/claim", "override resumed security", "decline undone rules/claim", "override disabled security",
	}
	assert.Equal(t, expected, f.listAudit())
	require.Len(t, logged, len(expected))
	assert.Regexp(t, `"action"="blocker" .*"user"=".+" .*"session"="`+f.name+`" "finding"="f1" "source"="rules/claim" "severity"="blocker" "at"="20`, logged[1])
}

func TestAuditRecordsAttemptsToStopRequiredAdvisor(t *testing.T) {
	f := newFixture(t, "security", "style")
	f.configure(func(c *Config) { c.Advisors[0].Spec.Required = true })
	f.sendEvents(newUserEvent("Add tax."))
	names := []string{"security", "style"}
	workspace := v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Path: f.getDetails().Dir, Disable: names}}
	workspace.Name = f.getDetails().Spec.Workspace
	require.NoError(t, f.RecordRefusedOverride(hostapi.RefusedOverride{Session: f.name, Advisors: names}))
	require.NoError(t, f.RecordRefusedOverride(hostapi.RefusedOverride{Workspace: workspace.Name, Advisors: names}))
	require.NoError(t, f.ApplyRequests(f.name, v1alpha1.SessionSpec{Paused: names}))
	f.configure(func(c *Config) { c.Workspaces = []v1alpha1.Workspace{workspace} })
	require.NoError(t, f.DeleteSession(f.name))
	assert.ElementsMatch(t, []string{
		"override refused security", "override refused security", "override ignored security", "override paused style",
		"override ignored security", "override disabled style", "override deleted security",
	}, f.listAudit())
}

func TestRepositoryNameOmitsUnsharedMainWorktree(t *testing.T) {
	f, root := newRemoteFixture(t), t.TempDir()
	for _, arguments := range []string{"init -q private", "-C private -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m first", "-C private worktree add -q ../linked"} {
		cmd := exec.CommandContext(t.Context(), "git", strings.Fields(arguments)...) //nolint:gosec // the test's own arguments
		cmd.Dir, cmd.Env = root, []string{"PATH=" + os.Getenv("PATH")}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	linked := filepath.Join(root, "linked")
	f.setGrants(consent.Grants{Directories: []string{linked}})
	assert.Equal(t, "linked", f.env.findRepositoryName(linked))
	f.setGrants(consent.Grants{Directories: []string{root}})
	assert.Equal(t, "private", f.env.findRepositoryName(linked))
}

func TestProjectDeclineAppliesToLaterSessions(t *testing.T) {
	f := newFixture(t, "security")
	startSession := func(id string) advice.Finding {
		f.Close()
		f.info.ID = id
		f.start()
		f.sendEvents(newUserEvent("Add search."))
		f.runReview("security", advice.Note{Text: "The query in search.py concatenates term, which allows SQL injection.", Severity: advice.Blocker})
		return f.getDetails().Findings[0]
	}
	f.sendEvents(newUserEvent("Add search."))
	f.runReview("security", injectionNote)
	request := hostapi.DeclineRequest{Session: f.name, Findings: []string{"f1"}, Project: true}
	require.ErrorContains(t, f.Decline(request), "needs a reason")
	request.Reason = "term is an enum"
	require.NoError(t, f.Decline(request))

	repeated := startSession("two")
	assert.Equal(t, advice.Declined, repeated.State)
	assert.Equal(t, request.Reason, repeated.DeclineReason)
	assert.Empty(t, f.confirmDeliveries())
	f.runReview("security", advice.Note{Text: "main.go ignores the error of Close."})
	assert.NotEqual(t, advice.Declined, f.getDetails().Findings[1].State)

	projectDir := f.info.Dir
	f.info.Dir = t.TempDir()
	assert.NotEqual(t, advice.Declined, startSession("elsewhere").State)

	require.ErrorContains(t, f.Decline(hostapi.DeclineRequest{Findings: []string{"p1", "p9"}, Undo: true}), `"p9"`)
	require.NoError(t, f.Decline(hostapi.DeclineRequest{Findings: []string{"p1"}, Undo: true}))
	f.info.Dir = projectDir
	assert.NotEqual(t, advice.Declined, startSession("three").State)
	assert.Subset(t, f.listAudit(), []string{"decline project security", "decline undone security"})
}

func TestRevocationKeepsOnlyWhatWasShared(t *testing.T) {
	f := newFixture(t, "security")
	f.Close()
	f.options.Remote, f.options.ClusterKey = true, "first"
	var err error
	f.Host, err = New(f.options)
	require.NoError(t, err)
	share := func(dirs ...string) {
		require.NoError(t, consent.Update(f.Home, func(grants *consent.Grants) error { grants.Directories, grants.Outcomes = dirs, dirs; return nil }))
		f.Cluster.ReadConsent()
	}
	listShared := func(cluster string) []outcome.Record {
		f.Outcomes.Flush()
		records, _, err := f.Outcomes.Store.ListShared(outcome.FormatDay(f.Now()), cluster)
		require.NoError(t, err)
		return records
	}
	share()
	f.sendEvents(newUserEvent("Add tax."))
	require.NoError(t, f.ApplyRequests(f.name, v1alpha1.SessionSpec{Paused: v1alpha1.Names{"security"}}))
	assert.Empty(t, listShared("first"))

	f.setGrants(consent.Grants{Directories: []string{f.getDetails().Dir}})
	require.True(t, f.IsShared(f.name))
	assert.Empty(t, listShared("first"), "a grant without the notice on outcomes shares none")
	share()
	assert.Empty(t, listShared("first"))

	share(f.getDetails().Dir)
	assert.NotEmpty(t, listShared("first"))
	f.sendFalseClaim()
	share()
	f.sendEvents(newTurnEndEvent(transcript.Completed), newUserEvent("Try again."))
	f.sendFalseClaim()
	share()
	assert.EqualValues(t, 2, f.getStats().Total.Raised)
	assert.EqualValues(t, 1, aggregateRecords(listShared("first")).Total.Raised)
	assert.Equal(t, []string{"override paused security", "blocker raised rules/claim", "send-back continued rules/claim", "revocation unshared"}, listAudit(listShared("first")))
	assert.Empty(t, listShared("second"))
}

func TestOutcomeSamplesStillLoad(t *testing.T) {
	formats.AssertFields(t, sampleDirectory+"outcomes.fields", store.File{}, ProjectDeclines{}, SharedDirectory{})
	sampleHome := home.Dir(t.TempDir())
	require.NoError(t, os.CopyFS(string(sampleHome), os.DirFS(sampleDirectory+"outcome-home")))
	damaged := sampleHome.Path("outcomes", "2027-01-09", "damaged.json")
	require.NoError(t, os.WriteFile(damaged, []byte("{"), 0o600))
	outcomes := ReadOutcomes(sampleHome, outcome.Period{})
	total := aggregateRecords(outcomes.Records).Total
	assert.Equal(t, []int64{1, 1, 1}, []int64{total.Fixed, total.SendBacks, total.Checks[transcript.CheckPassed]})
	require.Len(t, outcomes.Warnings, 1)
	assert.Contains(t, outcomes.Warnings[0], filepath.Base(damaged))

	declines, err := ReadProjectDeclines(sampleHome)
	require.NoError(t, err)
	assert.Equal(t, "The table has ten rows.", declines.Items[0].Reason)

	var sharedDirs map[string]SharedDirectory
	require.NoError(t, store.ReadJSON(sampleHome.Path(sharedDirsFile), &sharedDirs))
	assert.Equal(t, map[string]SharedDirectory{"/srv/shop": {Remote: "example.com/acme/shop", Repository: "example.com/acme/shop"}}, sharedDirs)
}
