package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFormatCellRoundsOnlyNumberColumns(t *testing.T) {
	assert.Equal(t, "0.037401", formatCell(json.Number("0.037401000000000004"), "number"))
	assert.Equal(t, "1.10", formatCell("1.10", "string"))
}
