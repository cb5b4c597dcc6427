package agentcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"wardcouncil.io/ward/internal/model/chat"
)

const codexProgram = "codex"

// codexCommand starts a private app server on stdio. Unlike `codex exec`, it can start a thread that has only the
// caller's tools and instructions. The flags disable what runs outside that tool list; an unknown one is an error.
var codexCommand = command{
	program: codexProgram,
	args: []string{
		"app-server", "--log-dir=../logs",
		"--disable=hooks", "--disable=plugins", "--disable=apps", "--disable=memories", "--disable=shell_snapshot",
	},
	env: map[string]string{"CODEX_INTERNAL_APP_SERVER_REMOTE_CONTROL_DISABLED": "1"},
}

// appServer is a JSON-RPC connection to `codex app-server`.
type appServer struct {
	*process
	lastID int
	// notifications arrived while call waited for a response.
	notifications []rpcMessage
}

type rpcMessage struct {
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *rpcError
}

type rpcError struct {
	Code    int
	Message string
}

func (s *appServer) readMessage() (message rpcMessage, err error) {
	line, err := s.receive()
	if err != nil {
		return message, err
	}
	err = json.Unmarshal(line, &message)
	return message, err
}

// call sends a request and decodes its result into result, unless that is nil.
func (s *appServer) call(method string, params object, result any) error {
	s.lastID++
	s.send(object{"id": s.lastID, "method": method, "params": params})
	for {
		message, err := s.readMessage()
		switch {
		case err != nil:
			return err
		case message.Method != "":
			s.notifications = append(s.notifications, message)
		case message.Error != nil:
			return classifyRPCError(method, message.Error)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(message.Result, result)
		}
	}
}

func (s *appServer) readNotification() (rpcMessage, error) {
	if len(s.notifications) == 0 {
		return s.readMessage()
	}
	message := s.notifications[0]
	s.notifications = s.notifications[1:]
	return message, nil
}

// initialize performs the handshake, and returns a NotConfigured error if the user's model provider needs a login that is missing.
func (s *appServer) initialize() error {
	params := object{"clientInfo": object{"name": "ward", "version": "1"}, "capabilities": object{"experimentalApi": true}}
	if err := s.call("initialize", params, nil); err != nil {
		return err
	}
	s.send(object{"method": "initialized"})
	var status struct {
		Account            *struct{}
		RequiresOpenaiAuth bool
	}
	if err := s.call("account/read", object{}, &status); err != nil {
		return err
	}
	if status.RequiresOpenaiAuth && status.Account == nil {
		return &chat.Error{Kind: chat.NotConfigured, Message: codexLoginHint}
	}
	return nil
}

// isCodexSignedIn asks the app server, since `codex login status` fails for a model provider that needs no login.
func isCodexSignedIn(ctx context.Context) bool {
	p, err := startProcess(ctx, codexCommand)
	if err != nil {
		return false
	}
	defer p.stop() //nolint:errcheck // the responses decide
	return (&appServer{process: p}).initialize() == nil
}

// startThread starts an isolated thread. It fails before any model request if Codex does not confirm the isolation.
func (s *appServer) startThread(model string, request chat.Request) (threadID string, err error) {
	tools := []object{}
	for _, tool := range request.Tools {
		tools = append(tools, object{"type": "function", "name": tool.Name, "description": tool.Description, "inputSchema": tool.Parameters})
	}
	params := object{
		"isolatedDynamicTools": true, "dynamicTools": tools, "baseInstructions": request.System, "developerInstructions": "",
		"ephemeral": true, "disableMcp": true, "environments": []object{}, "sandbox": "read-only", "experimentalRawEvents": true,
		"config": object{"notify": []string{}, "model_auto_compact_token_limit": math.MaxInt32},
	}
	if model != "" {
		params["model"] = model
	}
	var result struct {
		IsolatedDynamicTools bool
		Thread               struct {
			ID        string
			Ephemeral bool
		}
	}
	if err := s.call("thread/start", params, &result); err != nil {
		return "", err
	}
	if !result.IsolatedDynamicTools || !result.Thread.Ephemeral {
		return "", newUnsupportedVersionError("thread/start did not confirm isolatedDynamicTools and ephemeral")
	}
	return result.Thread.ID, nil
}

