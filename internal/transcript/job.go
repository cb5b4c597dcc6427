package transcript

import (
	"encoding/json"
	"strings"
)

// jobExitPrefix, followed by the id of the call that started a background command, is the id of the call that reports its exit.
const jobExitPrefix = "exit-"

// NewJobExitEvents returns the events for the exit of the background command that the call with callID started. That call
// already has its result, so the exit is recorded as a read of the command's output. exitCode is nil if it is unknown.
func NewJobExitEvents(callID, output string, exitCode *int) []Event {
	args, _ := json.Marshal(map[string]string{"call_id": callID}) // a map of strings always encodes
	id := jobExitPrefix + callID
	result := NewResultEvent(id, output)
	result.ExitCode = exitCode
	return []Event{NewCallEvent(id, "job_output", args), result, NewStepEndEvent(id)}
}

// GetJobCallID returns the id of the call that started the background command whose exit e reports, if it does.
func (e Event) GetJobCallID() (callID string, isJobExit bool) {
	return strings.CutPrefix(e.ID, jobExitPrefix)
}
