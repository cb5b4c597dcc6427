package host

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
	"wardcouncil.io/ward/internal/restore/undo"
	"wardcouncil.io/ward/internal/transcript"
)

const commitScript = "; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm initial; "

// beginCall sends a call with a new id, as an agent does before it runs the call. The returned function sends its result.
func (f *fixture) beginCall(tool string, args map[string]string) (finish func()) {
	f.t.Helper()
	call, info := newCallEvent(tool, args), f.info
	call.ID = rand.Text()
	f.decideCall(call)
	return func() {
		_, err := f.Ingest(hostapi.Batch{Session: info, Events: []transcript.Event{{Type: transcript.ToolResult, ID: call.ID}}})
		require.NoError(f.t, err)
	}
}

// runShellCall runs command as a complete call of the agent.
func (f *fixture) runShellCall(command string) {
	f.t.Helper()
	finish := f.beginCall("Bash", map[string]string{"command": command})
	f.runShell(command)
	finish()
}

// beginTurn ends the turn, lets the user run script, and sends prompt.
func (f *fixture) beginTurn(script, prompt string) {
	f.t.Helper()
	f.sendEvents(newTurnEndEvent(transcript.Completed))
	f.runShell(script)
	f.sendEvents(newUserEvent(prompt))
}

// openScope opens dir as the CLI does while the daemon is down.
func (f *fixture) openScope(dir string) *undo.Scope {
	f.t.Helper()
	f.Points.WaitForJobs()
	stateDir, limits := string(f.options.Home), hostapi.BuildPointLimits(f.options.Config.Council.RestorePoints)
	scope, err := undo.Open(f.t.Context(), paths.ResolveSymlinks(dir), undo.Options{
		Home: stateDir, Limits: limits,
		CreatePoint: func(ctx context.Context, dir string, savePaths []string) (string, error) {
			request := hostapi.SnapshotRequest{Undo: true, SavePaths: savePaths}.BuildRestoreRequest(limits)
			result, err := restore.NewSnapshotter(dir, stateDir, false).CreatePoint(ctx, request)
			return result.Point.ID, err
		},
	})
	require.NoError(f.t, err)
	f.t.Cleanup(scope.Close)
	return scope
}

func (f *fixture) applyUndo(request undo.Request) *undo.Plan {
	f.t.Helper()
	plan, err := f.openScope(f.info.Dir).Apply(f.t.Context(), request)
	require.NoError(f.t, err)
	return plan
}

// reverseUndo does what the plan's ReverseCommand says.
func (f *fixture) reverseUndo(plan *undo.Plan) *undo.Plan {
	f.t.Helper()
	words := strings.Fields(plan.ReverseCommand)
	require.Len(f.t, words, 6, plan.ReverseCommand)
	reversal, err := f.openScope(words[4]).Apply(f.t.Context(), undo.Request{Point: words[2]})
	require.NoError(f.t, err)
	return reversal
}

// listFiles returns "PATH=CONTENT" for each regular file outside .git, sorted, with newlines removed from the content.
func (f *fixture) listFiles() string {
	f.t.Helper()
	return f.runShell(`find . -name .git -prune -o -type f -print | LC_ALL=C sort | while read -r path; do printf '%s=%s ' "${path#./}" "$(tr -d '\n' < "$path")"; done`)
}

func TestUndoRevertsTurnsOneAfterAnother(t *testing.T) {
	f := newPointFixture(t, "echo 0 > ordinals.go; echo 0 > main.go"+commitScript)
	f.runShellCall("echo 1 > main.go")
	f.beginTurn(":", "Split the ordinals.")
	f.runShellCall("mkdir -p text/en; git mv ordinals.go text/en/ordinal.go; echo 2 | tee main.go text/new.go")
	f.runShellCall("git status")
	f.beginTurn(":", "What did you do?")
	index, afterWork := f.runShell("git ls-files -s; git rev-parse HEAD"), f.listFiles()

	preview, err := f.openScope(f.info.Dir).Preview(t.Context(), undo.Request{})
	require.NoError(t, err)
	assert.Equal(t, "Split the ordinals.", preview.Turn.Prompt)
	assert.Len(t, preview.Directories[0].Revert, 6, "four files and two directories")
	assert.Equal(t, afterWork, f.listFiles())

	first := f.applyUndo(undo.Request{})
	assert.Equal(t, "main.go=1 ordinals.go=0", f.listFiles())
	assert.NoDirExists(t, filepath.Join(f.info.Dir, "text"))
	f.applyUndo(undo.Request{})
	assert.Equal(t, "main.go=0 ordinals.go=0", f.listFiles())
	assert.Empty(t, f.applyUndo(undo.Request{}).Directories)

	reversal := f.reverseUndo(first)
	assert.Equal(t, afterWork, f.listFiles(), "the later undo is reversed too")
	f.reverseUndo(reversal)
	assert.Equal(t, "main.go=0 ordinals.go=0", f.listFiles())
	assert.Equal(t, index, f.runShell("git ls-files -s; git rev-parse HEAD"))
}

