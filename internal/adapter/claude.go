package adapter

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"

	"wardcouncil.io/ward/internal/hook"
	"wardcouncil.io/ward/internal/transcript"
)

var claude = Adapter{
	Name: transcript.Claude, Title: "Claude Code", directoryVariable: "CLAUDE_CONFIG_DIR", defaultDirectory: "~/.claude",
	SessionPattern:   "projects/*/*.jsonl",
	findSubagentLogs: findClaudeSubagentLogs,
	NextStep:         "If Claude Code is running, restart it.",
	Hooks: &hook.Dialect{
		Events: []string{
			hook.SessionStart, hook.UserPromptSubmit, hook.PreToolUse, hook.PostToolUse, hook.PostToolUseFailure, hook.Stop, hook.StopFailure, hook.SessionEnd,
		},
		UserFile: "settings.json", ProjectFile: ".claude/settings.json",
		HasSkills: true, CanWake: true, CanAsk: true,
		ParseCall: parseClaudeCall, BuildResult: buildClaudeResult, FormatResponse: formatClaudeResponse,
	},
}

func parseClaudeCall(input json.RawMessage) (hook.Call, error) {
	var call struct {
		hook.Call
		PromptID string `json:"prompt_id"`
	}
	err := json.Unmarshal(input, &call)
	call.TurnID = call.PromptID
	call.ExtraEvents = transcript.ParseClaudeNotifications(call.Prompt)
	if call.Subagent != "" && call.LogPath != "" {
		call.SubagentLogPath = filepath.Join(getClaudeSubagentDirectory(call.LogPath), "agent-"+filepath.Base(call.Subagent)+".jsonl")
	}
	return call.Call, err
}

func getClaudeSubagentDirectory(logPath string) string {
	return filepath.Join(strings.TrimSuffix(logPath, ".jsonl"), "subagents")
}

func findClaudeSubagentLogs(logPath string) (paths []string) {
	_ = filepath.WalkDir(getClaudeSubagentDirectory(logPath), func(path string, entry fs.DirEntry, _ error) error { // most sessions have none
		if isMatch, _ := filepath.Match("agent-*.jsonl", filepath.Base(path)); isMatch && entry != nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func buildClaudeResult(call hook.Call, toolCall transcript.Event) transcript.Event {
	if call.Event == hook.PostToolUseFailure {
		return transcript.BuildClaudeFailureResult(toolCall.ID, call.Error)
	}
	return transcript.BuildClaudeSuccessResult(toolCall, call.ToolResponse)
}

// ClaudeResponse is the JSON that Claude Code reads from a hook. Codex has adopted it.
type ClaudeResponse struct {
	SystemMessage string `json:"systemMessage,omitempty"`
	// Decision is "block" to continue the turn of a stopping agent, with Reason as the prompt, or to reject a prompt.
	Decision string             `json:"decision,omitempty"`
	Reason   string             `json:"reason,omitempty"`
	Specific *claudeEventOutput `json:"hookSpecificOutput,omitempty"`
}

type claudeEventOutput struct {
	Event            string `json:"hookEventName"`
	Context          string `json:"additionalContext,omitempty"`
	Permission       string `json:"permissionDecision,omitempty"`
	PermissionReason string `json:"permissionDecisionReason,omitempty"`
}

func formatClaudeResponse(call hook.Call, response hook.Response) any {
	formatted := ClaudeResponse{SystemMessage: response.Notice}
	if reason := cmp.Or(response.Continuation, response.Rejection); reason != "" {
		formatted.Decision, formatted.Reason = "block", reason
	}
	if response.Context != "" || response.Permission != "" {
		formatted.Specific = &claudeEventOutput{call.Event, response.Context, response.Permission, response.PermissionReason}
	}
	return formatted
}
