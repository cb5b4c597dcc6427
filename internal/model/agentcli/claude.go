package agentcli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"wardcouncil.io/ward/internal/model/chat"
)

const claudeProgram = "claude"

// claudeArgs confine the run. Claude Code exits on a flag that it does not know, before it makes a request.
var claudeArgs = []string{
	"--print", "--safe-mode", "--tools=", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence",
	"--permission-mode=dontAsk", "--permission-prompts=none", "--max-turns=1",
	"--setting-sources=user", "--settings=../settings.json", "--system-prompt-file=../system.txt",
	"--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages",
}

var claudeEnv = map[string]string{
	"CLAUDE_CODE_DISABLE_ATTACHMENTS":  "1",
	"CLAUDE_CODE_DISABLE_ADVISOR_TOOL": "1",
	"CLAUDE_CODE_DISABLE_AUTO_MEMORY":  "1",
	"DISABLE_AUTOUPDATER":              "1",
	"DISABLE_COMPACT":                  "1",
	// Ward sets all cache breakpoints. The API allows four, and rejects Claude Code's one-hour TTL after a shorter one.
	"DISABLE_PROMPT_CACHING": "1",
	// Retries and fallbacks are the Council's.
	"CLAUDE_CODE_MAX_RETRIES":                   "0",
	"CLAUDE_CODE_NO_MODEL_FALLBACK":             "1",
	"CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
	"CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK":      "1",
	"CLAUDE_CODE_DISABLE_REFUSAL_RETRY":         "1",
}

func isClaudeSignedIn(ctx context.Context) bool {
	p, err := startProcess(ctx, command{program: claudeProgram, args: []string{"--setting-sources=user", "auth", "status", "--json"}})
	if err != nil {
		return false
	}
	defer p.stop() //nolint:errcheck // the output decides
	var status struct{ LoggedIn bool }
	return json.NewDecoder(p.unread).Decode(&status) == nil && status.LoggedIn
}

func buildClaudeCommand(model string, request chat.Request) (command, error) {
	systemPrompt, err := buildSystemPrompt(request)
	if err != nil {
		return command{}, err
	}
	args, env := slices.Clone(claudeArgs), maps.Clone(claudeEnv)
	if model != "" {
		args = append(args, "--model="+model)
	}
	if len(request.Tools) > 0 {
		args = append(args, "--json-schema="+outputSchema)
	}
	if request.ReasoningEffort != "" {
		env["CLAUDE_CODE_EFFORT_LEVEL"] = request.ReasoningEffort
	}
	if request.MaxTokens > 0 {
		env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = strconv.Itoa(request.MaxTokens)
	}
	// The env of the user's settings.json overrides the process environment, and --settings overrides both.
	settings, err := json.Marshal(object{"disableAllHooks": true, "env": env})
	files := map[string][]byte{"settings.json": settings, "system.txt": []byte(systemPrompt)}
	return command{program: claudeProgram, args: args, env: env, files: files, directoryKey: systemPrompt}, err
}

// claudeEvent has the fields that Ward reads from any line of stream-json output.
type claudeEvent struct {
	Type, Subtype string
	// Tools belongs to type system, subtype init.
	Tools []string
	// Event belongs to type stream_event, and is an event of the Messages API.
	Event struct {
		Type    string
		Message struct{ Usage json.RawMessage }
		Usage   json.RawMessage
		Delta   claudeStop
	}
	// Message belongs to type assistant. If Error is set, its text describes the error.
	Message struct {
		claudeStop

		Content []claudeBlock
	}
	Error          string
	APIError       string `json:"api_error"`
	APIErrorStatus int    `json:"api_error_status"`
	APIErrorParams struct {
		RateLimitInfo struct{ ResetsAt int64 } `json:"rate_limit_info"`
	} `json:"api_error_params"`
	// Errors belongs to type result.
	Errors []string
}

type claudeStop struct {
	StopReason  string                    `json:"stop_reason"`
	StopDetails struct{ Category string } `json:"stop_details"`
}

type claudeBlock struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
}

type claudeUsage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (u claudeUsage) toUsage() chat.Usage {
	return newUsage(u.Input, u.CacheRead, u.CacheWrite, u.Output)
}

