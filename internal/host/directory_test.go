package host

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/memory/markdown"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/transcript"
)

func (f *fixture) listSessionDirs() (dirs []string) {
	f.t.Helper()
	require.NoError(f.t, f.sessions.read(f.name, func(s *session) { dirs = s.state.listDirs() }))
	return dirs
}

func (f *fixture) callAdvisorTool(name string, arguments map[string]string) link.ToolResult {
	f.t.Helper()
	encoded, err := json.Marshal(arguments)
	require.NoError(f.t, err)
	result, err := f.Reviews.CallTool(f.t.Context(), link.ToolRequest{Lease: f.lease, Name: name, Arguments: encoded})
	require.NoError(f.t, err)
	return result
}

func TestSessionFollowsAgentIntoWorktree(t *testing.T) {
	for name, buildCall := range map[string]func(worktree string) transcript.Event{
		"working directory": func(worktree string) transcript.Event {
			call := newShellCall("make")
			call.Cwd = filepath.Join(worktree, "src")
			return call
		},
		"cd": func(string) transcript.Event { return newShellCall("cd .claude/feat && make") },
		"workdir": func(worktree string) transcript.Event {
			return newCallEvent("exec_command", map[string]string{"cmd": "make", "workdir": worktree})
		},
		"absolute path": func(worktree string) transcript.Event {
			return newCallEvent("Edit", map[string]string{"file_path": filepath.Join(worktree, "src/billing.py")})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newLossFixture(t, "git worktree add -q .claude/feat; seq 9 > .claude/feat/notes.txt", "Fix the total")
			worktree := filepath.Join(f.info.Dir, ".claude/feat")
			f.decideCall(buildCall(worktree))
			runScript(t, worktree, "echo rewritten > src/billing.py")
			f.sendEvents(newResultEvent(""))
			f.simulateCrash()
			assert.True(t, f.hasSavedFile(worktree, "notes.txt"))
			assert.Contains(t, f.callAdvisorTool("read", map[string]string{"path": "src/billing.py"}).Text, "rewritten")
			assert.Contains(t, f.callAdvisorTool(points.DiffTool, nil).Text, "+rewritten")
			assert.Contains(t, f.callAdvisorTool("read", map[string]string{"path": filepath.Join(f.info.Dir, "src/billing.py")}).Text, "100")

			runScript(t, f.info.Dir, "git worktree remove --force .claude/feat")
			f.sendEvents(newUserEvent("Go on"))
			assert.Contains(t, f.callAdvisorTool("read", map[string]string{"path": "src/billing.py"}).Text, "100")
		})
	}
}

func TestSessionDoesNotFollowIntoOtherDirectories(t *testing.T) {
	f := newLossFixture(t, "", "Fix the total")
	userHome, scratch, other := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("HOME", userHome)
	runScript(t, userHome, "git init -q; git init -q .password-store")
	runScript(t, other, "git init -q")
	for _, source := range []string{"cd /tmp && make", "cd ~ && make", "cd ~/.password-store && make", "cd " + scratch + " && make", "cd " + other + " && git log"} {
		f.decideCall(newShellCall(source))
		f.sendEvents(newResultEvent(""), transcript.Event{Type: transcript.StepEnd, Cwd: userHome})
	}
	assert.Equal(t, []string{paths.ResolveSymlinks(f.info.Dir)}, f.listSessionDirs())
	for _, point := range f.getDetails().Points {
		assert.Equal(t, paths.ResolveSymlinks(f.info.Dir), point.Path)
	}
}

