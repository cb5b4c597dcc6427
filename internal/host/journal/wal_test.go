package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/fulldisk"
)

// walSample has the records of saveStep for "a", "b" and "c".
const walSample = "../../../test/formats/testdata/journal-2.db.wal"

func newList() *List[string, string] {
	identity := func(item string) string { return item }
	return &List[string, string]{Name: "items", GetID: identity, Clone: identity, IsEqual: func(a, b string) bool { return a == b }}
}

// saveStep stores an event named text, and text as the state and as the only item of list.
func saveStep(t *testing.T, j *Journal, list *List[string, string], text string) {
	t.Helper()
	_, err := j.Append([]transcript.Event{newEvent(text, text)})
	require.NoError(t, err)
	require.NoError(t, j.SaveState(text, list.TakeChanges([]string{text})...))
}

func requireSteps(t *testing.T, j *Journal, expected ...string) {
	t.Helper()
	require.Equal(t, expected, readTexts(t, j, 0, j.LastSeq()))
	unseen, err := j.FilterUnseen([]transcript.Event{newEvent(expected[len(expected)-1], "")})
	require.NoError(t, err)
	require.Empty(t, unseen)
	var state string
	require.NoError(t, j.LoadState(&state))
	items, err := newList().Load(j)
	require.NoError(t, err)
	require.Equal(t, []string{state}, items)
	require.Equal(t, expected[len(expected)-1], state)
}

// openWithLog opens a journal that has the steps stored, beside a log with content.
func openWithLog(t *testing.T, content []byte, stored ...string) *Journal {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.db")
	j, list := openJournal(t, path), newList()
	for _, text := range stored {
		saveStep(t, j, list, text)
	}
	require.NoError(t, j.Close())
	require.NoFileExists(t, path+WALSuffix)
	require.NoError(t, os.WriteFile(path+WALSuffix, content, 0o600))
	return openJournal(t, path)
}

func TestOpenRecoversRecordsFromLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	j, list := openJournal(t, path), newList()
	for _, text := range []string{"a", "b", "c"} {
		saveStep(t, j, list, text)
	}
	written, err := os.ReadFile(path + WALSuffix)
	require.NoError(t, err)
	requireSteps(t, j, "a", "b", "c")
	sample, err := os.ReadFile(walSample)
	require.NoError(t, err)

	for _, content := range [][]byte{written, sample} {
		lines := bytes.SplitAfter(content, []byte("\n"))
		requireSteps(t, openWithLog(t, content), "a", "b", "c")
		requireSteps(t, openWithLog(t, content, "a", "b"), "a", "b", "c")
		requireSteps(t, openWithLog(t, content[:len(content)-9]), "a", "b")
		requireSteps(t, openWithLog(t, lines[0], "a", "b"), "a", "b")
		requireSteps(t, openWithLog(t, bytes.Replace(content, lines[1][:20], make([]byte, 20), 1)), "a")
	}
}

func TestReadSeesEachEventOnceDuringCheckpoints(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	j := openJournal(t, path)
	padding := strings.Repeat("x", truncateBytes/20)
	for step := range int64(50) {
		_, err := j.Append([]transcript.Event{newEvent(fmt.Sprint(step), padding)})
		require.NoError(t, err)
		require.NoError(t, j.Sync())
		done := make(chan error)
		go func() { done <- j.wal.checkpoint() }()
		events, err := j.Read(step-2, maxWALBytes)
		require.NoError(t, err)
		require.Len(t, events, int(min(step+1, 3)))
		require.NoError(t, <-done)
	}
	info, err := os.Stat(path + WALSuffix)
	require.NoError(t, err)
	require.LessOrEqual(t, info.Size(), int64(truncateBytes))
}

func TestFailedCheckpointLosesNoRecord(t *testing.T) {
	fulldisk.RunInSubprocess(t, func() {
		path := filepath.Join(t.TempDir(), "s.db")
		j, list := openJournal(t, path), newList()
		free := fulldisk.Fill(t, 1000)
		saveStep(t, j, list, "a")
		require.Error(t, j.wal.checkpoint())
		require.Error(t, j.SaveState("unacknowledged"))
		require.Error(t, j.Close())
		free()
		requireSteps(t, openJournal(t, path), "a")
	})
}