func TestUndoLeavesAndNamesOthersChanges(t *testing.T) {
	f := newPointFixture(t, "echo 0 | tee before between during after shared")
	f.beginTurn("echo user > before", "Edit.")
	f.runShellCall("echo agent | tee before after shared added; mkdir new; echo agent > new/file")
	f.runShell("echo user | tee between shared")
	finish := f.beginCall("Write", map[string]string{"file_path": filepath.Join(f.info.Dir, "shared")})
	f.runShell("echo agent again > shared; echo user > during")
	finish()
	f.sendEvents(newTurnEndEvent(transcript.Completed))
	f.runShell("echo user | tee after added new/mine")

	plan := f.applyUndo(undo.Request{}).Directories[0]
	assert.Equal(t, "added=user after=user before=user between=user during=user new/mine=user shared=user", f.listFiles())
	assert.Equal(t, []string{"added", "after"}, plan.Conflicts)
	assert.Equal(t, []string{"shared"}, plan.Partial)
	assert.ElementsMatch(t, []string{"between", "during", "new/mine"}, plan.Others)
}

func TestUndoOfStepsAndBackToPoint(t *testing.T) {
	f := newPointFixture(t, "echo 0 > a")
	baseline := f.getNewestPoint().ID
	f.runShellCall("echo 1 > a")
	f.beginTurn("echo user > mine", "More.")
	f.runShellCall("echo 2 > a")
	f.runShellCall("echo 3 | tee a b")
	f.runShellCall("ls")

	assert.Equal(t, "Bash: echo 3 | tee a b", f.applyUndo(undo.Request{IsStep: true}).Call.Label())
	assert.Equal(t, "a=2 mine=user", f.listFiles())
	f.runShellCall("echo 4 > c") // the turn goes on
	f.applyUndo(undo.Request{IsStep: true})
	assert.Equal(t, "a=2 mine=user", f.listFiles())
	f.applyUndo(undo.Request{Point: baseline[:8]})
	assert.Equal(t, "a=0 mine=user", f.listFiles())

	_, err := f.openScope(f.info.Dir).Apply(t.Context(), undo.Request{Point: "0000dead"})
	assert.ErrorContains(t, err, `no restore point "0000dead"`)
}

func TestUndoDuringCallAndWithDaemonDown(t *testing.T) {
	for _, isDown := range []bool{false, true} {
		f := newPointFixture(t, "echo 0 > a")
		f.runShellCall("echo 1 > a")
		f.beginTurn(":", "More.")
		finish := f.beginCall("Bash", map[string]string{"command": "make"})
		f.runShell("echo 2 | tee a b")
		if f.Points.WaitForJobs(); isDown {
			f.Close()
		}
		assert.Len(t, f.applyUndo(undo.Request{}).Unfinished, 1)
		assert.Equal(t, "a=1", f.listFiles())
		second := f.applyUndo(undo.Request{})
		assert.Equal(t, "a=0", f.listFiles())

		if isDown {
			f.start()
		}
		finish()
		assert.Empty(t, f.applyUndo(undo.Request{}).Directories, "the call does not take the undos for its own changes")
		f.reverseUndo(second)
		assert.Equal(t, "a=1", f.listFiles())
	}
}

func TestUndoAfterInterruptedTurn(t *testing.T) {
	f := newPointFixture(t, "echo 0 > a")
	f.beginCall("Bash", map[string]string{"command": "make"})
	f.runShell("echo agent > a")
	f.sendEvents(newUserEvent("Stop. What was that?"))
	f.runShell("echo user > b")
	f.runShellCall("ls")

	assert.Equal(t, "Tidy up.", f.applyUndo(undo.Request{}).Turn.Prompt)
	assert.Equal(t, "a=0 b=user", f.listFiles())
}