func TestConsentDoesNotFollowTheAgent(t *testing.T) {
	f := newLossFixture(t, "", "Fix the total")
	private := t.TempDir()
	runScript(t, private, projectScript+"; echo confidential > plan.txt; echo confidential > AGENTS.md; echo x > confidential.txt")
	shareDirectory := func(dir string) {
		require.NoError(t, consent.Update(f.options.Home, func(grants *consent.Grants) error {
			grants.Directories = append(grants.Directories, paths.ResolveSymlinks(dir))
			return nil
		}))
		f.Cluster.ReadConsent()
	}
	f.Close()
	f.options.Remote = true
	f.start()
	shareDirectory(f.info.Dir)
	f.decideCall(newShellCall("cd " + private + " && rm confidential.txt"))
	runScript(t, private, "echo confidential >> README.md")
	f.sendEvents(newResultEvent("confidential"), transcript.Event{Type: transcript.Assistant, Text: "It is confidential. All tests pass."})
	require.Len(t, f.listRiskNotes(), 1)
	readOverLink := func() string {
		batch, err := f.Reviews.ReadEvents(t.Context(), link.ReadRequest{Lease: f.lease})
		require.NoError(t, err)
		reviewContext, _ := f.startReview("reviewer")
		changes, err := f.Reviews.GetChanges(t.Context(), link.ChangesRequest{Lease: f.lease, EndSeq: batch.LastSeq})
		require.NoError(t, err)
		var events []string
		for _, event := range batch.Events {
			events = append(events, f.callTool(eventTool.Name, `{"seq":`+strconv.FormatInt(event.Seq, 10)+`}`))
		}
		encoded, err := json.Marshal([]any{
			batch, reviewContext, changes, events, f.callAdvisorTool(points.DiffTool, nil), f.callAdvisorTool(points.ListTool, nil),
			f.callAdvisorTool("read", map[string]string{"path": "plan.txt"}), f.callAdvisorTool("grep", map[string]string{"pattern": "conf", "path": private}),
		})
		require.NoError(t, err)
		return string(encoded)
	}
	assert.NotContains(t, readOverLink(), "confidential")
	f.runCall("touch back.txt")
	seen := readOverLink()
	assert.Contains(t, seen, "back.txt")
	assert.NotContains(t, seen, "confidential")
	assert.NotContains(t, seen, private)
	assert.NotEmpty(t, f.getDetails().Unreviewed)
	assert.NotContains(t, f.getDetails().OmitUnshared().Findings[0].Note, "confidential")

	shareDirectory(private)
	assert.Contains(t, readOverLink(), "confidential")
}

func TestWorktreeSharesLessonsAndOverridesOfMainWorktree(t *testing.T) {
	f := newLossFixture(t, "git worktree add -q .claude/feat", "Fix the total", "kept", "disabled")
	var main v1alpha1.Workspace
	main.Name, main.Spec.Disable = f.getDetails().Spec.Workspace, v1alpha1.Names{"disabled"}
	f.configure(func(c *Config) { c.Workspaces = []v1alpha1.Workspace{main} })
	mainDir, engine := paths.ResolveSymlinks(f.info.Dir), markdown.New("lessons.md", false)
	f.info.ID, f.info.Dir = "linked", filepath.Join(mainDir, ".claude/feat")
	f.sendEvents(newUserEvent("Go on"))
	details := f.getDetails()
	require.Len(t, details.Advisors, 1)
	assert.Equal(t, "kept", details.Advisors[0].Name)

	require.NoError(t, engine.Store(t.Context(), memory.Scope{Dir: mainDir}, memory.Lesson{Text: "Totals are in cents."}))
	require.NoError(t, engine.Store(t.Context(), memory.Scope{Dir: f.info.Dir}, memory.Lesson{Text: "Round totals once."}))
	lessons, err := f.BrowseLessons(t.Context(), details.Spec.Workspace, "totals", 10)
	require.NoError(t, err)
	assert.Len(t, lessons, 2)

	f.Points.WaitForJobs()
	runScript(t, mainDir, "git worktree remove --force .claude/feat")
	scope, _ := f.GetMemoryScope(details.Spec.Workspace)
	assert.Equal(t, memory.Scope{Dir: mainDir, Workspace: main.Name}, scope, "a lesson that is approved later outlives the worktree")
}
