package adapter

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/transcript"
)

func TestAddSubagentCallsMergesOnlyTheSubagentsOwnCalls(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"2026/01/01/rollout-parent.jsonl": `{"type":"session_meta","payload":{"id":"p"}}
{"timestamp":"2026-01-01T23:00:00Z","type":"response_item","payload":{"type":"function_call","namespace":"collaboration","name":"spawn_agent","call_id":"spawn"}}
{"timestamp":"2026-01-02T01:00:00Z","type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"last"}}`,
		"2026/01/02/rollout-subagent.jsonl": `{"type":"session_meta","payload":{"id":"s","parent_thread_id":"p","subagent_history_start_ordinal":2}}
{"ordinal":1,"timestamp":"2026-01-02T00:00:00Z","type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"copied"}}
{"ordinal":2,"timestamp":"2026-01-02T00:00:01Z","type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"own"}}
{"ordinal":3,"timestamp":"2026-01-02T00:00:02Z","type":"response_item","payload":{"type":"message","role":"assistant","content":"All tests pass."}}`,
		"2026/01/02/rollout-fork.jsonl": `{"type":"session_meta","payload":{"id":"f","forked_from_id":"p"}}
{"type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"fork"}}`,
	} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	path := filepath.Join(root, "2026/01/01/rollout-parent.jsonl")
	recording, err := readRecording(path)
	require.NoError(t, err)
	AddSubagentCalls(&recording, path)
	var ids []string
	for _, event := range recording.Events {
		assert.Equal(t, transcript.ToolCall, event.Type)
		ids = append(ids, event.ID)
	}
	assert.Equal(t, []string{"spawn", "own", "last"}, ids)
	assert.True(t, recording.Events[0].AreCallsRecorded)
}
