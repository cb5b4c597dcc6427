package workspace

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/redact"
)

func TestPrefilterRejectsTextThatCannotMatch(t *testing.T) {
	const text = "func total(items []Item) int { return 12345 * len(items) } // 2031-04\n"
	for _, pattern := range []string{
		`absent`, `(?i)ABSENT`, `absent|missing`, `\d{6}`, `\d{4}-\d\d-\d\d`, `\b[A-Z]{3,}\b`, `(?i)[a-z]{7}`, `func \w+Zed\(`, `return.*absent`, `\w{70}`,
	} {
		assert.False(t, compilePrefilter(pattern).canMatch([]byte(text)), pattern)
	}
}

func TestPrefilterAcceptsTextThatMatchesAfterMasking(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // the same cases in every run
	randomText := func(maxParts int, parts ...string) string {
		var text strings.Builder
		for range 1 + random.IntN(maxParts) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	matches := 0
	for range 3000 {
		pattern := randomText(4, "a", "ab", "1", "é", "ask", `\[`, `d\]`, `\d`, `\d{2}`, `\d+`, `[ab]{2,3}`, `\w{3}`, `\S`, `[^a]`, ".", "b*", "b{0}", "a?", `\b`,
			"(ab|1)", "(a1)+", "(a|b1){2}", "(?i:AB)", "(?i:É)", "(?i:[a-k])", "|", "^", "$", "\uFFFD")
		regex, filter := regexp.MustCompile(pattern), compilePrefilter(pattern)
		for range 30 {
			onDisk := randomText(10, "a", "b", "A", "B", "1", "2", " ", "é", "É", "\xff", "#")
			if regex.MatchString(strings.ReplaceAll(strings.ToValidUTF8(onDisk, "\uFFFD"), "#", redact.Placeholder)) {
				matches++
				require.True(t, filter.canMatch([]byte(onDisk)), "%q in %q, where # is a secret", pattern, onDisk)
			}
		}
	}
	assert.Greater(t, matches, 10_000)
}
