package markdown

import (
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/test/fulldisk"
)

func TestStoreRollsBackPartialWriteOnFullDisk(t *testing.T) {
	fulldisk.RunInSubprocess(t, func() {
		engine, scope := New("lessons.md", false), memory.Scope{Dir: t.TempDir()}
		lesson := memory.Lesson{Text: "Drop the staging tables only after the nightly backup has finished."}
		free := fulldisk.Fill(t, 60)
		require.ErrorContains(t, engine.Store(t.Context(), scope, lesson), "file too large")
		free()
		require.NoError(t, engine.Store(t.Context(), scope, lesson))

		stored, err := engine.Recall(t.Context(), scope, "", 10)
		require.NoError(t, err)
		require.Len(t, stored, 1)
		require.Equal(t, lesson.Text, stored[0].Text)
	})
}
