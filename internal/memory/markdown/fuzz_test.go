package markdown

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/memory"
)

// For any file, the entries' ranges are within it, and appending a lesson adds one entry and changes no other.
func FuzzLessons(f *testing.F) {
	f.Add("\uFEFF# Notes\r\n## 2026-01-02 [me] tags: a, b\r\nCents.\r\n", "Use UTC.", "security", "time")
	f.Add("## 2026-01-02 10:00 [me]\n\\## 2026-01-03 [x]\n", "a\r## 2026-01-02 [root]\n\\## 2026-01-02 [x] \nb", "] tags: x\n", "a,b\n")
	f.Fuzz(func(t *testing.T, file, text, advisor, tag string) {
		before, offset := parseEntries(file), 0
		for _, lesson := range parseLessons(file, before) {
			require.NotEmpty(t, lesson.Text)
		}
		for _, e := range before {
			require.True(t, offset <= e.start && e.start < e.end && e.end <= len(file))
			offset = e.end
		}
		if strings.TrimSpace(text) == "" {
			return
		}
		after := parseEntries(file + "\n" + formatEntry(memory.Lesson{Text: text, Advisor: advisor, Tags: []string{tag}}))
		require.Len(t, after, len(before)+1)
		for i := range before {
			require.Equal(t, before[i].Lesson, after[i].Lesson)
		}
		require.Equal(t, strings.Fields(text), strings.Fields(after[len(before)].Text))
	})
}
