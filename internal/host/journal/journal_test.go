package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"wardcouncil.io/ward/internal/transcript"
)

func openJournal(t *testing.T, path string) *Journal {
	t.Helper()
	j, err := Open(path, false)
	require.NoError(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return j
}

func newEvent(key, text string) transcript.Event {
	return transcript.Event{Key: key, Type: transcript.Assistant, Text: text}
}

func readTexts(t *testing.T, j *Journal, after, through int64) (all []string) {
	t.Helper()
	require.NoError(t, j.ForEach(after, through, func(e transcript.Event) { all = append(all, e.Text) }))
	return all
}

func TestAppendIsIdempotentAcrossRestarts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	j := openJournal(t, path)
	stored, err := j.Append([]transcript.Event{newEvent("1", "a"), newEvent("2", "b"), newEvent("2", "b"), newEvent("", "c")})
	require.NoError(t, err)
	require.Len(t, stored, 3)
	require.NoError(t, j.SaveState(map[string]int{"cursor": 2}))
	require.NoError(t, j.Close())

	j = openJournal(t, path)
	stored, err = j.Append([]transcript.Event{newEvent("1", "a"), newEvent("3", "d"), newEvent("", "c")})
	require.NoError(t, err)
	require.Equal(t, []int64{4, 5}, []int64{stored[0].Seq, stored[1].Seq})
	require.Equal(t, []string{"a", "b", "c", "d", "c"}, readTexts(t, j, 0, j.LastSeq()))
	require.Equal(t, []string{"b", "c"}, readTexts(t, j, 1, 3))
	var state map[string]int
	require.NoError(t, j.LoadState(&state))
	require.Equal(t, 2, state["cursor"])
}

func TestEventsAreDurableOnceSyncedOrRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	j := openJournal(t, path)
	add := func(key string) int {
		stored, err := j.Append([]transcript.Event{newEvent(key, key)})
		require.NoError(t, err)
		return len(stored)
	}
	require.Equal(t, []int{1, 0}, []int{add("synced"), add("synced")})
	require.NoError(t, j.Sync())
	add("read")
	require.Len(t, readTexts(t, j, 0, j.LastSeq()), 2)
	add("dropped")
	require.NoError(t, j.Close())
	j = openJournal(t, path)
	require.Equal(t, []string{"synced", "read"}, readTexts(t, j, 0, j.LastSeq()))
}

func TestReadIsBoundedButNeverEmpty(t *testing.T) {
	j := openJournal(t, filepath.Join(t.TempDir(), "s.db"))
	long := strings.Repeat("x", 100_000)
	_, err := j.Append([]transcript.Event{newEvent("", long), newEvent("", long), newEvent("", long)})
	require.NoError(t, err)
	page, err := j.Read(0, 10)
	require.NoError(t, err)
	require.Len(t, page, 1)
	require.Len(t, readTexts(t, j, 0, 3), 3)
}

func TestOpenRejectsLaterFormatWithoutWriting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	j := openJournal(t, path)
	require.NoError(t, j.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("3")) }))
	require.NoError(t, j.Close())
	before, err := os.ReadFile(path)
	require.NoError(t, err)

	_, err = Open(path, false)
	require.ErrorContains(t, err, `format "3"`)
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, before, after)
}

func TestOpenReturnsErrorForDamagedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	j := openJournal(t, path)
	_, err := j.Append([]transcript.Event{newEvent("1", strings.Repeat("x", 50_000))})
	require.NoError(t, err)
	require.NoError(t, j.Close())
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	headers := 2 * os.Getpagesize()
	copy(data[headers:], bytes.Repeat([]byte{0xff}, len(data)))
	require.NoError(t, os.WriteFile(path, data, 0o600))

	_, err = Open(path, false)
	require.ErrorContains(t, err, "damaged")
}
