package textutil

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLimitLinesCountsOmittedLines(t *testing.T) {
	assert.Empty(t, LimitLines("", 2, 20, "+%d"))
	assert.Equal(t, "a\nb", LimitLines("a\nb", 2, 20, "+%d"))
	assert.Equal(t, "a\nb\n+2", LimitLines("a\nb\nc\nd", 2, 20, "+%d"))
	assert.Equal(t, "a\n+2", LimitLines("a\n"+strings.Repeat("b", 30)+"\nc", 5, 20, "+%d"))
	assert.Equal(t, "ééééé…", LimitLines(strings.Repeat("é", 30), 5, 20, "+%d"))
}
