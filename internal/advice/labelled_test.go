package advice

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scoreLabelledNotes submits each block of notes to a new Store. It returns the duplicates that created a finding, and
// the distinct defects that did not.
func scoreLabelledNotes(t *testing.T, path string) (repeated, lost []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	noteCounts := map[string]int{}
	for _, block := range strings.Split(strings.TrimSpace(string(text)), "\n\n")[1:] {
		lines := strings.Split(block, "\n")
		label, all := lines[0], buildNotes(lines[1:]...)
		require.Contains(t, []string{"same", "apart"}, label)
		for i := 1; i < len(all); i++ {
			noteCounts[label]++
			switch isNew := countFindings(all[:i+1]...) > countFindings(all[:i]...); {
			case isNew && label == "same":
				repeated = append(repeated, all[i].Text)
			case !isNew && label == "apart":
				lost = append(lost, all[i].Text)
			}
		}
	}
	t.Logf("%d of %d rewordings were repeated, and %d of %d distinct defects lost", len(repeated), noteCounts["same"], len(lost), noteCounts["apart"])
	return repeated, lost
}

// The bounds are the scores so far. The rules are never fitted to untuned.txt, so that it stays a fair measure.
func TestLabelledNotes(t *testing.T) {
	for file, limits := range map[string]struct{ repeated, lost int }{"tuned.txt": {4, 0}, "untuned.txt": {4, 1}} {
		t.Run(file, func(t *testing.T) {
			repeated, lost := scoreLabelledNotes(t, "testdata/"+file)
			assert.LessOrEqual(t, len(lost), limits.lost, "%q", lost)
			assert.LessOrEqual(t, len(repeated), limits.repeated, "%q", repeated)
		})
	}
}
