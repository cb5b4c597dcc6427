package adapter

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/hook"
	"wardcouncil.io/ward/internal/transcript"
)

var codex = Adapter{
	Name: transcript.Codex, Title: "Codex", directoryVariable: "CODEX_HOME", defaultDirectory: "~/.codex",
	SessionPattern:   "sessions/*/*/*/rollout-*.jsonl*",
	findSubagentLogs: findCodexSubagentLogs,
	NextStep:         "Codex skips new hooks until you trust them: start it, and review them under /hooks.",
	// CanAsk is false because Codex treats that response as a hook failure, and runs the tool.
	Hooks: &hook.Dialect{
		Events:   []string{hook.SessionStart, hook.UserPromptSubmit, hook.PreToolUse, hook.PostToolUse, hook.Stop, hook.SessionEnd},
		UserFile: "hooks.json", ProjectFile: ".codex/hooks.json",
		RejectsBOM: true, RunsDuplicates: true, NeedsTrust: true,
		LogTimeout: 200 * time.Millisecond,
		ParseCall:  parseCodexCall, FormatResponse: formatClaudeResponse,
		BuildResult: func(call hook.Call, toolCall transcript.Event) transcript.Event {
			return transcript.BuildCodexResult(toolCall, call.ToolResponse)
		},
	},
}

func parseCodexCall(input json.RawMessage) (call hook.Call, err error) {
	err = json.Unmarshal(input, &call)
	if call.Subagent != "" && !strings.Contains(filepath.Base(call.LogPath), call.SessionID) {
		call.LogPath, call.SubagentLogPath = "", call.LogPath
	}
	return call, err
}

// findCodexSubagentLogs searches the rollouts of the days since the one at logPath started.
func findCodexSubagentLogs(logPath string) (paths []string) {
	logPath, _ = filepath.Abs(logPath) // after an error, no file is read
	parent := readCodexHeader(logPath)
	if parent.ID == "" || parent.Parent != "" {
		return nil
	}
	root := filepath.Join(logPath, "../../../..")
	days, _ := fs.Glob(os.DirFS(root), "[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]") // the pattern is valid
	for _, day := range days {
		dir := filepath.Join(root, day)
		if dir < filepath.Dir(logPath) {
			continue
		}
		entries, _ := os.ReadDir(dir) // Codex may have archived it
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); entry.Type().IsRegular() && filepath.Ext(path) == ".jsonl" {
				if header := readCodexHeader(path); header.Parent != "" && (header.Parent == parent.ID || header.Root == parent.ID) {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

// codexHeader identifies a rollout's thread. Parent is set only for a subagent.
type codexHeader struct {
	ID     string `json:"id"`
	Root   string `json:"session_id"`
	Parent string `json:"parent_thread_id"`
}

func readCodexHeader(path string) codexHeader {
	var record struct {
		Payload codexHeader `json:"payload"`
	}
	if file, err := os.Open(path); err == nil { //nolint:gosec // the user's own session
		_ = json.NewDecoder(file).Decode(&record) // an invalid record identifies no thread
		_ = file.Close()
	}
	return record.Payload
}
