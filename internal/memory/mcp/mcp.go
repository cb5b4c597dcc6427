// Package mcp stores lessons in a Model Context Protocol server, over stdio or streamable HTTP. Few servers can filter,
// so each lesson is stored with a scope marker, and replies are filtered by it.
package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
)

// overfetchFactor multiplies the search limit, because some matches belong to other scopes.
const overfetchFactor = 5

// Engine keeps one connection open.
type Engine struct {
	spec v1alpha1.MCPEngine
	// allowUnmarked is true if text without a marker may be recalled.
	allowUnmarked bool
	checkConsent  func() error
	newTransport  func(context.Context) (sdk.Transport, error)

	lifetimeCtx      context.Context
	cancelLifetime   context.CancelFunc
	connectSemaphore chan struct{}
	activeConnection atomic.Pointer[connection]
	stderr           tailBuffer
	// writeMutex makes a lookup and the following write atomic.
	writeMutex sync.Mutex
}

func newEngine(obj *v1alpha1.MemoryEngine) *Engine {
	e := &Engine{spec: applyPreset(*obj.Spec.MCP), connectSemaphore: make(chan struct{}, 1), checkConsent: func() error { return nil }}
	e.lifetimeCtx, e.cancelLifetime = context.WithCancel(context.Background())
	// A server that receives the scope filters by itself, and may rewrite the stored text.
	filtersByScope := e.spec.Recall.Arguments != nil && bytes.Contains(e.spec.Recall.Arguments.Raw, []byte("{scope}"))
	if e.allowUnmarked = filtersByScope || obj.Spec.ReadOnly || e.spec.Store == nil; e.spec.Unscoped != nil {
		e.allowUnmarked = *e.spec.Unscoped
	}
	return e
}

// Recall implements memory.Engine.
func (e *Engine) Recall(ctx context.Context, scope memory.Scope, query string, limit int) ([]memory.Lesson, error) {
	lessons, err := e.search(ctx, scope, query, limit*overfetchFactor)
	if e.spec.Search == v1alpha1.SearchSubstring {
		return memory.NewIndex(lessons).Search(query, limit), err
	}
	return lessons[:min(len(lessons), limit)], err
}

// search queries the server. For a server that matches substrings, it requests all lessons of scope.
func (e *Engine) search(ctx context.Context, scope memory.Scope, query string, limit int) ([]memory.Lesson, error) {
	const maxResults = 10_000
	switch {
	case e.spec.Search != v1alpha1.SearchSubstring:
		query = markerEscaper.Replace(memory.ShortenQuery(query)) // some servers echo it
	case e.allowUnmarked:
		query, limit = "", maxResults
	default:
		query, limit = markerStart+scope.Key(), maxResults
	}
	texts, err := e.callTool(ctx, e.spec.Recall, defaultRecallArguments, map[string]any{"{query}": query, "{limit}": limit, "{scope}": scope.Key()})
	return parseLessons(texts, scope.Key(), e.allowUnmarked), err
}

// Store implements memory.Engine. It searches for the lesson first, in case an earlier attempt succeeded.
func (e *Engine) Store(ctx context.Context, scope memory.Scope, lesson memory.Lesson) error {
	if e.spec.Store == nil {
		return memory.ErrReadOnly
	}
	e.writeMutex.Lock()
	defer e.writeMutex.Unlock()
	if isKnown, err := e.hasLesson(ctx, scope, lesson); err != nil || isKnown {
		return err
	}
	_, err := e.callTool(ctx, e.spec.Store, defaultStoreArguments, buildPlaceholderValues(scope, lesson))
	return err
}

func (e *Engine) hasLesson(ctx context.Context, scope memory.Scope, lesson memory.Lesson) (bool, error) {
	const lookupChars, lookupLimit = 400, 20
	known, err := e.search(ctx, scope, textutil.TruncateRunes(lesson.Text, lookupChars), lookupLimit)
	return slices.ContainsFunc(known, func(l memory.Lesson) bool { return l.ID == lesson.ID }), err
}

// FindCopy implements memory.Engine. Only a search by substring proves that a lesson is absent.
func (e *Engine) FindCopy(ctx context.Context, scope memory.Scope, lesson memory.Lesson) (memory.Presence, error) {
	switch isKnown, err := e.hasLesson(ctx, scope, lesson); {
	case isKnown:
		return memory.Present, err
	case e.spec.Search == v1alpha1.SearchSubstring:
		return memory.Lost, err
	case e.allowUnmarked:
		return memory.Unknown, err // the server may have rewritten it
	default:
		return memory.Removed, err
	}
}

// Forget implements memory.Engine.
func (e *Engine) Forget(ctx context.Context, scope memory.Scope, lesson memory.Lesson) error {
	if e.spec.Store == nil {
		return memory.ErrReadOnly
	} else if e.spec.Forget == nil {
		return memory.ErrCannotForget
	}
	e.writeMutex.Lock()
	defer e.writeMutex.Unlock()
	_, err := e.callTool(ctx, e.spec.Forget, defaultForgetArguments, buildPlaceholderValues(scope, lesson))
	return err
}

// Probe implements memory.Engine. It checks that the server has each tool, and that Ward can supply its required arguments.
func (e *Engine) Probe(ctx context.Context, _ memory.Scope) error {
	open, err := e.connect(ctx)
	if err != nil {
		return err
	}
	defaultMappings := []string{defaultRecallArguments, defaultStoreArguments, defaultForgetArguments, `{}`}
	for index, call := range []*v1alpha1.ToolCall{e.spec.Recall, e.spec.Store, e.spec.Forget, e.spec.Health} {
		if call == nil {
			continue
		}
		schema, ok := open.tools[call.Tool]
		if !ok {
			return memory.NewNeedsSetupError(message.EngineToolNotFound.New(call.Tool, strings.Join(slices.Sorted(maps.Keys(open.tools)), ", ")))
		}
		if _, err := buildArguments(call, defaultMappings[index], schema, nil); err != nil {
			return err
		}
	}
	if e.spec.Health != nil {
		_, err = e.callTool(ctx, e.spec.Health, `{}`, nil)
		return err
	}
	_, err = open.ListTools(ctx, nil)
	return err
}

// callTool returns the texts of a tool's reply.
func (e *Engine) callTool(ctx context.Context, call *v1alpha1.ToolCall, defaultMapping string, values map[string]any) ([]string, error) {
	open, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	arguments, err := buildArguments(call, defaultMapping, open.tools[call.Tool], values)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.lifetimeCtx, cancel)()
	result, err := open.CallTool(ctx, &sdk.CallToolParams{Name: call.Tool, Arguments: arguments})
	if err != nil {
		if errors.Is(err, sdk.ErrConnectionClosed) {
			e.disconnect(open)
		}
		return nil, fmt.Errorf("%s: %w", call.Tool, err)
	}
	texts := extractTexts(result)
	if result.IsError || slices.ContainsFunc(texts, isErrorReply) {
		return nil, fmt.Errorf("%s failed: %s", call.Tool, strings.Join(texts, " "))
	}
	return texts, nil
}
