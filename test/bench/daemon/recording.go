package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"wardcouncil.io/ward/test/bench/harness"
)

const (
	// recordedEvents, at about 1 KB each, is the event count of the largest recorded session.
	recordedEvents              = 1700
	eventsPerStep, stepsPerTurn = 4, 20
)

type object = map[string]any

// generateRecording returns a synthetic Claude Code session file in which the agent reads, writes and tests.
func generateRecording(events int) string {
	var file strings.Builder
	add := func(role string, turn int, content ...object) {
		line, _ := json.Marshal(object{"type": role, "sessionId": "recorded", "promptId": fmt.Sprint(turn), "message": object{"content": content}}) // plain data
		fmt.Fprintf(&file, "%s\n", line)
	}
	for step := range events / eventsPerStep {
		turn, id, path := step/stepsPerTurn, fmt.Sprint("call", step), harness.GetFilePath(step/3)
		if step%stepsPerTurn == 0 {
			add("user", turn, object{"type": "text", "text": "Add a discount to the cart."})
		}
		tool, input, result := "Read", object{"file_path": path}, harness.GenerateSource(step, 5000)
		switch step % 3 {
		case 1:
			tool, input, result = "Write", object{"file_path": path, "content": harness.GenerateSource(step, 4000)}, "Written."
		case 2:
			tool, input, result = "Bash", object{"command": "go test ./..."}, fmt.Sprintf("ok  \tshop/package%d\t0.%03ds", step, step%1000)
		}
		add("assistant", turn, object{"type": "text", "text": "On to the next part."}, object{"type": "tool_use", "id": id, "name": tool, "input": input})
		add("user", turn, object{"type": "tool_result", "tool_use_id": id, "content": result})
	}
	return file.String()
}
