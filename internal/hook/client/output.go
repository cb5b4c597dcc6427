package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// writeResponse prints the JSON for the agent. It ignores errors, which occur only if the agent has exited.
func (r Request) writeResponse(out io.Writer, response []byte) {
	var notice struct {
		Text string `json:"systemMessage"`
	}
	if r.needsProgressMessage && json.Unmarshal(response, &notice) == nil && notice.Text != "" {
		_ = json.NewEncoder(out).Encode(map[string]string{"type": "progress", "message": notice.Text})
	}
	_, _ = out.Write(response)
}

// buildFailureResponse returns what a hook prints if the host did not respond, or nil. The user is told at the start
// of a session, and for a /ward command, which must not reach the model.
func buildFailureResponse(input hookInput, reason error) []byte {
	var response map[string]string
	switch isDown := errors.Is(reason, errNotRunning); {
	case input.isSlashCommand() && isDown:
		response = map[string]string{"decision": "block", "reason": "Ward: not running, so the command did nothing. Start it with `ward restart`."}
	case input.isSlashCommand():
		response = map[string]string{"decision": "block", "reason": fmt.Sprintf("Ward: the command got no response (%.300v). Run `ward doctor`.", reason)}
	case input.Event != "SessionStart" || errors.Is(reason, errStarting):
		return nil
	case isDown:
		response = map[string]string{"systemMessage": "Ward: not running, so this session has no advice and no restore points. Start it with `ward restart`."}
	default:
		response = map[string]string{"systemMessage": fmt.Sprintf("Ward: not watching this session (%.300v). Run `ward doctor`.", reason)}
	}
	data, _ := json.Marshal(response) // a map of strings has no error
	return data
}
