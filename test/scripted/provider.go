package scripted

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

// Provider is a strict mock of a hosted or local model server. It streams in that server's format, attaches opaque
// state to every reply with calls, and rejects what that server rejects. It also rejects state that is sent back
// altered, where the real server might only give a worse reply.
type Provider struct {
	Name     string
	Protocol Protocol
	// basePath is the path of the provider's base URL.
	basePath string
	// keyHeaders are the headers that may hold the API key. If there are none, no key is required.
	keyHeaders []string
	// validate returns the message of the HTTP 400 response to an invalid request.
	validate func(*exchange) error
	write    func(*exchange, http.ResponseWriter, Reply)
	// formatError returns an error body. It defaults to ErrorBody.
	formatError func(status int, message string) string
}

// ListProviders returns every strict mock.
func ListProviders() []Provider {
	return []Provider{
		OpenAIResponsesProvider, OpenAIChatProvider, AzureResponsesProvider, AzureChatProvider,
		AnthropicProvider, GeminiProvider, OpenRouterProvider, DeepSeekProvider, NewOllamaProvider(128000),
	}
}

// BuildSpec returns the spec of a Model that calls server, without apiKey and without the defaults of the CRD.
func (p Provider) BuildSpec(server *Server) v1alpha1.ModelSpec {
	spec := v1alpha1.ModelSpec{Provider: v1alpha1.ProviderOpenAI, BaseURL: server.URL + p.basePath, Model: "scripted"}
	switch p.Protocol {
	case Anthropic:
		spec.Provider = v1alpha1.ProviderAnthropic
	case Responses:
		spec.API = v1alpha1.APIResponses
	case OpenAI:
		spec.API = v1alpha1.APIChat
	}
	return spec
}

// StartProvider serves script as provider until the test ends. Any non-empty API key is accepted.
// A rejected request is in Server.Requests, but does not reach script.
func StartProvider(t testing.TB, provider Provider, script Script) *Server {
	t.Helper()
	issued := &sync.Map{}
	newExchange := func(request Request) *exchange {
		e := &exchange{Request: request, issued: issued}
		_ = json.Unmarshal(request.Body, &e.body) // the handler has parsed it before
		return e
	}
	return startServer(t, func(request Request) Reply {
		if status, err := provider.checkRequest(newExchange(request)); err != nil {
			if provider.formatError != nil {
				return Reply{Status: status, Body: provider.formatError(status, err.Error())}
			}
			return Reply{Status: status, Body: ErrorBody("invalid_request_error", err.Error())}
		}
		return script(request)
	}, func(w http.ResponseWriter, request Request, reply Reply) {
		if reply.Status != 0 {
			writeFailure(w, reply)
			return
		}
		provider.write(newExchange(request), w, reply)
	})
}

func (p Provider) getEndpointPath() string {
	return p.basePath + map[Protocol]string{OpenAI: "/chat/completions", Responses: "/responses", Anthropic: "/messages"}[p.Protocol]
}

func (p Provider) checkRequest(e *exchange) (status int, err error) {
	if e.Path != p.getEndpointPath() {
		return http.StatusNotFound, fmt.Errorf("unknown path %s", e.Path)
	}
	if len(p.keyHeaders) > 0 && !slices.ContainsFunc(p.keyHeaders, func(name string) bool { return e.Header.Get(name) != "" }) {
		return http.StatusUnauthorized, fmt.Errorf("missing API key in %s", strings.Join(p.keyHeaders, " or "))
	}
	if err := p.validate(e); err != nil {
		return http.StatusBadRequest, err
	}
	return http.StatusBadRequest, checkToolResults(e.Messages)
}

// checkToolResults requires exactly one result for each call, before the next user message.
func checkToolResults(messages []chat.Message) error {
	pending := map[string]bool{}
	for _, message := range messages {
		if message.Role == chat.RoleTool && !pending[message.CallID] {
			return fmt.Errorf("no tool call found for the result %q", message.CallID)
		}
		if message.Role == chat.RoleUser && len(pending) > 0 {
			break
		}
		delete(pending, message.CallID)
		for _, call := range message.Calls {
			pending[call.ID] = true
		}
	}
	if len(pending) > 0 {
		return fmt.Errorf("no tool result found for %d tool calls", len(pending))
	}
	return nil
}

// exchange is one request to a Provider.
type exchange struct {
	Request
	body object
	// issued maps a call id to the opaque state that the server sent with that call.
	issued *sync.Map
}

// recordState stores state under the id of the first call of reply.
func (e *exchange) recordState(reply Reply, state any) {
	if len(reply.Calls) > 0 {
		e.issued.Store(reply.Calls[0].ID, normalizeJSON(state))
	}
}

// isStateAltered reports whether state differs from what the server recorded for callID.
func (e *exchange) isStateAltered(callID, state any) bool {
	expected, found := e.issued.Load(callID)
	return found && !reflect.DeepEqual(expected, normalizeJSON(state))
}

// findUnknownField returns a field of fields that is not among the space-separated names, or "".
func findUnknownField(fields object, names string) string {
	for name := range fields {
		if !slices.Contains(strings.Fields(names), name) {
			return name
		}
	}
	return ""
}

func listObjects(value any) []object {
	elements, _ := value.([]any)
	var objects []object
	for _, element := range elements {
		if fields, ok := element.(object); ok {
			objects = append(objects, fields)
		}
	}
	return objects
}

func normalizeJSON(value any) any {
	var normalized any
	_ = json.Unmarshal([]byte(encodeJSON(value)), &normalized) // encodeJSON returns valid JSON
	return normalized
}

func computeSignature(values ...any) string {
	sum := sha256.Sum256([]byte(encodeJSON(values)))
	return base64.StdEncoding.EncodeToString(sum[:])
}
