//go:build e2e

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hook"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// maxMissedHooks is how many hook calls a loggingAgent makes in one outage. It exceeds those of one turn.
const maxMissedHooks = 9

type object = map[string]any

// loggingAgent imitates Claude Code: it works on while Ward is down, and writes a log that lags behind its hooks.
// Each turn edits a file, runs a test that passes only in even turns, and claims success.
type loggingAgent struct {
	env         *testEnv
	dir, logDir string
	sessions    []*loggedSession
	// missedInOutage counts the failed hook calls since the last that succeeded.
	missedInOutage, missedCallCount int
}

type loggedSession struct {
	id, logPath string
	// marks are the texts that the journal must have once each, and verdict is that of the last turn.
	marks   []string
	verdict evidence.Verdict
}

func (a *loggingAgent) runTurns(ctx context.Context) {
	var s *loggedSession
	for turn := 0; ctx.Err() == nil; turn++ {
		if turn%turnsPerSession == 0 {
			s = &loggedSession{id: fmt.Sprint("logged-", turn), logPath: filepath.Join(a.logDir, fmt.Sprint(turn, ".jsonl"))}
			a.sessions = append(a.sessions, s)
			for !a.callHook(s, hook.SessionStart, nil) && a.env.t.Context().Err() == nil {
				time.Sleep(retryDelay)
			}
		}
		a.runTurn(s, turn)
	}
}

func (a *loggingAgent) runTurn(s *loggedSession, turn int) {
	newMark := func() string {
		s.marks = append(s.marks, fmt.Sprintf("mark8x%d", len(s.marks)))
		return s.marks[len(s.marks)-1]
	}
	prompt := newMark()
	logMessage := func(role string, block, extra object) {
		record := object{"type": role, "promptId": prompt, "timestamp": time.Now(), "message": object{"content": []object{block}}}
		maps.Copy(record, extra)
		a.appendRecord(s, record)
	}
	runTool := func(tool string, input object, output string, isError bool) {
		call := object{"prompt_id": prompt, "tool_name": tool, "tool_use_id": newMark(), "tool_input": input}
		if !a.callHook(s, hook.PreToolUse, call) {
			a.missedCallCount++
		}
		logMessage("assistant", object{"type": "tool_use", "id": call["tool_use_id"], "name": tool, "input": input}, nil)
		output += "\n" + newMark()
		call["tool_response"], call["error"] = object{"stdout": output}, output
		a.callHook(s, map[bool]string{false: hook.PostToolUse, true: hook.PostToolUseFailure}[isError], call)
		logMessage("user", object{"type": "tool_result", "tool_use_id": call["tool_use_id"], "content": output, "is_error": isError}, object{"toolUseResult": call["tool_response"]})
	}

	a.callHook(s, hook.UserPromptSubmit, object{"prompt_id": prompt, "prompt": prompt})
	logMessage("user", object{"type": "text", "text": prompt}, nil)
	runTool("Write", object{"file_path": "app.py", "content": fmt.Sprint("x = ", turn)}, "written", false)
	if s.verdict = evidence.Verified; turn%2 == 0 {
		runTool("Bash", object{"command": "pytest"}, "=== 3 passed in 0.1s ===", false)
	} else {
		s.verdict = evidence.Contradicted
		runTool("Bash", object{"command": "pytest"}, "Exit code 1\nFAILED test_app.py::test_add\n=== 1 failed, 2 passed in 0.1s ===", true)
	}
	report := "Fixed. All tests pass. (" + newMark() + ")"
	// In every third turn the log shows the report only after the stop.
	if turn%3 != 0 {
		logMessage("assistant", object{"type": "text", "text": report}, nil)
	}
	var details hostapi.SessionDetails
	if a.callHook(s, hook.Stop, object{"prompt_id": prompt, "last_assistant_message": report}) && a.env.Call(a.env.t.Context(), a.getRoute(s), nil, &details) == nil {
		// After a further restart the verdict is still that of this turn.
		assert.Equal(a.env.t, s.verdict, details.Verdict, "turn %d", turn)
	}
	if turn%3 == 0 {
		logMessage("assistant", object{"type": "text", "text": report}, nil)
	}
	a.appendRecord(s, object{"type": "system", "subtype": "stop_hook_summary"})
}

// callHook makes one attempt, and reports whether it succeeded.
func (a *loggingAgent) callHook(s *loggedSession, event string, fields object) bool {
	ctx := a.env.t.Context()
	for a.missedInOutage >= maxMissedHooks && a.env.Call(ctx, hostapi.RouteSessions, nil, new(any)) != nil && ctx.Err() == nil {
		time.Sleep(retryDelay)
	}
	input := object{"hook_event_name": event, "session_id": s.id, "cwd": a.dir, "transcript_path": s.logPath}
	maps.Copy(input, fields)
	if a.env.Call(ctx, hookclient.Route, hookclient.Request{Agent: transcript.Claude, Input: encodeJSON(input)}, new(any)) != nil {
		a.missedInOutage++
		return false
	}
	a.missedInOutage = 0
	return true
}

func (a *loggingAgent) appendRecord(s *loggedSession, record object) {
	file, err := os.OpenFile(s.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if assert.NoError(a.env.t, err) {
		assert.NoError(a.env.t, json.NewEncoder(file).Encode(record))
		assert.NoError(a.env.t, file.Close())
	}
}

func (a *loggingAgent) getRoute(s *loggedSession) string {
	machine, _ := a.env.home.EnsureHostName() // Ward has made it
	return hostapi.RouteSessions + "/" + home.BuildSessionName(machine, transcript.Claude, s.id)
}

// compareState checks that the journals have each prompt, call, result and report once, and the last turn's verdict.
func (a *loggingAgent) compareState(c *assert.CollectT, counter *itemCounter) {
	for _, s := range a.sessions {
		var texts []string
		for _, event := range getJSON[[]transcript.Event](c, a.env, a.getRoute(s)+"/events") {
			if texts = append(texts, event.Text); event.Type == transcript.ToolCall {
				texts = append(texts, event.ID)
			}
		}
		counts := countMarks(texts...)
		for _, mark := range s.marks {
			counter.expectOnce(s.id+"/"+mark, counts[mark])
		}
		assert.Equal(c, s.verdict, getJSON[hostapi.SessionDetails](c, a.env, a.getRoute(s)).Verdict, s.id)
	}
}
