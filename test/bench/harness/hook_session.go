package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/hook"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/hostapi"
)

// Object is a JSON object.
type Object = map[string]any

// HookSession simulates headless Claude Code: it calls ward-hook, and appends to a session file.
type HookSession struct {
	harness              *Harness
	id, dir, sessionFile string
	turnCount, callCount int
}

// HookResponse is the output of a hook.
type HookResponse struct {
	// Decision is "block" if the agent is sent back with Reason. SystemMessage is for the user.
	Decision, Reason, SystemMessage string
}

// StartHookSession starts the session id in dir.
func (r *Harness) StartHookSession(id, dir string) *HookSession {
	s := &HookSession{harness: r, id: id, dir: dir, sessionFile: filepath.Join(r.Root, id+".jsonl")}
	r.RecordError(os.WriteFile(s.sessionFile, nil, 0o600))
	s.callHook(hook.SessionStart, Object{})
	return s
}

// SendPrompt starts a turn, and returns the hook's message for the user.
func (s *HookSession) SendPrompt(text string) (systemMessage string) {
	s.turnCount++
	response, _ := s.callHook(hook.UserPromptSubmit, Object{"prompt": text})
	s.appendRecord("user", Object{"type": "text", "text": text})
	return response.SystemMessage
}

// CallTool calls execute between the hooks of a tool call, and returns their durations. execute returns the tool's output and exit code.
func (s *HookSession) CallTool(tool string, input Object, execute func() (output string, exitCode int)) (before, after time.Duration) {
	s.callCount++
	callID := fmt.Sprint("call", s.callCount)
	s.appendRecord("assistant", Object{"type": "tool_use", "id": callID, "name": tool, "input": input})
	fields := Object{"tool_name": tool, "tool_use_id": callID, "tool_input": input}
	_, before = s.callHook(hook.PreToolUse, fields)
	output, exitCode := execute()
	event := hook.PostToolUse
	switch {
	case exitCode != 0:
		output = fmt.Sprintf("Exit code %d\n%s", exitCode, output)
		event, fields["error"] = hook.PostToolUseFailure, output
	case tool == "Bash":
		fields["tool_response"] = Object{"stdout": output, "stderr": ""}
	default:
		fields["tool_response"] = output
	}
	_, after = s.callHook(event, fields)
	s.appendRecord("user", Object{"type": "tool_result", "tool_use_id": callID, "content": output, "is_error": exitCode != 0})
	return before, after
}

// RunShell executes command as a call of the shell tool.
func (s *HookSession) RunShell(command string) {
	s.CallTool("Bash", Object{"command": command}, func() (string, int) { return s.harness.RunShell(s.dir, command) })
}

// Stop ends the turn with report, which may be empty. It returns the hook's response and duration.
func (s *HookSession) Stop(report string) (response HookResponse, elapsed time.Duration) {
	return s.callHook(hook.Stop, Object{"last_assistant_message": report})
}

// End ends the session.
func (s *HookSession) End() { s.callHook(hook.SessionEnd, Object{}) }

// GetDetails returns Ward's state of the session.
func (s *HookSession) GetDetails() hostapi.SessionDetails { return s.harness.GetSessionDetails(s.id) }

// GetSessionDetails returns Ward's state of the session that its agent calls id.
func (r *Harness) GetSessionDetails(id string) (details hostapi.SessionDetails) {
	client := hostapi.NewClient(r.Home())
	defer client.HTTP.CloseIdleConnections()
	var sessions []hostapi.SessionDetails
	r.RecordError(client.Call(context.Background(), hostapi.RouteSessions, nil, &sessions))
	index := slices.IndexFunc(sessions, func(session hostapi.SessionDetails) bool { return session.Spec.ID == id })
	if index < 0 {
		r.RecordError(fmt.Errorf("Ward has no session with id %q", id))
		return details
	}
	r.RecordError(client.Call(context.Background(), hostapi.RouteSessions+"/"+sessions[index].Name, nil, &details))
	return details
}

func (s *HookSession) getPromptID() string { return fmt.Sprint("turn", s.turnCount) }

func (s *HookSession) callHook(event string, fields Object) (response HookResponse, elapsed time.Duration) {
	fields["hook_event_name"], fields["prompt_id"] = event, s.getPromptID()
	fields["session_id"], fields["cwd"], fields["transcript_path"] = s.id, s.dir, s.sessionFile
	input, err := json.Marshal(fields)
	s.harness.RecordError(err)
	output, elapsed := s.harness.Run(s.dir, string(input), s.harness.Ward+"-hook", "claude", hookclient.TimeoutFlag+"600")
	if output != "" {
		if err := json.Unmarshal([]byte(output), &response); err != nil {
			s.harness.RecordError(fmt.Errorf("parse the output %q of hook %s: %w", output, event, err))
		}
	}
	return response, elapsed
}

func (s *HookSession) appendRecord(role string, content Object) {
	file, err := os.OpenFile(s.sessionFile, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		record := Object{"type": role, "promptId": s.getPromptID(), "timestamp": time.Now(), "message": Object{"content": []Object{content}}}
		err = errors.Join(json.NewEncoder(file).Encode(record), file.Close())
	}
	s.harness.RecordError(err)
}
