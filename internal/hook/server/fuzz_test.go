package server

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/adapter"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// Any input is either rejected, or produces events that the journal can store.
func FuzzHookInput(f *testing.F) {
	for _, input := range []string{
		`{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"hi","prompt_id":"p"}`,
		`{"hook_event_name":"PreToolUse","tool_name":"apply_patch","tool_use_id":"c","tool_input":{"command":"*** Add File: a\n+b"}}`,
		`{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"ls"},"tool_response":{"stdout":"a","stderr":1}}`,
		`{"hook_event_name":"PostToolUse","tool_name":"Read","tool_input":null,"tool_response":[{"type":"text","text":"a"}]}`,
		`{"hook_event_name":"PostToolUseFailure","tool_name":"Bash","agent_id":"a","error":"Exit code 99999999999999999999\nno"}`,
		`{"hook_event_name":"Stop","last_assistant_message":" Done. "}`, `{"hook_event_name":"StopFailure","error":"x"}`, `null`, `{`,
	} {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, agent := range adapter.ListNames() {
			call, err := Parse(hookclient.Request{Agent: agent, Input: []byte(input)})
			if err != nil {
				continue
			}
			call.LogPath, call.SubagentLogPath = "", "" // so that no file of the machine is read
			state := newLogReader(call.agent, hostapi.LogState{}, call.Event, nil)
			for _, event := range state.collectEvents(call) {
				require.NotEmpty(t, event.Type)
				require.NotEmpty(t, transcript.ParseAction(event.Tool, event.Args).Kind)
				_, err := json.Marshal(event)
				require.NoError(t, err)
			}
		}
	})
}
