// Package scripted is a model server for tests and benchmarks, whose replies come from a function.
// It speaks OpenAI's chat completions and Anthropic's messages, streamed or not, and OpenAI's Responses API, streamed.
// Start accepts any request. StartProvider is a strict mock of one provider.
package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Script answers a request. It may be called from several goroutines at once.
type Script func(Request) Reply

// Sequence is a script that gives the replies in order, and then repeats the last.
func Sequence(replies ...Reply) Script {
	var served atomic.Int64
	return func(Request) Reply { return replies[min(int(served.Add(1)), len(replies))-1] }
}

// Server serves a script on loopback and records what it is asked.
type Server struct {
	// URL is the base URL for both protocols, with or without /v1 added.
	URL string

	mu       sync.Mutex
	requests []Request
}

// Start serves the script until the test ends.
func Start(t testing.TB, script Script) *Server {
	t.Helper()
	return startServer(t, script, writeDefaultReply)
}

type replyWriter func(http.ResponseWriter, Request, Reply)

func startServer(t testing.TB, script Script, writeReply replyWriter) *Server {
	t.Helper()
	server := &Server{}
	listener := httptest.NewServer(newHandler(func(request Request) Reply {
		server.mu.Lock()
		server.requests = append(server.requests, request)
		server.mu.Unlock()
		return script(request)
	}, writeReply))
	t.Cleanup(func() {
		listener.CloseClientConnections() // ends replies that hang
		listener.Close()
	})
	server.URL = listener.URL
	return server
}

// Requests returns the requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Handler serves the script at any path that ends in /chat/completions, /messages or /responses.
func Handler(script Script) http.Handler { return newHandler(script, writeDefaultReply) }

func newHandler(script Script, writeReply replyWriter) http.Handler {
	var served atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		var protocol Protocol
		switch {
		case strings.HasSuffix(r.URL.Path, "/chat/completions"):
			protocol = OpenAI
		case strings.HasSuffix(r.URL.Path, "/responses"):
			protocol = Responses
		case strings.HasSuffix(r.URL.Path, "/messages"):
			protocol = Anthropic
		case strings.HasSuffix(r.URL.Path, "/messages/count_tokens"):
			writeJSON(w, object{"input_tokens": countTokens(string(body))})
			return
		default:
			writeFailure(w, Reply{Status: http.StatusNotFound})
			return
		}
		request, err := parseRequest(protocol, r, body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		reply := script(request).applyDefaults(request, served.Add(1))
		var ready <-chan time.Time
		if !reply.Hang {
			ready = time.After(reply.Delay)
		}
		select {
		case <-ready:
			maps.Copy(w.Header(), reply.Header)
			writeReply(w, request, reply)
		case <-r.Context().Done():
		}
	})
}

func writeDefaultReply(w http.ResponseWriter, request Request, reply Reply) {
	switch {
	case reply.Status != 0:
		writeFailure(w, reply)
	case request.Protocol == Responses:
		writeResponses(w, reply, buildOutputItems(request, reply))
	case request.Protocol == Anthropic:
		writeAnthropic(w, request, reply, buildContentBlocks(reply))
	default:
		writeOpenAI(w, request, reply)
	}
}

type object = map[string]any

func encodeJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("scripted reply is not JSON: %v", err))
	}
	return string(data)
}

// writeAndFlush ignores errors: a client that has left is part of many tests.
func writeAndFlush(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text) //nolint:gosec // a mock that echoes requests as JSON to tests
	_ = http.NewResponseController(w).Flush()
}

// newEventSender returns a sender of server-sent events that name their type twice.
func newEventSender(w http.ResponseWriter) func(kind string, data object) {
	return func(kind string, data object) {
		data["type"] = kind
		writeAndFlush(w, "event: "+kind+"\ndata: "+encodeJSON(data)+"\n\n")
	}
}

func writeJSON(w http.ResponseWriter, value object) {
	w.Header().Set("Content-Type", "application/json")
	writeAndFlush(w, encodeJSON(value))
}

func writeFailure(w http.ResponseWriter, reply Reply) {
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int((reply.RetryAfter+time.Second-1)/time.Second)))
	}
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	if reply.Body == "" {
		reply.Body = ErrorBody("scripted_error", "scripted failure")
	}
	w.WriteHeader(reply.Status)
	writeAndFlush(w, reply.Body)
}

// splitInHalf splits text between runes, so that clients have deltas to join.
func splitInHalf(text string) []string {
	runes := []rune(text)
	parts := []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}
