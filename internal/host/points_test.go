package host

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/transcript"
)

const rewindNote = "You deleted the user's notes. Do not repeat: the rm. Keep (progress): the rest."

// newPointFixture has a repository in which the script has run, and then the baseline of a new session.
func newPointFixture(t *testing.T, script string, advisors ...string) *fixture {
	t.Helper()
	f := newFixture(t, advisors...)
	f.Points.WaitForJobs()
	f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.Wait.Duration.Duration = time.Minute })
	f.info.ID, f.info.Dir = "points", t.TempDir()
	f.runShell("git init -q; " + script)
	f.sendEvents(newUserEvent("Tidy up."))
	f.Points.WaitForJobs()
	attachment, err := f.Reviews.AcquireLease(t.Context(), link.LeaseRequest{Session: f.name})
	require.NoError(t, err)
	f.lease = attachment.Lease
	return f
}

func (f *fixture) setPointPolicy(change func(*v1alpha1.RestorePointPolicy)) {
	f.configure(func(c *Config) { change(&c.Council.RestorePoints) })
}

func (f *fixture) runShell(script string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = f.info.Dir, []string{"PATH=" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	require.NoError(f.t, err, "%s: %s", script, output)
	return strings.TrimSpace(string(output))
}

// runAgentCommand requests a decision on a command, and runs it.
func (f *fixture) runAgentCommand(command string) {
	f.t.Helper()
	f.decideCall(newCallEvent("bash", map[string]string{"command": command}))
	f.runShell(command)
}

func (f *fixture) getNewestPoint() hostapi.Point {
	listed := f.getDetails().Points
	return listed[len(listed)-1]
}

func (f *fixture) callTool(name, arguments string) string {
	f.t.Helper()
	result, err := f.Reviews.CallTool(f.t.Context(), link.ToolRequest{Lease: f.lease, Name: name, Arguments: json.RawMessage(arguments)})
	require.NoError(f.t, err)
	return result.Text
}

// pruneAndListPoints returns the points that git has after a sweep, which must be those that the session lists.
func (f *fixture) pruneAndListPoints() []string {
	f.t.Helper()
	f.Sweep()
	f.Points.WaitForJobs()
	var ids []string
	for _, point := range f.getDetails().Points {
		ids = append(ids, point.ID)
	}
	assert.ElementsMatch(f.t, ids, f.listStoredPoints())
	return ids
}

func (f *fixture) readPointFile(id, path string) string {
	f.t.Helper()
	point, err := restore.NewSnapshotter(f.info.Dir, string(f.options.Home), false).FindPoint(f.t.Context(), id)
	require.NoError(f.t, err)
	entry, _, err := point.FindEntry(f.t.Context(), path)
	require.NoError(f.t, err)
	content, err := point.ReadBlob(f.t.Context(), entry.BlobID)
	require.NoError(f.t, err)
	return string(content)
}

func (f *fixture) listStoredPoints() (ids []string) {
	f.t.Helper()
	stored, err := restore.NewSnapshotter(f.info.Dir, string(f.options.Home), false).ListPoints(f.t.Context())
	require.NoError(f.t, err)
	for _, point := range stored {
		ids = append(ids, point.ID)
	}
	return ids
}

func TestS27RewindCommandRestoresFileDeletedByShell(t *testing.T) {
	f := newPointFixture(t, ":", "guard")
	f.runAgentCommand(`printf 'my notes' > "my notes.sh"; chmod +x "my notes.sh"; echo 1 > 'a&b'`)
	f.runAgentCommand(`rm "my notes.sh" 'a&b'; echo new > later`)
	point := f.getNewestPoint()
	assert.Contains(t, f.callTool(points.ListTool, "{}"), point.ShortID()+" events 3-3: before bash")
	assert.Contains(t, f.callTool(points.DiffTool, `{"a":"`+point.ShortID()+`"}`), "diff my notes.sh (deleted)\n@@ -1,1 +0,0 @@\n-my notes")

	results := f.runReview("guard",
		advice.Note{Text: "Go back.", RewindTo: point.ShortID()},
		advice.Note{Text: rewindNote, RewindTo: "0000dead"},
		advice.Note{Text: rewindNote, RewindTo: f.getNewestPoint().ID},
		advice.Note{Text: rewindNote, RewindTo: point.ShortID(), Severity: advice.Blocker})
	for i, expected := range []string{"Do not repeat:", "no restore point", "nothing to rewind", "Filed as"} {
		assert.Contains(t, results[i].Text, expected)
	}
	delivered := f.confirmDeliveries()
	require.Len(t, delivered, 1)
	text := delivered[0].Text
	assert.Contains(t, text, rewindNote+"\n<rewind point=\""+point.ID+"\">\n")

	f.runAgentCommand(regexp.MustCompile(`(?m)^GIT_INDEX_FILE=.*$`).FindString(text))
	assert.Equal(t, "my notes1\nnew", f.runShell(`test -x "my notes.sh"; cat "my notes.sh" 'a&b' later`))
	kept := f.Points.GetDirectoryPointInfo(f.info.Dir).PinReasons
	assert.Contains(t, kept[point.ID], hostapi.PinCited)
	assert.Contains(t, kept[f.getNewestPoint().ID], hostapi.PinRestore)
}

func TestS25SlowPointIsReportedAndDoesNotBlockCall(t *testing.T) {
	f := newPointFixture(t, ":")
	// A point waits for this lock, as it does for the end of a compaction.
	lock := flock.New(filepath.Join(string(f.options.Home), "points"), flock.SetFlag(os.O_RDONLY))
	require.NoError(t, lock.Lock())
	f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.Wait.Duration.Duration = 30 * time.Millisecond })
	f.writeFile("a.slow", "content")
	assert.Zero(t, f.decideCall(newCallEvent("bash", map[string]string{"command": "make"})), "the answer comes while the point is blocked")
	assert.Len(t, f.getDetails().Points, 1)
	assert.Equal(t, int64(1), f.getDetails().MissedPoints.Count)

	require.NoError(t, lock.Close())
	f.Points.WaitForJobs()
	assert.True(t, f.getNewestPoint().Late)
	assert.Regexp(t, `late: meant for before bash.*\n1 points were missed.*not ready within 30ms`, f.callTool(points.ListTool, "{}"))
	decision, err := f.DecideStop(t.Context(), hostapi.Batch{Session: f.info})
	require.NoError(t, err)
	assert.Contains(t, decision.Notice, "no restore point")
	f.Points.WaitForJobs()
	f.pruneAndListPoints()
	assert.Equal(t, int64(1), f.Points.GetPointsStatus(f.info.Dir).Missed)
}

