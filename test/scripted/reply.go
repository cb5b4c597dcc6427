package scripted

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/model/chat"
)

// refusalText is the explanation of a Reply.Refusal.
const refusalText = "The request was flagged."

// Reply is what a script answers.
type Reply struct {
	Text      string
	Reasoning string
	// Calls get an ID if they have none.
	Calls []chat.Call
	// Usage defaults to a token for every four bytes.
	Usage chat.Usage
	// Truncated says that the reply was cut at the cap on output.
	Truncated bool
	// Refusal is the category of a refusal, such as "cyber". Each protocol and Provider reports it in its own format.
	Refusal string

	// Status, if set, is sent with Body in place of a model's reply. Body defaults to an error object.
	Status     int
	Body       string
	RetryAfter time.Duration
	// Header is added to the response.
	Header http.Header

	// Delay is the wait before the first byte.
	Delay time.Duration
	// Hang sends nothing until the client leaves.
	Hang bool

	id string
}

// Say is a reply of plain text.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply that calls one tool.
func Use(tool string, arguments any) Reply { return Reply{Calls: []chat.Call{Call(tool, arguments)}} }

// Call is a use of a tool. Arguments that are a string are sent as they are, and any others as JSON.
func Call(tool string, arguments any) chat.Call {
	text, verbatim := arguments.(string)
	if !verbatim {
		text = encodeJSON(arguments)
	}
	return chat.Call{Name: tool, Arguments: text}
}

// Fail is an HTTP error with a message.
func Fail(status int, message string) Reply {
	return Reply{Status: status, Body: ErrorBody("scripted_error", message)}
}

// ErrorBody is an error object that clients of both protocols read.
func ErrorBody(code, message string) string {
	return encodeJSON(object{"type": "error", "error": object{"type": code, "code": code, "message": message}})
}

// applyDefaults sets the ids and the usage that the script omitted from the nth reply.
func (r Reply) applyDefaults(request Request, nth int64) Reply {
	// The time keeps ids apart in a session that is resumed against a new server.
	r.id = fmt.Sprintf("%x_%d", time.Now().UnixMilli(), nth)
	r.Calls = slices.Clone(r.Calls)
	output := r.Reasoning + r.Text
	for i := range r.Calls {
		if r.Calls[i].ID == "" {
			r.Calls[i].ID = fmt.Sprintf("call_%s_%d", r.id, i)
		}
		output += r.Calls[i].Arguments
	}
	if r.Usage == (chat.Usage{}) {
		r.Usage = chat.Usage{Input: countTokens(string(request.Body)), Output: countTokens(output)}
	}
	return r
}

// selectStopReason returns the protocol's stop reason for r.
func (r Reply) selectStopReason(refused, truncated, calls, done string) string {
	switch {
	case r.Refusal != "":
		return refused
	case r.Truncated:
		return truncated
	case len(r.Calls) > 0:
		return calls
	default:
		return done
	}
}

func countTokens(text string) int64 { return int64(len(text))/4 + 1 }
