// Package agentcli calls a model through the user's signed-in Claude Code or Codex.
// Each call is one process, which Ward terminates after one model response, and which has no file, shell or network tool.
package agentcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	statusTimeout   = 30 * time.Second
	maxMessageRunes = 400
	maxRetryAfter   = 24 * time.Hour
)

// program is the adapter for one agent CLI.
type program struct {
	name       string
	complete   func(ctx context.Context, model string, request chat.Request, started func()) (chat.Reply, error)
	isSignedIn func(ctx context.Context) bool
}

var programs = map[string]program{
	v1alpha1.ProviderClaudeCLI: {claudeProgram, completeWithClaude, isClaudeSignedIn},
	v1alpha1.ProviderCodexCLI:  {codexProgram, completeWithCodex, isCodexSignedIn},
}

// New returns a client for provider claude-cli or codex-cli. An empty model selects the program's default.
// The caller checks consent, and sets the timeout of each call on its context.
func New(provider, model string) (chat.Client, error) {
	program, ok := programs[provider]
	if !ok {
		return nil, fmt.Errorf("unsupported provider %q, expected %s or %s", provider, v1alpha1.ProviderClaudeCLI, v1alpha1.ProviderCodexCLI)
	}
	return client{program, model}, nil
}

// GetProgram returns the name of the executable that provider runs, or "" if it runs none.
func GetProgram(provider string) string { return programs[provider].name }

// IsSignedIn reports whether the program of provider is on PATH and says that it has the credentials that it needs.
// It makes no model request.
func IsSignedIn(ctx context.Context, provider string) bool {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	program, ok := programs[provider]
	return ok && program.isSignedIn(ctx)
}

type client struct {
	program program
	model   string
}

func (c client) Complete(ctx context.Context, request chat.Request, started func()) (chat.Reply, error) {
	if started == nil {
		started = func() {}
	}
	reply, err := c.program.complete(ctx, c.model, request, sync.OnceFunc(started))
	// Cancellation discards output, so a reply may be incomplete even if err is nil.
	if err == nil && ctx.Err() == nil {
		return reply, nil
	}
	// A refused request has usage, which counts against the budget.
	reply.Message = chat.Message{}
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	callError, ok := errors.AsType[*chat.Error](err)
	if !ok {
		callError = &chat.Error{Kind: chat.Transient, Message: err.Error()}
	}
	// An endpoint may echo a key in its error.
	callError.Message = textutil.TruncateToLine(c.program.name+": "+redact.New().MaskText(callError.Message), maxMessageRunes)
	return reply, callError
}

// newUsage clamps the counts at zero, since a negative count would refund a budget.
func newUsage(input, cacheRead, cacheWrite, output int64) chat.Usage {
	return chat.Usage{Input: max(input, 0), CacheRead: max(cacheRead, 0), CacheWrite: max(cacheWrite, 0), Output: max(output, 0)}
}

// computeRetryAfter returns the time until resetsAt, in Unix seconds, or zero if that is unset or in the past.
func computeRetryAfter(resetsAt int64) time.Duration {
	return min(max(time.Until(time.Unix(resetsAt, 0)), 0), maxRetryAfter)
}

func newAssistantMessage(texts []string, calls []chat.Call) chat.Message {
	message := chat.Message{Role: chat.RoleAssistant, Calls: calls}
	if text := strings.TrimSpace(strings.Join(texts, "\n")); text != "" {
		message.Parts = []chat.Part{{Text: text}}
	}
	return message
}

type object = map[string]any

func newRefusalError(category string) *chat.Error {
	return &chat.Error{Kind: chat.Refused, Message: "the model or its provider refused the request (category: " + cmp.Or(category, "unspecified") + ")"}
}