// completeWithCodex returns at the end of the first model response, and leaves Codex's requests to run tools unanswered.
func completeWithCodex(ctx context.Context, model string, request chat.Request, started func()) (chat.Reply, error) {
	p, err := startProcess(ctx, codexCommand)
	if err != nil {
		return chat.Reply{}, err
	}
	defer p.stop() //nolint:errcheck // the notifications decide
	server := &appServer{process: p}
	if err := server.initialize(); err != nil {
		return chat.Reply{}, err
	}
	threadID, err := server.startThread(model, request)
	if err != nil {
		return chat.Reply{}, err
	}
	// The whole conversation is injected as history. Codex expands mentions only in a turn's input, which stays empty.
	if err := server.call("thread/inject_items", object{"threadId": threadID, "items": buildCodexItems(request.Messages)}, nil); err != nil {
		return chat.Reply{}, err
	}
	params := object{"threadId": threadID, "input": []object{}}
	if request.ReasoningEffort != "" {
		params["effort"] = request.ReasoningEffort
	}
	var result struct{ Turn struct{ ID string } }
	if err := server.call("turn/start", params, &result); err != nil {
		return chat.Reply{}, err
	}
	return server.readResponse(result.Turn.ID, started)
}

// codexParams has the fields that Ward reads from the params of any notification.
type codexParams struct {
	TurnID     string
	Item       json.RawMessage
	Usage      struct{ InputTokens, CachedInputTokens, CacheWriteInputTokens, OutputTokens int64 }
	RateLimits struct{ Primary, Secondary rateLimitWindow }
	Error      turnError
	WillRetry  bool
}

type rateLimitWindow struct {
	UsedPercent float64
	ResetsAt    int64
}

func (s *appServer) readResponse(turnID string, started func()) (chat.Reply, error) {
	var items []json.RawMessage
	var resetsAt int64
	for {
		message, err := s.readNotification()
		if err != nil {
			return chat.Reply{}, err
		}
		var params codexParams
		_ = json.Unmarshal(message.Params, &params) // other methods use the same field names with other JSON types
		switch message.Method {
		case "rawResponseItem/completed":
			// Injected items are echoed with another turn ID.
			if params.TurnID == turnID {
				items = append(items, params.Item)
			}
		case "item/started":
			var item struct{ Type string }
			if json.Unmarshal(params.Item, &item) == nil && item.Type == "contextCompaction" {
				return chat.Reply{}, &chat.Error{Kind: chat.Overflow, Message: "the request exceeds the model's context window"}
			}
			started()
		case "rawResponse/completed":
			started()
			usage := params.Usage
			uncached := usage.InputTokens - usage.CachedInputTokens - usage.CacheWriteInputTokens
			reply := chat.Reply{Usage: newUsage(uncached, usage.CachedInputTokens, usage.CacheWriteInputTokens, usage.OutputTokens)}
			reply.Message, err = parseCodexItems(items)
			return reply, err
		case "account/rateLimits/updated":
			for _, window := range []rateLimitWindow{params.RateLimits.Primary, params.RateLimits.Secondary} {
				if window.UsedPercent >= 100 {
					resetsAt = max(resetsAt, window.ResetsAt)
				}
			}
		case "error":
			if params.Error.isTruncation() {
				message, err := parseCodexItems(items)
				return chat.Reply{Message: message, Truncated: true}, err
			}
			// Codex falls back from WebSocket to HTTP only after its retries. All other retries are the Council's.
			if !params.WillRetry || !params.Error.isWebSocketError() {
				return chat.Reply{}, params.Error.classify(resetsAt)
			}
			items = nil
		case "turn/completed":
			return chat.Reply{}, errors.New("turn ended without a model response")
		}
	}
}

// classifyRPCError treats a request that Codex rejects as Permanent: the cause is its configuration or its version.
func classifyRPCError(method string, err *rpcError) *chat.Error {
	const internalErrorCode = -32603
	kind := chat.Permanent
	if err.Code == internalErrorCode {
		kind = chat.Transient
	}
	return &chat.Error{Kind: kind, Message: fmt.Sprintf("%s failed: %s", method, err.Message)}
}
