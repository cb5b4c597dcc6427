package client

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
)

// environmentReaders has an entry for each agent with hooks, which completes a Request from the hook's environment.
// This part of an adapter is here because ward-hook must start too quickly to import the others.
var environmentReaders = map[string]func(*Request){
	"claude": func(request *Request) {
		if isCopilotCall(request.Input) {
			request.Agent, request.Source = "copilot", "claude-"+request.Source
			readCopilotEnvironment(request)
			return
		}
		request.ProjectDir = os.Getenv("CLAUDE_PROJECT_DIR")
		request.Interactive = os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli" && os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1"
	},
	"codex":   func(*Request) {},
	"copilot": readCopilotEnvironment,
}

func readCopilotEnvironment(request *Request) {
	request.ProjectDir, request.needsProgressMessage = os.Getenv("COPILOT_PROJECT_DIR"), true
	request.AgentDir, _ = filepath.Abs(cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(os.Getenv("HOME"), ".copilot"))) // without it, the log is reported as unreadable
}

// isCopilotCall reports whether Copilot CLI is running a hook from a project's settings for Claude Code. The variable
// alone does not show that, because a Claude Code that Copilot has started may inherit it.
func isCopilotCall(input []byte) bool {
	var call struct {
		Timestamp string `json:"timestamp"`
	}
	return os.Getenv("COPILOT_PROJECT_DIR") != "" && json.Unmarshal(input, &call) == nil && call.Timestamp != ""
}

// IsAgentSupported reports whether ward-hook accepts agent as its first argument.
func IsAgentSupported(agent string) bool { return environmentReaders[agent] != nil }
