package server

import (
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/hook"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/hostapi"
)

// Call is a hook call, with the request that carried it and its agent's adapter.
type Call struct {
	hook.Call
	request hookclient.Request
	agent   adapter.Adapter
}

// Parse decodes request.Input. It returns an error for an unsupported agent or event.
func Parse(request hookclient.Request) (call *Call, err error) {
	call = &Call{request: request, agent: adapter.Get(request.Agent)}
	if call.agent.Hooks == nil {
		return nil, fmt.Errorf("unsupported agent %.40q", request.Agent)
	}
	if call.Call, err = call.agent.Hooks.ParseCall(request.Input); err != nil {
		return nil, err
	}
	if !slices.Contains(call.agent.Hooks.Events, call.Event) {
		return nil, fmt.Errorf("unsupported hook event %.40q for agent %.40q", call.Event, request.Agent)
	}
	if getLogPath := call.agent.Hooks.GetLogPath; getLogPath != nil && call.LogPath == "" && call.Subagent == "" {
		call.LogPath = getLogPath(request.AgentDir, call.SessionID)
	}
	return call, nil
}

// CanWait reports whether the response may block for a long time.
func (c *Call) CanWait() bool {
	_, isCommand := c.parseSlashCommand()
	return c.Event == hook.Stop || isCommand
}

// FormatResponse returns the value that the hook prints as JSON.
func (c *Call) FormatResponse(response hook.Response) any {
	if response.Permission == hook.Ask && !c.agent.Hooks.CanAsk {
		response.Permission = hook.Deny
	}
	response.Notice = hostapi.LimitNotice(response.Notice)
	return c.agent.Hooks.FormatResponse(c.Call, response)
}

// buildAdviceResponse returns the text of messages for the agent, and a summary line of each for the user.
func buildAdviceResponse(messages []hostapi.Message) hook.Response {
	var texts, summaries []string
	for _, message := range messages {
		texts, summaries = append(texts, message.Text), append(summaries, "Ward: "+message.Summary)
	}
	return hook.Response{Notice: strings.Join(summaries, "\n"), Context: strings.Join(texts, "\n")}
}

// buildStopResponse sets no Context, because that would continue some agents' turn.
func buildStopResponse(decision hostapi.StopDecision) hook.Response {
	response := hook.Response{Notice: decision.Notice}
	if decision.Continue != nil {
		response.Continuation = decision.Continue.Text
	}
	return response
}