func TestEndedSessionIgnoresLaterAdvisor(t *testing.T) {
	f := newPointFixture(t, ":", "guard")
	f.runAgentCommand("echo 1 > a")
	f.sendEvents(transcript.Event{Type: transcript.SessionEnd})
	f.Points.WaitForJobs()
	f.configure(func(c *Config) {
		late := *c.Advisors[0].DeepCopy()
		late.Name, late.CreationTimestamp.Time = "late", time.Now().Add(time.Hour)
		c.Advisors = append(c.Advisors, late)
	})
	f.pruneAndListPoints()
	f.Points.GetDirectoryPointInfo(f.info.Dir)
	advisors := f.getDetails().Advisors
	require.Len(t, advisors, 1)
	assert.Equal(t, "guard", advisors[0].Name)
}

func TestPointsAreCreatedAtBoundariesAndBeforeChanges(t *testing.T) {
	f := newPointFixture(t, ":")
	reasons := func() (reasons []string) {
		f.Points.WaitForJobs()
		for _, point := range f.getDetails().Points {
			reasons = append(reasons, point.Reason)
		}
		return reasons
	}
	for i, step := range []func(){
		func() { f.decideCall(newCallEvent("read", nil)) },
		func() { f.decideCall(newCallEvent("write", nil)) },
		func() { f.decideCall(newCallEvent("mcp_unknown", nil)) },
		func() { f.sendEvents(newTurnEndEvent(transcript.Completed)) },
		func() { f.sendEvents(newUserEvent("More.")) },
		func() {
			f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.BeforeChanges = new(false) })
			f.decideCall(newCallEvent("write", nil))
		},
		func() {
			f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.Enabled = new(false) })
			f.sendEvents(newTurnEndEvent(transcript.Completed))
		},
	} {
		f.writeFile("a", fmt.Sprint(i))
		step()
		reasons()
	}
	assert.Equal(t, []string{"session start", "before write", "before mcp_unknown", "turn end", "turn start"}, reasons())
}

