package adapter

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/hook"
	"wardcouncil.io/ward/internal/transcript"
)

var copilot = Adapter{
	Name: transcript.Copilot, Title: "Copilot CLI", directoryVariable: "COPILOT_HOME", defaultDirectory: "~/.copilot",
	SessionPattern: "session-state/*/events.jsonl",
	NextStep:       "If Copilot CLI is running, restart it.",
	// Copilot reads the settings of Claude Code, and sends snake_case input to the events that have Claude Code's names.
	Hooks: &hook.Dialect{
		Events:   []string{hook.SessionStart, hook.UserPromptSubmit, hook.PreToolUse, hook.PostToolUse, hook.PostToolUseFailure, hook.Stop, hook.SessionEnd},
		UserFile: "hooks/ward.json", ProjectFile: ".github/hooks/ward.json",
		CanAsk: true, LacksCallIDs: true, DeniesOnFailure: true,
		// Copilot writes its log about every 100 ms.
		LogTimeout: time.Second,
		GetLogPath: func(agentDir, sessionID string) string {
			return filepath.Join(agentDir, "session-state", filepath.Base(sessionID), "events.jsonl")
		},
		ParseCall: parseCopilotCall, BuildResult: buildCopilotResult, FormatResponse: formatCopilotResponse,
	},
}

// copilotToolNames maps the names of Claude Code, which Copilot's hooks report, to those in its log.
var copilotToolNames = map[string]string{"Bash": "bash", "Read": "view", "Write": "create", "Edit": "edit", "Grep": "grep", "Glob": "glob", "Agent": "task"}

func parseCopilotCall(input json.RawMessage) (hook.Call, error) {
	var call struct {
		hook.Call
		Time time.Time `json:"timestamp"`
		// Parent is set for a subagent, whose session_id is its own.
		Parent string          `json:"parent_agent_id"`
		Result json.RawMessage `json:"tool_result"`
	}
	err := json.Unmarshal(input, &call)
	call.SessionID, call.TurnID, call.ToolResponse = cmp.Or(call.Parent, call.SessionID), transcript.BuildCopilotTurnID(call.Time), call.Result
	call.Tool, call.Prompt = cmp.Or(copilotToolNames[call.Tool], call.Tool), transcript.TrimCopilotPrompt(call.Prompt)
	if call.Tool == "edit" && strings.HasPrefix(string(call.ToolInput), `"`) {
		call.Tool = "apply_patch"
	}
	return call.Call, err
}

func buildCopilotResult(call hook.Call, toolCall transcript.Event) transcript.Event {
	var result struct {
		Text string `json:"text_result_for_llm"`
	}
	_ = json.Unmarshal(call.ToolResponse, &result) // a failure has only an error
	return transcript.BuildCopilotResult(toolCall.ID, cmp.Or(result.Text, call.Error), call.Event == hook.PostToolUseFailure)
}

// copilotResponse is the JSON that Copilot reads from a hook. It ignores Notice, which ward-hook prints as a progress message.
type copilotResponse struct {
	Notice           string `json:"systemMessage,omitempty"`
	Decision         string `json:"decision,omitempty"`
	Reason           string `json:"reason,omitempty"`
	Context          string `json:"additionalContext,omitempty"`
	Permission       string `json:"permissionDecision,omitempty"`
	PermissionReason string `json:"permissionDecisionReason,omitempty"`
}

func formatCopilotResponse(_ hook.Call, response hook.Response) any {
	formatted := copilotResponse{Notice: response.Notice, Context: response.Context, Permission: response.Permission, PermissionReason: response.PermissionReason}
	if formatted.Reason = cmp.Or(response.Continuation, response.Rejection); formatted.Reason != "" {
		formatted.Decision = "block"
	}
	return formatted
}
