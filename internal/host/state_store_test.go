package host

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/host/journal"
	"wardcouncil.io/ward/internal/link"
)

// readJournalFile returns the write-ahead log of the open session, which has all that the test has stored.
func (f *fixture) readJournalFile() []byte {
	f.t.Helper()
	f.Points.WaitForJobs()
	content, err := os.ReadFile(filepath.Join(f.Home.Journals(), f.name+journalSuffix+journal.WALSuffix))
	require.NoError(f.t, err)
	return content
}

func TestUpdateStoresChangeThatLogsNoActivity(t *testing.T) {
	f := newFixture(t, "a")
	f.sendEvents(newUserEvent("add search"))
	f.runReview("a", newInjectionNote(nil))
	for index, change := range []func(*advice.Finding){
		func(finding *advice.Finding) { finding.Resolve() },
		func(finding *advice.Finding) { finding.Sources[0] = "renamed" },
	} {
		require.NoError(t, f.Reviews.updateWithLease(f.lease, func(s *session) { change(s.state.FindingStore.Findings[0]) }))
		expected, err := json.Marshal(f.getDetails().Findings)
		require.NoError(t, err)
		f.simulateCrash()
		actual, err := json.Marshal(f.getDetails().Findings)
		require.NoError(t, err)
		assert.JSONEq(t, string(expected), string(actual), "change %d", index)
	}
}

func TestReadsAndCursorsCauseNoWrite(t *testing.T) {
	f := newFixture(t, "a")
	f.sendEvents(newUserEvent("add search"))
	before := f.readJournalFile()
	f.getDetails()
	f.ListSessionSummaries()
	f.IsShared(f.name)
	f.Configure(f.options.Config)
	f.reportProgress(link.ProgressReport{Advisor: "a", State: v1alpha1.AdvisorWatching, EndSeq: 1})
	assert.Zero(t, f.getDetails().Advisors[0].Backlog)
	assert.Equal(t, before, f.readJournalFile())
}

func TestSessionStartUsesCurrentGitRemote(t *testing.T) {
	f := newFixture(t, "scoped")
	f.Points.WaitForJobs()
	for _, args := range [][]string{{"init", "-q"}, {"remote", "add", "origin", "git@example.com:acme/shop.git"}} {
		require.NoError(t, exec.CommandContext(t.Context(), "git", append([]string{"-C", f.info.Dir}, args...)...).Run())
	}
	outdated := v1alpha1.Workspace{Status: v1alpha1.WorkspaceStatus{Git: &v1alpha1.GitState{Remote: "example.com/other/shop"}}}
	outdated.Name, outdated.Spec.Path = f.getDetails().Spec.Workspace, f.info.Dir
	f.configure(func(config *Config) {
		config.Advisors[0].Spec.Remotes, config.Workspaces = []string{"example.com/acme"}, []v1alpha1.Workspace{outdated}
	})
	require.Equal(t, v1alpha1.AdvisorDetached, f.getDetails().Advisors[0].State)

	f.info.ID = "two"
	f.sendEvents(newUserEvent("add search"))
	require.Len(t, f.getDetails().Advisors, 1)
	assert.Equal(t, v1alpha1.AdvisorWatching, f.getDetails().Advisors[0].State)
}

// BenchmarkSaveFullState saves one changed finding of 500, against rewriting the whole state.
func BenchmarkSaveFullState(b *testing.B) {
	var current state
	for index := range 500 {
		current.FindingStore.Findings = append(current.FindingStore.Findings, &advice.Finding{ID: fmt.Sprint("f", index), Sources: []string{"a"}, Note: strings.Repeat("word ", 80)})
	}
	for name, save := range map[string]func(*stateStore) error{
		"changes": func(store *stateStore) error { _, err := store.save(&current, false); return err },
		"whole":   func(store *stateStore) error { return store.journal.SaveState(&current) },
	} {
		b.Run(name, func(b *testing.B) {
			file, err := journal.Open(filepath.Join(b.TempDir(), "session.db"), false)
			require.NoError(b, err)
			defer func() { require.NoError(b, file.Close()) }()
			store := newStateStore(file)
			require.NoError(b, save(store))
			for b.Loop() {
				current.FindingStore.Findings[250].RefusalCount++
				require.NoError(b, save(store))
			}
		})
	}
}

func TestNewFindingRewritesNoOtherFinding(t *testing.T) {
	f := newFixture(t, "a")
	f.sendEvents(newUserEvent("go"))
	f.runReview("a", advice.Note{Text: "the retry loop has no upper bound", Severity: advice.Nit})
	f.simulateCrash()
	s, err := f.sessions.get(f.name)
	require.NoError(t, err)
	require.NoError(t, s.stage(func() error {
		s.state.FindingStore.Submit(advice.Submission{Note: advice.Note{Text: "the cache is never invalidated"}, Source: "a", EndSeq: 999}, f.env.Now())
		require.Len(t, s.state.FindingStore.Findings, 2)
		assert.Len(t, s.store.findings.TakeChanges(s.state.FindingStore.Findings), 1)
		return nil
	}))
}
