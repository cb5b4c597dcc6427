package enginetest

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Notes is an MCP server with the tools search, add and remove. It does not filter or deduplicate, and
// rejects undeclared arguments.
type Notes struct {
	mu      sync.Mutex
	entries []string
	queries []string
}

// NewNotes returns a server that holds some notes already.
func NewNotes(notes ...string) *Notes { return &Notes{entries: notes} }

// ListNotes returns the notes.
func (n *Notes) ListNotes() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.entries)
}

// ListQueries returns the queries so far.
func (n *Notes) ListQueries() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.queries)
}

func addTool[In any](n *Notes, server *sdk.Server, name string, run func(In)) {
	sdk.AddTool(server, &sdk.Tool{Name: name}, func(_ context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		run(in)
		return nil, map[string]any{"results": append([]string{}, n.entries...)}, nil
	})
}

// Server serves the notes over any transport.
func (n *Notes) Server() *sdk.Server {
	type (
		query struct {
			Query string `json:"query"`
		}
		note struct {
			Content string `json:"content"`
		}
	)
	server := sdk.NewServer(&sdk.Implementation{Name: "notes"}, nil)
	addTool(n, server, "search", func(in query) { n.queries = append(n.queries, in.Query) })
	addTool(n, server, "add", func(in note) { n.entries = append(n.entries, in.Content) })
	addTool(n, server, "remove", func(in note) {
		n.entries = slices.DeleteFunc(n.entries, func(text string) bool { return strings.Contains(text, in.Content) })
	})
	return server
}

// Handler serves the notes over streamable HTTP.
func (n *Notes) Handler() http.Handler {
	server := n.Server()
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}
