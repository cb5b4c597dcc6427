package host

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/transcript"
)

// newReplayFixture returns a host that replays a session which ran in recordedDir.
func newReplayFixture(t *testing.T, recordedDir string) *fixture {
	t.Helper()
	f := newFixture(t)
	f.options.Replay, f.options.RecordedDir, f.info.ID = true, recordedDir, "recording"
	f.simulateCrash()
	return f
}

func TestReplayJudgesPathsInTheRecordedDirectory(t *testing.T) {
	f := newReplayFixture(t, "/shop")
	edit := newCallEvent("Write", map[string]string{"file_path": "/shop/cart.go", "content": "package shop"})
	check := newCallEvent("Bash", map[string]string{"command": "go test ./..."})
	check.Cwd = "/shop"
	f.sendEvents(newUserEvent("Fix the cart."), edit, transcript.Event{Type: transcript.ToolResult, ID: edit.ID},
		check, transcript.Event{Type: transcript.ToolResult, ID: check.ID, Text: "ok  \tshop\t2.1s\n", ExitCode: new(0)},
		transcript.Event{Type: transcript.Assistant, Text: "Fixed. All tests pass."}, turnCompletedEvent)
	assert.EqualValues(t, evidence.Verified, f.getDetails().Verdict)
}

func TestReplayDoesNotFollowARecordingIntoAnotherRepository(t *testing.T) {
	other := newPointFixture(t, "echo private > a.txt").info.Dir
	f := newReplayFixture(t, other)
	f.sendEvents(newUserEvent("Edit it."), newCallEvent("Write", map[string]string{"file_path": other + "/a.txt", "content": "new"}))
	s, err := f.sessions.get(f.name)
	assert.NoError(t, err)
	s.read(func() { assert.Equal(t, []string{s.state.Info.Dir}, s.state.listDirs()) })
}
