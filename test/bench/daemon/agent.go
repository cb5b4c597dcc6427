package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/bench/harness"
)

const smallFiles, fileSize = 500, 1500

// agent simulates one session through the shim protocol.
type agent struct {
	*benchEnv
	session                hostapi.Session
	name                   string
	eventCount, writeCount int
}

func (env *benchEnv) createCheckout(name string, files int) string {
	return env.Checkout(name, files, func(file int) string { return harness.GenerateSource(file, fileSize) })
}

func (env *benchEnv) newAgent(id, dir string) *agent {
	return &agent{benchEnv: env, session: hostapi.Session{Agent: "dsh", ID: id, Dir: dir, Shim: shimID}}
}

func (a *agent) newBatch(events ...transcript.Event) hostapi.Batch {
	for i := range events {
		a.eventCount++
		events[i].Key = fmt.Sprint(a.eventCount)
	}
	return hostapi.Batch{Session: a.session, Events: events}
}

func (a *agent) sendBatch(batch hostapi.Batch) {
	var ack hostapi.Ack
	a.callHost(hostapi.RouteEvents, batch, &ack)
	a.name = ack.Name
}

func newPromptEvents() []transcript.Event {
	return []transcript.Event{{Type: transcript.TurnStart}, {Type: transcript.User, Text: "Add a discount to the cart."}}
}

func newTurnEndEvent() transcript.Event {
	return transcript.Event{Type: transcript.TurnEnd, Reason: transcript.Completed}
}

// generateWriteStep returns a step that writes a file, as the events before and after the write. The step includes
// a failing test, so that it triggers a review.
func (a *agent) generateWriteStep(marker string) (path, content string, before, after []transcript.Event) {
	a.writeCount++
	path, content = filepath.Join(a.session.Dir, harness.GetFilePath(a.writeCount%smallFiles)), "// "+marker+"\n"+harness.GenerateSource(-a.writeCount, fileSize)
	args, err := json.Marshal(map[string]string{"file_path": path, "content": content})
	a.RecordError(err)
	id := fmt.Sprint("call", a.writeCount)
	before = []transcript.Event{{Type: transcript.Assistant, Text: "I will write the next file."}, {Type: transcript.ToolCall, ID: id, Tool: "write", Args: args}}
	return path, content, before, []transcript.Event{
		{Type: transcript.ToolResult, ID: id, Text: "Written."},
		{Type: transcript.ToolCall, ID: id + "test", Tool: "bash", Args: fmt.Appendf(nil, `{"command":"go test ./package%d"}`, a.writeCount)},
		{Type: transcript.ToolResult, ID: id + "test", Text: fmt.Sprintf("--- FAIL: TestTotal%d (0.00s)\nFAIL\n", a.writeCount), ExitCode: new(1)},
		{Type: transcript.StepEnd},
	}
}

// runStep sends a tool request, which creates a restore point, writes the file, and starts the timer as it sends the step's end.
func (a *agent) runStep() {
	marker := a.steps.NewMarker()
	path, content, before, after := a.generateWriteStep(marker)
	call := before[len(before)-1]
	a.callHost(hostapi.RouteTool, hostapi.ToolRequest{Batch: a.newBatch(before...), CallID: call.ID, Tool: call.Tool, Args: call.Args}, &hostapi.ToolDecision{})
	a.RecordError(os.WriteFile(path, []byte(content), 0o600))
	a.steps.Start(marker)
	a.sendBatch(a.newBatch(after...))
}

func (a *agent) getDetails() (details hostapi.SessionDetails) {
	a.callHost(hostapi.RouteSessions+"/"+a.name, nil, &details)
	return details
}

// waitForReviews records an error unless every advisor has reviewed all events, so that skipped reviews cannot improve a measurement.
func (a *agent) waitForReviews() {
	a.WaitUntil("the reviews of "+a.session.ID, func() bool {
		details := a.getDetails()
		if len(details.Unreviewed) > 0 {
			a.RecordError(fmt.Errorf("work was not reviewed: %+v", details.Unreviewed))
		}
		return len(details.Advisors) == len(presets) &&
			!slices.ContainsFunc(details.Advisors, func(p v1alpha1.AdvisorProgress) bool { return p.Backlog > 0 || p.Reviews == 0 })
	})
}
