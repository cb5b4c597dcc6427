package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/bench/harness"
)

const (
	restartTarget = 50 * time.Millisecond
	restartRounds = 3
)

// timeRestarts times the first hook call after a restart of Ward, in a session of eventCount events.
func timeRestarts(h *harness.Harness, eventCount int) error {
	dir := h.Checkout("long", 100, func(file int) string { return harness.GenerateSource(file, 500) })
	session := h.StartHookSession("long", dir)
	fillSession(h, hostapi.Session{Agent: transcript.Claude, ID: "long", Dir: dir}, eventCount)
	callTool := func(tool string, input object) func() time.Duration {
		return func() time.Duration {
			elapsed, _ := session.CallTool(tool, input, func() (string, int) { return "", 0 })
			return elapsed
		}
	}
	table := harness.NewTable(fmt.Sprintf("FIRST CALL AFTER A RESTART, AT %d EVENTS", eventCount), "MEDIAN", "TARGET")
	for _, row := range []struct {
		name string
		call func() time.Duration
	}{
		{"a prompt", func() time.Duration { start := time.Now(); session.SendPrompt("Go on."); return time.Since(start) }},
		{"a shell command", callTool("Bash", object{"command": "go test ./..."})},
		{"a write", callTool("Write", object{"file_path": harness.GetFilePath(0), "content": "package main\n"})},
		{"a deletion", callTool("Bash", object{"command": "rm -r build"})},
		{"a stop", func() time.Duration { _, elapsed := session.Stop("That is all."); return elapsed }},
	} {
		median := harness.Repeat(restartRounds, func() time.Duration {
			h.StopWard()
			h.StartWard()
			return row.call()
		}).Median()
		table.AddCheckedRow(median < restartTarget, row.name, harness.FormatMillis(median), harness.FormatMillis(restartTarget))
	}
	if stored := session.GetDetails().Events; stored < int64(eventCount) {
		h.RecordError(fmt.Errorf("the session has %d events, expected at least %d", stored, eventCount))
	}
	return errors.Join(h.Err(), table.Print())
}

// fillSession stores turns in which the agent edits files and runs the tests.
func fillSession(h *harness.Harness, info hostapi.Session, eventCount int) {
	client := hostapi.NewClient(h.Home())
	defer client.HTTP.CloseIdleConnections()
	for sentCount := 0; sentCount < eventCount && h.Err() == nil; {
		events := []transcript.Event{{Type: transcript.User, Text: "Fix the next test."}}
		for step := range 50 {
			id := fmt.Sprint(sentCount, "-", step)
			edit, _ := json.Marshal(object{"file_path": harness.GetFilePath(step), "old_string": id, "new_string": harness.GenerateSource(step, 100)}) // strings always encode
			events = append(events,
				transcript.NewCallEvent("edit"+id, "Edit", edit), transcript.Event{Type: transcript.ToolResult, ID: "edit" + id, Text: "Updated."},
				transcript.NewCallEvent("test"+id, "Bash", json.RawMessage(`{"command":"go test ./..."}`)),
				transcript.Event{Type: transcript.ToolResult, ID: "test" + id, Text: "ok  \tshop\t0.4s\n", ExitCode: new(0)})
		}
		events = append(events, transcript.Event{Type: transcript.Assistant, Text: "The tests pass."}, transcript.Event{Type: transcript.TurnEnd, Reason: transcript.Completed})
		h.RecordError(client.Call(context.Background(), hostapi.RouteEvents, hostapi.Batch{Session: info, Events: events}, new(any)))
		sentCount += len(events)
	}
}
