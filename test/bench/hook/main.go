// Command hook times complete ward-hook calls that do not wait for a review, with lower bounds for comparison.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/test/bench/harness"
)

const (
	medianTarget, tailTarget = 5 * time.Millisecond, 20 * time.Millisecond
	callsPerTurn             = 10
	// eventsPerCall counts the agent's message, the call, its result and the step's end.
	eventsPerCall = 4
	// callInterval simulates the agent's work between two hooks.
	callInterval = 5 * time.Millisecond

	noOp, syncedWrite, wardDown, allCalls = "a process that does nothing", "a synced write", "ward-hook, with Ward down", "all calls"
)

type object = map[string]any

// bench holds the agent's session file, and the timings by row.
type bench struct {
	*harness.Harness
	file  *os.File
	times map[string]harness.Timings
}

func main() {
	ward := flag.String("ward", "bin/ward", "the ward binary; ward-hook must be beside it")
	turns := flag.Int("turns", 100, "how many turns of ten tool calls to time")
	events := flag.Int("events", 100_000, "the length of the session in which the first call after a restart is timed")
	flag.Parse()
	harness.Main(*ward, func(h *harness.Harness) error { return errors.Join(run(h, max(1, *turns)), timeRestarts(h, *events)) })
}

func run(h *harness.Harness, turns int) (err error) {
	b := &bench{Harness: h, times: map[string]harness.Timings{}}
	if b.file, err = os.Create(filepath.Join(b.Root, "session.jsonl")); err != nil {
		return err
	}
	defer func() { _ = b.file.Close() }()
	b.timeCommand("", nil, "git", "init", "-q", "project")
	for range 100 {
		b.callHook(wardDown, object{"hook_event_name": "Stop"})
	}
	b.StartWard()
	b.callHook("", object{"hook_event_name": "SessionStart"})
	time.Sleep(time.Second) // for Ward to finish starting
	for turn := 0; turn < turns && b.Err() == nil; turn++ {
		b.runTurn(turn)
	}
	if err := errors.Join(b.Err(), b.checkStored(turns)); err != nil {
		return err
	}
	return b.printReport()
}

// runTurn simulates Claude Code reading files and appending to its session file.
func (b *bench) runTurn(turn int) {
	id := fmt.Sprint("turn", turn)
	b.callHook("UserPromptSubmit", object{"hook_event_name": "UserPromptSubmit", "prompt_id": id, "prompt": "How does the cart work?"})
	b.appendRecord("user", id, object{"type": "text", "text": "How does the cart work?"})
	for step := range callsPerTurn {
		call := fmt.Sprint(id, "call", step)
		input, text := object{"file_path": call + ".go"}, strings.Repeat("\ttotal += item.Price * item.Count // "+call+"\n", 80)
		b.appendRecord("assistant", id, object{"type": "text", "text": "I will read the next file."}, object{"type": "tool_use", "id": call, "name": "Read", "input": input})
		fields := object{"hook_event_name": "PreToolUse", "prompt_id": id, "tool_name": "Read", "tool_use_id": call, "tool_input": input}
		b.callHook("PreToolUse", fields)
		fields["hook_event_name"], fields["tool_response"] = "PostToolUse", object{"file": object{"content": text}}
		b.callHook("PostToolUse", fields)
		b.appendRecord("user", id, object{"type": "tool_result", "tool_use_id": call, "content": text})
		b.timeCommand(noOp, nil, "true")
		b.timeSync(text)
	}
	b.callHook("Stop", object{"hook_event_name": "Stop", "prompt_id": id, "last_assistant_message": "It sums the items."})
}

func (b *bench) appendRecord(role, turn string, content ...object) {
	b.RecordError(json.NewEncoder(b.file).Encode(object{"type": role, "promptId": turn, "timestamp": time.Now(), "message": object{"content": content}}))
}

func (b *bench) callHook(row string, fields object) {
	fields["session_id"], fields["cwd"], fields["transcript_path"] = "bench", filepath.Join(b.Root, "project"), b.file.Name()
	input, err := json.Marshal(fields)
	b.RecordError(err)
	b.timeCommand(row, input, b.Ward+"-hook", "claude")
}

func (b *bench) timeCommand(row string, input []byte, program string, args ...string) {
	time.Sleep(callInterval)
	_, elapsed := b.Run(b.Root, string(input), program, args...)
	b.times[row] = append(b.times[row], elapsed)
}

func (b *bench) timeSync(text string) {
	file, err := os.OpenFile(filepath.Join(b.Root, "synced"), os.O_WRONLY|os.O_CREATE, 0o600)
	if b.RecordError(err); err != nil {
		return
	}
	start := time.Now()
	_, err = file.WriteString(text)
	b.RecordError(errors.Join(err, file.Sync(), file.Close()))
	b.times[syncedWrite] = append(b.times[syncedWrite], time.Since(start))
}

// checkStored verifies the event count, so that a call that failed open cannot be counted as a fast one.
func (b *bench) checkStored(turns int) error {
	var records []hostapi.SessionDetails
	if err := hostapi.NewClient(b.Home()).Call(context.Background(), hostapi.RouteSessions, nil, &records); err != nil {
		return err
	}
	// A turn also has its prompt, its last message, its stop and its end.
	if expected := int64(turns * (callsPerTurn*eventsPerCall + 4)); len(records) != 1 || records[0].Events != expected {
		return fmt.Errorf("expected one session of %d events, got %.300s", expected, fmt.Sprintf("%+v", records))
	}
	return nil
}

func (b *bench) printReport() error {
	events := []string{"UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"}
	for _, event := range events {
		b.times[allCalls] = append(b.times[allCalls], b.times[event]...)
	}
	table := harness.NewTable("", "CALLS", "MEDIAN", "99TH PERCENTILE")
	for _, row := range slices.Concat([]string{noOp, syncedWrite, wardDown}, events, []string{allCalls}) {
		table.AddRow(row, len(b.times[row]), harness.FormatMillis(b.times[row].Median()), harness.FormatMillis(b.times[row].Percentile(99)))
	}
	all := b.times[allCalls]
	table.AddCheckedRow(all.Median() < medianTarget && all.Percentile(99) < tailTarget, "target for all calls", "", harness.FormatMillis(medianTarget), harness.FormatMillis(tailTarget))
	return table.Print()
}
