package history

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/restore"
)

func newVersion(id string) Version { return Version{FileVersion: restore.FileVersion{ID: id}} }

func TestLogSkipsDamagedLinesAndKeepsExactPaths(t *testing.T) {
	store := NewStore(t.TempDir())
	log := store.OpenLog("session", "/shop")
	changes := []Change{{Path: "caf\xe9"}, {Path: `"quoted"`}, {Path: "line\nbreak"}}
	require.NoError(t, log.Append(Record{Point: "first", Changes: changes}))
	require.NoError(t, log.Append(Record{Point: "outside", Changes: []Change{{Path: "../other"}}}))
	require.NoError(t, log.Append(Record{Point: "truncated"}))
	info, err := os.Stat(log.path)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(log.path, info.Size()-5))
	records, err := log.Read()
	require.NoError(t, err)
	require.Len(t, records, 1)
	assert.Equal(t, changes, records[0].Changes)

	require.NoError(t, store.OpenLog("session", "/shop").Append(Record{Point: "second"}))
	records, err = log.Read()
	require.NoError(t, err)
	require.Len(t, records, 2)
	assert.Equal(t, "first", records[1].Previous)

	require.NoError(t, store.DeleteLogs(func(log *Log) bool { return log.Session == "session" && log.Dir == "/shop" }))
	assert.NoDirExists(t, filepath.Dir(log.path))
}

func TestAttributeSelectsAuthorByPathAndTime(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	shell, edit, otherEdit := Call{Number: 1}, Call{Number: 2, Paths: []string{"file"}}, Call{Number: 3, Paths: []string{"/other"}}
	for name, test := range map[string]struct {
		authors  []Author
		others   Others
		expected int64
	}{
		"no call":                      {},
		"a shell command":              {authors: []Author{{Call: shell}, {Call: otherEdit}}, expected: 1},
		"an edit of the path":          {authors: []Author{{Call: edit}, {Call: shell}}, expected: 2},
		"an edit of another path":      {authors: []Author{{Call: otherEdit}}},
		"a call that had ended":        {authors: []Author{{Call: shell, EndTime: now.Add(-time.Hour)}}},
		"a call that had not begun":    {authors: []Author{{Call: shell, StartTime: now.Add(time.Hour)}}},
		"another session's edit of it": {authors: []Author{{Call: shell}}, others: Others{Running: []Call{edit}}},
	} {
		record := Record{Dir: dir}
		record.Attribute([]Change{{Path: "file", After: newVersion("1")}}, test.authors, test.others)
		assert.Equal(t, test.expected, record.Changes[0].Call, name)
	}
}

func TestAttributeSplitsChangeThatAnotherSessionShares(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	other := Record{Session: "other", Dir: "/shop/src", PreviousTime: at(2), Time: at(3), Changes: []Change{{Path: "a", Before: newVersion("0"), After: newVersion("1"), Call: 7}}}
	record := Record{Session: "own", Dir: "/shop", PreviousTime: at(1), Time: at(4)}
	record.Attribute([]Change{{Path: "src/a", Before: newVersion("0"), After: newVersion("2")}}, []Author{{Call: Call{Number: 1}}}, Others{Records: Records{other}})
	assert.Equal(t, []Change{
		{Path: "src/a", Before: newVersion("0"), After: newVersion("1")}, {Path: "src/a", Before: newVersion("1"), After: newVersion("2"), Call: 1},
	}, record.Changes)
}

func TestReadAcceptsLastRecordWithoutNewline(t *testing.T) {
	log := NewStore(t.TempDir()).OpenLog("session", "/srv/shop")
	require.NoError(t, log.Append(Record{Point: "a"}))
	require.NoError(t, os.WriteFile(log.path, []byte(`{"point":"b"}`), 0o600))
	records, err := log.Read()
	require.NoError(t, err)
	require.Len(t, records, 1)
}
