package excerpt

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func maskNothing(text string) string { return text }

func TestTruncateFieldsChangesOnlyNamedFieldsAndKeepsEscapes(t *testing.T) {
	const escapes = `\\\"\u001b\\\\é\n{,:}\ud83d\ude00`
	for shift := range len(escapes) {
		pad := strings.Repeat("x", shift)
		long := `"` + pad + strings.Repeat(escapes, 10_000) + pad + `"`
		input := fmt.Sprintf(`{"in":{"out":%s}, "id":"out", "out" : {"text":%[1]s,"code":7},"last":%[1]s}`, long)
		truncated, wasTruncated := TruncateFields([]byte(input), "out")
		require.True(t, wasTruncated)
		var actual struct {
			In   struct{ Out string }
			Last string
			Out  struct {
				Text string
				Code int
			}
		}
		require.NoError(t, json.Unmarshal(truncated, &actual))
		var original string
		require.NoError(t, json.Unmarshal([]byte(long), &original))
		assert.True(t, actual.In.Out == original && actual.Last == original)
		assert.Equal(t, 7, actual.Out.Code)
		head, tail, found := strings.Cut(MaskAroundCuts(actual.Out.Text, maskNothing, "<%d>"), "<")
		_, tail, _ = strings.Cut(tail, ">")
		assert.True(t, found && strings.HasPrefix(original, head) && strings.HasSuffix(original, tail))
	}
}

func TestTruncateFieldsConvertsLargeArrayToString(t *testing.T) {
	input, err := json.Marshal(map[string]any{"out": append(slices.Repeat([]string{"src/cart.go"}, 300_000), "last.go")})
	require.NoError(t, err)
	truncated, _ := TruncateFields(input, "out")
	var actual struct{ Out string }
	require.NoError(t, json.Unmarshal(truncated, &actual))
	assert.Less(t, len(actual.Out), 3*retainedEndBytes)
	assert.True(t, strings.HasPrefix(actual.Out, `["src/cart.go",`) && strings.HasSuffix(actual.Out, `"last.go"]`))
	assert.Equal(t, len(input)-len(`{"out":}`), GetOriginalLength(actual.Out))
}

func TestTruncateFieldsKeepsInvalidJSONInvalid(t *testing.T) {
	long := strings.Repeat("x", 3*retainedEndBytes)
	for _, input := range []string{long, `"` + long, `{"out":"` + long, `{"out":["` + long + `"}`, `{"out":"` + long + `",`, `{"out",` + long} {
		truncated, _ := TruncateFields([]byte(input), "out")
		assert.False(t, json.Valid(truncated))
	}
}

func TestMaskAroundCutsIgnoresMalformedMarkers(t *testing.T) {
	text := markerStart + "x] " + markerStart + "-1] " + markerStart + "12"
	assert.Equal(t, text, MaskAroundCuts(text, maskNothing, "%d"))
}
