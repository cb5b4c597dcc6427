// Package client sends one hook call to the host and prints the response. It has no policy, and it imports neither
// Kubernetes nor net/http, whose initialization would take longer than the call.
package client

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/slash"
	"wardcouncil.io/ward/internal/transcript/excerpt"
)

const (
	// Route takes a Request and returns the JSON for the agent. While a stop or a wake waits, it sends a newline each second.
	Route = "/v1/hook"
	// WakeFlag marks the hook that Claude Code runs in the background after a turn.
	WakeFlag = "--wake"
	// TimeoutFlag is followed by the seconds after which the agent kills the hook.
	TimeoutFlag = "--timeout="
	// SourceFlag is followed by the name of the settings that hold the hook, unless they are the user's own.
	SourceFlag = "--from="
	// The agents' timeouts for hooks that were installed without TimeoutFlag.
	defaultStopTimeout = 40 * time.Second
	defaultWakeTimeout = 10 * time.Minute
	// timeoutMargin separates the agent's timeout from the client's, and that from the host's.
	timeoutMargin = 5 * time.Second

	// wakeExitCode is the exit code with which a hook wakes Claude Code.
	wakeExitCode        = 2
	maxInputBytes       = 512 << 20
	maxUntruncatedBytes = 2 << 20
	usage               = "usage: ward-hook AGENT|statusline\nAn agent runs this at each step, with JSON on standard input. Install it with `ward init`.\n"
)

// Request is a hook call, plus the information that only the hook process has.
type Request struct {
	Agent string `json:"agent"`
	// Input is the agent's own JSON.
	Input json.RawMessage `json:"input"`
	// Truncated is true if Input has only an excerpt of the tool's result or arguments.
	Truncated bool `json:"cut,omitempty"`
	// ProjectDir is the directory in which the session started, if the agent reports it.
	ProjectDir string `json:"projectDir,omitempty"`
	// AgentDir is the directory of the agent's settings and sessions, if its input does not always name its log.
	AgentDir string `json:"agentDir,omitempty"`
	// Interactive is true if the agent is known to outlive its turn.
	Interactive bool `json:"interactive,omitempty"`
	Wake        bool `json:"wake,omitempty"`
	// PreviousCallTimedOut is true if an earlier call timed out, so the client waits only briefly.
	PreviousCallTimedOut bool `json:"doubtful,omitempty"`
	// Deadline is when the client disconnects if it has received no data.
	Deadline time.Time `json:"deadline,omitzero"`
	// Timeout is the value of TimeoutFlag, or zero.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Env is the agent's environment, in which checks run. It is sent only with a stop.
	Env []string `json:"env,omitempty"`
	// Source is the value of SourceFlag.
	Source string `json:"source,omitempty"`

	// needsProgressMessage is true if the agent displays progress messages, and no systemMessage.
	needsProgressMessage bool
}

// GetMaxWait returns how long the host may wait before it responds.
func (r Request) GetMaxWait() time.Duration {
	timeout := defaultStopTimeout
	if r.Wake {
		timeout = defaultWakeTimeout
	}
	return max(timeout, r.Timeout) - 2*timeoutMargin
}

// getFlagValue returns the rest of the first argument that starts with flag, or "".
func getFlagValue(args []string, flag string) string {
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, flag); ok {
			return value
		}
	}
	return ""
}

// Run makes one hook call and returns the exit code. Errors also return 0, except for startCommand.
func Run(args []string, in io.Reader, out, errOut io.Writer, idleTimeout time.Duration) int {
	if slices.Equal(args, []string{startCommand}) {
		return runStart()
	} else if slices.Equal(args, []string{StatusLineCommand}) {
		printStatusLine(in, out)
		return 0
	}
	if len(args) == 0 || !IsAgentSupported(args[0]) {
		_, _ = io.WriteString(errOut, usage)
		return 0
	}
	request := Request{Agent: args[0], Wake: slices.Contains(args, WakeFlag), Source: getFlagValue(args, SourceFlag)}
	request.Timeout, _ = time.ParseDuration(getFlagValue(args, TimeoutFlag) + "s") // zero without a valid flag
	var err error
	if request.Input, err = io.ReadAll(io.LimitReader(in, maxInputBytes)); err != nil {
		return 0
	}
	if environmentReaders[request.Agent](&request); request.Wake && !request.Interactive {
		return 0
	}
	request.Input, request.Truncated = excerpt.TruncateFields(request.Input, "tool_response", "tool_result", "error")
	// The gates evaluate a tool's arguments, so they are truncated only if the call could otherwise miss its restore point.
	if len(request.Input) > maxUntruncatedBytes {
		input, isTruncated := excerpt.TruncateFields(request.Input, "tool_input")
		request.Input, request.Truncated = input, request.Truncated || isTruncated
	}
	// The substring test spares other calls the parsing of their input.
	if !request.Wake && bytes.Contains(request.Input, []byte(`"Stop"`)) && parseInput(request.Input).Event == "Stop" {
		request.Env = os.Environ()
	}
	var response []byte
	dir, err := home.Find()
	if err == nil {
		response, err = callHostWithAutostart(dir, request, idleTimeout)
	}
	switch {
	case err != nil:
		request.writeResponse(out, buildFailureResponse(parseInput(request.Input), err))
	case request.Wake:
		return reportBlocker(errOut, response)
	case string(response) != "{}":
		request.writeResponse(out, response)
	}
	return 0
}

// reportBlocker writes the blocker in response to errOut, where Claude Code reads it, and returns the exit code.
func reportBlocker(errOut io.Writer, response []byte) int {
	var blocker struct {
		Reason string `json:"reason"`
	}
	if json.Unmarshal(response, &blocker) != nil || blocker.Reason == "" {
		return 0
	}
	_, _ = io.WriteString(errOut, blocker.Reason)
	return wakeExitCode
}

// hookInput holds the fields of an agent's JSON that decide what a hook does while Ward is unreachable.
type hookInput struct {
	Event          string `json:"hook_event_name"`
	TranscriptPath string `json:"transcript_path"`
	Prompt         string `json:"prompt"`
	Subagent       string `json:"agent_id"`
}

func (input hookInput) isSlashCommand() bool {
	_, isCommand := slash.ParsePrompt(input.Prompt)
	return isCommand && input.Event == "UserPromptSubmit" && input.Subagent == ""
}

func parseInput(data []byte) (input hookInput) {
	_ = json.Unmarshal(data, &input) // invalid JSON has no event
	return input
}
