package formats

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/restore/history"
)

func TestHistorySampleStillLoads(t *testing.T) {
	store := history.NewStore(t.TempDir())
	log := store.OpenLog("session", "/srv/shop")
	require.NoError(t, log.Append(history.Record{}))
	files, err := filepath.Glob(filepath.Join(string(store), "*", "session.jsonl"))
	require.NoError(t, err)
	sample, err := os.ReadFile("testdata/history.jsonl")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(files[0], sample, 0o600)) //nolint:gosec // the test's own file

	records, err := log.Read()
	require.NoError(t, err)
	changes := records.ListTurnChanges("/srv/shop")
	require.Len(t, changes, 5)
	assert.Equal(t, history.Path(".env"), changes[0].Path)
	assert.EqualValues(t, 0o600, changes[0].Before.Permissions)
	assert.Equal(t, []int64{4, 6, 8}, records[len(records)-1].Undo.Calls)
	AssertFields(t, "testdata/history.fields", history.Record{})
}