func TestUndoCoversCallsThatOnlyTheTranscriptShows(t *testing.T) {
	f := newPointFixture(t, "echo 0 > a")
	f.Close()
	f.runShell("echo agent > a; echo user > b")
	f.start()
	f.sendEvents(newUserEvent("Edit a."), newCallEvent("Edit", map[string]string{"file_path": "a"}), transcript.Event{Type: transcript.ToolResult, ID: "call"})

	assert.Equal(t, "Edit a.", f.applyUndo(undo.Request{}).Turn.Prompt)
	assert.Equal(t, "a=0 b=user", f.listFiles())
}

func TestUndoSeparatesSessionsInOneDirectory(t *testing.T) {
	f := newPointFixture(t, ":")
	first := f.info
	finish := f.beginCall("Bash", map[string]string{"command": "make"})
	f.info.ID = "second"
	f.sendEvents(newUserEvent("Other work."))
	f.runShellCall("echo second > b")
	f.info = first
	f.runShell("echo first > a")
	finish()

	assert.Equal(t, []string{"b"}, f.applyUndo(undo.Request{}).Directories[0].Others)
	assert.Equal(t, "b=second", f.listFiles())
	assert.Equal(t, "Other work.", f.applyUndo(undo.Request{}).Turn.Prompt)
	assert.Empty(t, f.listFiles())
}

func TestUndoFromMainCheckoutReachesLinkedWorktree(t *testing.T) {
	linked := filepath.Join(t.TempDir(), "linked")
	f := newPointFixture(t, "echo 0 > a"+commitScript+"git worktree add -q "+linked)
	main := f.info
	f.runShellCall("echo main > a")
	f.info.ID, f.info.Dir = "linked", linked
	f.sendEvents(newUserEvent("Work here."))
	f.runShellCall("rm a; echo 1 > b")

	plan, err := f.openScope(main.Dir).Apply(t.Context(), undo.Request{})
	require.NoError(t, err)
	assert.Equal(t, "a=0", f.listFiles())
	assert.Empty(t, f.applyUndo(undo.Request{}).Directories, "a linked worktree never selects the main checkout's sessions")
	f.reverseUndo(plan)
	assert.Equal(t, "b=1", f.listFiles())

	f.info = main
	f.runShellCall("echo main again > a")
	f.applyUndo(undo.Request{})
	assert.Equal(t, "a=0", f.listFiles())
	assert.Empty(t, f.applyUndo(undo.Request{}).Directories, "the other session ran in parallel")
}

func TestUndoNeverWritesThroughOrDeletesOthersFiles(t *testing.T) {
	outside := t.TempDir()
	f := newPointFixture(t, "mkdir linked; echo 0 | tee linked/a file")
	f.runShellCall("rm -r linked file")
	f.runShell("ln -s " + outside + " linked; mkdir file; echo user > file/mine")

	plan := f.applyUndo(undo.Request{}).Directories[0]
	assert.Equal(t, []restore.Omission{
		{Path: "file", Reason: restore.PathConflict}, {Path: "linked/", Reason: restore.PathConflict}, {Path: "linked/a", Reason: restore.PathConflict},
	}, plan.Skipped)
	assert.Equal(t, "file/mine=user", f.listFiles())
	assert.NoFileExists(t, filepath.Join(outside, "a"))
}

func TestUndoIncludesFormatterThatFollowsEdit(t *testing.T) {
	f := newPointFixture(t, "echo 'f(0)' | tee formatted.js edited.js")
	for name, afterwards := range map[string]string{"formatted.js": "f(1, 2);\n", "edited.js": "f(1,3)\n"} {
		finish := f.beginCall("Edit", map[string]string{"file_path": name})
		f.writeFile(name, "f(1,2)\n")
		finish()
		f.writeFile(name, afterwards)
	}
	f.sendEvents(newTurnEndEvent(transcript.Completed))

	assert.Equal(t, []string{"edited.js"}, f.applyUndo(undo.Request{}).Directories[0].Conflicts)
	assert.Equal(t, "edited.js=f(1,3) formatted.js=f(0)", f.listFiles())
}

func TestS48UndoRestoresExactBytesAndModes(t *testing.T) {
	f := newPointFixture(t, `printf '* text=auto\n*.ipynb filter=strip\n' > .gitattributes; git config filter.strip.clean 'head -n 1'; echo '*.db' > .gitignore`+commitScript)
	f.beginTurn(`printf 'a,b\r\n' > data.csv; printf 'code\noutput\n' > book.ipynb; echo A=1 | tee .env key local.db; chmod 600 key .env`, "Clean up.")
	expected := readTree(t, f.info.Dir)
	f.runShellCall("rm data.csv book.ipynb key .env local.db")

	f.applyUndo(undo.Request{})
	assert.Equal(t, expected, readTree(t, f.info.Dir))
}