// completeWithClaude returns at the end of the first model response, without waiting for Claude Code to act on it.
func completeWithClaude(ctx context.Context, model string, request chat.Request, started func()) (chat.Reply, error) {
	spec, err := buildClaudeCommand(model, request)
	if err != nil {
		return chat.Reply{}, err
	}
	p, err := startProcess(ctx, spec)
	if err != nil {
		return chat.Reply{}, err
	}
	defer p.stop() //nolint:errcheck // the events decide
	// client_composed tells Claude Code not to expand mentions and commands in the message.
	p.send(object{"type": "user", "client_composed": true, "message": object{"role": "user", "content": buildContentBlocks(request.Messages)}})
	_ = p.stdin.Close()

	var blocks []claudeBlock
	var usage claudeUsage
	for {
		line, err := p.receive()
		if err != nil {
			return chat.Reply{}, err
		}
		var event claudeEvent
		_ = json.Unmarshal(line, &event) // other event types use the same field names with other JSON types
		switch {
		case event.Subtype == "init":
			if tools := slices.DeleteFunc(event.Tools, func(name string) bool { return name == outputTool }); len(tools) > 0 {
				return chat.Reply{}, newUnsupportedVersionError(fmt.Sprintf("tools %q are enabled despite --tools=", tools))
			}
		case event.Type == "assistant" && event.Error != "":
			return chat.Reply{Usage: usage.toUsage()}, classifyClaudeError(event)
		case event.Type == "assistant":
			blocks = append(blocks, event.Message.Content...)
		case event.Event.Type == "message_start":
			started()
			blocks = nil
			_ = json.Unmarshal(event.Event.Message.Usage, &usage) // a gateway may omit usage
		case event.Event.Type == "message_delta" && event.Event.Delta.StopReason != "":
			_ = json.Unmarshal(event.Event.Usage, &usage) // overwrites only the counts that are present
			reply := chat.Reply{Usage: usage.toUsage()}
			switch delta := event.Event.Delta; delta.StopReason {
			case "refusal":
				return reply, newRefusalError(delta.StopDetails.Category)
			case "max_tokens", "model_context_window_exceeded":
				reply.Truncated = true
				blocks = slices.DeleteFunc(blocks, func(block claudeBlock) bool { return block.Type == "tool_use" })
			}
			reply.Message, err = parseClaudeBlocks(blocks, len(request.Tools) > 0, fmt.Sprintf("call_%d", len(request.Messages)))
			return reply, err
		case event.Type == "result":
			return chat.Reply{}, fmt.Errorf("run ended without a complete response (%s): %s", event.Subtype, strings.Join(event.Errors, "; "))
		}
	}
}

// parseClaudeBlocks converts a response. Besides structured output it accepts prose, the same JSON written as text, and
// native tool calls, which Claude Code does not run. The caller rejects a call of a tool that it did not offer.
func parseClaudeBlocks(blocks []claudeBlock, hasTools bool, idPrefix string) (chat.Message, error) {
	var texts []string
	var calls []chat.Call
	for index, block := range blocks {
		id := fmt.Sprintf("%s_%d", idPrefix, index)
		switch {
		case block.Type == "text":
			text, textCalls, err := parseStructuredOutput(trimCodeFence(block.Text), id)
			if err != nil || !hasTools {
				text, textCalls = block.Text, nil
			}
			texts, calls = append(texts, text), append(calls, textCalls...)
		case block.Type == "tool_use" && block.Name == outputTool:
			text, outputCalls, err := parseStructuredOutput(block.Input, id)
			if err != nil {
				return chat.Message{}, fmt.Errorf("invalid structured output: %w", err)
			}
			texts, calls = append(texts, text), append(calls, outputCalls...)
		case block.Type == "tool_use":
			calls = append(calls, chat.Call{ID: id, Name: block.Name, Arguments: unquoteJSON(block.Input, "{}")})
		}
	}
	return newAssistantMessage(texts, calls), nil
}

func classifyClaudeError(event claudeEvent) *chat.Error {
	callError := &chat.Error{Kind: chat.ClassifyHTTPStatus(event.APIErrorStatus), StatusCode: event.APIErrorStatus}
	for _, block := range event.Message.Content {
		callError.Message += block.Text
	}
	callError.Message = cmp.Or(callError.Message, event.Error)
	switch {
	case event.Message.StopReason == "refusal":
		return newRefusalError(event.Message.StopDetails.Category)
	case event.Error == "authentication_failed":
		callError.Kind, callError.Message = chat.NotConfigured, "not signed in: run `claude auth login`: "+callError.Message
	case event.Error == "billing_error", event.APIError == "usage_limit_reached":
		callError.Kind, callError.RetryAfter = chat.Quota, computeRetryAfter(event.APIErrorParams.RateLimitInfo.ResetsAt)
	case event.Error == "rate_limit":
		callError.Kind = chat.RateLimited
	case strings.HasPrefix(callError.Message, "Prompt is too long"):
		callError.Kind = chat.Overflow
	}
	return callError
}
