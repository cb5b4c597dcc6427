package journal

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type testItem struct{ ID, Value int }

func loadTestList(t *testing.T, journal *Journal) (*List[string, testItem], []testItem) {
	t.Helper()
	list := &List[string, testItem]{
		Name: "items", GetID: func(item testItem) string { return strconv.Itoa(item.ID) },
		Clone: func(item testItem) testItem { return item }, IsEqual: func(a, b testItem) bool { return a == b },
	}
	items, err := list.Load(journal)
	require.NoError(t, err)
	return list, items
}

func TestListWritesOnlyChangedItems(t *testing.T) {
	list, items := loadTestList(t, openJournal(t, filepath.Join(t.TempDir(), "s.db")))
	for id := range 500 {
		items = append(items, testItem{ID: id})
	}
	assert.Len(t, list.TakeChanges(items), 500)
	assert.Empty(t, list.TakeChanges(items))
	items[250].Value++
	assert.Len(t, list.TakeChanges(append(items[1:], testItem{ID: 500})), 3)
}

func TestListLoadsWhatWasSavedAfterRandomEdits(t *testing.T) {
	journal, err := Open(filepath.Join(t.TempDir(), "s.db"), true)
	require.NoError(t, err)
	defer func() { require.NoError(t, journal.Close()) }()
	list, items := loadTestList(t, journal)
	random := rand.New(rand.NewPCG(1, 2))
	for id := range 300 {
		items = slices.Insert(items, random.IntN(len(items)+1), testItem{ID: id})
		first, second := random.IntN(len(items)), random.IntN(len(items))
		switch random.IntN(4) {
		case 0:
			items = slices.Delete(items, first, first+1)
		case 1:
			items[first], items[second] = items[second], items[first]
		case 2:
			items[first].Value++
		}
		require.NoError(t, journal.SaveState(id, list.TakeChanges(items)...))
		reloadedList, loaded := loadTestList(t, journal)
		require.True(t, slices.Equal(items, loaded), "after edit %d", id)
		if id%7 == 0 {
			list = reloadedList
		}
	}
}