func TestUndoOfFilesOverSizeLimit(t *testing.T) {
	f := newPointFixture(t, ":")
	f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.MaxFileSize = new(resource.MustParse("1k")) })
	f.beginTurn("echo small > grown; seq 1000 > large", "Work.")
	before := readTree(t, f.info.Dir)
	f.runShellCall("seq 2000 > grown; seq 3000 > added")
	after := readTree(t, f.info.Dir)

	plan := f.applyUndo(undo.Request{})
	assert.Equal(t, before, readTree(t, f.info.Dir))
	f.reverseUndo(plan)
	assert.Equal(t, after, readTree(t, f.info.Dir))

	f.beginTurn(":", "Rename.")
	f.runShellCall(`echo 'mv large renamed' | sh`)
	f.applyUndo(undo.Request{})
	assert.Equal(t, "1000", f.runShell("cat large renamed 2>/dev/null | wc -l"), "the content survives under one name")
}

func TestUndoNamesLostDirectoryAndKeepsWhatWasMovedOutOfIt(t *testing.T) {
	f := newPointFixture(t, "git init -q nested; echo only copy > nested/notes; touch -t 200001010000 nested/notes")
	f.runShellCall("echo 1 > earlier")
	f.beginTurn(":", "Flatten it.")
	finish := f.beginCall("Bash", map[string]string{"command": "./flatten"})
	f.runShell("mv nested/notes notes; rm -rf nested")
	finish()

	plan := f.applyUndo(undo.Request{}).Directories[0]
	assert.Equal(t, []restore.Omission{{Path: "nested", Reason: undo.NeverHeld}, {Path: "notes", Reason: undo.MayBeMove}}, plan.Skipped)
	assert.Equal(t, "earlier=1 notes=only copy", f.listFiles())
}

func TestUndoRetainsFileThatWasMovedIn(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "download")
	f := newPointFixture(t, "echo only copy > "+outside+"; echo 0 > old")
	if history.ReadBirthTime(outside).IsZero() {
		t.Skip("the file system records no birth times")
	}
	f.beginTurn("sleep 0.2", "Import it.")
	f.runShellCall("mv " + outside + " imported; echo 1 > new")
	f.runShellCall("mv old renamed; echo 1 >> renamed")

	assert.Equal(t, []restore.Omission{{Path: "imported", Reason: undo.MovedIn}}, f.applyUndo(undo.Request{}).Directories[0].Skipped)
	assert.Equal(t, "imported=only copy old=0", f.listFiles())
}

func TestUndoLeavesDatabaseWhoseLogSomeoneElseChanged(t *testing.T) {
	f := newPointFixture(t, "echo 0 | tee idle.db idle.db-wal live.db live.db-wal")
	f.runShellCall("echo 1 | tee idle.db idle.db-wal live.db")
	f.beginTurn("echo server > live.db-wal", "What did you do?")

	assert.Equal(t, []restore.Omission{{Path: "live.db", Reason: undo.LiveDatabase}}, f.applyUndo(undo.Request{}).Directories[0].Skipped)
	assert.Equal(t, "idle.db=0 idle.db-wal=0 live.db=1 live.db-wal=server", f.listFiles())
}

func TestUndoNamesDeletedWorktreeAndItsPoint(t *testing.T) {
	linked := filepath.Join(paths.ResolveSymlinks(t.TempDir()), "linked")
	f := newPointFixture(t, "echo 0 > a"+commitScript+"git worktree add -q "+linked+"; echo user > "+linked+"/notes")
	f.runShellCall("git worktree remove --force " + linked)
	deleted := f.openScope(f.info.Dir).ListDeletedDirectories(time.Time{})
	require.Len(t, deleted, 1)
	assert.Equal(t, linked, deleted[0].Dir)

	f.runShell("mkdir " + linked)
	point, err := f.openScope(linked).FindPointToRestore(t.Context(), "notes")
	require.NoError(t, err)
	assert.Equal(t, deleted[0].Point, point.ID)
}

