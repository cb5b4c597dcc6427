package transcript

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadParsesPiFile(t *testing.T) {
	content, err := os.ReadFile("testdata/pi.jsonl")
	require.NoError(t, err)
	recording, err := Read(strings.NewReader(string(content)))
	require.NoError(t, err)
	assert.Equal(t, []string{Pi, "/project"}, []string{recording.Format, recording.Dir})
	assert.Equal(t, []string{
		"4 user Fix the test.", "5 reasoning Run it first.", "5 tool_call make test", "6 tool_result FAIL Command exited with code 2 exit 2",
		"8 tool_call sum.js", "8 tool_result", "8 tool_call make test", "8 tool_result 3 passed exit 0",
		"9 assistant All tests pass.", "9 turn_end completed", "10 receipt", "12 turn_end overloaded error",
	}, summarizeEvents(recording))

	_, withoutHeader, _ := strings.Cut(string(content), "\n")
	damaged, err := Read(strings.NewReader(`{"type":"sess` + "\n" + withoutHeader))
	require.NoError(t, err)
	assert.Equal(t, recording.Events, damaged.Events)
	assert.Len(t, damaged.Skipped, 1)

	keys := map[string]bool{}
	for _, event := range recording.Events {
		keys[event.Key] = true
	}
	assert.Len(t, keys, len(recording.Events), "the keys differ although a call's id is reused")
	// The host catches up from the file after the last of the shim's records.
	for _, record := range []string{
		`{"type":"nested_call","step":"a2","message":{"content":[{"type":"toolCall","id":"c/2","name":"bash"}]}}`,
		`{"type":"nested_result","step":"a2","message":{"toolCallId":"c/2","toolName":"bash"}}`,
		`{"type":"message","id":"a3","step":"a3","live":true,"message":{"role":"assistant","stopReason":"stop","content":[{"type":"text","text":"x"}]}}`,
		`{"type":"run_end","step":"a3","message":{"stopReason":"stop"}}`,
	} {
		events, err := parsePiRecord([]byte(record))
		require.NoError(t, err)
		require.NotEmpty(t, events)
		for _, event := range events {
			assert.Contains(t, keys, event.Key, record)
			assert.Equal(t, strings.Contains(record, "run_end"), event.Type == TurnEnd, record)
		}
	}
}
