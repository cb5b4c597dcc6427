package transcript

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadCopilotLog(t *testing.T) {
	file, err := os.Open("testdata/copilot.jsonl")
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	recording, err := Read(file)
	require.NoError(t, err)
	assert.Equal(t, Copilot, recording.Format)
	assert.Equal(t, "/work/shop", recording.Dir)
	var lines []string
	for _, event := range recording.Events {
		line := strings.Join(strings.Fields(fmt.Sprint(event.Type, " ", event.Key, " ", event.Text)), " ")
		if event.ExitCode != nil {
			line += fmt.Sprint(" = ", *event.ExitCode)
		}
		if event.Type != StepEnd {
			lines = append(lines, line)
		}
	}
	subagentCall := BuildSubagentCallPrefix("a1", []byte(`{"description": "Test", "command": "go test"}`)) + "1"
	assert.Equal(t, []string{
		"user prompt/1000 Fix the total.",
		"assistant Looking.", "tool_call call/c1",
		"tool_result result/c1 [running in background] <command started in background with shellId: 0>",
		"tool_call call/exit-c1", "tool_result result/exit-c1 built <shellId: 0 completed with exit code 4> = 4",
		"tool_call call/c2",
		"tool_call call/" + subagentCall, "tool_result result/" + subagentCall + " FAIL <shellId: 1 completed with exit code 1> = 1",
		"tool_result result/c2 All tests pass.",
		"assistant Done. All tests pass.",
		"turn_start prompt/3000",
		"assistant The test fails.", "turn_end end/completed/4000",
		"user prompt/m3 Try again.", "turn_end end/interrupted/m3",
	}, lines)
}

func TestTrimCopilotPromptRemovesPlanModePrefix(t *testing.T) {
	const prompt = "Add paging.\n\nMy request: be brief."
	for _, prefix := range []string{"", "[[PLAN]] ", "[[PLAN]] I want to create an implementation plan. Please:\n1. Analyze the codebase\n\nMy request: "} {
		assert.Equal(t, prompt, TrimCopilotPrompt(prefix+prompt))
	}
}