func TestUndoRestoresDeletedRepositoryAndNeverRemovesIt(t *testing.T) {
	f := newPointFixture(t, "echo 0 > a"+commitScript)
	head := f.runShell("git rev-parse HEAD")
	f.runShellCall("rm -rf .git")

	plan := f.applyUndo(undo.Request{})
	assert.Equal(t, head, f.runShell("git fsck --no-progress; git rev-parse HEAD"))
	assert.Equal(t, []restore.Omission{{Path: ".git", Reason: undo.LiveRepository}}, f.reverseUndo(plan).Directories[0].Skipped)
	assert.Equal(t, head, f.runShell("git fsck --no-progress; git rev-parse HEAD"))
}

func TestLongTurnDoesNotPruneUsersWork(t *testing.T) {
	f := newPointFixture(t, "echo 0 > app.py"+commitScript)
	f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.Keep = 2 })
	f.beginTurn("echo user | tee app.py notes.txt", "Refactor.")
	f.runShellCall("echo agent > app.py; rm notes.txt")
	f.runShell("echo user in the turn > todo.txt")
	for index := range 8 {
		f.runShellCall(fmt.Sprintf("rm -f todo.txt; echo %d > counter", index))
	}
	f.beginTurn(":", "Go on.")
	for index := range 4 {
		f.runShellCall(fmt.Sprintf("echo %d > counter", index))
	}
	f.sendEvents(newTurnEndEvent(transcript.Completed))
	f.Points.WaitForJobs()
	assert.Len(t, f.pruneAndListPoints(), 6, "the baseline, two turns' first points, the one with todo.txt, and the newest two")

	for _, path := range []string{"notes.txt", "todo.txt"} {
		_, err := f.openScope(f.info.Dir).FindPointToRestore(t.Context(), path)
		require.NoError(t, err)
	}
	f.applyUndo(undo.Request{})
	f.applyUndo(undo.Request{})
	assert.Equal(t, "app.py=user notes.txt=user todo.txt=user in the turn", f.listFiles())
}

func TestQuotaThatPrunesUsersWorkIsReported(t *testing.T) {
	f := newPointFixture(t, ":")
	f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.Quota = new(resource.MustParse("250k")) })
	for range 4 {
		f.beginTurn("head -c 100000 /dev/urandom > data", "Delete it.")
		f.runShellCall("rm data")
	}
	f.Points.WaitForJobs()
	f.pruneAndListPoints()

	decision, err := f.DecideStop(t.Context(), hostapi.Batch{Session: f.info})
	require.NoError(t, err)
	assert.Contains(t, decision.Notice, "to stay within restorePoints.quota")
	assert.Positive(t, f.Points.GetDirectoryPointInfo(f.info.Dir).PrunedCount)
	f.applyUndo(undo.Request{})
	assert.FileExists(t, filepath.Join(f.info.Dir, "data"), "the newest turn is retained")
}

func TestHistoryAnswersWhoMadeFile(t *testing.T) {
	f := newPointFixture(t, "echo one > old; echo two > moved")
	f.runShellCall("echo own > created; echo agent > old; mv moved renamed; echo draft > taken")
	f.runShell("echo user > taken")
	f.runShellCall("echo own again > created")
	s, err := f.sessions.get(f.name)
	require.NoError(t, err)
	records, err := s.points.ReadHistory(t.Context())
	require.NoError(t, err)

	dir := paths.ResolveSymlinks(f.info.Dir)
	for name, expected := range map[string][2]bool{"created": {true, true}, "old": {true, false}, "renamed": {}, "taken": {}} {
		origin := records.FindOrigins()[filepath.Join(dir, name)]
		assert.Equal(t, expected, [2]bool{origin.IsWritten, origin.IsCreated}, name)
	}
	assert.Len(t, records.ListTurnChanges(dir), 5)
}

func TestHistoryIsMaskedAndDeletedWithSession(t *testing.T) {
	token := "ghp_" + "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"
	f := newPointFixture(t, ":")
	f.beginTurn(":", "Use "+token)
	f.runShellCall("echo " + token + " > a")
	scope := f.openScope(f.info.Dir)
	listed, err := scope.ListPoints(t.Context())
	require.NoError(t, err)
	sequel := scope.DescribeSequels(listed)[listed[0].ID]
	assert.Regexp(t, "^Use .* Bash: echo .* > a$", sequel.Turn.Prompt+" "+sequel.Calls[0].Label())
	assert.Equal(t, []restore.Change{{Path: "a", Status: restore.Added}}, sequel.Changes)
	store := string(history.NewStore(string(f.options.Home)))
	assert.NotContains(t, f.runShell("cat "+store+"/*/*.jsonl"), token[4:20])

	require.NoError(t, f.DeleteSession(f.name))
	f.Points.WaitForJobs()
	assert.Empty(t, f.runShell("find "+store+" -name '"+f.name+"*'"))
}

