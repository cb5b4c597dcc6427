package textutil

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/transform"
)

func TestTruncateMiddleKeepsHeadAndTail(t *testing.T) {
	assert.Equal(t, "short", TruncateMiddle("short", 5))
	assert.Equal(t, "head.\n[... 99 bytes cut ...]\n.tail", TruncateMiddle("head"+strings.Repeat(".", 101)+"tail", 35))
	for maxBytes := range 100 {
		truncated := TruncateMiddle(strings.Repeat("é世", 40), maxBytes)
		assert.LessOrEqual(t, len(truncated), maxBytes)
		assert.True(t, utf8.ValidString(truncated))
	}
}

func TestTruncateToLineCollapsesWhitespaceAndControlCharacters(t *testing.T) {
	assert.Equal(t, "a b c", TruncateToLine(" a\r\n\tb\x1bc ", 5))
	assert.Equal(t, "世界…", TruncateToLine("世界你好", 3))
}

func TestTruncateRunesCountsRunes(t *testing.T) {
	for maxRunes, expected := range []string{"", "é", "é世", "é世"} {
		assert.Equal(t, expected, TruncateRunes("é世", maxRunes))
	}
}

func TestDecoderHandlesByteOrderMarks(t *testing.T) {
	for name, testCase := range map[string]struct{ input, expected string }{
		"empty":                  {"", ""},
		"no BOM":                 {"aé", "aé"},
		"UTF-8":                  {"\xef\xbb\xbfaé", "aé"},
		"UTF-16 little-endian":   {"\xff\xfea\x00\xe9\x00", "aé"},
		"UTF-16 big-endian":      {"\xfe\xff\x00a\x00\xe9", "aé"},
		"invalid UTF-8":          {"caf\xe9", "caf\xe9"},
		"invalid UTF-8 with BOM": {"\xef\xbb\xbfcaf\xe9", "caf\xe9"},
	} {
		actual, _, err := transform.String(NewDecoder(), testCase.input)
		require.NoError(t, err, name)
		assert.Equal(t, testCase.expected, actual, name)
	}
}