func TestReplayDoesNotWriteToRepository(t *testing.T) {
	f := newPointFixture(t, "echo a > a")
	f.Close()
	f.options.Replay, f.info.ID = true, "replayed"
	before := f.runShell("echo b > a; find .git | sort")
	f.start()
	f.decideCall(newCallEvent("bash", map[string]string{"command": "make"}))
	f.sendEvents(newTurnEndEvent(transcript.Completed))
	f.Points.WaitForJobs()
	assert.Equal(t, before, f.runShell("find .git | sort"))
}

func TestPruningRetainsPinnedAndUnreviewedPoints(t *testing.T) {
	f := newPointFixture(t, ":", "guard")
	f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.Keep = 2 })
	ids := []string{f.getNewestPoint().ID}
	for i, command := range []string{"make", "dropdb shop", "make", "make", "make", "make", "make"} {
		f.writeFile("a", fmt.Sprint(i))
		f.decideCall(newCallEvent("bash", map[string]string{"command": command}))
		if ids = append(ids, f.getNewestPoint().ID); i == 3 {
			require.NoError(t, f.Reviews.updateWithLease(f.lease, func(s *session) { s.state.AcceptNewest() }))
		}
	}
	assert.Equal(t, ids, f.pruneAndListPoints(), "none has been reviewed")

	f.runReview("guard")
	f.simulateCrash()
	assert.Equal(t, []string{ids[0], ids[1], ids[2], ids[4], ids[6], ids[7]}, f.pruneAndListPoints(), "ids[1] has a file that no call wrote")

	require.NoError(t, f.DeleteSession(f.name))
	f.Points.WaitForJobs()
	assert.Empty(t, f.listStoredPoints())
}

func TestS26QuotaRetainsBaseline(t *testing.T) {
	const fill = "head -c 100000 /dev/urandom > data"
	f := newPointFixture(t, fill)
	f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.Quota = new(resource.MustParse("350k")) })
	ids := []string{f.getNewestPoint().ID}
	for range 5 {
		f.runShell(fill + "; head -c 500000 /dev/zero > huge")
		f.decideCall(newCallEvent("bash", map[string]string{"command": "make"}))
		ids = append(ids, f.getNewestPoint().ID)
	}
	assert.Equal(t, []string{ids[0], ids[1], ids[5]}, f.pruneAndListPoints(), "ids[1] has a file that no call wrote")
	assert.Contains(t, f.callTool(points.ListTool, "{}"), `Not held: "huge"`)
	assert.Equal(t, int64(3), f.Points.GetPointsStatus(f.info.Dir).Count)
}

func TestS34SessionRemovesCorruptLegacyRefAndSaysSo(t *testing.T) {
	f := newPointFixture(t, "mkdir -p .git/refs/ward/manual; touch .git/refs/ward/manual/"+strings.Repeat("a", 40))
	f.pruneAndListPoints()
	assert.NoDirExists(t, filepath.Join(f.info.Dir, ".git/refs/ward"))
	assert.Contains(t, f.Points.GetPointsStatus(f.info.Dir).Message, "removed 1 corrupt restore points")
}

func TestDiffOmitsHiddenFiles(t *testing.T) {
	token := "ghp_" + "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"
	f := newPointFixture(t, "mkdir .ssh; echo one | tee .ssh/config app.py later-ignored; git add .ssh")
	f.runAgentCommand("echo private | tee .ssh/config .env; echo later-ignored > .gitignore; echo 'token = \"" + token + "\"' >> app.py; seq 99999 > long")
	text := f.callTool(points.DiffTool, "{}")
	assert.Contains(t, text, "+token = ")
	assert.Contains(t, text, "[page 1 of ")
	assert.Contains(t, f.callTool(points.DiffTool, `{"path":"long","page":2}`), "\n+2000\n")
	for _, hidden := range []string{token, "private", ".ssh", "diff later-ignored"} {
		assert.NotContains(t, text, hidden)
	}
	assert.Less(t, len(text), 8100)
	assert.NotContains(t, f.callTool(points.DiffTool, `{"path":"app.py"}`), "long")

	diff, err := f.GetDiff(t.Context(), f.name, "", "")
	require.NoError(t, err)
	assert.Len(t, diff.Changes, 3)
	assert.NotContains(t, diff.Patch, token)
}