func TestUndoIgnoresChangeLongAfterUnfinishedCall(t *testing.T) {
	f := newPointFixture(t, ":")
	f.beginCall("Bash", map[string]string{"command": "make"})
	f.Points.WaitForJobs()
	f.Close()
	log := history.NewStore(string(f.options.Home)).OpenLog(f.name, paths.ResolveSymlinks(f.info.Dir))
	records, err := log.Read()
	require.NoError(t, err)
	last, _ := records.FindLastPoint()
	last.Time = last.Time.Add(-24 * time.Hour)
	require.NoError(t, log.Append(last))
	require.NoError(t, os.WriteFile(filepath.Join(f.info.Dir, "mine"), nil, 0o600))

	assert.Empty(t, f.applyUndo(undo.Request{}).Directories)
}

func TestUndoLeavesFileThatUserSavedDuringShellCall(t *testing.T) {
	for command, expected := range map[string]string{
		"sleep 0; echo 1 > a.go":                    "a.go=0 b.go=user",
		"sed -i.bak s/0/1/ a.go 2> errors":          "a.go=0 b.go=user",
		"echo 1 > a.go || go test ./... | tail -20": "a.go=0 b.go=user",
		"echo 1 > a.go || ./generate":               "a.go=0 b.go=0",
	} {
		f := newPointFixture(t, "echo 0 > a.go; echo 0 > b.go")
		finish := f.beginCall("Bash", map[string]string{"command": command})
		f.runShell(command + "; echo user > b.go")
		finish()
		f.applyUndo(undo.Request{})
		assert.Equal(t, expected, f.listFiles(), command)
	}
}

func TestUndoRemovesClonedRepository(t *testing.T) {
	f := newPointFixture(t, "echo 0 > a"+commitScript)
	f.runShellCall("git clone -q . vendor/lib")
	f.runShellCall("echo 1 > vendor/lib/b")
	plan := f.applyUndo(undo.Request{})
	assert.Equal(t, []string{"vendor/lib/"}, plan.Directories[0].RemovedRepositories)
	assert.Equal(t, "a", f.runShell("ls"))
	f.reverseUndo(plan)
	assert.Equal(t, "?? b", f.runShell("cd vendor/lib; git fsck --no-progress; git status --porcelain"))

	f.beginTurn("true", "Clone it again.")
	f.runShellCall("git clone -q . copy")
	f.beginTurn("sleep 0.3; echo user > copy/a", "Go on.")
	assert.Equal(t, []string{"copy/"}, f.applyUndo(undo.Request{}).Directories[0].Conflicts)
	assert.Equal(t, "user", f.runShell("cat copy/a"))
}

func TestUndoRestoresCommittedFilesAfterFirstCallDeletesRepository(t *testing.T) {
	f := newPointFixture(t, "true")
	f.info.ID, f.info.Dir = "first", t.TempDir()
	f.runShell("git init -q; echo 0 > a; touch -t 202001010000 a; echo 'rm -rf .git a' > reset.sh" + commitScript)
	f.sendEvents(newUserEvent("Reset it."))
	f.runShellCall("sh reset.sh")
	f.applyUndo(undo.Request{})
	assert.Equal(t, "0", f.runShell("cat a"))
}

func TestCopyOfCredentialFileIsPrivate(t *testing.T) {
	f := newPointFixture(t, "echo HOST=db.internal > .env; echo .env > .gitignore")
	f.runShellCall("cp .env copied; cp .env edited; mv .env moved; echo 1 > ordinary")
	f.runShellCall("echo PORT=1 >> edited")
	current, err := f.openScope(f.info.Dir).PreviewCurrentState(t.Context(), paths.ResolveSymlinks(f.info.Dir))
	require.NoError(t, err)
	entries, err := current.ListEntries(t.Context(), false)
	require.NoError(t, err)
	require.Len(t, entries, 2)
	assert.Equal(t, "ordinary", entries[1].Path)
	assert.NotContains(t, f.options.Masker.MaskFile("copied", "HOST=db.internal\n"), "db.internal")
}
